"""The risks that a sample's model predicts at the horizon, for every patient of the cohort."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centerwise.development.absolute_risk import frailty_nodes, incidence
from centerwise.development.competing import competing_fit, competing_sets
from centerwise.development.log_time import hazard_steps, separate
from centerwise.development.procedure import Built, Procedure
from centerwise.kernels.cox import CUMULATIVE, LARGEST_PREDICTOR, Array, RiskSets, sweep
from centerwise.kernels.resampling import taken

INTERVALS = 8
"""Up to the horizon. Within each, the hazards of the event and of the competing ones keep a fixed ratio."""


class Baselines(NamedTuple):
    """What a sample says of the hazards.

    Attributes
    ----------
    event
        The hazard steps of a model in log time, or else the hazard gained: (strata, intervals).
    competing, coefficients
        The same for the competing events, if there are any, and their model on the kept columns.
    """

    event: Array
    competing: Array | None = None
    coefficients: Array | None = None


class Horizon:
    """One time, and where it falls in each stratum. With competing events a risk is a cumulative incidence."""

    def __init__(self, procedure: Procedure, time: float) -> None:
        self.procedure, self.time = procedure, time
        cohort, ends = procedure.cohort, np.array([time])
        self.stratum = cohort.strata.codes if cohort.strata else np.zeros(1, dtype=np.int64)
        self.competing: tuple[RiskSets, NDArray[np.int64]] | None = None
        if cohort.has_competing:
            ended = np.append(cohort.time[(cohort.status > 0) & (cohort.time < time)], time)
            ends = np.unique(np.quantile(ended, np.arange(1, INTERVALS + 1) / INTERVALS))
            sets, times = competing_sets(cohort, procedure.spec.ties)
            self.competing = sets, _edges(sets, times, ends)
        self.edges = _edges(procedure.sets, procedure.times, ends)

    def baseline(self, built: Built, scores: list[Array]) -> Baselines:
        """From the sample's `scores`, one array an imputation."""
        event = self._event_baseline(built, scores)
        if self.competing is None:
            return Baselines(event)
        (everyone, edges), rows, counts = self.competing, built.sample.rows, built.sample.sets.weight
        entry, exit_, happened, deaths = taken(everyone, rows, counts)
        sets = RiskSets(entry, exit_, counts, happened, deaths, *everyone[5:])
        designs = [_kept_columns(built, pool[rows]) for pool in built.pools]
        coefficients = np.mean([competing_fit(sets, design)[0] for design in designs], axis=0)
        return Baselines(event, _gained(sets, [each @ coefficients for each in designs], edges), coefficients)

    def _event_baseline(self, built: Built, scores: list[Array]) -> Array:
        sets, rows = built.sample.sets, built.sample.rows
        timed = self.procedure.candidates.timed(built.layout)
        if len(timed):
            g = self.procedure.clock.at(self.procedure.times)
            designs = (built.layout.design(pool[rows]) for pool in built.pools)
            return np.mean(
                [hazard_steps(sets, g, each, list(timed), built.coefficients)[0] for each in designs], 0
            )
        effects = built.frailty.effects[built.sample.center] if built.frailty else 0.0
        return _gained(sets, [score[rows] + effects for score in scores], self.edges)

    def risk(
        self, built: Built, baseline: Baselines, pool: Array, score: Array, *, known: bool = False
    ) -> Array:
        """Each row's risk, or NaN where the sample has nobody in its stratum.

        With a frailty it is averaged over new centers, unless the score holds a `known` center's effect.
        """
        timed = self.procedure.candidates.timed(built.layout)
        if len(timed):
            slopes = built.layout.design(pool)[:, timed] @ built.coefficients[-len(timed) :]
            factors, weights = separate(slopes, self.procedure.clock.at(self.procedure.times))
            gained = np.diff(np.cumsum(weights * baseline.event[:, None], axis=0)[self.edges], axis=1)
            hazard = (factors[:, None] * gained[self.stratum]).sum(axis=2)
        else:
            hazard = baseline.event[self.stratum]
        if len(self.edges) > 1:
            seen = np.bincount(self.stratum, built.sample.weight) > 0
            hazard = np.where(seen[self.stratum, None], hazard, np.nan)
        hazard, others = hazard * _relative(score)[:, None], None
        if baseline.competing is not None and baseline.coefficients is not None:
            relative = _relative(_kept_columns(built, pool) @ baseline.coefficients)
            others = baseline.competing[self.stratum] * relative[:, None]
        if known or built.frailty is None:
            return incidence(hazard, others)
        multipliers, shares = frailty_nodes.__wrapped__(built.frailty.distribution, built.frailty.variance)
        return shares @ np.array([incidence(hazard * each, others) for each in multipliers])


def _edges(sets: RiskSets, times: Array, ends: Array) -> NDArray[np.int64]:
    """For each stratum, its opening slot and then its last slot up to each of the `ends`."""
    first, stratum = np.flatnonzero(sets.opens), np.cumsum(sets.opens) - 1
    last = [first + np.bincount(stratum, times <= end).astype(np.int64) - 1 for end in ends]
    return np.column_stack((first, *last))


def _gained(sets: RiskSets, scores: list[Array], edges: NDArray[np.int64]) -> Array:
    """The baseline hazard between the `edges`, averaged over imputations."""
    totals = [sweep(sets, sets.weight * _relative(score))[1][edges, CUMULATIVE] for score in scores]
    total = np.add.reduce(totals) / len(totals)
    return total[:, 1:] - total[:, :-1]


def _kept_columns(built: Built, pool: Array) -> Array:
    return built.layout.design(pool).compress(built.layout.active(built.kept), axis=1)


def _relative(score: Array) -> Array:
    return np.exp(np.minimum(score, LARGEST_PREDICTOR))
