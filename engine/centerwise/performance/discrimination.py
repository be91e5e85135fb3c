"""How well a score ranks patients. A higher score means a higher risk throughout."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from centerwise.kernels import concordance as kernel
from centerwise.kernels.concordance import CONCORDANT, DISCORDANT, TIED, Indices
from centerwise.kernels.cox import Array
from centerwise.models.cox import Ties
from centerwise.performance.follow_up import FollowUp
from centerwise.performance.hazard import Hazard
from centerwise.values import Z95, Estimate, Result


class Measure(Result):
    """An estimate with its standard error and 95% Wald interval."""

    value: float
    se: float
    interval: tuple[float, float]

    @classmethod
    def wald(cls, value: float, se: float, low: float = -np.inf, high: float = np.inf) -> "Measure":
        """The interval is cut at the ends of the measure's range."""
        return cls(value=value, se=se, interval=(max(value - Z95 * se, low), min(value + Z95 * se, high)))

    @property
    def estimate(self) -> Estimate:
        """The value and its interval."""
        return Estimate(value=self.value, interval=self.interval)


@dataclass(frozen=True)
class Share:
    """A share of pairs, with each patient's influence on it (the infinitesimal jackknife)."""

    value: float
    influence: Array

    @property
    def measure(self) -> Measure:
        """With the standard error of R's `survival::concordance`."""
        return Measure.wald(self.value, float(np.linalg.norm(self.influence)), 0, 1)

    def minus(self, other: "Share") -> Measure:
        """The paired difference from another score's share on the same patients."""
        return Measure.wald(self.value - other.value, float(np.linalg.norm(self.influence - other.influence)))


class Ranking:
    """A score set against follow-up. Each measure is None where no pair of patients can be compared."""

    def __init__(self, follow_up: FollowUp, score: ArrayLike) -> None:
        values = np.array(score, dtype=np.float64)
        self.follow_up = follow_up
        self.rank = kernel.ranks(follow_up.pairs, values, np.argsort(values))

    @cached_property
    def counts(self) -> Array:
        """Each patient's pairs, unweighted, as `kernels.concordance.count_pairs` gives them."""
        ones = np.ones(len(self.rank))
        return kernel.count_pairs(self.follow_up.pairs, self.rank, ones, ones)

    @cached_property
    def _cell(self) -> Indices:
        """Numbers the pairs of group and rank, in that order."""
        return self.follow_up.starts[self.follow_up.group] + self.rank

    def harrell(self) -> Share | None:
        """Harrell's C: the share of comparable pairs in which the earlier event has the higher score.

        A tie on the score counts one half. Two events at one time are not comparable.
        """
        return _share(self.counts)

    def uno(self, horizon: float = np.inf) -> Share | None:
        """Uno's C of the events up to the horizon: pairs weighted by 1 / G², so that censoring drops out.

        A pair with an earlier competing event weighs 1 / G at each of its two times (Wolbers et al. 2014).
        Not defined here under delayed entry.
        """
        follow_up = self.follow_up
        if follow_up.entry is not None:
            return None
        weights, competing = follow_up.weights(horizon), follow_up.competing
        early, ones = weights * (follow_up.time <= horizon), np.ones(len(weights))
        if not competing.any():
            return _share(kernel.count_pairs(follow_up.pairs, self.rank, early**2, ones))
        before = follow_up.pairs_over(None, follow_up.time)
        after = follow_up.pairs_over(
            np.where(competing, follow_up.time, -np.inf), np.where(competing, np.inf, follow_up.time)
        )
        return _share(
            kernel.count_pairs(before, self.rank, early**2, ones)
            + kernel.count_pairs(after, self.rank, early, weights * competing)
        )

    def auc(self, horizon: float) -> Share | None:
        """The chance that a patient with the event by the horizon outranks one without (cumulative/dynamic).

        Patients are weighted by 1 / G. A competing event counts as being without the event. Groups whose
        follow-up ends before the horizon are left out. Not defined here under delayed entry.
        """
        follow_up = self.follow_up
        if follow_up.entry is not None:
            return None
        known = ~follow_up.lost(horizon) & follow_up.reaches(horizon)[follow_up.group]
        weights, case = follow_up.weights(horizon) * known, follow_up.cases(horizon)
        cases, controls = weights * case, weights * ~case
        all_cases, all_controls = (follow_up.totals(side)[follow_up.group] for side in (cases, controls))
        comparable = cases * all_controls + controls * all_cases
        if not comparable.any():
            return None
        agreeing = cases * self._outranked(controls) + controls * (all_cases - self._outranked(cases))
        share = _ratio(agreeing, comparable)
        return Share(share.value, follow_up.with_censoring(share.influence, horizon))

    def _outranked(self, weights: Array) -> Array:
        """The weight of each patient's group that ranks below them, with half of what ties."""
        tied = np.bincount(self._cell, weights, len(weights))
        below = np.cumsum(tied) - tied
        return (below + tied / 2)[self._cell] - below[self.follow_up.starts][self.follow_up.group]

    def royston(self, ties: Ties = "efron") -> Measure | None:
        """Royston and Sauerbrei's D: the log hazard ratio between the upper and lower half of a normal score.

        It is the Cox coefficient of Blom's normal scores, averaged over ties, times √(8/π). With competing
        events it is cause-specific. None also where the ranking is perfect and D infinite.
        """
        follow_up, sizes = self.follow_up, self.follow_up.sizes
        position = np.arange(len(self.rank)) - np.repeat(follow_up.starts, sizes)
        blom = ndtri((position + 0.625) / np.repeat(sizes + 0.25, sizes))
        tied = np.bincount(self._cell)
        sums = np.bincount(np.repeat(np.arange(len(tied)), tied), blom)
        scores = sums[self._cell] / tied[self._cell]
        if not self.rank.any():
            return None
        events = FollowUp.of(follow_up.time, follow_up.event, follow_up.entry)
        hazard = Hazard.of(events, np.inf, ties, follow_up.group if len(sizes) > 1 else None)
        return slope_of(hazard, scores / np.sqrt(8 / np.pi))


def slope_of(hazard: Hazard, predictor: Array) -> Measure | None:
    """The coefficient of one predictor, or None where it is not finite."""
    fit = hazard.fit(predictor[:, None])
    return None if fit is None else Measure.wald(fit.coefficients[0], fit.se[0])


def agreement(counts: Array) -> tuple[Array, Array]:
    """From `count_pairs`: each patient's concordant pairs with half of the tied, and all their pairs."""
    concordant, tied = counts[:, CONCORDANT], counts[:, TIED]
    return concordant + tied / 2, concordant + tied + counts[:, DISCORDANT]


def _share(counts: Array) -> Share | None:
    agreeing, comparable = agreement(counts)
    return _ratio(agreeing, comparable) if comparable.sum() > 0.5 else None


def _ratio(agreeing: Array, comparable: Array) -> Share:
    """Every pair is counted at both of its patients."""
    total = comparable.sum()
    value = min(max(agreeing.sum() / total, 0.0), 1.0)
    return Share(value, (agreeing - value * comparable) * (2 / total))
