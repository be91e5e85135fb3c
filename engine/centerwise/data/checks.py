"""Faults in a table that would give a plausible result and no error."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.data.cohort import Factor, Index
from centerwise.data.columns import Columns
from centerwise.data.limits import MAX_CENTERS
from centerwise.data.problems import DataProblem, Remedy, listed, option, quoted, recode_option, with_counts
from centerwise.data.specification import CohortSpec, Recode
from centerwise.data.text import UNKNOWN_WORDS, label_of
from centerwise.data.variables import Variable
from centerwise.formatting import counted
from centerwise.values import Z95

PATIENT_ID = re.compile(
    r"id|u?subjid|mrn|(pat|patient|pt|subj|subject|participant|record|case)[\W_]*(id|no|nr|num|number)"
    r"|patient|subject|participant|id[\W_]*(pat|patient)",
    re.IGNORECASE,
)

NOT_FLIPPED = "Nothing was flipped: check the direction of the index and the event coding."

_HIGH_CODES = frozenset(
    {9, 99.9, 999.9, 99.99, 999.99}
    | {int(digit * width) for digit in "789" for width in range(2, 9)}
    | {10**width - less for width in range(2, 9) for less in (2, 3)}
)
_LOW_CODES = frozenset({-1, -7, -8} | {-code for code in _HIGH_CODES})


def likely_missing_codes(values: NDArray[np.float64]) -> list[float]:
    """Usual codes for "missing", such as 999 or -9, where they lie far from every other value."""
    if not len(values) or (
        np.fmax.reduce(values) not in _HIGH_CODES and np.fmin.reduce(values) not in _LOW_CODES
    ):
        return []
    distinct = np.unique(values[~np.isnan(values)])
    real = distinct[~np.isin(distinct, [*_HIGH_CODES, *_LOW_CODES])]
    if len(real) < 2:
        return []
    low, high = real[0], real[-1]
    span = high - low
    above = [
        code for code in distinct[distinct > 1.3 * high] if code - high >= span * (2 if code == 9 else 1)
    ]
    below = [code for code in distinct[distinct < low] if low - code >= max(3, 0 if low >= 0 else span)]
    return [float(code) for code in below + above]


def check_missing_codes(variable: Variable, among: NDArray[np.bool_] | None = None) -> None:
    """Refuse values that look like codes for "missing", until the user says what they are."""
    if variable.levels is None:
        suspects = [label_of(code) for code in likely_missing_codes(variable.values)]
    else:
        suspects = [level for level in variable.levels if level.casefold() in UNKNOWN_WORDS - {"-"}]
    rows = {
        value: int((variable.equals(value) & (True if among is None else among)).sum())
        for value in suspects
        if value.casefold() not in variable.confirmed
    }
    if not (found := {value: count for value, count in rows.items() if count}):
        return
    first, named = next(iter(found)), listed(found)
    raise DataProblem(
        f"Column {quoted(variable.name)} has {with_counts(found, found.values())}, "
        "which looks like a code for a missing value.",
        f"If it is, set {recode_option(variable.name, first)}. "
        f"If it is real, set {recode_option(variable.name, first, first)}.",
        [
            Remedy(
                label,
                {
                    "recodes": tuple(
                        Recode(column=variable.name, value=v, to=v if real else None) for v in found
                    )
                },
            )
            for label, real in ((f"Read {named} as missing", False), (f"Keep {named} as real", True))
        ],
    )


def check_centers(variable: Variable) -> None:
    """Refuse a center column that has too many values to be one."""
    centers, patients = variable.distinct(), len(variable.values)
    has = f"Column {quoted(variable.name)} has {centers:,} different values in {counted(patients, 'row')}"
    if patients >= 20 and centers > 0.8 * patients:
        raise DataProblem(f"{has}, so it looks like a patient id. Choose the column that names the center.")
    if centers > MAX_CENTERS:
        raise DataProblem(
            f"{has}, and the limit is {MAX_CENTERS:,} centers. Choose a column that groups them."
        )


def check_one_row_each(
    columns: Columns, spec: CohortSpec, rows: NDArray[np.int64], center: Factor | None
) -> None:
    """Refuse a patient id that repeats within a center, as in a table with a row for each visit."""
    grouping = [columns.resolve(name) for name in (spec.center, spec.strata) if name is not None]
    name = spec.patient or next(
        (name for name in columns.names if PATIENT_ID.fullmatch(name) and name not in grouping), None
    )
    if name is None or spec.allow_repeated_ids:
        return
    if not columns.recodes(name) and _is_unique(columns.series(name)):
        return
    ids = columns[name].take(rows)
    codes, _ = pd.factorize(ids.values)
    keys = codes if center is None else codes * len(center.labels) + center.codes
    repeats = pd.Index(keys).duplicated(keep=False) & (codes >= 0)
    if repeats.any():
        first = rows[keys == keys[repeats][0]] + 1
        raise DataProblem(
            f"{counted(len(np.unique(keys[repeats])), 'patient')} in column {quoted(ids.name)} "
            f"fill {counted(int(repeats.sum()), 'row')}, such as rows {listed(map(str, first[:9]), 9)}. "
            "The analysis needs one row for each patient, so filter to one visit or endpoint.",
            f"Use {option('where')} for that. "
            f"If these are different patients, set {option('allow-repeated-ids')}.",
            [Remedy("These are different patients", {"allow_repeated_ids": True})],
        )


def _is_unique(ids: pd.Series) -> bool:
    # Ids usually stand in order, which is much quicker to see than that none of a million texts repeats.
    is_rising = ids.dtype == "str" and bool((ids.array[:-1] < ids.array[1:]).all())
    return is_rising or ids.is_unique


def direction_note(index: Index, time: NDArray[np.float64], event: NDArray[np.bool_]) -> str | None:
    """Point out an index whose declared worse end has clearly fewer events, by a log-rank test for trend."""
    if index.levels is not None or index.role != "prognostic" or not time.any():
        return None
    risk = (index.values - index.values.mean()) * (1 if index.higher_is_worse else -1)
    # A constant hazard needs no sort, and clears an index that runs as declared.
    if risk @ (event - time * (event.sum() / time.sum())) >= 0:
        return None
    _, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    expected = np.cumsum(np.bincount(place, event) / np.cumsum(leaving[::-1])[::-1])[place]
    if risk @ (event - expected) >= -Z95 * np.sqrt(expected @ risk**2):
        return None
    declared, seen = ("worse", "fewer") if index.higher_is_worse else ("better", "more")
    return (
        f"A higher {quoted(index.name)} is declared to be {declared}, but here it goes with {seen} events. "
        + NOT_FLIPPED
    )
