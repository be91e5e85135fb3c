"""Follow-up times, from a duration or from two dates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.data.checks import check_missing_codes
from centerwise.data.columns import Columns
from centerwise.data.dates import YEARS, looks_like_dates, read_dates
from centerwise.data.problems import DataProblem, Remedy, listed, option, quoted
from centerwise.data.specification import DateOrder, OutcomeSpec, Unit
from centerwise.formatting import counted, plain

DAYS_IN: dict[Unit, float] = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}

ROUNDING = float(np.sqrt(np.finfo(np.float64).eps))
"""Times closer than this share of their size are tied. R's survival package has the same tolerance."""


@dataclass(frozen=True)
class FollowUp:
    """The times of some rows, NaN where missing."""

    time: NDArray[np.float64]
    entry: NDArray[np.float64] | None
    unit: Unit | None
    notes: list[str]


def follow_up(columns: Columns, outcome: OutcomeSpec, rows: NDArray[np.int64]) -> FollowUp:
    """Read the times of the given rows, and refuse negative ones unless they are to be left out."""
    entry_is_date = (
        outcome.entry is not None and outcome.time is None and _holds_dates(columns, outcome.entry)
    )
    entry = (
        None
        if outcome.entry is None or entry_is_date
        else _duration(columns, outcome.entry, rows, outcome.unit)
    )
    if outcome.time is not None:
        is_timedelta = columns[outcome.time].levels is None and columns.series(outcome.time).dtype.kind == "m"
        unit = outcome.unit or ("days" if is_timedelta else None)
        result = FollowUp(_duration(columns, outcome.time, rows, unit), entry, unit, [])
    else:
        names = [name for name in (outcome.start, outcome.end, outcome.entry) if name is not None]
        dates, notes = _days(columns, names[: 2 + entry_is_date], outcome.date_order)
        unit = outcome.unit or "days"
        time, *entered = ((later - dates[0])[rows] / DAYS_IN[unit] for later in dates[1:])
        result = FollowUp(time, entered[0] if entered else entry, unit, notes)
    if (negative := np.flatnonzero(result.time < 0)).size:
        shown = [f"row {rows[position] + 1} ({plain(result.time[position])})" for position in negative[:10]]
        more = [f"{len(negative) - 10:,} more"] if len(negative) > 10 else []
        source = (
            f"in {quoted(outcome.time)}" if outcome.time else f"from {quoted(names[0])} to {quoted(names[1])}"
        )
        cause = (
            f"The time {source} is negative in {counted(len(negative), 'row')}: {listed(shown + more, 11)}."
        )
        if not outcome.drop_negative_times:
            raise DataProblem(
                cause,
                f"Correct the file, or leave these rows out with {option('drop-negative-times')}.",
                [Remedy("Leave these rows out", {"drop_negative_times": True})],
            )
    return result


def tie_rounding_errors(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give times that differ only by rounding error, such as 0.3 and 0.1 + 0.2, the least of their values."""
    ordered = np.sort(times)
    gaps = ordered[1:] - ordered[:-1]
    is_step = gaps > ROUNDING * np.abs(ordered[1:])
    if not (is_near := ~is_step & (gaps > 0)).any():
        return times
    firsts = ordered[np.append(True, is_step)]
    moved = np.flatnonzero(pd.Index(times).isin(ordered[1:][is_near]))
    tied = times.copy()
    tied[moved] = firsts[np.searchsorted(firsts, times[moved], side="right") - 1]
    return tied


def _days(
    columns: Columns, names: list[str], order: DateOrder | None
) -> tuple[list[NDArray[np.float64]], list[str]]:
    """As `read_dates`, but without a trip through text where every column is typed as dates."""
    if all(columns.series(name).dtype.kind == "M" and not columns.recodes(name) for name in names):
        stamps = [columns.series(name).dt.tz_localize(None) for name in names]
        if not any(((part.dt.year <= YEARS[0]) | (part.dt.year >= YEARS[1])).any() for part in stamps):
            days = [
                (part.to_numpy() - np.datetime64("1970-01-01")) / np.timedelta64(1, "D") for part in stamps
            ]
            has_clock = all((part % 1 > 0).any() for part in days)
            return (days if has_clock else [np.floor(part) for part in days]), []
    return read_dates([columns[name] for name in names], order)


def _holds_dates(columns: Columns, name: str) -> bool:
    return columns.series(name).dtype.kind == "M" or looks_like_dates((columns[name].levels or ())[:50])


def _duration(columns: Columns, name: str, rows: NDArray[np.int64], unit: Unit | None) -> NDArray[np.float64]:
    variable = columns[name].take(rows)
    if variable.levels is not None and _holds_dates(columns, name):
        raise DataProblem(
            f"Column {quoted(variable.name)} holds dates, not durations. Give a start date and an end date.",
            f"Set {option('start')} and {option('end')} in place of the time.",
        )
    values = variable.numbers()
    # A time of 9 is too likely to be real, and a negative code is reported as the negative time that it is.
    check_missing_codes(replace(variable, values=values, levels=None), among=values >= 99)
    return values / DAYS_IN[unit] if unit and columns.series(name).dtype.kind == "m" else values
