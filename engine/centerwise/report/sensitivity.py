"""Model comparison and sensitivity."""

from collections.abc import Sequence

from centerwise.analysis.sensitivity import Sensitivity, TermSensitivity, Variant
from centerwise.figures.sensitivity import assumptions_figure, without_figure
from centerwise.formatting import decimal, p_value, percent, ratio_estimate, ratio_range
from centerwise.posterior.comparison import boundary_p
from centerwise.report.blocks import Answer, Block, Chart, Number, Section, Stat, Table, Tone
from centerwise.report.prose import series
from centerwise.report.wording import cautions, center_text, side
from centerwise.values import Estimate

_MOST_NAMED = 3  # centers in a sentence


def _side(variant: Variant) -> int | None:
    return side(variant.new_center.interval) if variant.new_center else None


def _changes(each: TermSensitivity) -> list[str]:
    """The changes that move the range at a new center across 1."""
    main = _side(each.assumptions[0])
    changes = [f"under “{variant.name}”" for variant in each.assumptions if _side(variant) != main]
    centers = [variant.name for variant in each.without if _side(variant) not in (main, None)]
    if len(centers) > _MOST_NAMED:
        changes.append(f"in {len(centers):,} of the {len(each.without):,} analyses that leave out one center")
    elif centers:
        changes.append(f"without {series(map(center_text, centers), 'or')}")
    return changes


def _widest(label: str, variants: Sequence[Variant], note: str) -> list[Stat]:
    ends = [end for variant in variants if variant.new_center for end in variant.new_center.interval]
    return [Stat(label, ratio_range((min(ends), max(ends))), note)] if ends else []


def _stats(result: Sensitivity) -> list[Stat]:
    note = "lowest and highest end of any range"
    if len(result.terms) != 1:
        return [
            stat
            for each in result.terms
            for stat in _widest(each.term.name, each.assumptions + each.without, note)
        ]
    (each,) = result.terms
    return [
        *_widest("Main analysis", each.assumptions[:1], "95% range at a new center"),
        *_widest("Under other assumptions", each.assumptions[1:], note),
        *_widest("Without one center", each.without, note),
    ]


def _answer(result: Sensitivity) -> Answer:
    details, sides, changed = [], [_side(each.assumptions[0]) for each in result.terms], False
    indispensable = dict.fromkeys(
        center_text(variant.name)
        for each in result.terms
        for variant in each.without
        if not variant.new_center
    )
    tried = "that left an estimate" if indispensable else "tried"
    for each, main in zip(result.terms, sides, strict=True):
        now = {1: "lies above", -1: "lies below"}.get(main or 0, "includes")
        changes = _changes(each)
        how = f", but not {'; nor '.join(changes)}" if changes else f" under every change {tried}"
        details.append(f"For “{each.term.name}” the range at a new center {now} 1{how}.")
        changed |= bool(changes)
    if indispensable:
        details.append(f"Without {series(indispensable, 'or')}, too little is left for an estimate.")
    # A conclusion that stands is good news only if it is that the index holds. With several comparisons that
    # also takes the right order, which Across centers judges.
    holds = all(
        main and main == (each.term.expected_sign or main)
        for each, main in zip(result.terms, sides, strict=True)
    )
    tone: Tone = "neutral"
    if changed:
        headline, tone = "The conclusion depends on an assumption or on a single center.", "caution"
    elif indispensable:
        headline, tone = "The conclusion rests on so few centers that not all can be spared.", "caution"
    elif not result.terms:
        headline = "The models are compared below. Other priors, and leaving out each center, come next."
    elif len(result.terms[-1].without) < len(result.center_labels):
        headline = "So far, nothing changes the conclusion."
    elif holds:
        headline = "The conclusion stands under other priors and without any one center."
        tone = "good" if len(sides) == 1 else "neutral"
    elif any(sides):
        headline = "No other prior, and no one center, changes the conclusion."
    else:
        headline = "The doubt about a new center remains under other priors and without any one center."
    return Answer(headline, tuple(details), tuple(_stats(result)), tone)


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


def _charts(position: int, each: TermSensitivity, labels: tuple[str, ...]) -> tuple[Block, ...]:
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
            "Blue is the 95% range without each center, and the dashed lines are the range with all of them. "
            "Where the two part, one center moves the answer.",
            without_figure(each.assumptions[0], each.without, labels),
            wide=True,
        ),
    )


def _comparison(result: Sensitivity) -> tuple[Block, ...]:
    def number(value: float, digits: int = 2) -> Number:
        return Number(value, decimal(value, digits))

    gamma, legrand = result.gamma, result.options.criterion == "legrand"
    gamma_p = boundary_p(gamma.loglik_marginal - gamma.loglik_cox, 1)
    best = min(result.models, key=lambda candidate: candidate.marginal_aic)
    ratios = map(Estimate.from_log, gamma.coefficients, gamma.covariance.diagonal() ** 0.5)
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
        f"Lower AIC is better: the marginal one prefers “{best.name}”. The log-likelihood has the "
        f"{'coefficients and ' * legrand}center effects integrated out. "
        "Tests allow for the boundary at zero: “Center only” is tested against no center effect, and the "
        "last two against “Center only”.",
    )
    shared = Table(
        "gamma",
        "Shared gamma frailty",
        ("Quantity", "Estimate"),
        (
            *(
                (f"Hazard ratio, {name}", Number(each.value, ratio_estimate(each)))
                for name, each in zip(gamma.names, ratios, strict=True)
            ),
            ("Frailty variance", number(gamma.variance, 4)),
            ("Marginal log-likelihood", number(gamma.loglik_marginal)),
            ("p against no center effect", Number(gamma_p, p_value(gamma_p))),
        ),
        "A center effect alone, gamma instead of log-normal. Its log-likelihood compares with coxme's criterion only.",
    )
    return models, shared


def sensitivity_sections(result: Sensitivity) -> tuple[Section, ...]:
    """The verdict, the figures, the comparison of models and the numbers."""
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
        Section("", (_answer(result), *cautions(result.wording))),
        *(Section("", _charts(at, each, result.center_labels)) for at, each in enumerate(result.terms)),
        Section("Model comparison", _comparison(result)),
        Section("Sensitivity in numbers", tables, technical=True),
    )
