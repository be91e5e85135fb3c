"""From an index to risk groups, and from the groups to the terms of a model."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from centerwise.data.cohort import Cohort, Factor, Index
from centerwise.data.problems import listed, quoted
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise.values import Result, Spec

MOST_GROUPS = 8

Preset = Literal["median", "tertiles", "quartiles", "values"]


class GroupSpec(Spec):
    """How the index is cut, and how the groups enter the model.

    Attributes
    ----------
    cutpoints
        For a numeric index. A value equal to a cutpoint goes to the higher group. Without any, an index
        with two values makes two groups and any other is continuous.
    levels
        For a categorical index, the levels in each group, lowest group first. By default, one each.
    coding
        With more than two groups: each against the reference, or one step up an ordered trend.
        "continuous" models the index itself, and uses the groups for curves and tables only.
    reference
        The position of the group that the others are compared with.
    times
        When to report event-free rates. By default, up to three round times within follow-up.
    data_driven
        The cutpoint was chosen by looking at the outcomes of these patients.
    """

    cutpoints: tuple[float, ...] = ()
    levels: tuple[tuple[str, ...], ...] = ()
    coding: Literal["contrasts", "trend", "continuous"] = "contrasts"
    reference: int = 0
    times: tuple[float, ...] = ()
    data_driven: bool = False


class Term(Result):
    """One column that the index gives the model.

    Attributes
    ----------
    name
        What its hazard ratio compares, such as "≥ 2 vs < 2".
    expected_sign
        +1 where the index, as declared, should give a hazard ratio above 1; -1 below; else 0.
    pair
        The reference group and the group compared with it, or None for a trend or a continuous index.
    """

    name: str
    expected_sign: int
    pair: tuple[int, int] | None = None


@dataclass(frozen=True)
class IndexDesign:
    """The index as a model sees it: `matrix` has one row a patient and one column a term."""

    groups: Factor
    terms: tuple[Term, ...]
    matrix: NDArray[np.float64]


def index_of(cohort: Cohort) -> Index:
    """The cohort's index, which this analysis needs."""
    if cohort.index is None:
        raise InputError("This analysis needs an index. Choose the column that holds it.")
    return cohort.index


def preset_cutpoints(values: NDArray[np.float64], preset: Preset) -> tuple[float, ...]:
    """Round numbers that cut the index as near to equal groups as its ties allow."""
    distinct, counts = np.unique(values, return_counts=True)
    if preset == "values" or len(distinct) < 2:
        return tuple(distinct[1:].tolist())
    parts = {"median": 2, "tertiles": 3, "quartiles": 4}[preset]
    below = np.cumsum(counts)[:-1] / len(values)
    nearest = {int(np.abs(below - part / parts).argmin()) for part in range(1, parts)}
    return tuple(
        _shortest_decimal(distinct[position], distinct[position + 1]) for position in sorted(nearest)
    )


def _shortest_decimal(below: float, value: float) -> float:
    """The number with the fewest decimals that separates `value` from the value `below` it."""
    floors = (round(math.floor(round(value * 10**digits, 6)) / 10**digits, digits) for digits in range(10))
    return next((floor for floor in floors if below < floor <= value), float(value))


def assign_groups(index: Index, spec: GroupSpec) -> Factor:
    """Each patient's group, lowest first. A numeric index without cutpoints is split at its median."""
    if index.values.min() == index.values.max():
        raise InputError(f"“{index.name}” is the same for every patient, so it cannot separate them.")
    codes, labels = (
        _by_cutpoints(index, spec) if index.levels is None else _by_levels(index, index.levels, spec)
    )
    if not 2 <= len(labels) <= MOST_GROUPS:
        raise InputError(
            f"“{index.name}” would make {len(labels)} groups, and 2 to {MOST_GROUPS} can be compared. "
            "Choose other cutpoints, or put levels together."
        )
    for label, size in zip(labels, np.bincount(codes, minlength=len(labels)), strict=True):
        if not size:
            raise InputError(
                f"No patient is in the group “{label}”: “{index.name}” runs from {plain(index.values.min())} to "
                f"{plain(index.values.max())}. Move the cutpoint or remove it."
            )
    return Factor(codes, labels)


def _by_cutpoints(index: Index, spec: GroupSpec) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    if spec.levels:
        raise InputError(f"“{index.name}” is numeric, so its groups come from cutpoints and not from levels.")
    if not spec.cutpoints and _has_two_values(index):
        low, high = index.values.min(), index.values.max()
        return (index.values == high).astype(np.int64), tuple(
            f"{index.name} = {plain(v)}" for v in (low, high)
        )
    cutpoints = sorted(set(spec.cutpoints or preset_cutpoints(index.values, "median")))
    whole = len(cutpoints) > 1 and not (np.append(index.values, cutpoints) % 1).any()
    between = (_between(low, high, whole) for low, high in pairwise(cutpoints))
    labels = (f"< {plain(cutpoints[0])}", *between, f"≥ {plain(cutpoints[-1])}")
    # A score such as 0.7 + 0.1 falls a rounding error short of the cutpoint that it equals.
    slack = 1e-13 * max(abs(index.values.min()), abs(index.values.max()))
    return np.searchsorted(np.array(cutpoints) - slack, index.values, side="right"), labels


def _between(low: float, high: float, whole: bool) -> str:
    if not whole:
        return f"{plain(low)} to < {plain(high)}"
    return plain(low) if high - low == 1 else f"{plain(low)} to {plain(high - 1)}"


def _by_levels(
    index: Index, levels: tuple[str, ...], spec: GroupSpec
) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    known = listed(map(quoted, levels), 12)
    if spec.cutpoints or spec.coding == "continuous":
        raise InputError(
            f"“{index.name}” holds categories ({known}), not numbers. Assign its levels to groups."
        )
    chosen = spec.levels or tuple((level,) for level in levels)
    group_of = {level.strip().casefold(): group for group, members in enumerate(chosen) for level in members}
    if len(group_of) < sum(map(len, chosen)) and spec.levels:
        raise InputError(f"A level of “{index.name}” is in more than one group. Put each in exactly one.")
    if missing := [level for level in levels if level.strip().casefold() not in group_of]:
        raise InputError(
            f"The level “{missing[0]}” of “{index.name}” is in no group. Its levels are {known}."
        )
    lookup = (
        np.array([group_of[level.strip().casefold()] for level in levels])
        if spec.levels
        else np.arange(len(levels))
    )
    for group, members in enumerate(chosen):
        if group not in lookup:
            raise InputError(f"No patient is in the group “{' or '.join(members)}”. The levels are {known}.")
    return lookup[index.values.astype(np.int64)], tuple(" or ".join(members) for members in chosen)


def _has_two_values(index: Index) -> bool:
    return bool(((index.values == index.values.min()) | (index.values == index.values.max())).all())


def is_continuous(index: Index, spec: GroupSpec) -> bool:
    """Whether the model uses the index itself rather than its groups."""
    if index.levels is not None or _has_two_values(index):
        return False
    return spec.coding == "continuous" or not spec.cutpoints


def index_design(index: Index, spec: GroupSpec) -> IndexDesign:
    """The terms of the index. A continuous one is centered at its mean and scaled by its standard deviation."""
    groups = assign_groups(index, spec)
    labels, reference = groups.labels, spec.reference
    # Categories that nobody has put in order declare no direction, and nor does a treatment.
    ordered = index.role != "treatment" and (index.levels is None or bool(spec.levels))
    sign = (1 if index.higher_is_worse else -1) * ordered
    if is_continuous(index, spec):
        spread = float(index.values.std(ddof=1))
        term = Term(name=f"{index.name}, per standard deviation ({spread:.3g})", expected_sign=sign)
        return IndexDesign(groups, (term,), ((index.values - index.values.mean()) / spread)[:, None])
    if not 0 <= reference < len(labels):
        raise InputError(f"The reference must be one of the {len(labels)} groups, counted from 0.")
    if spec.coding == "trend" and len(labels) > 2:
        term = Term(name=f"{index.name}, per step up one group", expected_sign=sign)
        return IndexDesign(groups, (term,), (groups.codes - reference).astype(np.float64)[:, None])
    others = [group for group in range(len(labels)) if group != reference]
    terms = tuple(
        Term(
            name=f"{labels[group]} vs {labels[reference]}",
            expected_sign=sign if group > reference else -sign,
            pair=(reference, group),
        )
        for group in others
    )
    return IndexDesign(groups, terms, (groups.codes[:, None] == others).astype(np.float64))
