"""A trial's rows, arranged for the frailty kernel: merged, sorted into patterns, and binned in time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels.cox import Array, RiskSets
from centerwise.kernels.frailty import Layout, State
from centerwise.models.cox import CoxFit, reweighted


@dataclass(frozen=True)
class Rows:
    """In order of pattern, a distinct pair of center and x, and within it of time."""

    sets: RiskSets
    center: NDArray[np.int64]
    x: Array
    new_pattern: NDArray[np.bool_]


def merged_rows(sets: RiskSets, center: NDArray[np.int64], x: Array) -> Rows:
    """Sort by center, x and time, adding up the rows that the likelihood cannot tell apart."""
    counted = np.flatnonzero(sets.weight)
    pattern = center[counted]
    for column in x[counted].T:
        values = np.unique(column)
        pattern = pattern * len(values) + np.searchsorted(values, column)
        if pattern.max() > 2**24:
            pattern = np.unique(pattern, return_inverse=True)[1]
    slots = len(sets.deaths)
    key = pattern * slots + sets.exit[counted]
    if sets.delayed:
        key = np.unique(key, return_inverse=True)[1] * slots + sets.entry[counted]
    key = 2 * key + sets.event[counted].astype(np.int64)
    order = np.argsort(key)
    first = np.flatnonzero(np.diff(key[order], prepend=-1))
    kept = counted[order[first]]
    merged = sets._replace(
        entry=sets.entry[kept],
        exit=sets.exit[kept],
        event=sets.event[kept],
        weight=np.add.reduceat(sets.weight[counted[order]], first),
    )
    return Rows(
        reweighted(merged, merged.weight),
        center[kept],
        x[kept],
        np.diff(pattern[order[first]], prepend=-1) != 0,
    )


def _time_bins(sets: RiskSets, risk: Array, wanted: int) -> NDArray[np.uint32]:
    """Each slot's bin. Bins are even in a blend of events and of turnover in the risk set.

    Turnover is weighed by each row's relative `risk`: one patient at extreme risk changes every share.
    """
    slots = len(sets.deaths)

    def by_slot(ends: NDArray[np.uint32], power: int) -> Array:
        return np.bincount(ends, sets.weight * risk**power, slots).astype(np.float64)

    at_risk = np.maximum(np.cumsum((by_slot(sets.exit, 1) - by_slot(sets.entry, 1))[::-1])[::-1], risk.min())
    moved = by_slot(sets.exit, 2) + np.where(sets.opens, 0, by_slot(sets.entry, 2))
    turnover = np.minimum(np.sqrt(sets.deaths * np.roll(moved, 1)) / at_risk, 1)
    share = sets.deaths / sets.deaths.sum() + turnover / max(turnover.sum(), 1e-12)
    strata = np.cumsum(sets.opens)
    eventful = np.flatnonzero(sets.deaths)
    level = np.floor((np.cumsum(share) - share / 2)[eventful] * wanted / share.sum())
    starts = np.zeros(slots, dtype=np.uint32)
    starts[eventful[1:]] = (np.diff(level) > 0) | (np.diff(strata[eventful]) > 0)
    return np.cumsum(starts, dtype=np.uint32)


def layout_of(rows: Rows, means: Array, slopes: tuple[int, ...], cox: CoxFit, wanted_bins: int) -> Layout:
    """With x centered at `means`, and a random slope on its columns `slopes`."""
    sets, first = rows.sets, np.flatnonzero(rows.new_pattern)
    x = np.ascontiguousarray(rows.x[first] - means)
    risk = np.exp(np.clip(x @ cox.coefficients, -30, 30))
    first_row = np.append(first, len(rows.center))
    bins = _time_bins(sets, np.repeat(risk, np.diff(first_row)), wanted_bins)
    eventful = np.flatnonzero(sets.deaths)
    starts = np.flatnonzero(np.diff(bins[eventful].astype(np.int64), prepend=-1))
    return Layout(
        x=x,
        z=np.ascontiguousarray(np.column_stack((np.ones(len(first)), rows.x[first][:, slopes]))),
        center=rows.center[first].astype(np.uint32),
        first_row=first_row.astype(np.uint32),
        observed=np.add.reduceat(sets.weight * sets.event, first),
        bin=bins,
        exit_bin=bins[sets.exit],
        bin_slots=eventful[np.column_stack((starts, np.roll(starts, -1) - 1))].astype(np.uint32),
        bin_deaths=np.bincount(bins, sets.deaths).astype(np.float64),
        late_entries=bool(sets.entry.max() >= eventful[0]),
        cox_beta=cox.coefficients.copy(),
        cox_loglik=cox.loglik,
    )


def initial_state(layout: Layout, centers: int) -> State:
    """At the plain Cox fit, and not yet measured."""
    rows, p, q = len(layout.exit_bin), layout.x.shape[1], layout.z.shape[1]
    border = len(layout.bin_deaths) + p
    return State(
        risk=np.empty(rows),
        steps=np.empty((len(layout.bin), 3), order="F"),
        expected=np.empty(rows),
        beta=layout.cox_beta.copy(),
        b=np.zeros((centers, q)),
        score_beta=np.zeros(p),
        score_b=np.zeros((centers, q)),
        block=np.zeros((centers, q, q)),
        edge=np.zeros((centers, q, border)),
        corner=np.zeros((border, border)),
        root=np.zeros((centers, q, q)),
        whitening=np.zeros((centers, q, q)),
        whitened_edge=np.zeros((centers * q, border)),
        schur=np.zeros((border, border)),
    )
