"""The proportional hazards model under every slope and recalibration."""

from dataclasses import dataclass

import numpy as np

from centerwise.errors import FitError
from centerwise.kernels import cox as kernel
from centerwise.kernels.concordance import Indices
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.cox import CoxFit, Ties, fit_cox, risk_sets
from centerwise.performance.follow_up import FollowUp

PIECES = 16
"""Into which the chance of being censored after a competing event is cut."""


def log_hazard(risk: Array) -> Array:
    """log(-log(1 - risk)). A risk of 0 or 1 is taken as rounded, from half way to the nearest other."""
    inside = risk[(risk > 0) & (risk < 1)]
    low, high = (inside.min() / 2, (1 + inside.max()) / 2) if len(inside) else (0.005, 0.995)
    return np.log(-np.log1p(-np.clip(risk, max(low, 1e-15), min(high, 1 - 1e-15))))


def risk_of(log_hazards: Array) -> Array:
    """The inverse of `log_hazard`."""
    return -np.expm1(-np.exp(np.minimum(log_hazards, 10)))


@dataclass(frozen=True)
class Hazard:
    """Risk sets up to a horizon. Row i of `sets` belongs to patient `patient[i]`."""

    sets: RiskSets
    patient: Indices

    @classmethod
    def of(cls, follow_up: FollowUp, horizon: float, ties: Ties, strata: Indices | None = None) -> "Hazard":
        """Cox's risk sets or, with competing events, Fine and Gray's, which model cumulative incidence."""
        patient, time, weight = _rows(follow_up, horizon)
        if strata is not None:  # a stratum's rows side by side keep every pass within the cache
            order = np.argsort(strata.astype(np.min_scalar_type(strata.max()))[patient], kind="stable")
            patient, time, weight = patient[order], time[order], weight[order]
        sets, _ = risk_sets(
            time,
            follow_up.cases(horizon)[patient],
            ties=ties,
            entry=None if follow_up.entry is None else follow_up.entry[patient],
            strata=None if strata is None else strata[patient],
        )
        return cls(sets._replace(weight=weight), patient)

    def fit(self, x: Array) -> CoxFit | None:
        """The fit to the patients' values (patients, terms), or None where it has no finite maximum."""
        try:
            return fit_cox(self.sets, x[self.patient], ("slope",) * x.shape[1])
        except FitError:
            return None

    def baseline(self, predictor: Array) -> tuple[float, Array]:
        """The log hazard by the horizon for a predictor of zero, and each patient's expected events."""
        middle = predictor.mean()
        _, _, steps, expected = kernel.likelihood(self.sets, predictor[self.patient] - middle)
        return np.log(steps[-1, kernel.CUMULATIVE]) - middle, np.bincount(self.patient, expected).astype(
            np.float64
        )

    def predict(self, x: Array, fit: CoxFit, at: Array) -> tuple[Array, Array]:
        """The log cumulative hazard at the horizon for new values `at`, and its standard error (Tsiatis)."""
        middle = x.mean(axis=0)
        rows = (x - middle)[self.patient]
        _, risk, steps, _ = kernel.likelihood(self.sets, rows @ fit.coefficients)
        at_risk, dying = kernel.risk_sums(self.sets, risk, rows)
        cumulative = steps[-1, kernel.CUMULATIVE]
        gradient = at - middle - (steps[:, kernel.C0] @ at_risk - steps[:, kernel.C1] @ dying) / cumulative
        variance = steps[:, kernel.C0].sum() / cumulative**2 + ((gradient @ fit.covariance) * gradient).sum(1)
        return np.log(cumulative) + (at - middle) @ fit.coefficients, np.sqrt(variance)


def _rows(follow_up: FollowUp, horizon: float) -> tuple[Indices, Array, Array]:
    """The patient, exit time and weight of each row.

    Fine and Gray keep a patient at risk after a competing event at s, with weight G(t) / G(s). That is a
    mixture over the times at which they would have been censored: one row reaches the horizon, and PIECES
    rows leave at quantiles of the rest. The rows stay linear in number, where exact weights are quadratic.
    """
    everyone, competing = np.arange(len(follow_up.time)), np.flatnonzero(follow_up.competing)
    time, weight = follow_up.time.copy(), np.ones(len(everyone))
    if not len(competing):
        return everyone, time, weight
    uncensored = 1 / follow_up.weights(horizon)
    curve = uncensored[follow_up.order]
    time[competing], weight[competing] = np.inf, curve[-1] / uncensored[competing]
    fading = competing[weight[competing] < 1]
    levels = curve[-1] + np.outer(uncensored[fading] - curve[-1], (np.arange(PIECES) + 0.5) / PIECES)
    exits = follow_up.time[follow_up.order[np.searchsorted(-curve, -levels.ravel()) - 1]]
    return (
        np.concatenate((everyone, np.repeat(fading, PIECES))),
        np.concatenate((time, exits)),
        np.concatenate((weight, np.repeat((1 - weight[fading]) / PIECES, PIECES))),
    )
