"""What is missing, in which patterns, and whether it could be missing completely at random."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.data.cohort import Cohort
from centerwise.development.imputation import as_numbers, indicators
from centerwise.kernels.cox import Array
from centerwise.models.curves import ChiSquareTest
from centerwise.values import Result

MOST_PATTERNS_SHOWN = 12
MOST_PATTERNS_TESTED = 2000
MOST_WORK = 2e7  # patterns times columns cubed, the cost of each step of EM


class Gap(Result):
    """A column's missing values. `centers_without` counts the centers that never recorded it."""

    name: str
    missing: int
    centers_without: int


class Pattern(Result):
    """The patients who lack exactly these columns."""

    missing: tuple[str, ...]
    patients: int
    events: int


class Missingness(Result):
    """`gaps` has the incomplete columns and `patterns` the commonest patterns, each from the most down.

    `little` is None where there is nothing to test, too much to test, or no stable covariance to test with.
    """

    patients: int
    events: int
    complete: int
    complete_events: int
    centers: int
    gaps: tuple[Gap, ...]
    patterns: tuple[Pattern, ...]
    pattern_count: int
    little: ChiSquareTest | None


def describe_missing(cohort: Cohort, names: Sequence[str]) -> Missingness:
    """The missing values of some of a cohort's columns."""
    columns = cohort.columns[list(names)]
    missing = columns.isna().to_numpy()
    complete = ~missing.any(axis=1)
    kinds, kind = _patterns(missing)
    sizes, events = np.bincount(kind), np.bincount(kind, cohort.event)
    without = np.zeros(len(names), dtype=int)
    if cohort.center:
        without = pd.DataFrame(missing).groupby(cohort.center.codes).all().sum().to_numpy()
    counts = missing.sum(axis=0)
    return Missingness(
        patients=len(missing),
        events=cohort.event.sum(),
        complete=complete.sum(),
        complete_events=cohort.event[complete].sum(),
        centers=len(cohort.center.labels) if cohort.center else 0,
        gaps=tuple(
            Gap(name=names[j], missing=counts[j], centers_without=without[j])
            for j in np.argsort(-counts, kind="stable")
            if counts[j]
        ),
        patterns=tuple(
            Pattern(missing=tuple(columns.columns[kinds[k]]), patients=sizes[k], events=events[k])
            for k in np.argsort(-sizes, kind="stable")[:MOST_PATTERNS_SHOWN]
        ),
        pattern_count=len(kinds),
        little=little_test(_spread_out(columns)) if 1 < len(kinds) <= MOST_PATTERNS_TESTED else None,
    )


def _patterns(flags: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """The distinct rows in order, and which each row is. `np.unique` over an axis is many times slower."""
    kind = np.zeros(len(flags), dtype=np.int64)
    for byte in np.packbits(flags, axis=1).T:
        kind = pd.factorize(256 * kind + byte, sort=True)[0]
    patterns = np.empty((kind.max() + 1, flags.shape[1]), dtype=bool)
    patterns[kind] = flags
    return patterns, kind


def _spread_out(columns: pd.DataFrame) -> Array:
    """The columns as numbers, with indicators in place of a category."""
    blocks = []
    for values, kind in zip(as_numbers(columns).T, columns.dtypes, strict=True):
        block = indicators(values) if isinstance(kind, pd.CategoricalDtype) else values[:, None]
        blocks.append(np.where(np.isnan(values)[:, None], np.nan, block))
    return np.hstack(blocks)


def little_test(values: Array) -> ChiSquareTest | None:
    """Little's (1988) test that the NaNs of `values` (rows, columns) are missing completely at random.

    It compares each pattern's means with those of a normal distribution fitted to all rows.
    """
    frame = pd.DataFrame(values)
    frame = frame.loc[:, frame.nunique() > 1].dropna(how="all")
    if frame.shape[1] < 2:
        return None
    scaled = ((frame - frame.mean()) / frame.std()).to_numpy()
    seen, kind = _patterns(~np.isnan(scaled))
    df = int(seen.sum()) - scaled.shape[1]
    if df < 1 or len(seen) * scaled.shape[1] ** 3 > MOST_WORK:
        return None
    # A leading column of ones makes one matrix a pattern hold its count, sums and products.
    padded = np.column_stack((np.ones(len(scaled)), np.nan_to_num(scaled)))[np.argsort(kind)]
    moments = np.array([rows.T @ rows for rows in np.split(padded, np.cumsum(np.bincount(kind))[:-1])])
    fitted = _fit_normal(moments, seen)
    if fitted is None:
        return None
    mean, covariance = fitted
    sizes = moments[:, 0, 0]
    gap = (moments[:, 0, 1:] / sizes[:, None] - mean) * seen
    statistic = np.einsum("k,ka,kab,kb->", sizes, gap, _observed_precisions(covariance, seen), gap)
    return ChiSquareTest(statistic=statistic, df=df)


def _observed_precisions(covariance: Array, seen: NDArray[np.bool_]) -> Array:
    """For each pattern, the inverse of its observed block, with zeros elsewhere."""
    both = seen[:, :, None] & seen[:, None, :]
    return np.linalg.inv(np.where(both, covariance, np.eye(len(covariance)))) * both


def _fit_normal(moments: Array, seen: NDArray[np.bool_]) -> tuple[Array, Array] | None:
    """The mean and covariance of standardized columns by EM, or None if the covariance is singular."""
    patterns, p = seen.shape
    sizes = moments[:, 0, 0]
    mean, covariance = np.zeros(p), np.eye(p)
    for _ in range(300):
        # Each pattern's expected full row is a linear map of its padded row.
        slopes = covariance @ _observed_precisions(covariance, seen)
        maps = np.concatenate(((mean - slopes @ mean).reshape(patterns, p, 1), slopes), axis=2)
        mapped = maps @ moments
        products = (mapped @ maps.transpose(0, 2, 1)).sum(axis=0)
        products += np.tensordot(sizes, covariance - slopes @ covariance, 1)
        previous, mean = covariance, mapped[:, :, 0].sum(axis=0) / sizes.sum()
        covariance = (products + products.T) / (2 * sizes.sum()) - np.outer(mean, mean)
        if np.linalg.eigvalsh(covariance)[0] < 1e-7:
            return None
        if np.abs(covariance - previous).max() < 1e-6:
            return mean, covariance
    return None
