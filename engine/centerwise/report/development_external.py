"""A frozen model's validation on a second file."""

from centerwise.data.timeline import time_words
from centerwise.development.external import External
from centerwise.figures.performance import calibration_figure
from centerwise.formatting import counted, decimal, percent, percent_estimate, ratio, ratio_range
from centerwise.report.blocks import Answer, Block, Chart, Note, Section, Stat, Table, Tone
from centerwise.report.development_plan import flow_note
from centerwise.report.development_validation import tested_table


def external_sections(result: External) -> tuple[Section, ...]:
    """A frozen model on a second file."""
    tested, when = result.tested, time_words(result.horizon, result.unit)
    blocks: list[Block] = [
        _external_answer(result, when),
        *(Note(text, "caution") for text in result.cautions),
    ]
    blocks.append(flow_note(result.flow, tested.events, result.notes))
    if tested.calibration:
        reading = "On the diagonal, predicted risks come true. Above it, the model predicts too little."
        figure = calibration_figure(tested.calibration, when)
        blocks.append(
            Chart("external-calibration", f"Calibration at {when} in the second file", reading, figure)
        )
    blocks.append(
        tested_table("external-measures", "Performance", {"External": tested}, when, "Nothing was refitted.")
    )
    changed = tuple((name, reading) for name, reading in result.readings.items() if reading != name)
    if changed:
        note = "The other predictors were read as they stand." * (len(changed) < len(result.readings))
        columns = ("In the model", "In the second file")
        blocks.append(Table("external-columns", "How the columns were read", columns, changed, note))
    return (Section("", tuple(blocks)),)


def _external_answer(result: External, when: str) -> Answer:
    c, slope, calibration = result.tested.c_index, result.tested.slope, result.tested.calibration
    stats = [
        Stat("C", decimal(c.value, 3), "95% interval " + " to ".join(decimal(end, 3) for end in c.interval))
    ]
    details, faults = [], 0
    if result.expected_c is not None:
        worse = c.interval[1] < result.expected_c
        verdict = (
            "clearly below" if worse else "above" if c.interval[0] > result.expected_c else "in line with"
        )
        details.append(f"That is {verdict} the {percent(result.expected_c)} that the bootstrap foretold.")
        faults += worse
    if slope:
        stats.append(
            Stat(
                "Calibration slope",
                decimal(slope.value),
                " to ".join(map(decimal, slope.interval)) + "; 1 is ideal",
            )
        )
        if not slope.interval[0] <= 1 <= slope.interval[1]:
            details.append(
                f"The score's effect is {'weaker' if slope.value < 1 else 'stronger'} here than the model says."
            )
            faults += 1
    if calibration:
        observed = calibration.ratio
        stats.append(
            Stat(
                "Observed / expected", ratio(observed.value), f"{ratio_range(observed.interval)}; 1 is ideal"
            )
        )
        off = not observed.interval[0] <= 1 <= observed.interval[1]
        details.append(
            f"By {when}, {percent_estimate(calibration.observed)} had the event, and the model predicted "
            f"{percent(calibration.expected, 1)}{': consider recalibrating it for use there' if off else ''}."
        )
        faults += off
    tone: Tone = "bad" if c.interval[0] <= 0.5 else "caution" if faults or result.cautions else "good"
    patients = counted(result.tested.patients, "other patient")
    headline = f"In {patients}, the model ranks {percent(c.value)} of pairs correctly."
    return Answer(headline, tuple(details), tuple(stats), tone)
