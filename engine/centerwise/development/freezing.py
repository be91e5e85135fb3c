"""From a fit that holds its patients to a model that holds none."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.data.timeline import YEAR, round_times, tidy
from centerwise.development.center_spread import center_spread
from centerwise.development.competing import competing_fit, competing_sets
from centerwise.development.disclosure import FEWEST, FEWEST_AT_RISK, histogram, outer_range, released
from centerwise.development.fitted import Completed, Fitted
from centerwise.development.hazards import Baseline, Cause, Centers
from centerwise.development.log_time import baseline_steps, hazard_steps
from centerwise.development.model import Model
from centerwise.development.predictor import Predictor
from centerwise.development.rubin import rubin
from centerwise.development.terms import Categorical, Interaction, Numeric, Terms
from centerwise.formatting import plain
from centerwise.kernels.cox import Array, RiskSets, likelihood, risk_sums

MOST_CHOICES = 5

Steps = tuple[Array, Array, Array]
"""For each slot: the step of the baseline hazard, its gradient (slots, coefficients) and its variance."""


def freeze(
    fitted: Fitted, *, outcome: str = "the event", strata: str = "stratum", c_index: float | None = None
) -> Model:
    """The model to use and to share. `outcome` names the event, and `strata` the column of the strata."""
    cohort = fitted.cohort
    codes = cohort.strata.codes if cohort.strata else np.zeros(len(cohort.time), dtype=np.int64)
    ends = np.array([_follow_up(cohort.time[codes == code]) for code in range(codes.max() + 1)])
    end = ends.max() or max(cohort.time.max(), fitted.horizon)
    grid = _grid_times(end, cohort.unit, fitted.horizon)
    if (cohort.time == end).sum() >= FEWEST_AT_RISK and end not in grid:
        grid = np.append(grid, end)  # follow-up closed on a date that is no one patient's
    landmarks = _landmarks(end, cohort.unit)
    if fitted.horizon <= end:
        landmarks = np.union1d(
            landmarks[~np.isclose(landmarks, fitted.horizon, rtol=0.002)], [fitted.horizon]
        )

    coefficients = fitted.estimates.coefficients * fitted.shrinkage
    steps = (_event_steps(fitted, completed, coefficients) for completed in fitted.completed)
    log_time = fitted.log_time.at(fitted.times) if fitted.log_time else np.zeros(len(fitted.times))
    baselines = _baselines(fitted.sets, fitted.times, steps, log_time, grid, ends)
    fixed = coefficients[: len(fitted.terms.names)]
    edges, counts = histogram(np.mean([completed.design @ fixed for completed in fitted.completed], axis=0))
    return Model(
        outcome=outcome,
        unit=cohort.unit,
        patients=len(cohort.time),
        events=cohort.event.sum(),
        imputations=len(fitted.completed) if len(fitted.completed) > 1 else 0,
        shrinkage=fitted.shrinkage,
        c_index=c_index,
        predictors=tuple(
            _predictor(cohort.columns[name].dropna(), fitted.terms) for name in fitted.terms.columns
        ),
        strata=cohort.strata
        and Predictor(
            name=strata,
            levels=cohort.strata.labels,
            typical=cohort.strata.labels[np.bincount(codes).argmax()],
        ),
        treatment=fitted.treatment,
        terms=fitted.terms,
        log_time=fitted.log_time,
        horizon=min(fitted.horizon, landmarks[-1]),
        times=np.sort(grid),
        landmarks=tuple(landmarks),
        event=Cause(coefficients=coefficients, covariance=fitted.estimates.covariance, baselines=baselines),
        competing=_competing(fitted, grid, ends) if cohort.has_competing else None,
        centers=_centers(fitted),
        score_edges=edges,
        score_counts=counts,
    )


def _landmarks(end: float, unit: str | None) -> Array:
    """Evenly spaced round times, and however long the follow-up, each of the first five years."""
    years = round_times(5.01 * YEAR[unit], unit, 6) if unit in YEAR else np.empty(0)
    return np.union1d(round_times(end, unit, 15), years[years <= end])


def _grid_times(end: float, unit: str | None, horizon: float) -> Array:
    """Every time to keep, those most likely to be asked for first.

    They crowd toward zero, where the hazard and the logarithm of time change fastest.
    """
    days = unit == "days" or (unit is None and end > 2 * YEAR["days"])
    early = np.outer(
        10.0 ** np.arange(-3, 1) * 10 ** np.floor(np.log10(end)), (1, 1.5, 2, 3, 4, 5, 7)
    ).ravel()
    times = np.concatenate(
        (
            [horizon],
            (np.arange(1, 31) * YEAR["days"]).round() if days else [],
            _landmarks(end, unit),
            (30, 90, 180, 28, 14, 7) if days else [],
            round_times(end, None, 15),
            round_times(end, unit, 64),
            tidy(early[(early >= end / 1000) & (early <= end / 10)]),
        )
    )
    return np.array([time for time in dict.fromkeys(times.tolist()) if time <= end])


def _follow_up(time: Array) -> float:
    """The last time that FEWEST_AT_RISK patients reach."""
    return float(np.sort(time)[-FEWEST_AT_RISK]) if len(time) >= FEWEST_AT_RISK else 0.0


def _event_steps(fitted: Fitted, completed: Completed, coefficients: Array) -> Steps:
    if fitted.log_time:
        g, positions = fitted.log_time.at(fitted.times), fitted.log_time.positions
        return hazard_steps(fitted.sets, g, completed.design, positions, coefficients)
    predictor = completed.design @ coefficients
    if fitted.estimates.frailty and fitted.cohort.center:
        predictor += fitted.estimates.frailty.effects[fitted.cohort.center.codes]
    return _steps(fitted.sets, completed.design, predictor)


def _steps(sets: RiskSets, design: Array, predictor: Array) -> Steps:
    _, risk, table, _ = likelihood(sets, predictor)
    return baseline_steps(table, *risk_sums(sets, risk, np.ascontiguousarray(design)))


def _baselines(
    sets: RiskSets, times: Array, steps: Iterable[Steps], log_time: Array, grid: Array, ends: Array
) -> tuple[Baseline, ...]:
    """Each stratum's steps, averaged over the imputations and summed between the times of the grid."""
    each_hazard, gradient, variance = [], np.zeros(()), np.zeros(())
    for step, own_gradient, own_variance in steps:
        each_hazard.append(step)
        gradient, variance = gradient + own_gradient, variance + own_variance
    hazards, m = np.array(each_hazard), len(each_hazard)
    hazard, gradient, variance = hazards.mean(axis=0), gradient / m, variance / m
    baselines = []
    for slots, end in zip(np.split(np.arange(len(times)), np.flatnonzero(sets.opens)[1:]), ends, strict=True):
        events = np.cumsum(sets.deaths[slots]).astype(np.int64)
        reached = events[np.searchsorted(times[slots], grid[grid <= end], side="right") - 1]
        last = np.searchsorted(events, np.sort(released(reached)))

        def summed(values: Array, slots: NDArray[np.int64] = slots, last: NDArray[np.int64] = last) -> Array:
            return np.diff(np.cumsum(values[slots], axis=0)[np.concatenate(([0], last))], axis=0)

        gained = summed(hazard)
        # Rubin's rules: the variance between imputations is that of the running total, shared out.
        between = np.cumsum(summed(hazards.T), axis=0).var(axis=1) * (m + 1) / max(m - 1, 1)
        baselines.append(
            Baseline(
                hazard=gained,
                variance=summed(variance) + np.diff(np.maximum.accumulate(between), prepend=0),
                gradient=summed(gradient),
                log_time=summed(hazard * log_time) / np.where(gained > 0, gained, 1),
            )
        )
    return tuple(baselines)


def _competing(fitted: Fitted, grid: Array, ends: Array) -> Cause:
    """The cause-specific model of the competing events, on the same design."""
    sets, times = competing_sets(fitted.cohort, "efron" if fitted.sets.efron else "breslow")
    designs = [completed.design for completed in fitted.completed]
    pooled = rubin(*zip(*(competing_fit(sets, design) for design in designs), strict=True))
    steps = (_steps(sets, design, design @ pooled.coefficients) for design in designs)
    baselines = _baselines(sets, times, steps, np.zeros(len(times)), grid, ends)
    return Cause(coefficients=pooled.coefficients, covariance=pooled.covariance, baselines=baselines)


def _centers(fitted: Fitted) -> Centers | None:
    frailty, center = fitted.estimates.frailty, fitted.cohort.center
    if frailty is None or center is None:
        return None
    predictor = fitted.completed[0].design @ fitted.estimates.coefficients + frailty.effects[center.codes]
    events = (fitted.sets.event, likelihood(fitted.sets, predictor)[3])
    observed, expected = (np.bincount(center.codes, each).astype(np.float64) for each in events)
    known, new = center_spread(frailty.effects, observed, expected)
    kept = np.flatnonzero(np.bincount(center.codes) >= FEWEST_AT_RISK)
    return Centers(
        distribution=frailty.distribution,
        variance=frailty.variance,
        count=len(center.labels),
        labels=tuple(center.labels[code] for code in kept),
        effects=frailty.effects[kept],
        effect_variances=known[kept],
        new_variance=new,
    )


def _predictor(observed: pd.Series, terms: Terms) -> Predictor:
    name = str(observed.name)
    parts = (
        part for t in terms.terms for part in ((t.left, t.right) if isinstance(t, Interaction) else (t,))
    )
    own = [part for part in parts if name in part.columns]
    for term in own:
        if isinstance(term, Categorical):
            return Predictor(
                name=name, levels=term.levels, typical=term.levels[np.bincount(term.codes(observed)).argmax()]
            )
    values = observed.to_numpy(dtype=np.float64)
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 2 or (len(distinct) <= MOST_CHOICES and counts.min() >= FEWEST):
        levels = tuple(map(plain, distinct))
        return Predictor(
            name=name, levels=levels, range=(distinct[0], distinct[-1]), typical=levels[counts.argmax()]
        )
    floor = max(
        (-t.shift for t in own if isinstance(t, Numeric) and not t.knots and not t.linear), default=-np.inf
    )
    low, typical, high = outer_range(values, lambda value: value > floor)
    return Predictor(name=name, range=(low, high), typical=plain(typical))
