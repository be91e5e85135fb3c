"""Many Cox fits on one pool of columns, each started from a neighbor."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from centerwise.kernels.cox import HAZARD, TIED, Array, RiskSets, curvature, likelihood, risk_sums
from centerwise.kernels.refit import Mask, newton, refit
from centerwise.models.cox import fit_cox

EXACT = 1e-10
CLOSE = 0.02
"""Enough for a resample. One more Newton step follows, which leaves about 1% of a standard error."""

HEAD_START = 25
"""How many times sooner a fit may stop when its last step is taken with fresh information."""

NO_OFFSET = np.empty(0)


def idle() -> None:
    """Do nothing between fits."""


class Quadratic(NamedTuple):
    """The log-likelihood near `beta`, over every column of a pool."""

    beta: Array
    score: Array
    information: Array
    loglik: float

    def restricted(self, active: Mask) -> "Quadratic":
        """The top of this quadratic with only the active columns: Lawless and Singhal's approximation."""
        step, gain = newton(self.beta, self.score, self.information, active)
        score = self.score - self.information @ step
        return Quadratic(self.beta + step, score, self.information, self.loglik + gain / 2)


class Refitter(NamedTuple):
    """One sample and its pool of columns `x`. `pulse` is called before each fit, and may raise to cancel."""

    sets: RiskSets
    x: Array
    names: Sequence[str]
    tolerance: float = EXACT
    offset: Array = NO_OFFSET
    pulse: Callable[[], None] = idle

    def at(self, beta: Array) -> Quadratic:
        """The picture at given coefficients."""
        predictor = self.x @ beta + (self.offset if len(self.offset) else 0.0)
        loglik, risk, steps, expected = likelihood(self.sets, predictor)
        information = self.x.T @ curvature(self.sets, risk, steps, expected, self.x)
        return Quadratic(beta, (self.sets.weight * self.sets.event - expected) @ self.x, information, loglik)

    def fit(self, active: Mask, near: Quadratic | None = None, *, fresh: bool = True) -> Quadratic:
        """The fit of the active columns. Unless `fresh`, its information may still be the neighbor's.

        Raises
        ------
        FitError
            Naming the column that is collinear or has an infinite coefficient.
        """
        self.pulse()
        if near is not None:
            tolerance = self.tolerance * HEAD_START if fresh else self.tolerance
            found = refit(self.sets, self.x, self.offset, active, *near[:3], tolerance, fresh)
            if not math.isnan(found[3]):
                return Quadratic(*found)
        names = [name for name, used in zip(self.names, active, strict=True) if used]
        offset = self.offset if len(self.offset) else None
        beta = np.zeros(len(active))
        beta[active] = fit_cox(self.sets, self.x[:, active], names, offset=offset).coefficients
        return self.at(beta)


def score_residuals(sets: RiskSets, x: Array, predictor: Array) -> Array:
    """How the score changes with each row's weight, at weights of 1: (rows, columns)."""
    _, risk, steps, expected = likelihood(sets, predictor)
    at_risk, dying = risk_sums(sets, risk, x)
    sums = steps[:, [HAZARD]] * at_risk - steps[:, [TIED]] * dying
    means = sums / np.maximum(sets.deaths, 1)[:, None]
    return sets.event[:, None] * (x - means[sets.exit]) - curvature(sets, risk, steps, expected, x)
