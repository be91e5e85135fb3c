"""What a finished model says about one patient, in words and figures."""

import math

from centerwise.data.timeline import time_words
from centerwise.development.bedside import Benefit, Outlook
from centerwise.development.model import Model
from centerwise.figures.calculator import (
    arm_name,
    icon_array,
    people,
    survival_curves,
)
from centerwise.formatting import counted, decimal, percent, plain
from centerwise.report.blocks import Answer, Block, Chart, Note, Section, Stat
from centerwise.report.calculator_model import score_sections, simulated_notes
from centerwise.values import Estimate

LEAST_REDUCTION = 1e-4
_NOUNS = {
    **dict.fromkeys(("death", "dead", "died"), "death"),
    **dict.fromkeys(("recurrence", "recurred", "recur"), "recurrence"),
    **dict.fromkeys(("relapse", "relapsed"), "relapse"),
    **dict.fromkeys(("progression", "progressed"), "progression"),
}


def _risk(share: float) -> str:
    """Whole percents, since no risk is known more closely, but for a small one. None is certain."""
    return percent(min(max(share, 1e-9), 1 - 1e-9), 1 if share < 0.095 else 0)


def _interval(estimate: Estimate) -> str:
    return f"{_risk(estimate.interval[0])} to {_risk(estimate.interval[1])}"


def _event(model: Model) -> str:
    """A noun for the event, where the value that marks it, or else its column, is a plain word for one."""
    return _NOUNS.get(model.outcome.rpartition(" = ")[2].casefold(), "the event")


def provenance(model: Model) -> str:
    """Where the model comes from and how far it was validated, in one line."""
    patients = counted(model.patients, "simulated patient" if model.simulated else "patient")
    where = f" at {counted(model.centers.count, 'center')}" if model.centers else ""
    source = f"Developed on {patients}{where}, with {counted(model.events, 'event')}"
    checked = "Not validated" if model.c_index is None else f"Its corrected C is {decimal(model.c_index)}"
    return f"{source} recorded as “{model.outcome}”. {checked}."


def patient_sections(model: Model, result: Outlook) -> tuple[Section, ...]:
    """One patient's risk, the benefit of treatment, and the patient's place in the model."""
    when = time_words(result.time, model.unit)
    blocks: list[Block] = [*simulated_notes(model), _answer(model, result), *_warnings(model, result)]
    if result.benefit:
        blocks.append(_benefit(model, result.benefit, when))
    blocks += [
        Chart(
            "patient-icons",
            f"{people(result):,} patients like this one",
            f"What happens to them by {when}. The model cannot say which of them this patient is.",
            icon_array(model, result),
        ),
        Chart(
            "patient-survival",
            "Over time",
            "The shaded band is the 95% interval. The curve ends where the study’s follow-up does.",
            survival_curves(model, result),
        ),
    ]
    return Section("", tuple(blocks)), *score_sections(model, result, marked=True)


def _warnings(model: Model, result: Outlook) -> list[Note]:
    sentences = [
        f"“{each.name}” is {plain(float(result.values[each.name]))}, outside the range of the "
        "study’s patients "
        f"({plain(each.range[0])} to {plain(each.range[1])})."
        for each in result.outside
        if each.range
    ]
    if sentences:
        return [
            Note(
                f"{' '.join(sentences)} Check the value and its unit: this risk is an extrapolation.",
                "caution",
            )
        ]
    if not model.score_edges[0] <= result.score <= model.score_edges[-1]:
        side = "high" if result.rank > 0.5 else "low"
        return [
            Note(
                f"Hardly any patient in the study had so {side} a score: this risk is an extrapolation.",
                "caution",
            )
        ]
    return []


def _answer(model: Model, result: Outlook) -> Answer:
    risk, when = result.course.risk, time_words(result.time, model.unit)
    arm = "" if result.course.level is None else f" with {arm_name(model, result.course)}"
    untouched = len(result.assumed) == len(model.inputs) - (result.benefit is not None)
    who = (
        "A typical patient’s"
        if untouched
        else "So far, this patient’s"
        if result.assumed
        else "This patient’s"
    )
    details = []
    if result.assumed:
        typical = ", ".join(f"{each.name} {each.typical}" for each in result.assumed)
        details.append(f"Not entered, so taken as typical of the study: {typical}.")
    if model.centers:
        details.append(
            "At a new center: the risk is the average over centers, and its interval takes "
            "in how much they differ."
            if result.center is None
            else f"At center {result.center}, from that center’s own results in the study."
        )
    if model.competing:
        details.append("The risk allows for competing events, after which this one can no longer happen.")
    return Answer(
        f"{who} risk of {_event(model)} by {when} is {_risk(risk.value)}{arm}.",
        tuple(details),
        (
            Stat(f"Risk by {when}", _risk(risk.value), f"95% interval {_interval(risk)}"),
            Stat(
                "Risk score",
                decimal(result.score),
                f"Higher than {_risk(result.rank)} of the study’s patients",
            ),
        ),
        "caution" if (result.assumed and not untouched) or result.outside else "neutral",
    )


def _needed(reduction: float) -> str:
    """Patients to treat for one event, rounded up as is the custom."""
    return (
        f"{math.ceil(round(1 / abs(reduction), 6)):,}" if abs(reduction) > LEAST_REDUCTION else "over 10,000"
    )


def _benefit(model: Model, benefit: Benefit, when: str) -> Answer:
    helps = benefit.absolute.value >= 0
    sign, change = (1, "reduction") if helps else (-1, "increase")
    low, high = sorted(sign * end for end in benefit.absolute.interval)
    least, most = sorted(sign * end for end in benefit.relative.interval)
    digits = 1 if high >= 0.01 else 2
    certain = low > 0
    span = f"95% interval {_needed(high)} to {_needed(low)}"
    if high <= LEAST_REDUCTION:
        span = "No difference to speak of"
    elif not certain:
        span = f"At least {_needed(high)}; {'harm' if helps else 'benefit'} is also possible"
    details = ["This is the treatment’s own effect only if treatment was randomized in the study."]
    if not certain:
        details.insert(
            0,
            "The interval includes no difference: the study does not show which is better for this patient.",
        )
    return Answer(
        f"By {when} the risk is {_risk(benefit.treated.risk.value)} with "
        f"{arm_name(model, benefit.treated)} and "
        f"{_risk(benefit.control.risk.value)} with {arm_name(model, benefit.control)}.",
        (" ".join(details),),
        (
            Stat(
                f"Absolute risk {change}",
                f"{decimal(100 * sign * benefit.absolute.value, digits)} points",
                f"95% interval {decimal(100 * low, digits)} to {decimal(100 * high, digits)}",
            ),
            Stat(
                f"Relative risk {change}",
                f"{decimal(100 * sign * benefit.relative.value, 0)}%",
                f"95% interval {decimal(100 * least, 0)}% to {decimal(100 * most, 0)}%",
            ),
            Stat(f"Number needed to {'treat' if helps else 'harm'}", _needed(benefit.absolute.value), span),
        ),
        "neutral" if not certain else "good" if helps else "bad",
    )
