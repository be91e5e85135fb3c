"""What happened to the patients, arranged once for every measure of performance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from centerwise.data.cohort import CENSORED, COMPETING, EVENT
from centerwise.kernels.concordance import ASK, JOIN, LEAVE, Indices, Pairs
from centerwise.kernels.cox import Array

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class FollowUp:
    """Times and outcomes as in a `Cohort`. Patients are compared within a `group`, numbered from 0."""

    time: Array
    status: NDArray[np.int8]
    entry: Array | None
    group: Indices

    @classmethod
    def of(cls, time: ArrayLike, status: ArrayLike, entry: Array | None = None) -> "FollowUp":
        """All patients as one group. `status` is a cohort's, or true for an event."""
        times = np.asarray(time, dtype=np.float64)
        return cls(times, np.asarray(status, dtype=np.int8), entry, np.zeros(len(times), np.int64))

    def within(self, group: Indices) -> "FollowUp":
        """The same patients, compared only within these groups."""
        return replace(self, group=np.array(group, dtype=np.int64))

    def take(self, rows: Indices) -> "FollowUp":
        """The same patients in another order."""
        entry = None if self.entry is None else self.entry[rows]
        return FollowUp(self.time[rows], self.status[rows], entry, self.group[rows])

    @cached_property
    def event(self) -> Flags:
        """Who had the event of interest."""
        return self.status == EVENT

    @cached_property
    def competing(self) -> Flags:
        """Who can no longer have the event. Under delayed entry they count as censored instead."""
        return (self.status == COMPETING) & (self.entry is None)

    @property
    def cause_specific(self) -> bool:
        """Whether competing events count as censored, so that a hazard model says nothing about risks."""
        return self.entry is not None and bool((self.status == COMPETING).any())

    @cached_property
    def sizes(self) -> Indices:
        """Patients in each group."""
        return np.bincount(self.group)

    @cached_property
    def starts(self) -> Indices:
        """Where each group begins, among rows sorted by group."""
        return np.cumsum(self.sizes) - self.sizes

    def totals(self, values: ArrayLike) -> Array:
        """Sums by group."""
        return np.asarray(np.bincount(self.group, np.asarray(values), len(self.sizes)), dtype=np.float64)

    @cached_property
    def pairs(self) -> Pairs:
        """The comparable pairs. After a competing event a patient stays at risk for good (Wolbers)."""
        return self.pairs_over(self.entry, np.where(self.competing, np.inf, self.time))

    def pairs_over(self, entry: Array | None, exit_: Array) -> Pairs:
        """The pairs, were each patient at risk over (entry, exit]."""
        events, others = np.flatnonzero(self.event), np.flatnonzero(~self.event)
        # At a tied time the stable sort keeps this order, which the kernels walk backward.
        rows, times = [events, events, others], [exit_[events], exit_[events], exit_[others]]
        if entry is not None:
            rows.append(np.arange(len(entry)))
            times.append(entry)
        actions = np.repeat(np.array([JOIN, ASK, JOIN, LEAVE][: len(rows)], np.int8), [len(r) for r in rows])
        row = np.concatenate(rows)
        order = self._in_order(row, np.concatenate(times))
        steps = np.concatenate(([0], np.cumsum(np.bincount(self.group[row]))))
        return Pairs(row[order], actions[order], steps, self.group, self.sizes)

    def _in_order(self, rows: Indices, times: Array) -> Indices:
        order = np.argsort(times, kind="stable")
        if len(self.sizes) == 1:
            return order
        # numpy sorts integers of up to 16 bits in linear time.
        narrow = self.group.astype(np.min_scalar_type(len(self.sizes)))
        return order[np.argsort(narrow[rows[order]], kind="stable")]

    @cached_property
    def order(self) -> Indices:
        """Rows by group and time, with the censored last at a tied time."""
        rows = np.argsort(self.status == CENSORED, kind="stable")
        return rows[self._in_order(rows, self.time[rows])]

    @cached_property
    def _remaining(self) -> Indices:
        """Along `order`, the rows from each one to the end of its group."""
        return np.repeat(self.starts + self.sizes, self.sizes) - np.arange(len(self.time))

    def _running(self, values: Array) -> Array:
        """Along `order`, the sum over the earlier rows of the group."""
        before = np.cumsum(values) - values
        return before - np.repeat(before[self.starts], self.sizes)

    def weights(self, horizon: float) -> Array:
        """1 / G just before each patient's exit or the horizon, G being the group's censoring curve.

        Each censored patient passes their weight to those still followed. So the weights of the events up
        to a time, over the group's size, sum to Kaplan-Meier's (or Aalen-Johansen's) risk exactly.
        """
        if horizon not in self._weights:
            passing = self.lost(horizon)[self.order] & (self._remaining > 1)
            growth, weights = np.zeros(len(passing)), np.empty(len(passing))
            growth[passing] = -np.log1p(-1 / self._remaining[passing])
            weights[self.order] = np.exp(self._running(growth))
            self._weights[horizon] = weights
        return self._weights[horizon]

    @cached_property
    def _weights(self) -> dict[float, Array]:
        return {}

    def lost(self, horizon: float) -> Flags:
        """Whose outcome at the horizon is unknown."""
        return (self.status == CENSORED) & (self.time < horizon)

    def cases(self, horizon: float) -> Flags:
        """Who had the event by the horizon."""
        return self.event & (self.time <= horizon)

    def reaches(self, horizon: float) -> Flags:
        """For each group, whether its risk at the horizon is known without extrapolation."""
        return ~self.lost(horizon)[self.order[self.starts + self.sizes - 1]]

    def with_censoring(self, influence: Array, horizon: float) -> Array:
        """The influence of each patient on a weighted sum, once the weights count as estimated."""
        along, lost = influence[self.order], self.lost(horizon)[self.order]
        later = np.repeat(self.totals(influence), self.sizes) - self._running(along) - along
        passed = lost * later / np.maximum(self._remaining - 1, 1)
        shared = passed / self._remaining
        corrected = np.empty(len(along))
        corrected[self.order] = along + passed - self._running(shared) - shared
        return corrected
