"""Harrell's bootstrap: how much better a model looks on the patients it was made from.

The whole procedure is run on each resample. Optimism is the mean of how well each resample's model does
on that resample, less how well it does on the original patients, and is taken off the apparent figure.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from centerwise.development.candidates import Forms, Places
from centerwise.development.competing import Incidence
from centerwise.development.prediction import Horizon
from centerwise.development.procedure import Built, Sample
from centerwise.errors import FitError
from centerwise.kernels.concordance import ASK, JOIN, ranks
from centerwise.kernels.cox import Array, sweep
from centerwise.kernels.resampling import C_INDEX, GAPS, R_SQUARED, SLOPE, Walk, measures
from centerwise.performance.calibration import observed_point
from centerwise.performance.follow_up import FollowUp
from centerwise.progress import in_threads
from centerwise.values import Estimate, Result

Setting = Literal["patients", "new_centers", "known_centers"]
"""Patients are resampled; or for a frailty model whole centers, or patients within their centers."""

EVENTS_FOR_A_GROUP = 20


class Corrected(Result):
    """One measure. `training` and `test` are means over resamples; `error` is the Monte Carlo standard error."""

    apparent: float
    training: float
    test: float
    corrected: float
    error: float

    @property
    def optimism(self) -> float:
        """How much too good the apparent figure is."""
        return self.training - self.test


class RiskGroup(Result):
    """Patients of similar predicted risk. The corrected risk keeps the width of the observed one's interval."""

    patients: int
    predicted: float
    observed: float
    corrected: Estimate


class Stability(Result):
    """The share of resamples that kept a term, and where its form was open, that chose each form."""

    label: str
    kept: float
    forms: dict[str, float]


class Optimism(Result):
    """Harrell's C, the calibration slope, Nagelkerke's R² and calibration at the horizon.

    `failures` counts the resamples that could not be fitted, by cause. A model with no term has no slope.
    """

    setting: Setting
    resamples: int
    failures: dict[str, int]
    c_index: Corrected
    slope: Corrected | None
    r_squared: Corrected
    calibration: tuple[RiskGroup, ...]
    stability: tuple[Stability, ...]
    same_terms: float
    frailty_variance: Estimate | None

    @property
    def dxy(self) -> Corrected:
        """Somers' D, which is 2 C - 1."""
        c = self.c_index
        return Corrected(**{name: 2 * value - (name != "error") for name, value in c})

    @property
    def shrinkage(self) -> float:
        """What the coefficients should be multiplied by, from 0 to 1."""
        return min(max(self.slope.corrected / self.slope.apparent, 0.0), 1.0) if self.slope else 1.0


class _Replicate(NamedTuple):
    training: Array
    test: Array
    kept: frozenset[int]
    forms: Forms
    variance: float


class Bootstrap:
    """The resamples of one setting. Resample b depends on the seed and b alone, whichever thread runs it."""

    def __init__(self, horizon: Horizon, setting: Setting) -> None:
        self.horizon, self.setting = horizon, setting
        self.procedure = procedure = horizon.procedure
        cohort, self.original = procedure.cohort, procedure.original
        self.follow_up = FollowUp.of(cohort.time, cohort.event, cohort.entry)
        self.pairs = (self.follow_up.within(cohort.strata.codes) if cohort.strata else self.follow_up).pairs
        self.cases = self.follow_up.cases(horizon.time)
        self.incidence = Incidence(cohort, horizon.time) if cohort.has_competing else None
        self.null = -sweep(procedure.sets, procedure.sets.weight)[0]
        pairs = self.follow_up.pairs
        steps = np.flatnonzero(pairs.action != ASK)[::-1]
        rows, joins = pairs.row[steps], pairs.action[steps] == JOIN
        self.walk = Walk(rows.astype(np.uint32), joins, joins & self.cases[rows])
        center = cohort.center.codes if cohort.center and setting != "patients" else np.zeros(1, np.int64)
        self.members = np.split(np.argsort(center, kind="stable"), np.cumsum(np.bincount(center))[:-1])

        predictions = self._predictions(self.original, procedure.pools)
        self.risk = predictions[0][0][2]
        groups = int(np.clip(self.cases.sum() // EVENTS_FOR_A_GROUP, 3, 10))
        # Edges lie between patients, so that tied risks stay together whatever a resample does to them.
        distinct = np.unique(self.risk)
        above = np.searchsorted(
            distinct, np.quantile(self.risk, np.arange(1, groups) / groups, method="higher")
        )
        above = np.unique(above[above > 0]) if len(distinct) > groups else np.arange(1, len(distinct))
        self.edges = (distinct[above] + distinct[above - 1]) / 2
        self.apparent = self._measure(predictions[0], self.original.sample, self.null, self.original)
        self.c_index = float(self.apparent[C_INDEX])

    def draw(self, rng: np.random.Generator) -> Sample:
        """One resample. A center that is drawn twice is two centers."""
        size, members = len(self.cases), self.members
        if self.setting == "new_centers":
            drawn = [members[center] for center in rng.integers(len(members), size=len(members))]
            rows, center = np.concatenate(drawn), np.arange(len(drawn)).repeat([len(each) for each in drawn])
            return self.procedure.sample(np.bincount(rows, minlength=size).astype(np.float64), rows, center)
        if self.setting == "known_centers":
            rows = np.concatenate([each[rng.integers(len(each), size=len(each))] for each in members])
        else:
            rows = rng.integers(size, size=size)
        return self.procedure.sample(np.bincount(rows, minlength=size).astype(np.float64))

    def replicate(self, number: int) -> _Replicate | str:
        """One resample's figures, or why it has none."""
        rng = np.random.default_rng([self.procedure.spec.seed, 1, number])
        sample = self.draw(rng)
        try:
            built = self.procedure.resampled(sample, rng)
            training, test = self._predictions(built, self.procedure.pools)
            return _Replicate(
                self._measure(training, sample, math.nan, built),
                self._measure(test, self.original.sample, self.null, None),
                built.kept,
                built.layout.forms,
                built.frailty.variance if built.frailty else 0.0,
            )
        except FitError as error:
            return str(error)

    def run(self, report: Callable[[int], None], workers: int | None = None) -> Optimism:
        """Run every resample, telling `report` how many are done.

        Raises
        ------
        FitError
            Where fewer than two resamples could be fitted.
        """
        count = self.procedure.spec.validation.bootstrap
        quick = self.procedure.plain and not self.procedure.candidates.open
        size = max(30_000 // len(self.cases), 1) if quick else 1
        batches = (range(start, min(start + size, count)) for start in range(0, count, size))
        outcomes: list[_Replicate | str] = []
        for batch in in_threads(lambda numbers: [self.replicate(b) for b in numbers], batches, workers):
            outcomes += batch
            report(len(outcomes))
        failures = dict(Counter(each for each in outcomes if isinstance(each, str)).most_common())
        done = [each for each in outcomes if not isinstance(each, str)]
        if len(done) < min(2, count):
            raise FitError(
                f"The bootstrap could fit {len(done)} of {count} resamples. {next(iter(failures))}"
            )
        return self._summary(done, failures)

    def _predictions(self, built: Built, test: list[Array]) -> list[list[tuple[Array, Places, Array]]]:
        """Scores, ranks and risks of the whole cohort, by imputation: the sample's own, then those of `test`."""
        known, center = self.setting == "known_centers", self.procedure.cohort.center
        scores = [built.score(pool) for pool in built.pools]
        baseline = self.horizon.baseline(built, scores)

        def predict(pool: Array, score: Array) -> tuple[Array, Places, Array]:
            if known and built.frailty and center:
                score = score + built.frailty.effects[center.codes]
            rank = ranks(self.pairs, score, score.argsort())
            return score, rank, self.horizon.risk(built, baseline, pool, score, known=known)

        own = [predict(pool, score) for pool, score in zip(built.pools, scores, strict=True)]
        return [own, own if test is built.pools else [predict(pool, built.score(pool)) for pool in test]]

    def _measure(
        self, predictions: list[tuple[Array, Places, Array]], sample: Sample, null: float, own: Built | None
    ) -> Array:
        """The measures, averaged over imputations. `own` is the model, if it was made from this sample."""
        fixed = (sample.sets, sample.rows, sample.weight, self.pairs, self.walk, self.edges)
        loglik = own.loglik if own and self.procedure.plain else math.nan
        found = [measures(*fixed, *prediction, null, loglik) for prediction in predictions]
        if self.incidence:
            for each, (_, _, risk) in zip(found, predictions, strict=True):
                each[GAPS:] = self.incidence.gaps(risk, sample.weight, self.edges)
        mean = found[0] if len(found) == 1 else np.mean(found, axis=0)
        if math.isnan(mean[C_INDEX]):
            raise FitError("No two patients can be compared.")
        if math.isnan(mean[R_SQUARED]):
            raise FitError(
                "The score's calibration slope has no finite estimate: there are too few events, or a predictor "
                "has an extreme value."
            )
        return mean

    def _summary(self, done: list[_Replicate], failures: dict[str, int]) -> Optimism:
        training, test = np.array([each.training for each in done]), np.array([each.test for each in done])

        def corrected(column: int) -> Corrected | None:
            usable = ~np.isnan(training[:, column] + test[:, column])
            if not usable.any() or np.isnan(apparent := self.apparent[column]):
                return None
            ours, theirs = training[usable, column], test[usable, column]
            return Corrected(
                apparent=apparent,
                training=ours.mean(),
                test=theirs.mean(),
                corrected=apparent - (ours - theirs).mean(),
                error=(ours - theirs).std() / np.sqrt(max(usable.sum() - 1, 1)),
            )

        groups, member = [], np.searchsorted(self.edges, self.risk, side="right")
        cohort = self.procedure.cohort
        outcomes = FollowUp.of(cohort.time, cohort.status, cohort.entry)
        for group in range(len(self.edges) + 1):
            point = observed_point(outcomes, np.flatnonzero(member == group), self.risk, self.horizon.time)
            if point.observed and (gap := corrected(GAPS + group)):
                shift = point.predicted + gap.corrected - point.observed.value
                value, low, high = np.clip(
                    np.array([point.observed.value, *point.observed.interval]) + shift, 0, 1
                )
                groups.append(
                    RiskGroup(
                        patients=point.patients,
                        predicted=point.predicted,
                        observed=min(max(point.predicted + gap.apparent, 0), 1),
                        corrected=Estimate(value=value, interval=(low, high)),
                    )
                )
        frailty = self.original.frailty
        spread = frailty and np.quantile([each.variance for each in done], (0.025, 0.975)).tolist()
        return Optimism.model_validate(
            {
                "setting": self.setting,
                "resamples": len(done) + sum(failures.values()),
                "failures": failures,
                "c_index": corrected(C_INDEX),
                "slope": corrected(SLOPE),
                "r_squared": corrected(R_SQUARED),
                "calibration": groups,
                "stability": self._stability(done),
                "same_terms": np.mean([each.kept == self.original.kept for each in done]),
                "frailty_variance": frailty and Estimate(value=frailty.variance, interval=spread),
            }
        )

    def _stability(self, done: list[_Replicate]) -> list[Stability]:
        candidates, rows = self.procedure.candidates, []
        for j, term in enumerate(self.original.layout.terms.terms):
            chosen = (candidates.options[j][each.forms[j]] for each in done) if j in candidates.open else ()
            forms = Counter(option.form for option in chosen).most_common()
            rows.append(
                Stability(
                    label=term.label,
                    kept=sum(j in each.kept for each in done) / len(done),
                    forms={form: count / len(done) for form, count in forms},
                )
            )
        return rows
