"""Whether predicted risks come true by a horizon, and whether acting on them would help."""

import numpy as np

from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise.kernels.concordance import Indices
from centerwise.kernels.cox import Array
from centerwise.models.curves import kaplan_meier
from centerwise.models.splines import spline_basis
from centerwise.performance.discrimination import Measure
from centerwise.performance.follow_up import FollowUp
from centerwise.performance.hazard import Hazard, log_hazard, risk_of
from centerwise.values import Z95, Estimate, Floats, Result

POINTS = 10
EVENTS_FOR_A_POINT = 5
EVENTS_FOR_A_CURVE = 20
VALUES_FOR_A_CURVE = 5


class Point(Result):
    """Some patients' mean predicted risk, and their observed risk if follow-up reaches the horizon."""

    patients: int
    predicted: float
    observed: Estimate | None

    @property
    def event_free(self) -> Estimate | None:
        """One minus the observed risk."""
        return self.observed and _complement(self.observed)


def _complement(share: Estimate) -> Estimate:
    return Estimate(value=1 - share.value, interval=(1 - share.interval[1], 1 - share.interval[0]))


class SmoothCurve(Result):
    """Observed against predicted risk, with the mean (ICI), median and 90th centile of patients' gaps."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    mean_error: float
    median_error: float
    error_90: float


class DecisionCurve(Result):
    """Net benefit, in events caught per patient, of acting when the predicted risk reaches each threshold."""

    thresholds: Floats
    model: Floats
    everyone: Floats


class Calibration(Result):
    """Predicted risks against observed ones.

    Attributes
    ----------
    ratio
        Observed over expected, with the interval of the observed risk.
    ratio_poisson
        The same with the cruder interval exp(±1.96 / √events), as in the STRATOS guidance.
    brier, scaled_brier, decisions
        None under delayed entry. The scaled score is the gain over giving everyone the observed risk.
    histogram
        Patients in 50 equal bins of predicted risk from 0 to 1.
    """

    observed: Estimate
    expected: float
    ratio: Estimate
    ratio_poisson: Estimate
    points: tuple[Point, ...]
    curve: SmoothCurve | None
    brier: Measure | None
    scaled_brier: Measure | None
    decisions: DecisionCurve | None
    histogram: Floats


def check_horizon(follow_up: FollowUp, horizon: float) -> None:
    """Refuse a horizon at which risks could not be compared."""
    last, events = follow_up.time.max(), follow_up.time[follow_up.event]
    if not len(events):
        raise InputError("No patient had the event, so there is no performance to assess.")
    if horizon > last:
        raise InputError(
            f"The horizon {plain(horizon)} is beyond follow-up, which ends at {plain(last)}. Nothing is "
            "extrapolated: choose an earlier horizon, in the unit of the time column."
        )
    if horizon < events.min():
        raise InputError(
            f"No event occurs by the horizon {plain(horizon)}: the first is at {plain(events.min())}. "
            "Choose a later horizon, in the unit of the time column."
        )


def observed_point(follow_up: FollowUp, rows: Indices, risk: Array, horizon: float) -> Point:
    """For the patients at `rows`: Kaplan-Meier's risk, or with competing events Aalen-Johansen's."""
    entry = None if follow_up.entry is None else follow_up.entry[rows]
    free = kaplan_meier(follow_up.time[rows], follow_up.status[rows], entry).at(horizon)
    return Point(patients=len(rows), predicted=risk[rows].mean(), observed=free and _complement(free))


def calibrate(follow_up: FollowUp, risk: Array, horizon: float, hazard: Hazard | None = None) -> Calibration:
    """Assess each patient's predicted `risk` of the event by the horizon. `hazard` is for reuse."""
    check_horizon(follow_up, horizon)
    overall = observed_point(follow_up, np.arange(len(risk)), risk, horizon)
    observed, expected, events = overall.observed, overall.predicted, follow_up.cases(horizon).sum()
    assert observed is not None
    if not expected:
        raise InputError("Every predicted risk is zero, so there is nothing to compare the events with.")
    low, high = observed.interval
    ranked = np.sort(risk)
    distinct = ranked[np.concatenate(([True], ranked[1:] > ranked[:-1]))]
    bins = int(np.clip(events // EVENTS_FOR_A_POINT, 2, POINTS))
    edges = distinct if len(distinct) <= POINTS else np.unique(ranked[np.arange(bins) * len(risk) // bins])
    members = np.searchsorted(edges, risk, side="right") - 1
    smooth = (
        len(distinct) >= VALUES_FOR_A_CURVE and events >= EVENTS_FOR_A_CURVE and not follow_up.cause_specific
    )
    brier, scaled = _brier(follow_up, risk, horizon) if follow_up.entry is None else (None, None)
    return Calibration(
        observed=observed,
        expected=expected,
        ratio=Estimate(value=observed.value / expected, interval=(low / expected, high / expected)),
        ratio_poisson=Estimate.from_log(np.log(observed.value / expected), events**-0.5),
        points=tuple(
            observed_point(follow_up, np.flatnonzero(members == point), risk, horizon)
            for point in range(len(edges))
        ),
        curve=_curve(hazard or Hazard.of(follow_up, horizon, "efron"), risk, ranked) if smooth else None,
        brier=brier,
        scaled_brier=scaled,
        decisions=_decisions(follow_up, risk, horizon, ranked) if follow_up.entry is None else None,
        histogram=np.bincount(np.minimum(risk * 50, 49).astype(np.int64), minlength=50),
    )


def _curve(hazard: Hazard, risk: Array, ranked: Array) -> SmoothCurve | None:
    """A hazard model on a three-knot spline of the predicted log hazard (Austin et al. 2020)."""
    x = log_hazard(risk)
    first, *knots, last = log_hazard(ranked)[(np.array([0.005, 0.1, 0.5, 0.9, 0.995]) * len(x)).astype(int)]
    if len(set(knots)) < 3:  # most patients share one prediction
        knots = list(np.quantile(np.unique(x), (0.1, 0.5, 0.9)))
    design = spline_basis(x, tuple(knots))
    if first == last or (fit := hazard.fit(design)) is None:
        return None
    grid = np.linspace(first, last, 80)
    middle, se = hazard.predict(design, fit, spline_basis(grid, tuple(knots)))
    fitted = design @ fit.coefficients
    gaps = np.abs(risk_of(fitted + hazard.baseline(fitted)[0]) - risk)
    median, ninetieth = np.quantile(gaps, (0.5, 0.9))
    return SmoothCurve(
        predicted=risk_of(grid),
        observed=risk_of(middle),
        low=risk_of(middle - Z95 * se),
        high=risk_of(middle + Z95 * se),
        mean_error=gaps.mean(),
        median_error=median,
        error_90=ninetieth,
    )


def _brier(follow_up: FollowUp, risk: Array, horizon: float) -> tuple[Measure, Measure | None]:
    """Graf's score, weighted by 1 / G, with standard errors from its influence function."""
    weights = follow_up.weights(horizon) * ~follow_up.lost(horizon) / len(risk)
    case = follow_up.cases(horizon)

    def score(predicted: Array | float) -> tuple[float, Array]:
        loss = (case - predicted) ** 2
        value = float(weights @ loss)
        return value, follow_up.with_censoring(weights * (loss - value), horizon)

    (value, influence), (null, null_influence) = score(risk), score(weights @ case)
    brier = Measure.wald(value, float(np.linalg.norm(influence)), 0, 1)
    if null < 1e-12:
        return brier, None
    se = float(np.linalg.norm(influence - value / null * null_influence)) / null
    return brier, Measure.wald(1 - value / null, se, high=1)


def _decisions(follow_up: FollowUp, risk: Array, horizon: float, ranked: Array) -> DecisionCurve:
    """Vickers and Elkin's net benefit, with patients weighted by 1 / G."""
    weights = follow_up.weights(horizon) * ~follow_up.lost(horizon) / len(risk)
    case = follow_up.cases(horizon)
    highest = min(1.1 * max(ranked[int(0.99 * len(risk))], weights @ case), 0.95)
    step = 0.01 if highest > 0.2 else 10 ** np.floor(np.log10(highest / 20))
    thresholds = np.round(np.arange(1, int(highest / step) + 1) * step, 12)
    reached = np.searchsorted(thresholds, risk, side="right")
    true, false = (
        np.cumsum(np.bincount(reached, weights * side, len(thresholds) + 1)[::-1])[::-1]
        for side in (case, ~case)
    )
    odds = thresholds / (1 - thresholds)
    return DecisionCurve(
        thresholds=thresholds, model=true[1:] - odds * false[1:], everyone=true[0] - odds * false[0]
    )
