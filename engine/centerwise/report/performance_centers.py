"""Performance center by center."""

import math
from collections import defaultdict

from centerwise.figures.performance_centers import (
    Scale,
    case_mix_figure,
    forest_figure,
    funnel_figure,
    is_named,
)
from centerwise.formatting import NOT_AVAILABLE, decimal, decimal_estimate, p_value, percent
from centerwise.performance.assessment import Assessment, ByCenter
from centerwise.performance.centers import CenterValues
from centerwise.report.blocks import Block, Chart, Note, Number, Section, Table

_METHODS = {
    "stabilized": (
        "Each center is weighted by its size and events, not by its own noisy standard error, and "
        "the intervals allow for the uncertainty in τ."
    ),
    "reml": "Textbook REML on each center's own standard error, with C on the logit scale.",
    "reml-untransformed": "Textbook REML on each center's own standard error, with C untransformed.",
}
TITLE = "Center by center"
_SMALL_CENTER = 20  # events


def scales(result: Assessment) -> dict[str, Scale]:
    """Each measure's name, and how it is drawn."""
    return {
        "concordance": Scale("Harrell's C", 0.5, (0, 1)),
        "slope": Scale("Calibration slope", 1)
        if result.slope_is_calibration
        else Scale("Log hazard ratio per SD", 0),
        "ratio": Scale("Observed over expected", 1, (0, float("inf")), log=True),
    }


def center_sections(result: Assessment, key: str) -> tuple[Section, ...]:
    """The pooled values, then a forest and a funnel for each measure."""
    if (centers := result.centers) is None:
        words = "There is no center column with two or more centers, so nothing is assessed by center."
        return (Section(TITLE, (Note(words),)),)
    drawn = scales(result)
    blocks: list[Block] = [_pooled(centers, drawn, key)]
    if centers.pooling != "stabilized" and (centers.events < _SMALL_CENTER).any():
        words = (
            "With centers this small, textbook pooling is biased and overstates the differences in C. Use "
            "it to reconcile with other software."
        )
        blocks.append(Note(words, "caution"))
    if result.calibration and centers.ratio is None:
        blocks.append(
            Note(
                "Under delayed entry, observed over expected is not assessed by center: early risk sets "
                "there are too small."
            )
        )
    for name, values in centers.measures.items():
        if values.pooled is None:
            continue
        scale = drawn[name]
        lines = (
            "Lines are each center's own 95% interval"
            if is_named(values)
            else "Blue shading spans their 95% intervals"
        )
        blocks += [
            Chart(
                f"{key}-{name}-forest",
                f"{scale.title} at each center",
                f"Best estimates draw each center's own value toward the rest, a small one's most. {lines}.",
                forest_figure(centers, values, values.pooled, scale),
            ),
            Chart(
                f"{key}-{name}-funnel",
                f"{scale.title}: funnel plot",
                "Were all centers alike, about 95% would lie within the dashed limits. Dark points are "
                "centers beyond the outer limits that are large enough to judge.",
                funnel_figure(centers, values, values.pooled, scale),
            ),
        ]
        if name == "concordance":
            how = (
                "Where patients are much alike, no index can tell them apart: a low C on the left need not "
                "be the index's fault."
            )
            blocks.append(
                Chart(f"{key}-{name}-case-mix", "C and case mix", how, case_mix_figure(centers), wide=True)
            )
    return (Section(TITLE, tuple(blocks)),)


def _pooled(centers: ByCenter, drawn: dict[str, Scale], key: str) -> Table:
    rows = []
    for name, values in centers.measures.items():
        cells: tuple[str | Number, ...] = ("too few centers", *(NOT_AVAILABLE,) * 4)
        if pooled := values.pooled:
            cells = (
                Number(
                    pooled.estimate.value,
                    decimal_estimate(pooled.estimate, 3 if name == "concordance" else 2),
                ),
                " to ".join(map(decimal, pooled.prediction)) if pooled.prediction else "needs 3 centers",
                Number(
                    pooled.tau,
                    decimal(pooled.tau) + ("" if pooled.scale == "identity" else f" ({pooled.scale})"),
                ),
                Number(pooled.i_squared, percent(pooled.i_squared)),
                Number(pooled.p, p_value(pooled.p)),
            )
        rows.append((drawn[name].title, int(values.used.sum()), *cells))
    note = (
        "τ is the standard deviation between centers, and p tests whether they differ. "
        f"{_METHODS[centers.pooling]}"
    )
    if not all(values.used.all() for values in centers.measures.values()):
        note += " The centers that could not be assessed are listed at the end, with the reason."
    columns = (
        "Measure",
        f"Centers, of {len(centers.labels):,}",
        "Pooled (95% interval)",
        "New center (95%)",
        "τ",
        "I²",
        "p",
    )
    return Table(f"{key}-pooled", "Pooled over centers", columns, tuple(rows), note)


def center_details(result: Assessment, key: str) -> tuple[Section, ...]:
    """Every center's numbers, and the centers left out."""
    if (centers := result.centers) is None:
        return ()
    drawn = scales(result)
    columns = ["Center", "Patients", "Events", "SD of index"]
    spread = [Number(sd, f"{sd:.3g}") for sd in centers.score_sd.tolist()]
    cells = [list(centers.labels), centers.patients.tolist(), centers.events.tolist(), spread]
    missed: dict[tuple[int, str], list[str]] = defaultdict(list)
    for name, values in centers.measures.items():
        columns += [f"{drawn[name].title} (95% interval)", f"{drawn[name].title}, best estimate"]
        cells += _cells(values)
        for center, reason in enumerate(values.reasons):
            if reason:
                missed[center, reason].append(drawn[name].title)
    note = (
        "A center whose own slope is infinite shows a dash for it, but has a best estimate if it is pooled."
    )
    table = Table(f"{key}-centers", "", tuple(columns), tuple(zip(*cells, strict=True)), note)
    sections = [Section("Every center's numbers", (table,), technical=True)]
    if missed:
        rows = tuple(
            (
                centers.labels[center],
                int(centers.patients[center]),
                int(centers.events[center]),
                ", ".join(names),
                reason,
            )
            for (center, reason), names in sorted(missed.items())
        )
        table = Table(
            f"{key}-left-out",
            "",
            ("Center", "Patients", "Events", "Not pooled for", "Reason"),
            rows,
            "Their patients still count in the overall measures.",
        )
        count = len({center for center, _ in missed})
        sections.append(Section(f"Centers that could not be assessed ({count:,})", (table,), technical=True))
    return tuple(sections)


def _cells(values: CenterValues) -> list[list[Number]]:
    def cell(value: float, low: float, high: float) -> Number:
        if math.isnan(value):
            return Number(None, NOT_AVAILABLE)
        return Number(value, decimal(value) + (f" ({decimal(low)} to {decimal(high)})" if low < high else ""))

    return [[cell(*row) for row in part.T.tolist()] for part in (values.own, values.shrunken)]
