"""Who is in the analysis: the flow of patients, each center, and the characteristics of each group."""

from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from centerwise.data.cohort import CENSORED, COMPETING, Cohort, Factor, Flow
from centerwise.data.columns import Columns
from centerwise.data.groups import GroupSpec, assign_groups
from centerwise.data.problems import DataProblem
from centerwise.data.profiles import names_an_outcome, profile_table
from centerwise.data.scores import measured
from centerwise.data.specification import CohortSpec
from centerwise.data.variables import Variable
from centerwise.errors import InputError
from centerwise.models.curves import kaplan_meier
from centerwise.values import Result

MOST_CHARACTERISTICS = 40
MOST_LEVELS = 12
FEW_NUMBERS = 5
"""A column of numbers with no more values than this is described by its counts."""


class Tally(Result):
    """The patients of one center, or of all.

    Attributes
    ----------
    follow_up
        The median by reverse Kaplan-Meier, or None where it is not reached.
    in_groups
        The patients in each risk group.
    incomplete
        Rows left out for a missing value, which are not among `patients`.
    """

    label: str
    patients: int
    events: int
    competing: int
    follow_up: float | None
    in_groups: tuple[int, ...]
    incomplete: int


class Description(Result):
    """The flow of patients, and what each center brings."""

    flow: Flow
    notes: tuple[str, ...]
    unit: str | None
    groups: tuple[str, ...]
    overall: Tally
    centers: tuple[Tally, ...]


class Characteristic(Result):
    """One column in each group and, last, in all patients.

    A column of numbers has `quartiles`, None for a group with no value. Any other has `counts` by level.
    """

    name: str
    missing: tuple[int, ...]
    quartiles: tuple[tuple[float, float, float] | None, ...] = ()
    counts: dict[str, tuple[int, ...]] = Field(default_factory=dict)


class Baseline(Result):
    """Characteristics by group. `unsettled` names the columns left out for stray text or missing codes."""

    groups: tuple[str, ...]
    patients: tuple[int, ...]
    characteristics: tuple[Characteristic, ...]
    unsettled: tuple[str, ...]


def describe(cohort: Cohort, groups: GroupSpec | None = None) -> Description:
    """Count the patients overall and by center, and by risk group where the index can be cut as given."""
    grouping = None
    if cohort.index is not None and groups is not None:
        with suppress(InputError):
            grouping = assign_groups(cohort.index, groups)

    def tally(label: str, members: NDArray[np.int64], incomplete: int) -> Tally:
        status = cohort.status[members]
        entry = None if cohort.entry is None else cohort.entry[members]
        return Tally(
            label=label,
            patients=len(members),
            events=int(event[members].sum()),
            competing=int((status == COMPETING).sum()),
            follow_up=kaplan_meier(cohort.time[members], status == CENSORED, entry).median
            if len(members)
            else None,
            in_groups=np.bincount(grouping.codes[members], minlength=len(grouping.labels)).tolist()
            if grouping
            else (),
            incomplete=incomplete,
        )

    event = cohort.event
    members = dict(zip(cohort.center.labels, _members(cohort.center), strict=True)) if cohort.center else {}
    members |= {label: np.empty(0, np.int64) for label in cohort.incomplete if label not in members}
    return Description(
        flow=cohort.flow,
        notes=cohort.notes,
        unit=cohort.unit,
        groups=grouping.labels if grouping else (),
        overall=tally("All centers", np.arange(len(event)), sum(cohort.incomplete.values())),
        centers=tuple(tally(label, rows, cohort.incomplete.get(label, 0)) for label, rows in members.items()),
    )


def describe_baseline(table: pd.DataFrame, spec: CohortSpec, cohort: Cohort, groups: Factor) -> Baseline:
    """Describe by group the columns that are neither outcomes, identifiers, dates nor free text."""
    columns, outcome = Columns(table, spec.recodes), spec.outcome
    roles = (
        outcome.time,
        outcome.start,
        outcome.end,
        outcome.event,
        outcome.entry,
        spec.center,
        spec.patient,
    )
    taken = {columns.find(name) for name in roles if name is not None}
    categorical = {columns.find(name) for name in spec.categorical}
    wanted = {columns.find(name) for name in spec.columns}
    names = [
        profile.name
        for profile in sorted(profile_table(table), key=lambda profile: profile.name not in wanted)
        if profile.kind in ("number", "category") and not profile.identifier and profile.name not in taken
        if profile.name in wanted or not names_an_outcome(profile.name)
    ]
    members = [*_members(groups), np.arange(len(groups.codes))]
    characteristics, unsettled = [], []
    for name in names[:MOST_CHARACTERISTICS]:
        variable = columns[name].take(cohort.rows)
        if spec.code_centers and cohort.center and _follows_center(variable, cohort.center):
            continue
        try:
            if variable.looks_numeric and name not in categorical:
                variable = Variable(name, measured(variable))
        except DataProblem:
            unsettled.append(name)
            continue
        distinct = variable.distinct()
        if variable.levels is None and name not in categorical and distinct > FEW_NUMBERS:
            characteristics.append(_quartiles(variable, members))
        elif 1 < distinct <= MOST_LEVELS:
            characteristics.append(_counts(variable, members))
    return Baseline(
        groups=groups.labels,
        patients=[len(rows) for rows in members],
        characteristics=characteristics,
        unsettled=unsettled,
    )


def _members(factor: Factor) -> list[NDArray[np.int64]]:
    return np.split(
        np.argsort(factor.codes.astype(np.int16), kind="stable"), np.cumsum(np.bincount(factor.codes))[:-1]
    )


def _follows_center(variable: Variable, center: Factor) -> bool:
    """A column that is constant within each center, such as its town, would give the coded centers away."""
    return bool(pd.Series(variable.values).groupby(center.codes).nunique().max() <= 1)


def _quartiles(variable: Variable, members: list[NDArray[np.int64]]) -> Characteristic:
    known = [values[~np.isnan(values)] for values in (variable.values[rows] for rows in members)]
    return Characteristic(
        name=variable.name,
        missing=[len(rows) - len(values) for rows, values in zip(members, known, strict=True)],
        quartiles=[np.percentile(values, [25, 50, 75]).tolist() if len(values) else None for values in known],
    )


def _counts(variable: Variable, members: list[NDArray[np.int64]]) -> Characteristic:
    factor = variable.factor()
    counts = [np.bincount(factor.codes[rows] + 1, minlength=len(factor.labels) + 1) for rows in members]
    missing, *by_level = np.transpose(counts).tolist()
    return Characteristic(
        name=variable.name, missing=missing, counts=dict(zip(factor.labels, by_level, strict=True))
    )
