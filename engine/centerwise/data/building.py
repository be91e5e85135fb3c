"""From a table and a specification to the checked cohort."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.data.centers import coded
from centerwise.data.checks import check_centers, check_one_row_each, direction_note
from centerwise.data.cohort import CENSORED, EVENT, Cohort, Exclusion, Factor, Flow, Index
from centerwise.data.columns import READING_NOTES, Columns
from centerwise.data.events import coding_note, event_status
from centerwise.data.limits import MAX_CENTERS, MAX_LEVELS, check_shape
from centerwise.data.problems import DataProblem, Remedy, listed, option, quoted, with_counts
from centerwise.data.scores import holds, measured, score
from centerwise.data.specification import CohortSpec, Condition, IndexSpec
from centerwise.data.times import FollowUp, follow_up, tie_rounding_errors
from centerwise.data.variables import Variable
from centerwise.errors import InputError
from centerwise.formatting import counted, plain


def build_cohort(
    table: pd.DataFrame, spec: CohortSpec, *, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Cohort:
    """Check a table and keep the patients that can be analyzed, counting every row that is left out.

    Parameters
    ----------
    required, optional
        More columns for `Cohort.columns`, beside the covariates. A row that lacks a required one is left
        out; an optional one keeps its missing values.

    Raises
    ------
    InputError
        Where the data can be read in more than one way, or no patient or no event is left.
    """
    source = _Source(table, spec)
    columns, outcome, rows = source.columns, spec.outcome, source.rows
    status, is_plain = event_status(columns, outcome)
    times = follow_up(columns, outcome, rows)
    center = None if spec.center is None else source.grouping(spec.center)
    strata = None if spec.strata is None else source.grouping(spec.strata)
    index = source.index(spec.index) if spec.index else None
    needed = {name: source.predictor(name) for name in (*spec.covariates, *required)}
    asked = needed | {name: source.predictor(name) for name in optional if name not in needed}

    sieve = _Sieve(len(rows), source.exclusions)
    sieve.drop(np.isnan(times.time), f"Missing time ({outcome.time or f'{outcome.start} or {outcome.end}'})")
    sieve.drop(status[rows] < 0, f"Missing event ({outcome.event})")
    for role, variable in (("center", center), ("index", index), ("stratum", strata)):
        if variable is not None:
            sieve.drop(variable.missing, f"Missing {role} ({variable.name})")
    for variable in needed.values():
        sieve.drop(variable.missing, f"Missing {variable.name}")
    incomplete = np.flatnonzero(~sieve.is_kept)
    time, entry, is_cut = _at_risk(times, outcome.censor_at, sieve)
    kept = sieve.kept()
    status = status[rows[kept]]
    notes = [] if is_plain else [coding_note(columns[outcome.event].take(rows[kept]), status)]
    if outcome.censor_at is not None:
        horizon = f"{plain(outcome.censor_at)} {times.unit or ''}".strip()
        later = counted(int((status[is_cut[kept]] == EVENT).sum()), "later event")
        notes.append(f"Follow-up was censored at {horizon}, which sets aside {later}.")
        status[is_cut[kept]] = CENSORED
    if not (status == EVENT).any():
        raise DataProblem(
            f"None of the {counted(len(kept), 'patient')} had the event in {quoted(outcome.event)}, "
            "so there is nothing to analyze. Check the event values, the filters and the horizon."
        )

    centers = _centers(center.take(kept)) if center else None
    check_one_row_each(columns, spec, rows[kept], centers)
    for name in spec.covariates:
        _check_levels(asked[name], MAX_LEVELS, "a covariate")
    if strata is not None:
        _check_levels(strata, MAX_CENTERS, "strata")
    cohort_index = _index(index.take(kept), spec.index) if spec.index and index else None
    direction = cohort_index and direction_note(cohort_index, time[kept], status == EVENT)
    return Cohort(
        time=time[kept],
        status=status,
        entry=None if entry is None else entry[kept],
        center=centers,
        index=cohort_index,
        strata=strata.take(kept).factor() if strata else None,
        covariates=tuple(dict.fromkeys(spec.covariates)),
        columns=_frame({name: variable.take(kept) for name, variable in asked.items()}, len(kept)),
        rows=rows[kept],
        flow=Flow(rows=len(table), exclusions=tuple(sieve.exclusions), patients=len(kept)),
        unit=times.unit,
        incomplete=center.take(incomplete).tally() if center and len(incomplete) else {},
        notes=(*source.notes(list(asked)), *times.notes, *notes, *([direction] if direction else [])),
    )


class _Sieve:
    """Rows still in the analysis, and how many left it for each reason."""

    def __init__(self, rows: int, exclusions: Sequence[Exclusion] = ()) -> None:
        self.is_kept = np.ones(rows, dtype=bool)
        self.exclusions = list(exclusions)

    def drop(self, rows: NDArray[np.bool_], reason: str) -> None:
        if count := np.count_nonzero(rows & self.is_kept):
            self.exclusions.append(Exclusion(reason=reason, rows=int(count)))
            self.is_kept &= ~rows

    def kept(self) -> NDArray[np.int64]:
        if not self.is_kept.any():
            reasons = "; ".join(f"{part.reason}: {counted(part.rows, 'row')}" for part in self.exclusions)
            raise DataProblem(f"No patient is left to analyze. {reasons}.")
        return np.flatnonzero(self.is_kept)


class _Source:
    """The columns of a table within the rows that pass its filters."""

    def __init__(self, table: pd.DataFrame, spec: CohortSpec) -> None:
        self.columns, self.spec = Columns(table, spec.recodes), spec
        if not len(table):
            raise InputError("The table has no rows.")
        check_shape(len(table), 1)
        self._check_roles()
        self.center = None if spec.center is None else self.columns.resolve(spec.center)
        sieve = _Sieve(len(table))
        for condition in (*self._parameter(), *spec.filters):
            rows = sieve.kept()
            met = np.ones(len(table))
            met[rows] = holds(self.columns, condition, rows)
            described = f"a choice of {self.center}" if self._is_hidden(condition.column) else condition
            sieve.drop(met == 0, f"Outside the filter: {described}")
            sieve.drop(np.isnan(met), f"Missing {condition.column}, which a filter needs")
        self.rows, self.exclusions = sieve.kept(), sieve.exclusions
        self._check_one_parameter()

    def grouping(self, name: str) -> Variable:
        """A column whose values are names, even where they are numbers."""
        return (self._coded_center if self._is_hidden(name) else self.columns[name]).take(self.rows)

    def predictor(self, name: str) -> Variable:
        """A column as checked numbers, or as levels."""
        variable, spec = self.grouping(name), self.spec
        if variable.name == self.center or variable.name in map(self.columns.find, spec.categorical):
            return variable.as_levels()
        if variable.looks_numeric or variable.name in map(self.columns.find, spec.numeric):
            return Variable(variable.name, measured(variable, may_be_levels=True))
        return variable

    def index(self, index: IndexSpec) -> Variable:
        """The index column or the score."""
        if index.column is None:
            return Variable(index.name, score(self.columns, index, self.rows))
        return self.predictor(index.column)

    def notes(self, asked: Sequence[str]) -> list[str]:
        """What the reader, the recodes and the joining of spellings did to the columns in use."""
        notes = list(self.columns.table.attrs.get(READING_NOTES, ()))
        for name in dict.fromkeys(map(self.columns.resolve, (*self.spec.columns, *asked))):
            if self.columns.was_respelled(name):
                notes.append(
                    f"In column {quoted(name)}, values that differ only by case or spaces were joined."
                )
            changes = [
                f"{quoted(recode.value)} as {'missing' if recode.to is None else quoted(recode.to)}"
                for recode in self.columns.recodes(name)
                if recode.to != recode.value
            ]
            if changes:
                what = (
                    f"{counted(len(changes), 'value')} recoded" if self._is_hidden(name) else listed(changes)
                )
                notes.append(f"Column {quoted(name)} was read with {what}.")
        return notes

    @cached_property
    def _coded_center(self) -> Variable:
        return coded(self.columns[self.center or ""])

    def _is_hidden(self, name: str) -> bool:
        return self.spec.code_centers and self.columns.resolve(name) == self.center

    def _check_roles(self) -> None:
        outcome, index = self.spec.outcome, self.spec.index
        roles = {"time": outcome.time, "start date": outcome.start, "end date": outcome.end}
        roles |= {
            "event": outcome.event,
            "center": self.spec.center,
            "index": index.column if index else None,
        }
        taken: dict[str, str] = {}
        for role, name in roles.items():
            if name is not None and (first := taken.setdefault(self.columns.resolve(name), role)) != role:
                raise DataProblem(f"Column {quoted(name)} cannot be both the {first} and the {role}.")
        for name in self.spec.covariates:
            if (first := taken.get(self.columns.resolve(name), "")) in ("time", "event"):
                raise DataProblem(f"Column {quoted(name)} cannot be both the {first} and a covariate.")
        for name in (*self.spec.categorical, *self.spec.numeric):
            self.columns.resolve(name)

    def _parameter(self) -> list[Condition]:
        chosen = self.spec.parameter
        return [] if chosen is None else [Condition(column="PARAMCD", operator="=", values=(chosen,))]

    def _check_one_parameter(self) -> None:
        name = next((name for name in self.columns.names if name.upper() == "PARAMCD"), None)
        if name is not None and len(counts := self.columns[name].take(self.rows).tally()) > 1:
            raise DataProblem(
                f"Choose one of several endpoints: {name} is {with_counts(counts, counts.values())}.",
                f"Set {option('parameter')}.",
                [Remedy(label, {"parameter": label}) for label in list(counts)[:12]],
            )


def _at_risk(
    times: FollowUp, horizon: float | None, sieve: _Sieve
) -> tuple[NDArray[np.float64], NDArray[np.float64] | None, NDArray[np.bool_]]:
    """Times and entries with rounding errors tied, and who was still followed past the horizon."""
    sieve.drop(times.time < 0, "Negative time")
    if times.entry is None and horizon is None:
        return tie_rounding_errors(times.time), None, np.zeros(len(times.time), dtype=bool)
    size = len(times.time)
    entry = np.empty(0) if times.entry is None else times.entry
    tied = tie_rounding_errors(np.concatenate([times.time, entry, [horizon or np.nan]]))
    is_cut = tied[:size] > tied[-1]
    time = np.where(tied[:size] >= tied[-1], horizon or np.nan, tied[:size])
    if times.entry is None:
        return time, None, is_cut
    entry = tied[size:-1]
    sieve.drop(np.isnan(entry), "Missing entry time")
    sieve.drop(entry >= tied[:size], "Follow-up ended at or before entry")
    sieve.drop(entry >= tied[-1], "Entered at or after the horizon")
    return time, entry, is_cut


def _centers(center: Variable) -> Factor:
    check_centers(center)
    return center.factor()


def _check_levels(variable: Variable, limit: int, role: str) -> None:
    if (variable.levels is not None or role == "strata") and (levels := variable.distinct()) > limit:
        raise DataProblem(
            f"Column {quoted(variable.name)} has {levels:,} categories. The limit for {role} is {limit:,}."
        )


def _index(variable: Variable, spec: IndexSpec) -> Index:
    if variable.levels is None:
        return Index(variable.name, variable.values, None, spec.role, spec.higher_is_worse)
    _check_levels(variable, MAX_LEVELS, "an index")
    factor = variable.factor()
    return Index(
        variable.name, factor.codes.astype(np.float64), factor.labels, spec.role, spec.higher_is_worse
    )


def _frame(variables: dict[str, Variable], patients: int) -> pd.DataFrame:
    def column(variable: Variable) -> NDArray[np.float64] | pd.Categorical:
        if variable.levels is None:
            return variable.values
        factor = variable.factor()
        return pd.Categorical.from_codes(factor.codes, factor.labels, validate=False)

    return pd.DataFrame(
        {name: column(variable) for name, variable in variables.items()}, index=pd.RangeIndex(patients)
    )
