"""Survival curves without a model, and the log-rank test."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc

from centerwise.data.cohort import CENSORED, EVENT
from centerwise.kernels.cox import Array, RiskSets, risk_sums
from centerwise.values import Z95, Estimate, Floats, Result


class Curve(Result):
    """The probability of not having had the event, as a step function that starts at 1.

    It is Kaplan-Meier's estimate, or with competing events one minus Aalen-Johansen's cumulative
    incidence. `time` lists the steps; `end` is the last follow-up, past which the curve says nothing.
    """

    time: Floats
    survival: Floats
    se: Floats
    end: float

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The pointwise 95% interval, on the log(-log) scale. It is the estimate itself at 0 and at 1."""
        inside = (self.survival > 0) & (self.survival < 1)
        safe = np.where(inside, self.survival, 0.5)
        stretch = np.exp(np.minimum(Z95 * self.se / (safe * -np.log(safe)), 50))
        return np.where(inside, safe**stretch, self.survival), np.where(
            inside, safe ** (1 / stretch), self.survival
        )

    def step(self, times: ArrayLike, *, before: bool = False) -> Array:
        """The curve at the times, or just `before` them. The last value is carried forward."""
        position = np.searchsorted(self.time, np.asarray(times), side="left" if before else "right")
        return np.concatenate(([1.0], self.survival))[position]

    def at(self, time: float) -> Estimate | None:
        """The estimate at a time, or None past the end of follow-up (unless everyone has had the event)."""
        last = np.searchsorted(self.time, time, side="right") - 1
        if time > self.end and (last < 0 or self.survival[last] > 0):
            return None
        if last < 0:
            return Estimate(value=1, interval=(1, 1))
        low, high = self.bounds
        return Estimate(value=self.survival[last], interval=(low[last], high[last]))

    @property
    def median(self) -> float | None:
        """When the curve reaches one half, or None. Where it lies at one half, the middle of that stretch."""
        reached = np.flatnonzero(self.survival <= 0.5 + 1e-12)
        if not len(reached):
            return None
        if self.survival[reached[0]] < 0.5 - 1e-12:
            return float(self.time[reached[0]])
        below = self.time[self.survival < 0.5 - 1e-12]
        return float(self.time[reached[0]] + (below[0] if len(below) else self.end)) / 2


def at_risk(time: Array, when: ArrayLike, entry: Array | None = None) -> NDArray[np.int64]:
    """How many patients are at risk at each of the times `when`."""
    count = len(time) - np.searchsorted(np.sort(time), np.asarray(when))
    return (
        count if entry is None else count - (len(entry) - np.searchsorted(np.sort(entry), np.asarray(when)))
    )


def kaplan_meier(time: Array, status: ArrayLike, entry: Array | None = None) -> Curve:
    """The event-free curve of at least one patient. `status` is a cohort's, or true for an event.

    The standard error is Greenwood's, and with competing events its delta-method extension.
    """
    status = np.asarray(status, dtype=np.int8)
    ended = status != CENSORED
    times, slot, leaving = np.unique(time[ended], return_inverse=True, return_counts=True)
    events = np.bincount(slot, status[ended] == EVENT, len(times))
    size = at_risk(time, times, entry).astype(np.float64)
    free = np.cumprod(1 - leaving / size)
    greenwood = np.divide(leaving, size * (size - leaving), out=np.zeros(len(times)), where=size > leaving)
    if (events == leaving).all():
        return Curve(time=times, survival=free, se=free * np.sqrt(np.cumsum(greenwood)), end=time.max())
    before = np.concatenate(([1.0], free[:-1]))
    incidence = np.cumsum(before * events / size)
    # The sum over s <= t of (F(t) - F(s))² a + b - 2 (F(t) - F(s)) c, expanded into running sums.
    a, b, c = greenwood, before**2 * events * (size - events) / size**3, before * events / size**2
    variance = (
        incidence**2 * np.cumsum(a)
        - 2 * incidence * np.cumsum(incidence * a + c)
        + np.cumsum(incidence**2 * a + b + 2 * incidence * c)
    )
    steps = events > 0
    se = np.sqrt(np.maximum(variance, 0))
    return Curve(
        time=times[steps], survival=np.maximum(1 - incidence[steps], 0), se=se[steps], end=time.max()
    )


class ChiSquareTest(Result):
    """A statistic with its degrees of freedom."""

    statistic: float
    df: int

    @property
    def p(self) -> float:
        """The upper tail."""
        return float(chdtrc(self.df, max(self.statistic, 0))) if self.df else 1.0


def log_rank(sets: RiskSets, group: NDArray[np.int64]) -> ChiSquareTest:
    """The log-rank test between groups 0, 1, ..., with the hypergeometric variance, within any strata."""
    member = np.eye(group.max() + 1)[group]
    exposed, observed = (sums[sets.deaths > 0] for sums in risk_sums(sets, sets.weight, member))
    deaths, size = sets.deaths[sets.deaths > 0], exposed.sum(axis=1)
    share = exposed / size[:, None]
    excess = (observed.sum(axis=0) - deaths @ share)[1:]
    spread = deaths * (size - deaths) / np.maximum(size - 1, 1)
    variance = (np.diag(spread @ share) - share.T @ (spread[:, None] * share))[1:, 1:]
    solution, _, rank, _ = np.linalg.lstsq(variance, excess, rcond=1e-10)
    return ChiSquareTest(statistic=excess @ solution, df=rank)
