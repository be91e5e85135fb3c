"""Every measure of one score, from arrays. The Performance page and the validation of a model share it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from centerwise.data.cohort import COMPETING, Factor
from centerwise.errors import FitError
from centerwise.kernels.cox import Array
from centerwise.models.cox import Ties
from centerwise.performance.calibration import Calibration, calibrate, check_horizon
from centerwise.performance.centers import (
    CenterValues,
    concordance_by_center,
    ratio_by_center,
    slope_by_center,
)
from centerwise.performance.discrimination import Measure, Ranking, Share, slope_of
from centerwise.performance.follow_up import FollowUp
from centerwise.performance.hazard import Hazard, log_hazard
from centerwise.performance.pooling import RandomEffects
from centerwise.performance.specification import Pooling
from centerwise.progress import Progress, Update, silent
from centerwise.values import Floats, Integers, Result


class Discrimination(Result):
    """Of all pairs of patients, or of the pairs within a center. See `Ranking` for the definitions."""

    harrell: Measure
    uno: Measure | None
    auc: Measure | None
    royston: Measure | None

    @property
    def somers(self) -> Measure:
        """Somers' D, which is 2 C - 1."""
        return Measure.wald(2 * self.harrell.value - 1, 2 * self.harrell.se, -1, 1)


class Contrast(Result):
    """One measure of two indices on the same patients, and the first minus the second."""

    measure: str
    within_centers: bool
    first: Measure
    second: Measure
    difference: Measure

    @property
    def p(self) -> float:
        """Of the paired Wald test. Two indices that rank alike do not differ."""
        value, se = self.difference.value, self.difference.se
        return float(2 * ndtr(-abs(value) / se)) if se > 1e-12 else float(abs(value) < 1e-12)


class Recalibration(Result):
    """van Houwelingen's: the log hazard at the horizon becomes intercept + slope x the predicted one.

    A log hazard is log(-log(1 - risk)). The centers' own lines are shrunken toward the overall one.
    """

    intercept: float
    slope: float
    center_intercepts: Floats
    center_slopes: Floats


class ByCenter(Result):
    """One entry a center. `score_sd` is the case mix: a narrow spread of the score lowers C."""

    labels: tuple[str, ...]
    patients: Integers
    events: Integers
    score_mean: Floats
    score_sd: Floats
    pooling: Pooling
    concordance: CenterValues
    slope: CenterValues | None
    ratio: CenterValues | None

    @property
    def measures(self) -> dict[str, CenterValues]:
        """Those of "concordance", "slope" and "ratio" that could be assessed."""
        return {name: values for name in ("concordance", "slope", "ratio") if (values := getattr(self, name))}

    def table(self) -> pd.DataFrame:
        """One row a center."""
        columns = {name: getattr(self, name) for name in ("patients", "events", "score_mean", "score_sd")}
        for name, values in self.measures.items():
            parts = ("", "_low", "_high", "_se", "_shrunken", "_left_out")
            arrays = (*values.own, values.se, values.shrunken[0], values.reasons)
            columns |= {name + part: array for part, array in zip(parts, arrays, strict=True)}
        return pd.DataFrame(columns, index=pd.Index(self.labels, name="center"))


class Assessment(Result):
    """Discrimination and calibration, overall and by center.

    Attributes
    ----------
    followed
        Patients still followed at the horizon.
    within
        Counts only the pairs of patients from one center.
    slope_is_calibration
        The slopes are those of a predicted log hazard, ideally 1. Otherwise nothing was predicted, and
        they are log hazard ratios for one standard deviation of the score.
    """

    patients: int
    events: int
    horizon: float
    followed: int
    competing: bool
    delayed_entry: bool
    overall: Discrimination
    within: Discrimination | None
    contrasts: tuple[Contrast, ...]
    slope_is_calibration: bool
    slope: Measure | None
    within_slope: Measure | None
    calibration: Calibration | None
    recalibration: Recalibration | None
    centers: ByCenter | None


def assess_score(
    follow_up: FollowUp,
    score: ArrayLike,
    horizon: float,
    *,
    center: Factor | None = None,
    risk: Array | None = None,
    predictor: Array | None = None,
    rival: Array | None = None,
    pooling: Pooling = "stabilized",
    ties: Ties = "efron",
    progress: Progress = silent,
) -> Assessment:
    """Assess a score, higher being worse.

    Parameters
    ----------
    risk
        Each patient's predicted risk of the event by the horizon. The slope is then that of its log
        hazard, with follow-up cut at the horizon.
    predictor
        Without `risk`, a predicted log hazard ratio: its slope is taken over all follow-up.
    rival
        A second score to compare with the first.
    """
    check_horizon(follow_up, horizon)
    order = follow_up.order  # in order of time, every later pass reads memory in sequence

    def arranged(values: Array | None) -> Array | None:
        return None if values is None else np.asarray(values, dtype=np.float64)[order]

    everyone = follow_up.take(order)
    values = np.asarray(score, dtype=np.float64)[order]
    risk, predictor, rival = arranged(risk), arranged(predictor), arranged(rival)

    progress(Update(0.1, "Ranking patients"))
    overall, contrasts = _discriminate(Ranking(everyone, values), rival, horizon, ties)
    if overall is None:
        raise FitError("No two patients can be compared: nobody was still at risk when an event occurred.")

    progress(Update(0.35, "Comparing predicted with observed risks"))
    predicted = risk is not None or predictor is not None
    if risk is not None:
        predictor = log_hazard(risk)
    elif predictor is None:
        predictor = (values - values.mean()) / (values.std(ddof=1) or 1)
    period = np.inf if risk is None else horizon
    sloped = predictor.min() < predictor.max() and not (risk is not None and everyone.cause_specific)
    hazard = Hazard.of(everyone, period, ties)
    slope = slope_of(hazard, predictor) if sloped else None
    calibration = None if risk is None else calibrate(everyone, risk, horizon, hazard)

    within = within_slope = by_center = centers = slopes = None
    if center is not None and len(center.labels) > 1:
        progress(Update(0.6, "Assessing each center"))
        centers = everyone.within(center.codes[order])
        ranking = Ranking(centers, values)
        within, more = _discriminate(ranking, rival, horizon, ties)
        contrasts += more
        stratified = Hazard.of(everyone, period, ties, centers.group)
        if sloped and (within_slope := slope_of(stratified, predictor)):
            slopes = slope_by_center(centers, stratified, predictor, within_slope.value, pooling)
        mean = centers.totals(values) / centers.sizes
        squares = centers.totals((values - mean[centers.group]) ** 2)
        by_center = ByCenter(
            labels=center.labels,
            patients=centers.sizes,
            events=centers.totals(centers.event),
            score_mean=mean,
            score_sd=np.sqrt(squares / np.maximum(centers.sizes - 1, 1)),
            pooling=pooling,
            concordance=concordance_by_center(ranking, pooling),
            slope=slopes,
            ratio=None
            if risk is None or everyone.entry is not None
            else ratio_by_center(everyone, centers, risk, horizon, pooling),
        )
    return Assessment(
        patients=len(order),
        events=everyone.event.sum(),
        horizon=horizon,
        followed=(everyone.time >= horizon).sum()
        - (0 if everyone.entry is None else (everyone.entry >= horizon).sum()),
        competing=bool((everyone.status == COMPETING).any()),
        delayed_entry=everyone.entry is not None,
        overall=overall,
        within=within,
        contrasts=contrasts,
        slope_is_calibration=predicted,
        slope=slope,
        within_slope=within_slope,
        calibration=calibration,
        recalibration=None
        if risk is None or slope is None
        else _recalibrate(hazard, predictor, slope.value, horizon, centers, slopes),
        centers=by_center,
    )


def _discriminate(
    ranking: Ranking, rival: Array | None, horizon: float, ties: Ties
) -> tuple[Discrimination | None, tuple[Contrast, ...]]:
    def shares(ranked: Ranking) -> dict[str, Share | None]:
        return {"harrell": ranked.harrell(), "uno": ranked.uno(horizon), "auc": ranked.auc(horizon)}

    first = shares(ranking)
    if first["harrell"] is None:
        return None, ()
    second = {} if rival is None else shares(Ranking(ranking.follow_up, rival))
    contrasts = tuple(
        Contrast(
            measure=name,
            within_centers=len(ranking.follow_up.sizes) > 1,
            first=share.measure,
            second=other.measure,
            difference=share.minus(other),
        )
        for name, share in first.items()
        if share and (other := second.get(name))
    )
    measures = {name: share and share.measure for name, share in first.items()}
    return Discrimination.model_validate(measures | {"royston": ranking.royston(ties)}), contrasts


def _recalibrate(
    hazard: Hazard,
    predictor: Array,
    slope: float,
    horizon: float,
    centers: FollowUp | None,
    slopes: CenterValues | None,
) -> Recalibration:
    intercept, expected = hazard.baseline(slope * predictor)
    if centers is None:
        return Recalibration(intercept=intercept, slope=slope, center_intercepts=[], center_slopes=[])
    own = np.full(len(centers.sizes), slope)
    if slopes and slopes.pooled:
        own = np.where(slopes.used, slopes.shrunken[0], slopes.pooled.mean)
    # With its slope fixed, a center's events are Poisson about the expected ones times exp(its shift).
    observed, total = centers.totals(centers.cases(horizon)), centers.totals(expected)
    used, shift = total > 0, np.zeros(len(total))

    def linearize(effects: Array) -> tuple[Array, Array]:
        mean = total[used] * np.exp(effects)
        return effects + observed[used] / mean - 1, 1 / mean

    if used.sum() > 1:
        shift[used] = RandomEffects.iterate(linearize, shift[used]).center_posterior[0]
    # Turning a center's line to its own slope must leave its expected number of events as it was.
    turned = centers.totals(expected * np.exp((own - slope)[centers.group] * predictor))
    shift[used] += np.log(total[used] / turned[used])
    return Recalibration(
        intercept=intercept, slope=slope, center_intercepts=intercept + shift, center_slopes=own
    )
