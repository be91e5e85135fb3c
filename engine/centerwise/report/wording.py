"""Phrases and cautions that every text about an index shares."""

from centerwise.analysis.groups import Wording
from centerwise.formatting import plain
from centerwise.report.blocks import Note


def hazard_ratio(wording: Wording) -> str:
    """With competing events the ratio is cause-specific, and is called so."""
    return "cause-specific hazard ratio" if wording.competing else "hazard ratio"


def time_text(value: float, unit: str | None) -> str:
    """For example "5 years", "1 year" or "time 5"."""
    number = plain(float(f"{value:.5g}"))
    return f"time {number}" if unit is None else f"{number} {unit[:-1] if value == 1 else unit}"


def median_text(time: float | None) -> str:
    """A median time, to three digits or to the unit."""
    if time is None:
        return "not reached"
    return f"{time:.3g}" if time < 100 else f"{time:,.0f}"


def cautions(wording: Wording) -> tuple[Note, ...]:
    """Why these results may flatter the index."""
    texts = {
        "This cutpoint is data-driven: it was chosen by looking at these patients' outcomes, so the hazard "
        "ratios and p-values here are too favorable.": wording.data_driven,
        "This index was developed on these same patients, so it looks better here than it will in others.": (
            wording.developed_here
        ),
    }
    return tuple(Note(text, "caution") for text, applies in texts.items() if applies)
