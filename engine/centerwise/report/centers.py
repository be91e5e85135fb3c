"""The Across centers page."""

import numpy as np

from centerwise.analysis.centers import Details, Validation
from centerwise.figures.centers import density_figure, effects_figure, forest_figure, spread_figure
from centerwise.figures.hazards import schoenfeld_figure
from centerwise.figures.posterior import joint_figure, marginals_figure
from centerwise.formatting import decimal, p_value, percent, ratio, ratio_estimate, ratio_range
from centerwise.posterior.clinical import GroupSpread
from centerwise.posterior.priors import EXPONENTIAL
from centerwise.report.blocks import Block, Chart, Note, Number, Section, Table
from centerwise.report.verdict import answer, direction, warnings
from centerwise.report.wording import center_text, event_free, hazard_ratio, median_text, time_text
from centerwise.values import Estimate


def centers_sections(result: Validation) -> tuple[Section, ...]:
    """The answer in words, then the figures, then the numbers behind them."""
    opening = Section("", (answer(result), *warnings(result)))
    terms = range(len(result.terms))
    titles = [term.name if len(terms) > 1 else "" for term in result.terms]
    overviews = [Section(titles[term], _overview(result, term)) for term in terms]
    if (details := result.details) is None:
        return (opening, *overviews)
    return (
        opening,
        *overviews,
        Section("In clinical terms", _clinical(result, details)),
        *(
            Section(f"Center by center{title and ': ' + title}", _forest(result, details, term))
            for term, title in enumerate(titles)
        ),
        Section("How much centers differ", _posterior_charts(result)),
        Section("Estimates and moments", _estimates(result), technical=True),
        Section(
            "Table of centers", tuple(_centers_table(result, details, term) for term in terms), technical=True
        ),
        Section("Proportional hazards", _hazards(result, details), technical=True),
    )


def variance_names(result: Validation) -> list[str]:
    """What to call each variance."""
    effect = "Treatment" if result.wording.treatment else "Index"
    if len(result.terms) == 1:
        return ["Center variance σ₀²", f"{effect}-by-center variance σ₁²"]
    return ["Center variance σ₀²", *(f"Variance of {term.name}" for term in result.terms)]


def _overview(result: Validation, term: int) -> tuple[Block, ...]:
    density = Chart(
        f"density-{term}",
        f"The {hazard_ratio(result.wording)} at a new center",
        "The shaded range holds 95% of new centers; 1 means no effect. The paper's plug-in curve ignores "
        "uncertainty. Ticks are the best guesses for the trial's centers, which crowd toward the average.",
        density_figure(result, term),
    )
    if result.details is None:
        return (density,)
    effects = Chart(
        f"effects-{term}",
        f"Baseline risk and {'treatment' if result.wording.treatment else 'index'} effect",
        "One dot a center, larger with more events. Further right, its patients fare worse; further from the "
        "line at 1, the effect is stronger.",
        effects_figure(result.center_labels, result.details.observed[term], result.new_center[term]),
    )
    return density, effects


def _forest(result: Validation, details: Details, term: int) -> tuple[Block, ...]:
    return (
        Chart(
            f"forest-{term}",
            f"The {hazard_ratio(result.wording)} at each center",
            "Lines are 95% intervals. A small center's estimate is drawn toward the average, since its own "
            "patients say little.",
            forest_figure(result.center_labels, details.observed[term], result.new_center[term]),
            wide=True,
        ),
    )


def _posterior_charts(result: Validation) -> tuple[Block, ...]:
    posterior, names = result.posterior, variance_names(result)
    pair = posterior.joint.pair
    return (
        Chart(
            "joint",
            "Joint posterior of the variances",
            f"Darker is more plausible. Near the bottom edge, the effect is the same at every center. "
            f"Prior: {posterior.prior}.",
            joint_figure(posterior, names),
        ),
        Chart(
            "marginals",
            "Each variance on its own",
            "A curve piled against zero means that centers may not differ at all. The dashed series is "
            "only an "
            "approximation to it.",
            marginals_figure([posterior.marginals[axis] for axis in pair], [names[axis] for axis in pair]),
        ),
    )


def _clinical(result: Validation, details: Details) -> tuple[Block, ...]:
    unit, labels = result.wording.unit, result.group_labels
    rate_name = f"{event_free(result.wording)} at {time_text(details.horizon, unit)}"

    def row(spread: GroupSpread) -> tuple[str | Number, ...]:
        worst, typical, best = map(median_text, spread.median_time)
        rate = spread.event_free
        return (
            labels[spread.group],
            Number(rate.value, percent(rate.value)) if rate else "not estimable",
            " to ".join(map(percent, rate.interval)) if rate else "",
            Number(spread.median_time[1], typical),
            worst if worst == best else f"{worst} to {best}",
        )

    blocks: list[Block] = []
    if any(spread.event_free for spread in details.spread):
        reading = (
            "The dot is a typical center and the bar holds 95% of centers. Where bars overlap, one center's "
            "better group can fare like another's worse group."
        )
        figure = spread_figure(labels, details.spread, rate_name)
        blocks.append(Chart("spread", f"{rate_name}, from center to center", reading, figure, wide=True))
    adjusted = result.strata or len(result.fit.names) > len(result.terms)
    remarks = {
        "Rates are 1 − cumulative incidence: they count those with a competing event.": result.wording.competing,
        "The ranges leave out differences between centers that the covariates or strata account for.": adjusted,
    }
    columns = (
        "Group",
        rate_name,
        "95% of centers",
        f"Median time{f' ({unit})' if unit else ''}",
        "95% of centers",
    )
    blocks.append(
        Table(
            "spread-table",
            "A typical center, and the range over centers",
            columns,
            tuple(map(row, details.spread)),
            " ".join(text for text, applies in remarks.items() if applies),
        )
    )
    for term, new, observed in zip(result.terms, result.new_center, details.observed, strict=True):
        first, second = (labels[group] for group in term.pair or (0, -1))
        up = direction(term, new) > 0
        better, worse, chance = (
            (first, second, observed.overlap) if up else (second, first, 1 - observed.overlap)
        )
        blocks.append(
            Note(
                f"In {percent(chance)} of pairs of centers, the group “{better}” at one has a higher hazard than "
                f"the group “{worse}” at the other."
            )
        )
    return tuple(blocks)


def _number(value: float | None, digits: int = 4) -> Number:
    return Number(value, decimal(value, digits))


def _ratio(estimate: Estimate) -> Number:
    return Number(estimate.value, ratio_estimate(estimate))


def _estimates(result: Validation) -> tuple[Block, ...]:
    fit, names, posterior = result.fit, variance_names(result), result.posterior
    se = np.sqrt(np.diag(fit.covariance))
    criterion = "the paper's criterion" if result.options.criterion == "legrand" else "coxme's criterion"

    def between(interval: tuple[float, float]) -> str:
        return " to ".join(decimal(end, 4) for end in interval)

    return (
        Table(
            "coefficients",
            "The paper's model at its mode",
            ("Term", "Log hazard ratio", "Standard error", "Hazard ratio (95% interval)"),
            tuple(
                (name, _number(fit.coefficients[at]), _number(se[at]), _ratio(fit.hazard_ratio(at)))
                for at, name in enumerate(fit.names)
            ),
            f"Independent center effects, {result.options.ties.capitalize()}'s ties, {criterion}.",
        ),
        Table(
            "variances",
            "The variances",
            (
                "Variance",
                "Estimate",
                "Posterior median",
                "95% interval, equal tails",
                "95% interval, shortest",
            ),
            tuple(
                (
                    name,
                    _number(estimate),
                    _number(each.median),
                    between(each.interval),
                    between(each.shortest),
                )
                for name, estimate, each in zip(names, fit.variances, posterior.marginals, strict=True)
            ),
            f"The estimate is the mode under the flat prior. The posterior's prior is {posterior.prior}, with "
            f"{result.informative_centers:,} informative centers of {result.centers:,}.",
        ),
        Table(
            "moments",
            "Posterior moments",
            ("Variance", "Method", "Mean", "Standard deviation", "Skewness"),
            tuple(
                (name, method, _number(moments.mean), _number(moments.sd), _number(moments.skewness, 2))
                for name, marginal in zip(names, posterior.marginals, strict=True)
                for method, moments in (("Grid", marginal), ("Gauss-Hermite", marginal.gauss_hermite))
            ),
            "A dash is a moment that does not exist under the flat prior."
            * (posterior.marginals[0].skewness is None),
        ),
        Table(
            "correlated",
            "The model with correlated effects, behind the answer",
            (
                "Term",
                "Average center",
                "New center",
                "SD of baseline",
                "SD of log hazard ratio",
                "Correlation",
            ),
            tuple(
                (
                    *(
                        term.name,
                        _ratio(new.average),
                        _ratio(Estimate(value=new.hr_median, interval=new.hr_interval)),
                    ),
                    *(_number(new.center_sd, 3), _number(new.index_sd, 3), _number(new.correlation, 2)),
                )
                for term, new in zip(result.terms, result.new_center, strict=True)
            ),
            f"Posterior medians with 95% intervals, then posterior means. The prior is {EXPONENTIAL.name}, and "
            "uniform on their correlation.",
        ),
    )


def _centers_table(result: Validation, details: Details, term: int) -> Table:
    observed, fit = details.observed[term], result.fit
    columns = (observed.hazard_ratio, observed.baseline_risk)

    def row(at: int) -> tuple[str | int | Number, ...]:
        paper = Estimate.from_log(
            fit.coefficients[term] + fit.effects[at, term + 1], fit.effect_se[at, term + 1]
        )
        return (
            *(result.center_labels[at], int(observed.patients[at]), int(observed.events[at])),
            *(Number(c[1, at], f"{ratio(c[1, at])} ({ratio_range((c[0, at], c[2, at]))})") for c in columns),
            *(_ratio(paper), _ratio(Estimate.from_log(fit.effects[at, 0], fit.effect_se[at, 0]))),
        )

    return Table(
        f"centers-{term}",
        f"Each center: {result.terms[term].name}",
        (
            "Center",
            "Patients",
            "Events",
            "Hazard ratio",
            "Baseline risk",
            "Paper's hazard ratio",
            "Paper's baseline risk",
        ),
        tuple(map(row, range(result.centers))),
        "With 95% intervals. The paper's model takes its estimated variances as known, "
        "so its intervals are too narrow.",
    )


def _hazards(result: Validation, details: Details) -> tuple[Block, ...]:
    hazards = details.hazards
    tests = [(term.name, term.test) for term in hazards.terms]
    table = Table(
        "hazards",
        "Tests of proportional hazards",
        ("Term", "χ²", "df", "p"),
        tuple(
            (name, _number(test.statistic, 2), test.df, Number(test.p, p_value(test.p)))
            for name, test in tests + [("All terms", hazards.overall)] * (len(tests) > 1)
        ),
        "Score tests on the Kaplan-Meier time scale, with the predicted center effects held fixed.",
    )
    reading = "If the hazard ratio is constant over time, the dashed line stays within the band."
    return (
        table,
        *(
            Chart(f"schoenfeld-{at}", term.name, reading, schoenfeld_figure(term, result.wording.unit))
            for at, term in enumerate(hazards.terms)
        ),
    )


def center_note(result: Validation, center: int) -> Note:
    """What the model says of one center."""
    assert result.details is not None
    ratios = "; ".join(
        f"for “{term.name}” is about {ratio(middle)} (95% interval {ratio_range((low, high))})"
        for term, observed in zip(result.terms, result.details.observed, strict=True)
        for low, middle, high in [observed.hazard_ratio[:, center]]
    )
    return Note(
        f"At {center_text(result.center_labels[center])}, the {hazard_ratio(result.wording)} {ratios}. This blends "
        "its own patients with what the other centers show."
    )
