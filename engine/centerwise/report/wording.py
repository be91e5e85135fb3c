"""Phrases and cautions that every text about an index shares."""

from centerwise.analysis.correction import Correction
from centerwise.analysis.wording import Wording
from centerwise.formatting import counted, p_value, plain, ratio
from centerwise.report.blocks import Note
from centerwise.values import Interval


def hazard_ratio(wording: Wording) -> str:
    """With competing events the ratio is cause-specific, and is called so."""
    return "cause-specific hazard ratio" if wording.competing else "hazard ratio"


def event_free(wording: Wording) -> str:
    """With competing events, those without the event include patients who had one of those instead."""
    return "Without the event" if wording.competing else "Event-free"


def center_text(label: str) -> str:
    """A center in a sentence, where a bare number could be taken for a time."""
    return f"center {label}" if label.isdigit() else label


def side(interval: Interval) -> int:
    """Where a ratio's interval lies: 1 above 1, -1 below it, and 0 across it."""
    return int(interval[0] > 1) - int(interval[1] < 1)


def median_text(time: float | None) -> str:
    """A median time, to three digits or to the unit."""
    if time is None:
        return "not reached"
    return f"{time:.3g}" if time < 100 else f"{time:,.0f}"


def p_text(p: float) -> str:
    """For example "p = 0.012" or "p < 0.001"."""
    return f"p {p_value(p).replace('<', '< ')}" if p < 0.001 else f"p = {p_value(p)}"


def model_text(correction: Correction) -> str:
    """How the corrected comparison was made."""
    ways = ["within centers"] * correction.within_centers + ["adjusted for covariates"] * correction.adjusted
    return " and ".join(ways) or "unadjusted"


def _correction_note(correction: Correction) -> Note:
    cut = plain(correction.cutpoint)
    return Note(
        f"The cutpoint {cut} is data-driven: it was chosen after seeing these patients' outcomes, which "
        f"flatters it. Allowing for a search over {counted(correction.candidates, 'cutpoint')}, "
        f"{p_text(correction.corrected_p)} (maximally selected log-rank test), and the hazard ratio of ≥ {cut} "
        f"vs < {cut} ({model_text(correction)}) is {ratio(correction.corrected_hazard_ratio)} by bootstrap "
        f"correction, against an apparent {ratio(correction.hazard_ratio.value)}. Other p-values and "
        "intervals for this cutpoint make no such allowance.",
        "caution",
    )


def cautions(wording: Wording) -> tuple[Note, ...]:
    """Why these results may flatter the index."""
    notes = []
    if wording.correction:
        notes.append(_correction_note(wording.correction))
    elif wording.data_driven:
        text = (
            "The cutpoints are data-driven: they were chosen after seeing these patients' outcomes, so the "
            "hazard ratios and p-values here are too favorable."
        )
        notes.append(Note(text, "caution"))
    if wording.developed_here:
        text = (
            "This index was developed on these same patients, so it looks better here than it will in others."
        )
        notes.append(Note(text, "caution"))
    return tuple(notes)
