"""The risks that a sample's model predicts at the horizon, for every patient of the cohort."""

import numpy as np

from centerwise.development.absolute_risk import frailty_nodes
from centerwise.development.log_time import hazard_steps, separate
from centerwise.development.procedure import Built, Procedure
from centerwise.kernels.cox import CUMULATIVE, LARGEST_PREDICTOR, Array, sweep


class Horizon:
    """One time, and where it falls in each stratum. Competing events count as censoring here."""

    def __init__(self, procedure: Procedure, time: float) -> None:
        self.procedure, self.time = procedure, time
        opens, strata = procedure.sets.opens, procedure.cohort.strata
        self.first = np.flatnonzero(opens)
        self.last = self.first + np.bincount(np.cumsum(opens) - 1, procedure.times <= time).astype(int) - 1
        self.stratum = strata.codes if strata else np.zeros(1, dtype=np.int64)

    def baseline(self, built: Built, scores: list[Array]) -> Array:
        """The hazard steps of a model in log time, or else the cumulative hazard, from the sample's `scores`."""
        sets, rows = built.sample.sets, built.sample.rows
        timed = self.procedure.candidates.timed(built.layout)
        if len(timed):
            g = self.procedure.clock.at(self.procedure.times)
            designs = (built.layout.design(pool[rows]) for pool in built.pools)
            return np.mean(
                [hazard_steps(sets, g, each, list(timed), built.coefficients)[0] for each in designs], 0
            )
        effects = built.frailty.effects[built.sample.center] if built.frailty else 0.0
        tables = [sweep(sets, sets.weight * _relative(score[rows] + effects))[1] for score in scores]
        return np.add.reduce([table[self.last, CUMULATIVE] for table in tables]) / len(tables)

    def risk(self, built: Built, baseline: Array, pool: Array, score: Array, *, known: bool = False) -> Array:
        """Each row's risk, or NaN where the sample has nobody in its stratum.

        With a frailty it is averaged over new centers, unless the score holds a `known` center's effect.
        """
        timed = self.procedure.candidates.timed(built.layout)
        if len(timed):
            slopes = built.layout.design(pool)[:, timed] @ built.coefficients[-len(timed) :]
            factors, weights = separate(slopes, self.procedure.clock.at(self.procedure.times))
            running = np.cumsum(weights * baseline[:, None], axis=0)
            hazard = (factors * (running[self.last] - running[self.first])[self.stratum]).sum(axis=1)
        else:
            hazard = baseline[self.stratum]
        if len(self.first) > 1:
            seen = np.bincount(self.stratum, built.sample.weight) > 0
            hazard = np.where(seen[self.stratum], hazard, np.nan)
        hazard = hazard * _relative(score)
        if known or built.frailty is None:
            return -np.expm1(-hazard)
        multipliers, shares = frailty_nodes.__wrapped__(built.frailty.distribution, built.frailty.variance)
        return -np.expm1(-np.outer(hazard, multipliers)) @ shares


def _relative(score: Array) -> Array:
    return np.exp(np.minimum(score, LARGEST_PREDICTOR))
