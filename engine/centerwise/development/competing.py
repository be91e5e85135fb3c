"""The competing events in a developed model: their own hazard, and the incidence that is observed."""

import numpy as np
from numpy.typing import NDArray

from centerwise.data.cohort import CENSORED, COMPETING, Cohort
from centerwise.development.disclosure import FEWEST
from centerwise.development.ridge import ridge_cox
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.cox import Ties, risk_sets


def competing_sets(cohort: Cohort, ties: Ties) -> tuple[RiskSets, Array]:
    """The risk sets of all competing events together, and each slot's time."""
    strata = cohort.strata.codes if cohort.strata else None
    return risk_sets(cohort.time, cohort.status == COMPETING, ties=ties, entry=cohort.entry, strata=strata)


def competing_fit(sets: RiskSets, design: Array) -> tuple[Array, Array]:
    """The coefficients of their cause-specific model, and the covariance."""
    p = design.shape[1]
    # With fewer events than this, the coefficients would be a copy of those patients' predictors.
    return ridge_cox(sets, design) if p and sets.deaths.sum() >= FEWEST else (np.zeros(p), np.zeros((p, p)))


class Incidence:
    """Aalen and Johansen's risk by a horizon, in any weighting and grouping of a cohort's patients."""

    def __init__(self, cohort: Cohort, horizon: float) -> None:
        self.ended = (cohort.status != CENSORED) & (cohort.time <= horizon)
        self.case = self.ended & cohort.event
        self.sets, _ = risk_sets(cohort.time, self.ended, entry=cohort.entry)

    def gaps(self, risk: Array, weight: Array, edges: Array) -> Array:
        """As `kernels.resampling.calibration_gaps`, with the incidence in place of Kaplan-Meier's risk."""
        groups, slots = len(edges) + 1, len(self.sets.deaths)
        weight, risk = np.where(np.isnan(risk), 0.0, weight), np.nan_to_num(risk)
        group = np.searchsorted(edges, risk, side="right")

        def tally(slot: NDArray[np.uint32], counts: Array) -> Array:
            totals = np.bincount(group * slots + slot, counts, groups * slots)
            return np.asarray(totals, dtype=np.float64).reshape(groups, slots)

        moves = tally(self.sets.exit, weight) - tally(self.sets.entry, weight)
        at_risk = np.maximum(np.cumsum(moves[:, ::-1], axis=1)[:, ::-1], 1)
        free = np.cumprod(1 - tally(self.sets.exit, weight * self.ended) / at_risk, axis=1)
        observed = (free[:, :-1] * (tally(self.sets.exit, weight * self.case) / at_risk)[:, 1:]).sum(axis=1)
        size = np.bincount(group, weight, groups)
        return observed - np.bincount(group, weight * risk, groups) / np.where(size > 0, size, np.nan)
