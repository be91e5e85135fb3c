"""The Across centers page."""

from centerwise.analysis.centers import Details, Validation
from centerwise.data.timeline import time_words
from centerwise.figures.centers import density_figure, effects_figure, forest_figure, spread_figure
from centerwise.figures.posterior import joint_figure, marginals_figure
from centerwise.formatting import percent
from centerwise.posterior.clinical import GroupSpread
from centerwise.report.blocks import Block, Chart, Note, Number, Section, Table
from centerwise.report.centers_details import detail_sections, variance_names
from centerwise.report.prose import series
from centerwise.report.verdict import answer, direction, warnings
from centerwise.report.wording import event_free, hazard_ratio, median_text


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
        *detail_sections(result, details),
    )


def _overview(result: Validation, term: int) -> tuple[Block, ...]:
    density = Chart(
        f"density-{term}",
        f"The {hazard_ratio(result.wording)} at a new center",
        "The shaded range holds 95% of new centers; 1 means no effect. The paper's plug-in curve ignores "
        "uncertainty. The marks below are the trial's own centers, drawn toward the average.",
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
            "Each center's estimate is shown within its 95% interval. A small center's is drawn toward the "
            "average, since its own patients say little.",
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
            "A curve piled against zero means that centers may not differ at all. The dashed series is only an "
            "approximation to it.",
            marginals_figure([posterior.marginals[axis] for axis in pair], [names[axis] for axis in pair]),
        ),
    )


def _clinical(result: Validation, details: Details) -> tuple[Block, ...]:
    unit, labels = result.wording.unit, result.group_labels
    rate_name = f"{event_free(result.wording)} at {time_words(details.horizon, unit)}"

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
    return (*blocks, _overlap(result, details))


def _overlap(result: Validation, details: Details) -> Note:
    """How often the center matters more than the group."""
    clauses: list[str] = []
    for term, new, observed in zip(result.terms, result.new_center, details.observed, strict=True):
        better, worse = (result.group_labels[group] for group in term.pair or (0, -1))
        chance = observed.overlap
        if direction(term, new) < 0:
            better, worse, chance = worse, better, 1 - chance
        clauses.append(
            f"{percent(chance)} for “{better}” against “{worse}”"
            if clauses
            else f"In {percent(chance)} of pairs of centers, the group “{better}” at one has a higher hazard "
            f"than the group “{worse}” at the other."
        )
    first, *others = clauses
    return Note(f"{first} That share is {series(others)}." if others else first)
