"""A resample's risk sets, and the measures of a score on it.

Each is one call because the threads of a bootstrap take turns at all that is done between kernels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.concordance import Indices, Pairs, concordance
from centerwise.kernels.cox import C0, C1, C2, Array, RiskSets, likelihood, sweep
from centerwise.kernels.refit import SHORT_STEP, refit

C_INDEX, SLOPE, R_SQUARED, GAPS = 0, 1, 2, 3

# The slope's last Newton step uses fresh information and is short, so it may start this far from the top.
SLOPE_TOLERANCE = 5.0


class Walk(NamedTuple):
    """Back through time, patients join the risk set at their exit and leave it at their entry.

    At a tied time the censored join before those with the event.
    """

    row: NDArray[np.uint32]
    joins: NDArray[np.bool_]
    case: NDArray[np.bool_]  # whether this is the joining of an event by the horizon


@compiled
def calibration_gaps(walk: Walk, risk: Array, weight: Array, edges: Array) -> Array:
    """Observed minus mean predicted risk between the `edges`, or NaN where a group is empty.

    A row whose risk is NaN is left out. Each event joins n others and multiplies the estimate by
    n / (n + 1), which for tied events telescopes to Kaplan-Meier's factor.
    """
    groups = len(edges) + 1
    group = np.empty(len(risk), np.uint64)
    for i in range(len(risk)):
        group[i] = groups if np.isnan(risk[i]) else 0
    for edge in edges:
        for i in range(len(risk)):
            group[i] += np.uint64(risk[i] >= edge)
    size, predicted = np.zeros(groups + 1), np.zeros(groups + 1)
    at_risk, free = np.zeros(groups + 1), np.ones(groups + 1)
    for step in range(len(walk.row)):
        row = walk.row[step]
        amount, g = weight[row], group[row]
        if not walk.joins[step]:
            at_risk[g] -= amount
            continue
        size[g] += amount
        predicted[g] += amount * risk[row]
        at_risk[g] += amount
        # Counts are whole, so the floor only spares 0 / 0. A branch here would be mispredicted half the time.
        free[g] *= 1 - amount * walk.case[step] / (at_risk[g] + 1e-300)
    for g in range(groups):
        free[g] = 1 - free[g] - predicted[g] / size[g]
    return free[:groups]


@compiled
def taken(
    sets: RiskSets, rows: Indices, weight: Array
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], Array, Array]:
    """The entry, exit, event and deaths of risk sets that hold only these rows, with these weights."""
    entry, exit_ = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    event, deaths = np.empty(len(rows)), np.zeros(len(sets.deaths))
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        entry[i], exit_[i], event[i] = sets.entry[row], sets.exit[row], sets.event[row]
        deaths[exit_[i]] += weight[i] * event[i]
    return entry, exit_, event, deaths


@compiled
def calibration_slope(sets: RiskSets, score: Array) -> tuple[float, float]:
    """The coefficient of a score and the log-likelihood there, which is NaN if the coefficient is infinite.

    One Newton step from 1 nearly always ends the fit. For one column the information is a sum over the
    slots, at a fraction of the cost of `curvature`.
    """
    loglik, risk, steps, expected = likelihood(sets, score)
    leaving, dying = np.zeros(len(sets.deaths)), np.zeros(len(sets.deaths))
    pull = information = longest = 0.0
    for i in range(len(score)):
        x = score[i]
        leaving[sets.exit[i]] += risk[i] * x
        dying[sets.exit[i]] += risk[i] * x * sets.event[i]
        if sets.delayed:
            leaving[sets.entry[i]] -= risk[i] * x
        pull += (sets.weight[i] * sets.event[i] - expected[i]) * x
        information += expected[i] * x * x
        longest = max(longest, abs(x))
    squares, s = information, 0.0
    for k in range(len(sets.deaths) - 1, -1, -1):
        s, e = 0.0 if sets.opens[k] else s + leaving[k], dying[k]
        information -= steps[k, C0] * s * s - 2 * steps[k, C1] * s * e + steps[k, C2] * e * e
    if not information > 1e-9 * squares:
        return np.nan, np.nan
    step = pull / information
    if step * pull < SLOPE_TOLERANCE and abs(step) * longest < SHORT_STEP:
        return 1 + step, loglik + step * pull / 2
    column, one, guess = score.reshape(-1, 1), np.full(1, True), np.full((1, 1), information)
    beta, _, _, loglik = refit(
        sets, column, np.empty(0), one, np.ones(1), np.zeros(1), guess, SLOPE_TOLERANCE, bool(one[0])
    )
    return np.nan if np.isnan(loglik) else beta[0], loglik


@compiled
def measures(
    sets: RiskSets,
    rows: Indices,
    weight: Array,
    pairs: Pairs,
    walk: Walk,
    edges: Array,
    score: Array,
    rank: Indices,
    risk: Array,
    null: float,
    loglik: float,
) -> Array:
    """C_INDEX, SLOPE, R_SQUARED and from GAPS on the calibration gaps, on a sample of a cohort.

    `sets` holds the sample's `rows`; the other arrays cover the cohort. `null` is the log-likelihood with no
    predictor, or NaN to compute it. A `loglik` that is not NaN says that the score is the sample's own fit,
    whose slope is 1. A constant score has a NaN slope, and one whose slope is infinite a NaN R² too.
    """
    x, patients, total, squares = np.empty(len(rows)), 0.0, 0.0, 0.0
    for i in range(len(rows)):
        x[i] = score[np.uint64(rows[i])]
        patients += sets.weight[i]
        total += x[i]
        squares += x[i] ** 2
    variance = squares / len(rows) - (total / len(rows)) ** 2
    null = -sweep(sets, sets.weight)[0] if np.isnan(null) else null
    slope = 1.0
    if variance < 1e-12:
        slope, loglik = np.nan, null
    elif np.isnan(loglik):
        slope, loglik = calibration_slope(sets, x)
    out = np.empty(GAPS + len(edges) + 1)
    out[C_INDEX], out[SLOPE] = concordance(pairs, rank, weight), slope
    out[R_SQUARED] = np.expm1(2 * (null - loglik) / patients) / min(np.expm1(2 * null / patients), -1e-12)
    for g, gap in enumerate(calibration_gaps(walk, risk, weight, edges)):
        out[GAPS + g] = gap
    return out
