"""The whole way from patients to a model: impute, choose forms, select, fit.

Validation runs this same procedure on each resample. Only what never sees the outcome stays fixed: the
knots, the centering and the principal components.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from centerwise.data.cohort import Cohort
from centerwise.development.candidates import Candidates, Layout, Places, check_names
from centerwise.development.estimation import estimate, pool
from centerwise.development.fitted import Completed, Estimates, Fitted, Frailty
from centerwise.development.forms import FormTrial, choose_forms
from centerwise.development.imputation import Imputer
from centerwise.development.levels import check_levels
from centerwise.development.log_time import fit_log_time
from centerwise.development.refitting import (
    CLOSE,
    EXACT,
    NO_OFFSET,
    Quadratic,
    Refitter,
    idle,
    score_residuals,
)
from centerwise.development.selection import Move, Selected, select, step_down
from centerwise.development.specification import DevelopmentSpec
from centerwise.development.terms import LogTime, Terms
from centerwise.errors import InputError
from centerwise.kernels.cox import Array, RiskSets
from centerwise.kernels.resampling import taken
from centerwise.models.cox import cohort_risk_sets

FEWEST_CENTERS = 3


class Sample(NamedTuple):
    """Patients to learn from. `rows` are the cohort's rows behind `sets`; `weight` counts each in the cohort."""

    sets: RiskSets
    rows: Places
    weight: Array
    center: Places | None
    pulse: Callable[[], None] = idle


@dataclass(frozen=True)
class Built:
    """What the procedure made of a sample.

    Attributes
    ----------
    pools
        The candidate columns of every row of the cohort, as this sample imputed them.
    coefficients
        Of every column of the layout, zero where dropped, and then those in log time.
    fits
        Of the kept terms, one an imputation. A resample of a plain Cox model has no need of them.
    """

    sample: Sample
    pools: list[Array]
    layout: Layout
    trials: dict[str, tuple[FormTrial, ...]]
    full: Quadratic
    kept: frozenset[int]
    moves: tuple[Move, ...]
    coefficients: Array
    loglik: float
    fits: list[Estimates]
    frailty: Frailty | None = None

    def score(self, pool: Array) -> Array:
        """The score of each row of a pool, rounded so that equal patients tie wherever they stand."""
        return (self.layout.design(pool) @ self.coefficients[: len(self.layout.names)]).round(12)


class Procedure:
    """A specification applied to a cohort that holds its columns. It serves many threads at once.

    `pulse` is called often while the cohort's own model is made, and may raise to cancel it.
    """

    def __init__(self, cohort: Cohort, spec: DevelopmentSpec, pulse: Callable[[], None] = idle) -> None:
        check_names(spec)
        if spec.frailty != "none" and len(cohort.center.labels if cohort.center else ()) < FEWEST_CENTERS:
            raise InputError(
                f"A center frailty needs a center column with at least {FEWEST_CENTERS} centers."
            )
        self.cohort, self.spec, self.pulse = cohort, spec, pulse
        self.sets, self.times = cohort_risk_sets(cohort, spec.ties)
        observed = cohort.columns[list(spec.columns)]
        self.imputer = Imputer(cohort, spec.columns) if observed.isna().any(axis=None) else None
        if self.imputer and spec.imputations < 2:
            raise InputError("Rubin's rules need at least 2 imputations.")
        self.frames = self.completed(np.random.default_rng([spec.seed, 0]), None, pulse) or [observed]
        self.candidates = Candidates(spec, observed, self.frames)
        self.notes = check_levels(self.candidates, observed, cohort.event)
        self.pools = [self.candidates.pool(frame) for frame in self.frames]
        self.plain = not self.imputer and spec.frailty == "none" and spec.log_time is None

    def completed(
        self, rng: np.random.Generator, weight: Array | None, pulse: Callable[[], None] = idle
    ) -> list[pd.DataFrame]:
        """The imputations that a sample makes, or none where nothing is missing."""
        frames: list[pd.DataFrame] = []
        while self.imputer and len(frames) < self.spec.imputations:
            pulse()
            frames.append(self.imputer.table(rng, weight))
        return frames

    def sample(self, weight: Array, rows: Places | None = None, center: Places | None = None) -> Sample:
        """The patients counted `weight` times; or the `rows` once each, repeats and all, at these centers."""
        sets, counts = self.sets, np.ones(0 if rows is None else len(rows))
        if rows is None:
            rows = (weight > 0).nonzero()[0]
            counts, center = weight[rows], self.cohort.center.codes[rows] if self.cohort.center else None
        entry, exit_, event, deaths = taken(sets, rows, counts)
        return Sample(RiskSets(entry, exit_, counts, event, deaths, *sets[5:]), rows, weight, center)

    @cached_property
    def clock(self) -> LogTime:
        """Log time, from the geometric mean of the event times."""
        times = self.cohort.time[self.cohort.event]
        if len(np.unique(times)) < 3:
            raise InputError("A term in log time needs events at three or more different times.")
        floor = times[times > 0].min() / 2
        origin = float(f"{np.exp(np.log(np.maximum(times, floor)).mean()):.2g}")
        return LogTime(
            label=self.spec.log_time or "", positions=(), origin=origin, floor=float(f"{floor:.1g}")
        )

    @cached_property
    def original(self) -> Built:
        """The model of the whole cohort."""
        return self._build(self.sample(self.sets.weight)._replace(pulse=self.pulse), self.pools, None)

    def resampled(self, sample: Sample, rng: np.random.Generator) -> Built:
        """The model of another sample.

        Raises
        ------
        FitError
            Naming a term that this sample cannot estimate.
        """
        pools = [self.candidates.pool(frame) for frame in self.completed(rng, sample.weight)]
        return self._build(sample, pools or self.pools, self.original)

    def _build(self, sample: Sample, pools: list[Array], original: Built | None) -> Built:
        rule, tolerance = self.spec.selection, CLOSE if original else EXACT
        own = [each.take(sample.rows, axis=0) for each in pools]
        layout, trials = self._choose_forms(sample, own, tolerance)
        designs = [layout.design(each) for each in own]
        everything = np.ones(len(layout.names), dtype=bool)
        refitter, fits = (
            Refitter(sample.sets, designs[0], layout.names, tolerance, NO_OFFSET, sample.pulse),
            [],
        )
        if self.plain:
            near = self._foretold(sample) if original and original.layout is layout else None
            full = refitter.fit(everything, near)
        else:
            fits = self._fit(sample, designs, layout, everything)
            pooled = pool(fits)
            information = np.ascontiguousarray(np.linalg.inv(pooled.covariance), dtype=np.float64)
            full = Quadratic(pooled.coefficients, np.zeros(len(information)), information, pooled.loglik)

        exact = self.plain and rule.test == "likelihood" and rule.direction != "stepdown"
        if rule.direction == "none":
            chosen = Selected(frozenset(range(len(layout.df))), full, ())
        elif rule.direction == "stepdown":
            chosen = step_down(
                layout, full, np.vstack(designs), np.tile(sample.sets.weight, len(own)), rule.r_squared
            )
        else:
            chosen = select(layout, full, rule, sample.sets.deaths.sum(), refitter if exact else None)

        dropped = len(chosen.kept) < len(layout.df)
        active, frailty = layout.active(chosen.kept) if dropped else everything, None
        if self.plain and original:
            fit = refitter.fit(active, full, fresh=False) if dropped and not exact else chosen.fit
            coefficients, loglik = fit.beta, fit.loglik
        else:
            fits = fits if fits and not dropped else self._fit(sample, designs, layout, active)
            final, coefficients = pool(fits), np.zeros(len(full.beta))
            timed = np.ones(len(full.beta) - len(active), dtype=bool)
            coefficients[np.concatenate((active, timed))] = final.coefficients
            loglik, frailty = final.loglik, final.frailty
        kept, _, moves = chosen
        return Built(sample, pools, layout, trials, full, kept, moves, coefficients, loglik, fits, frailty)

    @cached_property
    def _residuals(self) -> Array:
        design = self.original.layout.design(self.pools[0])
        return score_residuals(self.sets, design, design @ self.original.full.beta)

    def _foretold(self, sample: Sample) -> Quadratic:
        """A sample's likelihood near the cohort's full model, to first order in the weights."""
        beta, _, information, loglik = self.original.full
        share = sample.weight.sum() / len(sample.weight)
        return Quadratic(beta, sample.weight @ self._residuals, share * information, loglik)

    def _choose_forms(
        self, sample: Sample, pools: list[Array], tolerance: float
    ) -> tuple[Layout, dict[str, tuple[FormTrial, ...]]]:
        """Forms are compared among the main effects, with the center effects of the starting model."""
        candidates, offset = self.candidates, NO_OFFSET
        start = candidates.layout(candidates.first)
        if not candidates.open:
            return start, {}
        if self.spec.frailty != "none":
            fit = estimate(sample.sets, start.design(pools[0]), start.names, self.spec.frailty, sample.center)
            offset = fit.frailty.effects[sample.center] if fit.frailty else offset
        samples = [
            Refitter(sample.sets, each, candidates.names, tolerance, offset, sample.pulse) for each in pools
        ]
        forms, trials = choose_forms(candidates, samples)
        return candidates.layout(forms), trials

    def _timed(self, layout: Layout, active: np.ndarray) -> tuple[int, ...]:
        """Where the columns that change with time stand among the active ones."""
        return tuple((np.cumsum(active) - 1)[self.candidates.timed(layout)].tolist())

    def _fit(
        self, sample: Sample, designs: list[Array], layout: Layout, active: np.ndarray
    ) -> list[Estimates]:
        names = [name for name, used in zip(layout.names, active, strict=True) if used]
        timed, fits = self._timed(layout, active), []
        for design in (each.compress(active, axis=1) for each in designs):
            sample.pulse()
            if timed:
                fits.append(fit_log_time(sample.sets, self.clock.at(self.times), design, names, timed))
            else:
                fits.append(estimate(sample.sets, design, names, self.spec.frailty, sample.center))
        return fits

    def fitted(self, horizon: float) -> Fitted:
        """The model of the whole cohort, with only the terms that it kept."""
        built = self.original
        active = built.layout.active(built.kept)
        timed = self._timed(built.layout, active)
        return Fitted(
            cohort=self.cohort,
            sets=self.sets,
            times=self.times,
            terms=Terms(terms=tuple(built.layout.terms.terms[j] for j in sorted(built.kept))),
            log_time=self.clock.model_copy(update={"positions": timed}) if timed else None,
            completed=tuple(
                Completed(frame, built.layout.design(columns).compress(active, axis=1), fit)
                for frame, columns, fit in zip(self.frames, self.pools, built.fits, strict=True)
            ),
            estimates=pool(built.fits),
            treatment=self.spec.treatment,
            horizon=horizon,
        )
