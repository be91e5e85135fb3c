"""Multiple imputation by chained equations with predictive mean matching."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from centerwise.data.cohort import COMPETING, EVENT, Cohort
from centerwise.development.ridge import ridge_cox
from centerwise.errors import FitError
from centerwise.kernels.cox import CUMULATIVE, Array, RiskSets, likelihood
from centerwise.kernels.matching import chain
from centerwise.models.cox import reweighted, risk_sets

SWEEPS = 5
MOST_STRATUM_INDICATORS = 10


def as_numbers(columns: pd.DataFrame) -> Array:
    """A cohort's columns as one array (rows, columns): a category as its code, a missing value as NaN."""
    values = np.empty(columns.shape)
    for position, (_, column) in enumerate(columns.items()):
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        values[:, position] = column.cat.codes.where(column.notna()) if categorical else column
    return values


class Imputer:
    """Draws completed copies of some of a cohort's columns. One serves many threads at once.

    Each column is predicted from the others, from the event indicator and the Nelson-Aalen cumulative hazard
    of each cause (White and Royston's approximation to the Cox model), from the stratum, and from a random
    intercept for the center. That approximation is for weak predictors, and shrinks strong ones. So the
    events expected from the other predictors join it: they multiply the column's effect in the Cox
    likelihood.

    Numbers enter as normal scores, so that neither units, skewness nor the form that a predictor later takes
    in the model changes who is matched with whom.
    """

    def __init__(self, cohort: Cohort, names: Sequence[str]) -> None:
        self.names = tuple(names)
        columns = cohort.columns[list(names)]
        self.values, self._kinds = as_numbers(columns), tuple(columns.dtypes)
        gaps = np.isnan(self.values).sum(axis=0)
        order = np.argsort(gaps, kind="stable")
        self._incomplete = order[gaps[order] > 0]
        self._missing = np.ascontiguousarray(np.isnan(self.values[:, self._incomplete]).T)

        rows, strata = len(cohort.time), cohort.strata
        few_strata = strata is not None and len(strata.labels) <= MOST_STRATUM_INDICATORS
        cluster = cohort.center or (None if few_strata else strata)
        self._cluster = np.array(cluster.codes if cluster else np.zeros(rows), dtype=np.int64)
        self._causes = []
        for cause in (EVENT, COMPETING) if cohort.has_competing else (EVENT,):
            codes = strata.codes if strata else None
            happened = cohort.status == cause
            self._causes.append(
                risk_sets(cohort.time, happened, ties="breslow", entry=cohort.entry, strata=codes)[0]
            )
        # Expected events and the hazards come first. They depend on the sample, so each draw fills them in.
        blocks = [np.zeros((rows, 1 + len(self._causes))), np.ones((rows, 1))]
        blocks += [sets.event[:, None] for sets in self._causes]
        if strata and few_strata:
            blocks.append(indicators(strata.codes.astype(np.float64)))
        self._predictors = slice(sum(block.shape[1] for block in blocks), None)
        for j in order:
            categorical = isinstance(self._kinds[j], pd.CategoricalDtype)
            values = self.values[:, j]
            binary = len(np.unique(values[~np.isnan(values)])) <= 2
            blocks.append(indicators(values) if categorical or binary else _normal_scores(values))
        self._design = np.ascontiguousarray(np.hstack(blocks))
        self._edges = np.cumsum([block.shape[1] for block in blocks])[-len(self._incomplete) - 1 :]

    def draw(self, rng: np.random.Generator, weight: ArrayLike | None = None) -> Array:
        """One completed copy of `values`: (rows, names), with categories as their codes.

        `weight` says how many times each row is in the sample to learn from, as in a bootstrap. A row of
        weight 0 is filled in too, but is no donor and shapes no regression.

        Raises
        ------
        FitError
            Naming a column that has no value in the sample.
        """
        completed = self.values.copy()
        if not len(self._incomplete):
            return completed
        rows = len(completed)
        counts = np.ones(rows) if weight is None else np.array(weight, dtype=np.float64)
        sample = np.repeat(np.arange(rows), counts.astype(np.int64))
        for j in self._incomplete[self._missing[:, sample].all(axis=1)]:
            raise FitError(f"“{self.names[j]}” has no observed value to impute from. Leave it out.")
        design = self._design.copy()
        causes = [reweighted(sets, counts) for sets in self._causes]
        for position, sets in enumerate(causes, 1):
            hazard = _cumulative_hazard(sets, np.zeros(rows))
            design[:, position] = (hazard - hazard[sample].mean()) / (hazard[sample].std() or 1.0)
        state = design, self._edges, self._missing, sample, self._cluster
        effects = np.zeros(design.shape[1])
        chain(*state, np.zeros(rows), effects, 0, 1, rng)
        effects[self._predictors] = ridge_cox(causes[0], design[:, self._predictors])[0]
        baseline = _cumulative_hazard(causes[0], design @ effects)
        source = chain(*state, baseline, effects, 1, SWEEPS if len(self._incomplete) > 1 else 2, rng)
        completed[:, self._incomplete] = self.values[source.T, self._incomplete]
        return completed

    def table(self, rng: np.random.Generator, weight: ArrayLike | None = None) -> pd.DataFrame:
        """`draw`, with the names and types of the cohort's columns."""
        columns = {
            name: pd.Categorical.from_codes(values.astype(np.int64), dtype=kind, validate=False)
            if isinstance(kind, pd.CategoricalDtype)
            else values
            for name, kind, values in zip(self.names, self._kinds, self.draw(rng, weight).T, strict=True)
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self.values)))


def _cumulative_hazard(sets: RiskSets, predictor: Array) -> Array:
    """The baseline hazard that each row lived through: Nelson and Aalen's, where the predictor is zero."""
    cumulative = likelihood(sets, predictor)[2][:, CUMULATIVE]
    return cumulative[sets.exit] - cumulative[sets.entry]


def _normal_scores(values: Array) -> Array:
    ranks = pd.Series(values).rank()
    return np.nan_to_num(ndtri((ranks.to_numpy() - 0.5) / ranks.count()))[:, None]


def indicators(values: Array) -> Array:
    """An indicator for each level but the rarest, the commonest first. There is at least one column."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(levels) < 2:
        return np.zeros((len(values), 1))
    return (values[:, None] == levels[np.argsort(-counts, kind="stable")[:-1]]).astype(np.float64)
