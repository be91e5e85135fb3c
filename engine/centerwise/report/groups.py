"""The Risk groups page."""

from centerwise.analysis.groups import RiskGroups
from centerwise.data.timeline import time_words
from centerwise.figures.groups import survival_figure
from centerwise.formatting import counted, decimal, p_value, percent, ratio, ratio_range
from centerwise.models.shape import out_of_order
from centerwise.report.blocks import Answer, Block, Chart, Number, Section, Stat, Table, Tone
from centerwise.report.wording import cautions, event_free, hazard_ratio, median_text, side
from centerwise.values import Estimate


def _headline(result: RiskGroups) -> tuple[str, Tone]:
    if result.cox is None:
        return "These groups have no finite hazard ratio.", "caution"
    estimates = [result.cox.hazard_ratio(term) for term in range(len(result.terms))]
    signs = [side(estimate.interval) for estimate in estimates]
    agreement = [sign * term.expected_sign for sign, term in zip(signs, result.terms, strict=True)]
    clear = signs[0] != 0 if len(signs) == 1 else result.log_rank.p < 0.05
    if not clear and not result.terms[0].pair and result.log_rank.p < 0.05:
        return "The groups differ, but the hazard does not change steadily with the index.", "caution"
    if result.wording.treatment:
        return (
            f"Over all patients, the arms {'differ' if clear else 'do not clearly differ'}.",
            "neutral",
        )
    if not clear:
        return "Over all patients, the index does not clearly separate the groups.", "caution"
    if min(agreement) < 0 and max(agreement) <= 0:
        declared, found = ("worse", "better") if result.wording.higher_is_worse else ("better", "worse")
        return (
            f"The index runs the other way: higher should mean {declared}, but those patients do {found}.",
            "bad",
        )
    if min(agreement) < 0 or out_of_order(result.terms, result.cox.coefficients, result.cox.covariance):
        return "The groups differ, but not in the order of the index.", "caution"
    return "Over all patients, the index separates the groups.", "good"


def _answer(result: RiskGroups) -> Answer:
    headline, tone = _headline(result)
    name, terms = hazard_ratio(result.wording), result.terms
    estimates = [result.cox.hazard_ratio(at) for at in range(len(terms))] if result.cox else []
    labels, pairs = [group.label for group in result.groups], [term.pair for term in terms if term.pair]
    titles = [labels[compared] for _, compared in pairs] if len(terms) > 1 else [name.capitalize()]
    stats = [
        Stat(title, ratio(estimate.value), f"95% interval {ratio_range(estimate.interval)}")
        for title, estimate in zip(titles, estimates, strict=False)
    ]
    test, flow = result.log_rank, result.flow
    left_out = f", {flow.rows - flow.patients:,} left out" if flow.rows > flow.patients else ""
    stats += [
        Stat("Log-rank p", p_value(test.p), f"χ² {decimal(test.statistic, 1)} on {test.df} df"),
        Stat(
            "Patients",
            f"{flow.patients:,}",
            counted(sum(g.events for g in result.groups), "event") + left_out,
        ),
    ]
    details = [result.obstacle] if result.obstacle else []
    for at, time in sorted(enumerate(result.times), key=lambda each: -each[1]):
        rates = sorted((rate.value, group.label) for group in result.groups if (rate := group.rates[at]))
        if len(rates) == len(result.groups):
            (low, worst), (high, best) = rates[0], rates[-1]
            details.append(
                f"At {time_words(time, result.wording.unit)}, {percent(high)} of the group “{best}” had not had the "
                f"event, against {percent(low)} of the group “{worst}”."
            )
            break
    if len(estimates) == 1 and pairs:
        reference, compared = (labels[at] for at in pairs[0])
        details.append(
            f"The group “{compared}” has the event at {ratio(estimates[0].value)} times the rate of the "
            f"group “{reference}”."
        )
    elif len(estimates) == 1:
        details.append(f"The {name} is for “{terms[0].name}”.")
    elif estimates:
        details.append(f"Below is each group's {name} against the group “{labels[pairs[0][0]]}”.")
    if result.unadjusted:
        details.append(
            "These figures leave out the covariates and strata. Those across centers allow for them."
        )
    return Answer(headline, tuple(details), tuple(stats), tone)


def _rate(rate: Estimate | None) -> str | Number:
    if rate is None:
        return "past follow-up"
    low, high = (decimal(100 * end, 1) for end in rate.interval)
    return Number(rate.value, f"{percent(rate.value, 1)} ({low}–{high})")


def _groups_table(result: RiskGroups) -> Table:
    unit, groups, patients = result.wording.unit, result.groups, result.flow.patients
    method = (
        "one minus the Aalen-Johansen cumulative incidence, so they count those who had a competing event"
        if result.wording.competing
        else "Kaplan-Meier's"
    )
    return Table(
        "groups",
        "The groups",
        ("Group", *(group.label for group in groups)),
        (
            (
                "Patients",
                *(
                    Number(g.patients, f"{g.patients:,} ({percent(g.patients / patients, 1)})")
                    for g in groups
                ),
            ),
            ("Events", *(group.events for group in groups)),
            *(
                (
                    f"{event_free(result.wording)} at {time_words(time, unit)}",
                    *(_rate(group.rates[at]) for group in groups),
                )
                for at, time in enumerate(result.times)
            ),
            (
                f"Median time ({unit})" if unit else "Median time",
                *(Number(g.median, median_text(g.median)) for g in groups),
            ),
        ),
        f"Rates are {method}, with 95% intervals on the log(-log) scale.",
    )


def groups_sections(result: RiskGroups) -> tuple[Section, ...]:
    """The answer, the curves and the table."""
    curves = Chart(
        "curves",
        "Patients who have not had the event" if result.wording.competing else "Kaplan-Meier curves",
        "The further apart the curves, the more the groups differ. Any band is a 95% interval.",
        survival_figure(result),
        wide=True,
    )
    blocks: tuple[Block, ...] = (_answer(result), *cautions(result.wording), curves)
    return (Section("", (*blocks, _groups_table(result))),)
