"""Heterogeneity in clinical terms (section 6 of the paper): event-free rates and median times over centers."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from centerwise.data.cohort import COMPETING, Cohort
from centerwise.kernels.cox import Array
from centerwise.models.baseline import hazard_steps
from centerwise.models.cox import risk_sets
from centerwise.posterior.mixture import Mixture
from centerwise.posterior.predictive import Predictive
from centerwise.values import Estimate, Result


class GroupSpread(Result):
    """How one group fares at a typical new center, and the range that holds 95% of new centers.

    Attributes
    ----------
    event_free
        At the horizon, or None where that is past the group's follow-up or before its first event.
    median_time
        At the worst, the typical and the best center; None where it is not reached within follow-up.
    """

    group: int
    event_free: Estimate | None
    median_time: tuple[float | None, float | None, float | None]


def _spread(predictive: Predictive, x: float) -> Array:
    """At each node, the variance over centers of the log hazard of a patient with index term x."""
    return np.array([1, x]) @ predictive.covariance @ np.array([1, x])


def group_spread(
    cohort: Cohort, x: Array, group: int, members: NDArray[np.bool_], predictive: Predictive, horizon: float
) -> GroupSpread:
    """For the patients `members`, where `x` is everyone's index term.

    The group has its own baseline hazard, so proportional hazards between groups are not assumed, and the
    rates are for its whole mix of covariates. A competing hazard is taken to be the same at every center.
    """
    assert cohort.center is not None
    weights, center = predictive.rule.weights, cohort.center.codes[members]
    time, status, x = cohort.time[members], cohort.status[members], x[members]
    entry = None if cohort.entry is None else cohort.entry[members]
    effects = np.tensordot(weights, predictive.effects, 1)[center]
    offset = effects[:, 0] + (effects[:, 1] - weights @ predictive.log_hr) * x
    sets, times = risk_sets(time, cohort.event[members], entry=entry)
    steps = hazard_steps(sets, offset)
    rivals, rival_times = risk_sets(time, status == COMPETING, entry=entry)
    rival_hazard = np.cumsum(hazard_steps(rivals, np.zeros(len(time))))
    spared = np.exp(-rival_hazard[np.maximum(np.searchsorted(rival_times, times) - 1, 0)])

    def curves(events: float) -> Array:
        """At the worst, the typical and the best center, allowing for the error of the typical one."""
        variance = _spread(predictive, x.mean()) * (1 + 1 / len(np.unique(center))) + 1 / max(events, 1)
        reach = Mixture(weights=weights, means=np.zeros(len(weights)), sds=np.sqrt(variance)).quantile(0.975)
        alone = np.exp(-np.outer(np.exp([reach, 0, -reach]), np.cumsum(steps)))
        return 1 - np.cumsum(-np.diff(alone, prepend=1) * spared, axis=1)

    last, event_free = np.searchsorted(times, horizon, side="right") - 1, None
    if last > 0 and horizon <= time.max():
        low, typical, high = curves(sets.deaths[: last + 1].sum())[:, last]
        event_free = Estimate(value=typical, interval=(low, high))
    halfway = curves(min(sets.deaths.sum(), len(time) / 2)) <= 0.5
    worst, middle, best = (float(times[row.argmax()]) if row.any() else None for row in halfway)
    return GroupSpread(group=group, event_free=event_free, median_time=(worst, middle, best))


def overlap(predictive: Predictive, first: float, second: float) -> float:
    """The chance that a patient with term `first` at one new center has a higher hazard than `second` at another."""
    gap = second - first
    variance = _spread(predictive, first) + _spread(predictive, second) + gap**2 * predictive.log_hr_variance
    return float(predictive.rule.weights @ ndtr(-gap * predictive.log_hr / np.sqrt(variance)))
