"""The search for the cutpoint with the largest log-rank statistic, and what the search costs.

The statistic is the Cox score test of "at or above the cutpoint", within the strata of the risk sets and
adjusted for any covariates. Without covariates and tied times it is the stratified log-rank test.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, ndtri_exp

from centerwise.errors import FitError
from centerwise.kernels.cox import Array, RiskSets, cholesky, curvature, likelihood
from centerwise.kernels.information import center_information
from centerwise.models.cox import CoxFit, fit_cox, reweighted
from centerwise.models.information import moves_of

_DRAWS = 4000  # leave the corrected p-value a Monte Carlo error of about 2% of itself


def p_of_maximum(statistic: float, correlation: Array, rng: np.random.Generator) -> float:
    """The chance that any of these standard normal variables is as far from zero as `statistic`.

    Each draw is made to exceed it in one variable, and counts for the inverse of how many then do
    (importance sampling of a union), so a tiny p-value is as precise as a large one.
    """
    count, bound = len(correlation), abs(statistic)
    spread, axes = np.linalg.eigh(correlation)
    draws = rng.standard_normal((_DRAWS, count)) @ (axes * np.sqrt(np.maximum(spread, 0))).T
    rows = np.arange(_DRAWS)
    forced = rows % count
    beyond = -ndtri_exp(log_ndtr(-bound) + np.log((rows + 0.5) / _DRAWS))
    draws += correlation[forced] * (beyond - draws[rows, forced])[:, None]
    exceeding = np.maximum((np.abs(draws) >= bound).sum(axis=1), 1)
    return float(min(2 * count * ndtr(-bound) * (1 / exceeding).mean(), 1))


def _from_above(values: np.ndarray) -> Array:
    """Sums over the bins at or above each cutpoint, along the first axis."""
    return np.cumsum(values[::-1], axis=0)[-2::-1]


class Search:
    """`bins` says how many of the `count` rising cutpoints each patient is at or above."""

    def __init__(
        self, sets: RiskSets, bins: NDArray[np.int64], count: int, covariates: Array, names: Sequence[str]
    ) -> None:
        self._sets, self._bins, self._count = sets, bins.astype(np.uint32), count
        self._moves = moves_of(sets)
        self._fits: dict[int, tuple[CoxFit, Array, Array] | None] = {}
        self._covariates, self._names = self._estimable(covariates, names)
        self._null = fit_cox(sets, self._covariates, self._names)
        self._predictor = self._covariates @ self._null.coefficients
        self.statistics, self._information = self._test(sets)

    def _estimable(self, covariates: Array, names: Sequence[str]) -> tuple[Array, list[str]]:
        """Standardized, and without those that the strata adjust for already, such as a center's country."""
        x = np.ascontiguousarray((covariates - covariates.mean(axis=0)) / (covariates.std(axis=0) + 1e-300))
        _, risk, steps, expected = likelihood(self._sets, np.zeros(len(x)))
        information = x.T @ curvature(self._sets, risk, steps, expected, x)
        kept = np.flatnonzero(np.diag(information) > 1e-8).tolist()
        while (column := cholesky(information[np.ix_(kept, kept)], 1e-9)) >= 0:
            del kept[column]
        return np.ascontiguousarray(x[:, kept]), [names[column] for column in kept]

    def _test(self, sets: RiskSets) -> tuple[Array, Array]:
        """Each cutpoint's standardized score, or 0 without information, and the scores' covariance."""
        bins, size, x = self._bins, self._count + 1, self._covariates
        _, risk, steps, expected = likelihood(sets, self._predictor)
        residual = sets.weight * sets.event - expected
        half = center_information(sets, self._moves, bins, risk.reshape(-1, 1), steps, size)
        information = np.diag(np.bincount(bins, expected, size)) - half - half.T
        information = _from_above(_from_above(information).T)
        score = _from_above(np.bincount(bins, residual, size))
        if self._names:
            curved = curvature(sets, risk, steps, expected, x)
            between = _from_above(np.column_stack([np.bincount(bins, column, size) for column in curved.T]))
            # A resample may lack a rare level, which leaves its row and column at zero.
            slopes = np.linalg.solve(x.T @ curved + 1e-8 * np.eye(x.shape[1]), between.T).T
            score, information = score - slopes @ (residual @ x), information - slopes @ between.T
        variance = np.diag(information)
        return score / np.sqrt(np.where(variance > 1e-6, variance, np.inf)), information

    @cached_property
    def testable(self) -> NDArray[np.bool_]:
        """The cutpoints that separate patients who are at risk together."""
        return np.diag(self._information) > 1e-6

    def corrected_p(self, statistic: float, seed: int) -> float:
        """The chance, were the index useless, that some cutpoint would reach this statistic."""
        information = self._information[np.ix_(self.testable, self.testable)]
        sd = np.sqrt(np.diag(information))
        return p_of_maximum(statistic, information / np.outer(sd, sd), np.random.default_rng(seed))

    def critical_value(self, seed: int) -> float:
        """The statistic whose corrected p-value is 0.05."""
        return brentq(lambda statistic: np.log(self.corrected_p(statistic, seed) / 0.05), 1.9, 3.5, xtol=2e-3)

    def _fitted(self, cutpoint: int) -> tuple[CoxFit, Array, Array] | None:
        """The fit, its linear predictor, and how much each patient's residual moves its first coefficient."""
        if cutpoint not in self._fits:
            x: Array = np.column_stack(((self._bins > cutpoint).astype(np.float64), self._covariates))
            try:
                fit = fit_cox(self._sets, x, ["", *self._names], start=np.append(0, self._null.coefficients))
                self._fits[cutpoint] = fit, x @ fit.coefficients, x @ fit.covariance[0]
            except FitError:
                self._fits[cutpoint] = None
        return self._fits[cutpoint]

    def fit(self, cutpoint: int) -> CoxFit | None:
        """The Cox fit whose first term is "at or above", or None where that has no finite estimate."""
        fitted = self._fitted(cutpoint)
        return fitted and fitted[0]

    def best(self, statistics: Array) -> int | None:
        """The cutpoint with the largest statistic, among those that have a hazard ratio."""
        return next((int(at) for at in np.argsort(-np.abs(statistics)) if self._fitted(int(at))), None)

    def _shift(self, cutpoint: int, sample: RiskSets) -> float:
        """The resample's log hazard ratio less the data's, by one Newton step, which is never infinite."""
        fitted = self._fitted(cutpoint)
        assert fitted is not None
        return float(fitted[2] @ (sample.weight * sample.event - likelihood(sample, fitted[1])[3]))

    def bootstrap(
        self, cutpoint: int, resamples: int, seed: int, tick: Callable[[], None]
    ) -> tuple[float, Array]:
        """By how much the search inflates the size of a log hazard ratio, and how often each cutpoint wins.

        Each resample picks its own best cutpoint. Its gain there over the original data is set against its
        gain at the fixed `cutpoint`, which owes nothing to a search: that removes most of the Monte Carlo
        error, and the drift that repeated patients cause in small strata.
        """
        patients, sign = len(self._bins), np.sign(self.statistics[cutpoint])
        rng, wins, gain = np.random.default_rng(seed), np.zeros(self._count), 0.0
        for _ in range(resamples):
            tick()
            sample = reweighted(
                self._sets, np.bincount(rng.integers(patients, size=patients), None, patients)
            )
            statistics = self._test(sample)[0]
            winner = self.best(statistics)
            assert winner is not None
            wins[winner] += 1
            if winner != cutpoint or statistics[winner] * sign < 0:
                gain += np.sign(statistics[winner]) * self._shift(winner, sample)
                gain -= sign * self._shift(cutpoint, sample)
        return max(gain / resamples, 0.0), wins / resamples
