"""Cox fits that start from a neighboring fit: another resample, or the same one with other terms.

A fit is a quadratic picture of the log-likelihood over a pool of columns: the coefficients `beta` (zero
where a column is not `active`), and the score and information of every column there. The picture foretells
a neighbor so well that one or two passes over the rows finish it, mostly with no new information matrix.
"""

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.cox import Array, RiskSets, cholesky, curvature, likelihood, solve

Mask = NDArray[np.bool_]

# A step that moves no linear predictor by more than this stays where the likelihood is nearly quadratic.
# Under a monotone likelihood the gain dies out but the steps stay near 1.
SHORT_STEP = 0.25


@compiled
def newton(beta: Array, score: Array, information: Array, active: Mask) -> tuple[Array, float]:
    """The step to the quadratic's top with the inactive coefficients at zero, and twice the height gained.

    The gain is NaN where the active columns are collinear.
    """
    p = len(beta)
    step, places, size = np.zeros(p), np.empty(p, np.int64), 0
    for a in range(p):
        if active[a]:
            places[size] = a
            size += 1
        else:
            step[a] = -beta[a]
    factor, pull = np.empty((size, size)), np.empty(size)
    for a in range(size):
        pull[a] = score[places[a]]
        for b in range(p):
            pull[a] -= information[places[a], b] * step[b]
        for b in range(size):
            factor[a, b] = information[places[a], places[b]]
    if cholesky(factor, 1e-11) >= 0:
        return np.zeros(p), np.nan
    free = solve(factor, pull)
    for a in range(size):
        step[places[a]] = free[a]
    gain = 0.0
    for a in range(p):
        slope = 2 * score[a]
        for b in range(p):
            slope -= information[a, b] * step[b]
        gain += slope * step[a]
    return step, gain


@compiled
def refit(
    sets: RiskSets,
    x: Array,
    offset: Array,
    active: Mask,
    beta: Array,
    score: Array,
    information: Array,
    tolerance: float,
    fresh: bool,
) -> tuple[Array, Array, Array, float]:
    """Maximize over the active columns, until twice the gain left is below `tolerance`.

    The information is computed again when progress is slow, and at the end where `fresh`. Returns the new
    coefficients, score, information and log-likelihood, which is NaN where there is no finite maximum.
    """
    p, inherited = len(beta), information
    step, gain = newton(beta, score, information, active)
    beta = beta.copy()
    for a in range(p):
        beta[a] = beta[a] + step[a] if active[a] else 0.0
    best, previous = -np.inf, np.inf
    for _ in range(40):
        predictor = x @ beta
        for i in range(len(offset)):
            predictor[i] += offset[i]
        loglik, risk, steps, expected = likelihood(sets, predictor)
        if not loglik >= best - 1e-11 * (1.0 + abs(best)):
            for a in range(p):
                step[a] = step[a] / 2 if active[a] else 0.0
                beta[a] -= step[a]
            previous = 0.0
            continue
        best = loglik
        for i in range(len(predictor)):
            predictor[i] = sets.weight[i] * sets.event[i] - expected[i]
        score = predictor @ x
        step, gain = newton(beta, score, information, active)
        if not gain < previous / 4 or (fresh and gain < tolerance):
            information = x.T @ curvature(sets, risk, steps, expected, x)
            step, gain = newton(beta, score, information, active)
            for a in range(p):
                # A column that is constant in this sample leaves only rounding error on the diagonal.
                if active[a] and information[a, a] < 1e-9 * inherited[a, a]:
                    gain = np.nan
        if np.isnan(gain):
            break
        previous = gain
        for a in range(p):
            beta[a] += step[a]
        if gain < tolerance:
            longest = 0.0
            for change in x @ step:
                longest = max(longest, abs(change))
            if longest < SHORT_STEP:
                for a in range(p):
                    for b in range(p):
                        score[a] -= information[a, b] * step[b]
                return beta, score, information, loglik + gain / 2
    return beta, score, information, np.nan


@compiled
def toggles(beta: Array, score: Array, information: Array, active: Mask, edges: NDArray[np.int64]) -> Array:
    """For each term, the quadratic's χ² for dropping it if it is active, or else for adding it.

    Term j has the columns edges[j] to edges[j + 1]. These are Wald's and the score test, all from one
    application of the sweep operator. A term that the active ones determine gets 0.
    """
    p = len(beta)
    table = np.empty((p, p + 1))
    for a in range(p):
        table[a, p] = score[a]
        for b in range(p):
            table[a, b] = information[a, b]
            table[a, p] += information[a, b] * beta[b]
    for k in range(p):
        if not active[k]:
            continue
        inverse = 1.0 / table[k, k]
        table[k, k] = 1.0
        for b in range(p + 1):
            table[k, b] *= inverse
        for a in range(p):
            if a != k:
                multiple, table[a, k] = table[a, k], 0.0
                for b in range(p + 1):
                    table[a, b] -= multiple * table[k, b]
    statistics = np.zeros(len(edges) - 1)
    for j in range(len(statistics)):
        first, size = edges[j], edges[j + 1] - edges[j]
        block, side = np.empty((size, size)), np.empty(size)
        for a in range(size):
            side[a] = table[first + a, p]
            for b in range(size):
                block[a, b] = table[first + a, first + b]
        if cholesky(block, 1e-11) < 0:
            solution = solve(block, side)
            for a in range(size):
                statistics[j] += solution[a] * side[a]
    return statistics
