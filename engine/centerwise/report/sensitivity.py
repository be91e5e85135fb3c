"""Model comparison and sensitivity."""

from centerwise.analysis.sensitivity import Sensitivity, TermSensitivity, Variant
from centerwise.figures.sensitivity import assumptions_figure, without_figure
from centerwise.formatting import counted, decimal, p_value, percent, ratio_estimate
from centerwise.posterior.comparison import boundary_p
from centerwise.report.blocks import Answer, Block, Chart, Number, Section, Table
from centerwise.report.wording import cautions
from centerwise.values import Estimate


def _side(variant: Variant) -> int | None:
    """Where the range lies: above 1, across it, or below."""
    if variant.new_center is None:
        return None
    low, high = variant.new_center.interval
    return (low > 1) - (high < 1)


def _answer(result: Sensitivity) -> Answer:
    details = []
    for each in result.terms:
        main = _side(each.assumptions[0])
        changed = [f"“{variant.name}”" for variant in each.assumptions if _side(variant) != main]
        centers = [variant.name for variant in each.without if _side(variant) != main]
        if centers:
            more = f" or {counted(len(centers) - 5, 'other')}" if len(centers) > 5 else ""
            changed.append(f"without {', '.join(centers[:5])}{more}")
        if changed:
            now = "excludes" if main else "includes"
            details.append(
                f"For “{each.term.name}” the range {now} 1, but that changes: {'; '.join(changed)}."
            )
    best = min(result.models, key=lambda candidate: candidate.marginal_aic)
    preferred = f"The marginal AIC prefers the model “{best.name}”."
    if details:
        return Answer(
            "The conclusion depends on an assumption or on a single center.",
            (*details, preferred),
            tone="caution",
        )
    if not result.terms or len(result.terms[-1].without) < len(result.center_labels):
        return Answer("So far, nothing changes the conclusion.", (preferred,))
    stands = "Whether the range at a new center includes 1 stays the same under every change tried."
    return Answer(
        "The conclusion stands under other priors and without any one center.",
        (stands, preferred),
        tone="good",
    )


def _variants_table(key: str, title: str, first: str, variants: tuple[Variant, ...]) -> Table:
    return Table(
        key,
        title,
        (first, "Hazard ratio at a new center (95% range)", "Chance above 1"),
        tuple(
            (
                each.name,
                Number(each.new_center.value, ratio_estimate(each.new_center)),
                Number(each.p_above_one, percent(each.p_above_one, 1)),
            )
            if each.new_center
            else (each.name, "no estimate", "")
            for each in variants
        ),
    )


def _charts(position: int, each: TermSensitivity, centers: int) -> tuple[Block, ...]:
    return (
        Chart(
            f"assumptions-{position}",
            f"Other assumptions: {each.term.name}",
            "Each line is the 95% range at a new center. The more they agree, "
            "the less the answer owes to its assumptions.",
            assumptions_figure(each.assumptions),
            wide=True,
        ),
        Chart(
            f"without-{position}",
            f"Leaving out each center: {each.term.name}",
            "Dashed lines are the range with all centers. A marker far from its line "
            "is a center that moves the answer.",
            without_figure(each.assumptions[0], each.without, centers),
            wide=True,
        ),
    )


def _comparison(result: Sensitivity) -> tuple[Block, ...]:
    def number(value: float, digits: int = 2) -> Number:
        return Number(value, decimal(value, digits))

    gamma, legrand = result.gamma, result.options.criterion == "legrand"
    gamma_p = boundary_p(gamma.loglik_marginal - gamma.loglik_cox, 1)
    gamma_ratios = (
        f"{name}: {ratio_estimate(Estimate.from_log(gamma.coefficients[at], gamma.covariance[at, at] ** 0.5))}"
        for at, name in enumerate(gamma.names)
    )
    models = Table(
        "models",
        "Which center effects do the data ask for?",
        (
            "Model",
            "Variances",
            "Log-likelihood",
            "p",
            "Marginal AIC",
            "Conditional AIC",
            "Effective parameters",
        ),
        tuple(
            (
                each.name,
                ", ".join(decimal(variance, 3) for variance in each.fit.variances),
                number(each.loglik),
                "" if each.p is None else Number(each.p, p_value(each.p)),
                *(
                    number(each.marginal_aic, 1),
                    number(each.conditional_aic, 1),
                    number(each.fit.effective_parameters, 1),
                ),
            )
            for each in result.models
        ),
        f"Lower AIC is better. The log-likelihood has the {'coefficients and ' * legrand}center effects integrated "
        "out. Tests allow for the boundary at zero: “Center only” is tested against no center effect, and the "
        "last two against “Center only”.",
    )
    shared = Table(
        "gamma",
        "Shared gamma frailty",
        ("Frailty variance", "Marginal log-likelihood", "p against no center effect", "Hazard ratios"),
        (
            (
                number(gamma.variance, 4),
                number(gamma.loglik_marginal),
                Number(gamma_p, p_value(gamma_p)),
                "; ".join(gamma_ratios),
            ),
        ),
        "A center effect alone, gamma instead of log-normal. Its log-likelihood compares with coxme's criterion only.",
    )
    return models, shared


def sensitivity_sections(result: Sensitivity) -> tuple[Section, ...]:
    """The verdict, the figures, the comparison of models and the numbers."""
    charts = (
        block
        for at, each in enumerate(result.terms)
        for block in _charts(at, each, len(result.center_labels))
    )
    tables = tuple(
        table
        for at, each in enumerate(result.terms)
        for table in (
            _variants_table(
                f"assumptions-table-{at}", f"Other assumptions: {each.term.name}", "Change", each.assumptions
            ),
            _variants_table(
                f"without-table-{at}", f"Leaving out each center: {each.term.name}", "Left out", each.without
            ),
        )
    )
    return (
        Section("", (_answer(result), *cautions(result.wording), *charts)),
        Section("Model comparison", _comparison(result)),
        Section("Sensitivity in numbers", tables, technical=True),
    )
