"""The flow of patients, the table by center and the baseline characteristics, as blocks."""

import numpy as np

from centerwise.analysis.description import MOST_LEVELS, Baseline, Characteristic, Description, Tally
from centerwise.data.checks import NOT_FLIPPED
from centerwise.data.cohort import Cohort, Flow
from centerwise.data.dates import YEARS
from centerwise.data.problems import listed, quoted
from centerwise.formatting import NOT_AVAILABLE, counted, decimal, percent, plain
from centerwise.report.blocks import Answer, Number, Section, Stat, Table

Row = tuple[str | int | Number, ...]


def cohort_answer(description: Description) -> Answer:
    """How many patients, events and centers there are."""
    overall, flow = description.overall, description.flow
    centers = sum(center.patients > 0 for center in description.centers)
    where = f" in {counted(centers, 'center')}" if centers else ""
    left_out = flow.rows - flow.patients
    stats = [
        Stat(
            "Patients",
            f"{overall.patients:,}",
            f"{counted(left_out, 'row')} left out" if left_out else "none left out",
        ),
        Stat("Events", f"{overall.events:,}", f"{percent(overall.events / overall.patients)} of patients"),
    ]
    if overall.competing:
        stats.append(Stat("Competing events", f"{overall.competing:,}"))
    if centers:
        sizes = [center.patients for center in description.centers if center.patients]
        spread = f"{min(sizes):,} to " if min(sizes) < max(sizes) else ""
        stats.append(Stat("Centers", f"{centers:,}", f"of {spread}{counted(max(sizes), 'patient')}"))
    reached = overall.follow_up is not None
    stats.append(
        Stat(
            "Median follow-up",
            _measure(overall.follow_up),
            (description.unit or "") if reached else "not reached",
        )
    )
    headline = f"{counted(overall.patients, 'patient')}{where}, with {counted(overall.events, 'event')}."
    is_reversed = any(note.endswith(NOT_FLIPPED) for note in description.notes)
    return Answer(headline, description.notes, tuple(stats), "caution" if is_reversed else "neutral")


def flow_table(flow: Flow) -> Table:
    """From the rows of the file to the patients analyzed."""
    rows: list[Row] = [("Rows in the file", flow.rows)]
    rows += [(part.reason, Number(-part.rows, f"−{part.rows:,}")) for part in flow.exclusions]
    note = "A row counts under the first reason that applies." if len(flow.exclusions) > 1 else ""
    return Table(
        "flow",
        "Who was left out, and why",
        ("Step", "Rows"),
        (*rows, ("Patients analyzed", flow.patients)),
        note,
    )


def score_tables(cohort: Cohort) -> tuple[Table, ...]:
    """How a built score is spread, to compare with its publication: by value, or else by its quartiles."""
    if cohort.index is None:
        return ()
    title, scores = f"Values of {cohort.index.name}", cohort.index.values
    values, codes, counts = np.unique(scores, return_inverse=True, return_counts=True)
    if len(values) > MOST_LEVELS:
        cells = (Number(value, _measure(value)) for value in np.percentile(scores, [0, 25, 50, 75, 100]))
        columns = ("", "Lowest", "Lower quartile", "Median", "Upper quartile", "Highest")
        return (Table("score", title, columns, (("Score", *cells),)),)
    events = np.bincount(codes[cohort.event], minlength=len(values))
    rows = (("Patients", *counts.tolist()), ("Events", *events.tolist()))
    return (Table("score", title, ("Score", *map(plain, values)), rows),)


def center_tables(description: Description) -> tuple[Table, ...]:
    """The table by center, or nothing where no center was chosen."""
    if not description.centers:
        return ()
    has_competing, has_incomplete = description.overall.competing > 0, description.overall.incomplete > 0

    def row(tally: Tally) -> Row:
        shares = (count / tally.patients if tally.patients else None for count in tally.in_groups)
        return (
            *(tally.label, tally.patients, tally.events),
            *((tally.competing,) if has_competing else ()),
            Number(tally.follow_up, _measure(tally.follow_up)),
            *(Number(share, percent(share)) for share in shares),
            *((tally.incomplete,) if has_incomplete else ()),
        )

    columns = (
        *("Center", "Patients", "Events"),
        *(("Competing events",) if has_competing else ()),
        "Median follow-up" + (f" ({description.unit})" if description.unit else ""),
        *(
            f"Share with index {group}" if group[0] in "<≥" else f"Share: {group}"
            for group in description.groups
        ),
        *(("Left out for missing values",) if has_incomplete else ()),
    )
    note = f"Follow-up is by reverse Kaplan-Meier; “{NOT_AVAILABLE}” means that its median was not reached."
    rows = tuple(map(row, (description.overall, *description.centers)))
    return (Table("by-center", "Each center", columns, rows, note),)


def baseline_sections(baseline: Baseline) -> tuple[Section, ...]:
    """Characteristics by group, or nothing where the table has none."""
    if not baseline.characteristics:
        return ()
    rows: list[Row] = [("Patients", *baseline.patients)]
    for characteristic in baseline.characteristics:
        rows += _characteristic_rows(characteristic, baseline.patients)
    note = "Median (quartiles), or patients (share of those with a value)."
    if baseline.unsettled:
        note += (
            f" Not shown, for stray text or likely missing codes: {listed(map(quoted, baseline.unsettled))}."
        )
    table = Table("baseline", "", ("Characteristic", *baseline.groups, "All"), tuple(rows), note)
    return (Section("Baseline characteristics by group", (table,), technical=True),)


def _characteristic_rows(characteristic: Characteristic, patients: tuple[int, ...]) -> list[Row]:
    name = characteristic.name
    known = [size - missing for size, missing in zip(patients, characteristic.missing, strict=True)]
    rows: list[Row] = []
    if characteristic.quartiles:
        rows.append((name, *map(_spread, characteristic.quartiles)))
    for level, counts in characteristic.counts.items():
        cells = (
            Number(count, f"{count:,} ({percent(count / size if size else None)})")
            for count, size in zip(counts, known, strict=True)
        )
        rows.append((f"{name}: {level}", *cells))
    if any(characteristic.missing):
        rows.append((f"{name}: missing", *characteristic.missing))
    return rows


def _spread(quartiles: tuple[float, float, float] | None) -> Number:
    if quartiles is None:
        return Number(None, NOT_AVAILABLE)
    are_years = all(YEARS[0] < value < YEARS[1] for value in quartiles)
    low, median, high = (f"{value:.0f}" if are_years else _measure(value) for value in quartiles)
    return Number(quartiles[1], f"{median} ({low} to {high})")


def _measure(value: float | None) -> str:
    """Three significant digits, and every digit before the point."""
    return decimal(value, 0) if value is None or abs(value) >= 100 else f"{value:z.3g}"
