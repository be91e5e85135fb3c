"""The Performance page: the answer, discrimination and calibration, then the centers."""

from dataclasses import replace

from centerwise.analysis.performance import Performance
from centerwise.data.timeline import time_words
from centerwise.figures.performance import calibration_figure, decision_figure
from centerwise.formatting import (
    NOT_AVAILABLE,
    counted,
    decimal,
    decimal_estimate,
    p_value,
    percent,
    percent_estimate,
    ratio_estimate,
)
from centerwise.performance.assessment import Assessment
from centerwise.performance.discrimination import Measure
from centerwise.report.blocks import Block, Chart, Code, Note, Number, Section, Table
from centerwise.report.performance_answer import answer, cautions
from centerwise.report.performance_centers import center_details, center_sections


def performance_sections(result: Performance) -> tuple[Section, ...]:
    """A study's index."""
    sources: list[Block] = []
    if result.source:
        sources.append(Note(f"Expected risks come from {result.source}."))
    if result.published:
        sources.append(_published(result))
    first, *rest = assessment_sections(
        result, f"“{result.index}”", result.unit, rival=f"“{result.spec.compare}”", sources=tuple(sources)
    )
    flow = result.flow
    left_out = "; ".join(f"{part.reason}: {part.rows:,}" for part in flow.exclusions)
    counts = f"{counted(flow.patients, 'patient')} with {counted(result.events, 'event')}"
    counts += f" at {counted(len(result.centers.labels), 'center')}" if result.centers else ""
    counts += (
        f", of {counted(flow.rows, 'row')}. Left out: {left_out}." if left_out else ". No row was left out."
    )
    return (replace(first, blocks=(*first.blocks, Note(" ".join((counts, *result.notes))))), *rest)


def assessment_sections(
    result: Assessment,
    name: str = "the model",
    unit: str | None = None,
    key: str = "performance",
    *,
    rival: str = "the other",
    sources: tuple[Block, ...] = (),
) -> tuple[Section, ...]:
    """Any score, called `name`. `key` prefixes the blocks' keys; `sources` open the calibration."""
    when = time_words(result.horizon, unit)
    comparison = (_comparison(result, name, rival, when, key),) if result.contrasts else ()
    sections = (
        Section("", (answer(result, name, rival, when), *cautions(result, when))),
        Section(
            "Discrimination: are patients ranked in the right order?",
            (_discrimination(result, when, key), *comparison),
        ),
        Section("Calibration: are the predicted risks right?", (*sources, *_calibration(result, when, key))),
        *center_sections(result, key),
        Section("Recalibration", _recalibration(result, when, key), technical=True),
        *center_details(result, key),
    )
    return tuple(section for section in sections if section.blocks)


def _cell(measure: Measure | None, digits: int = 3) -> Number:
    if measure is None:
        return Number(None, NOT_AVAILABLE)
    return Number(measure.value, decimal_estimate(measure.estimate, digits))


def _names(when: str) -> dict[str, str]:
    return {
        "harrell": "Harrell's C",
        "somers": "Somers' D",
        "uno": f"Uno's C, up to {when}",
        "auc": f"AUC at {when}",
        "royston": "Royston's D",
    }


_MEANINGS = {
    "harrell": "Pairs ranked rightly. 0.5 is chance, 1 is perfect.",
    "somers": "The same on a scale from 0 (chance) to 1.",
    "uno": "C, corrected for censoring.",
    "auc": "Tells those with the event by then from those without.",
    "royston": "Log hazard ratio of the worse half to the better.",
}


def _discrimination(result: Assessment, when: str, key: str) -> Table:
    kinds = {"Overall": result.overall} | ({"Within centers": result.within} if result.within else {})
    rows: tuple[tuple[str | Number, ...], ...] = tuple(
        (
            label,
            *(_cell(getattr(kind, name), 2 if name == "royston" else 3) for kind in kinds.values()),
            _MEANINGS[name],
        )
        for name, label in _names(when).items()
    )
    note = "Intervals are 95%, and take patients as independent."
    if result.within:
        note = (
            "Overall compares any two patients, so it gains from differences between centers. Within centers "
            f"compares two patients of one center, as a clinician there would. {note}"
        )
    if result.delayed_entry:
        note += " Uno's C and the AUC are not assessed under delayed entry."
    elif any(kind.royston is None or kind.auc is None for kind in kinds.values()):
        note += " A dash marks a measure that has no finite value in these patients."
    columns = ("Measure", *(f"{kind} (95% interval)" for kind in kinds), "What it is")
    return Table(f"{key}-discrimination", "", columns, rows, note)


def _comparison(result: Assessment, name: str, rival: str, when: str, key: str) -> Table:
    rows = tuple(
        (
            _names(when)[contrast.measure] + (", within centers" if contrast.within_centers else ""),
            Number(contrast.first.value, decimal(contrast.first.value, 3)),
            Number(contrast.second.value, decimal(contrast.second.value, 3)),
            _cell(contrast.difference),
            Number(contrast.p, p_value(contrast.p)),
        )
        for contrast in result.contrasts
    )
    return Table(
        f"{key}-comparison",
        f"Compared with {rival}",
        ("Measure", name, rival, "Difference (95% interval)", "p"),
        rows,
        "The comparison is paired: both indices rank the same patients.",
    )


def _calibration(result: Assessment, when: str, key: str) -> tuple[Block, ...]:
    calibration = result.calibration
    slope = (
        "Calibration slope" if result.slope_is_calibration else "Log hazard ratio for one standard deviation"
    )
    ideal = "1" if result.slope_is_calibration else NOT_AVAILABLE
    rows: list[tuple[str | Number, ...]] = [(slope, _cell(result.slope), ideal)]
    if result.centers:
        rows.append((f"{slope}, within centers", _cell(result.within_slope), ideal))
    columns = ("Measure", "Estimate (95% interval)", "Ideal")
    if calibration is None:
        missing = (
            "Observed over expected, the calibration curve, the Brier score, recalibration and net benefit"
        )
        remedy = (
            "They need absolute risks: a column of predicted risks, a published baseline survival, or "
            "published event-free rates by risk group."
        )
        if not result.slope_is_calibration:
            return (
                Note(
                    f"No expected risks were given. {missing} cannot be assessed, nor can the calibration "
                    f"slope. {remedy}"
                ),
            )
        return (
            Table(f"{key}-calibration", "", columns, tuple(rows)),
            Note(f"{missing} cannot be assessed. {remedy}"),
        )

    observed, curve, scaled = calibration.observed, calibration.curve, calibration.scaled_brier
    rows[:0] = [
        (
            f"Observed risk by {when}",
            Number(observed.value, percent_estimate(observed)),
            percent(calibration.expected, 1) + ", as predicted",
        ),
        (
            "Observed over expected",
            Number(calibration.ratio.value, decimal_estimate(calibration.ratio, 3)),
            "1",
        ),
    ]
    if curve:
        gaps = "; ".join(percent(gap, 1) for gap in (curve.mean_error, curve.median_error, curve.error_90))
        rows.append(
            ("Gap to the curve: mean (ICI); median; 90th centile", Number(curve.mean_error, gaps), "0")
        )
    if calibration.brier:
        rows.append(("Brier score", _cell(calibration.brier), "0"))
    if scaled:
        rows.append(
            (
                "Scaled Brier score",
                Number(scaled.value, percent_estimate(scaled.estimate)),
                "100%; 0% is no gain",
            )
        )
    note = (
        "A slope below 1 means that predictions are too extreme. Follow-up is cut at the horizon. With a "
        f"Poisson interval, observed over expected is {ratio_estimate(calibration.ratio_poisson)}."
    )
    if result.slope is None:
        note += " The slope could not be estimated."
    if curve is None:
        note += " No smooth curve is drawn: it needs at least 20 events and five different predictions."
    if unseen := sum(point.observed is None for point in calibration.points):
        note += f" Follow-up ends before the horizon in {counted(unseen, 'group')} of patients, not drawn."
    if result.delayed_entry:
        note += " The Brier score and net benefit are not assessed under delayed entry."
    charts = [
        Chart(
            f"{key}-calibration-curve",
            f"Observed against predicted risk by {when}",
            "On the dotted line, predictions come true; below it they are too high. Bars show where the "
            "patients are.",
            calibration_figure(calibration, when),
        )
    ]
    if calibration.decisions:
        charts.append(
            Chart(
                f"{key}-decision-curve",
                "Decision curve",
                "Acting on the prediction helps at those risks where its curve lies above both of the others.",
                decision_figure(calibration.decisions),
            )
        )
    return (*charts, Table(f"{key}-calibration", "", columns, tuple(rows), note))


def _published(result: Performance) -> Table:
    """The paper's Table 1: the published cohort beside this one."""
    total = sum(group.published_patients or 0 for group in result.published)

    def share(count: int, whole: int) -> Number:
        return Number(count, f"{count:,} ({percent(count / whole, 1)})")

    rows = []
    for group in result.published:
        here = Number(None, "follow-up ends earlier")
        if free := group.here.event_free:
            here = Number(free.value, percent_estimate(free))
        sizes = (share(group.published_patients, total),) if group.published_patients else ()
        published = Number(1 - group.here.predicted, percent(1 - group.here.predicted, 1))
        rows.append((group.label, *sizes, published, share(group.here.patients, result.patients), here))
    sizes_column = ("Published: patients",) if total else ()
    return Table(
        "performance-published",
        f"Event-free at {time_words(result.horizon, result.unit)}: the published cohort beside this one",
        (
            "Risk group",
            *sizes_column,
            "Published: event-free",
            "Here: patients",
            "Here: event-free (95% interval)",
        ),
        tuple(rows),
    )


def _recalibration(result: Assessment, when: str, key: str) -> tuple[Block, ...]:
    if (line := result.recalibration) is None:
        return ()
    blocks: list[Block] = [
        Note(
            "van Houwelingen's recalibration keeps the order of patients and refits the level and the spread of "
            f"their risks. It holds for the risk by {when} only, and should be validated in turn."
        ),
        Code(
            "For all centers together",
            "new risk = 1 - exp(-exp(a + b * ln(-ln(1 - predicted risk))))\n"
            f"a = {line.intercept:z.4f}\nb = {line.slope:z.4f}",
        ),
    ]
    if centers := result.centers:
        rows = tuple(
            (label, events, Number(a, decimal(a, 3)), Number(b, decimal(b, 3)))
            for label, events, a, b in zip(
                centers.labels,
                centers.events.tolist(),
                line.center_intercepts.tolist(),
                line.center_slopes.tolist(),
                strict=True,
            )
        )
        note = "The fewer events a center has, the more its line is drawn toward that of the other centers."
        blocks.append(
            Table(f"{key}-recalibration", "For each center", ("Center", "Events", "a", "b"), rows, note)
        )
    return tuple(blocks)
