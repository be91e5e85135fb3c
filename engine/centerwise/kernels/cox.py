"""The Cox partial likelihood and its derivatives: the one likelihood under every model.

Time is reduced to *slots*. Each stratum has one opening slot that holds no event, then one slot for each
of its distinct event times, in order. A row is at risk in the slots (entry, exit], so rows may come in
any order and a pass over them is O(rows + slots).

With S the summed risk of those at risk in a slot, E that of its d events, and f = 0, 1/d, ... (Efron) or
f = 0 (Breslow), the slot's denominators are S - f E. `sweep` tabulates their sums as the columns below.
The table is stored by column: rows look it up at random, and one column stays in the cache where six do not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled

Array = NDArray[np.float64]

HAZARD = 0  # sum of 1 / (S - f E): the step of the baseline hazard
TIED = 1  # sum of f / (S - f E): the part of that step that the slot's own events do not live through
CUMULATIVE = 2  # HAZARD summed from the start of the stratum
C0, C1, C2 = 3, 4, 5  # sums of 1, f and f² over (S - f E)², which only second derivatives need

CONVERGED, COLLINEAR, INFINITE, UNFINISHED = 0, 1, 2, 3

LARGEST_PREDICTOR = 100.0  # keeps a risk, its square and a running product of risks finite


class RiskSets(NamedTuple):
    """Who is at risk in which slot. Build it with `models.cox.risk_sets`."""

    entry: NDArray[np.uint32]  # (rows,) the last slot before the row is at risk
    exit: NDArray[np.uint32]  # (rows,) the last slot in which it is
    weight: Array  # (rows,) how many patients the row stands for: a whole number, which may be 0
    event: Array  # (rows,) 1 or 0
    deaths: Array  # (slots,) the summed weight of the events
    opens: NDArray[np.bool_]  # (slots,) whether the slot opens a stratum
    efron: bool
    delayed: bool  # whether any row enters after its stratum's opening slot


@compiled
def sweep_into(sets: RiskSets, risk: Array, steps: Array, expected: Array) -> float:
    """Pass over the risk sets, given each row's `risk`, its weight times exp(linear predictor).

    Fills the column-major table `steps`, (slots, 6) or without the C columns (slots, 3), and each row's
    `expected` number of events. Observed minus expected is the score with respect to the row's linear
    predictor. Returns the sum of the log denominators.
    """
    slots, columns, curved = len(sets.deaths), steps.T, steps.shape[1] > C0
    hazards, shares, cumulative = columns[HAZARD], columns[TIED], columns[CUMULATIVE]
    ties = False
    for k in range(slots):
        hazards[k] = shares[k] = 0.0
        ties |= sets.deaths[k] > 1.0
    ties &= sets.efron

    # Until a slot is reached, its HAZARD and TIED hold the risk that leaves there and the risk of its events.
    for i in range(len(risk)):
        hazards[sets.exit[i]] += risk[i]
    if ties:
        for i in range(len(risk)):
            shares[sets.exit[i]] += risk[i] * sets.event[i]
    if sets.delayed:
        for i in range(len(risk)):
            hazards[sets.entry[i]] -= risk[i]

    # A logarithm costs more than the rest of a slot, so denominators are multiplied and rarely logged.
    total, product, running = 0.0, 1.0, 0.0
    for k in range(slots - 1, -1, -1):
        running = 0.0 if sets.opens[k] else running + hazards[k]
        deaths = sets.deaths[k]
        hazard = tied = c0 = c1 = c2 = 0.0
        if deaths == 1.0:
            hazard = 1.0 / running
            c0 = hazard * hazard
            product *= running
        elif deaths > 1.0 and not ties:
            hazard = deaths / running
            c0 = hazard / running
            total += deaths * np.log(running)
        elif deaths > 1.0:
            share, dying = 1.0 / deaths, shares[k]
            for j in range(int(deaths)):
                f = j * share
                denominator = running - f * dying
                inverse = 1.0 / denominator
                hazard += inverse
                tied += f * inverse
                c0 += inverse * inverse
                c1 += f * inverse * inverse
                c2 += f * f * inverse * inverse
                product *= denominator
                if not 1e-200 < product < 1e200:
                    total, product = total + np.log(product), 1.0
        if not 1e-200 < product < 1e200:
            total, product = total + np.log(product), 1.0
        hazards[k], shares[k] = hazard, tied
        if curved:
            columns[C0, k], columns[C1, k], columns[C2, k] = c0, c1, c2

    running = 0.0
    for k in range(slots):
        running = 0.0 if sets.opens[k] else running + hazards[k]
        cumulative[k] = running
    for i in range(len(risk)):
        expected[i] = risk[i] * cumulative[sets.exit[i]]
    if ties:
        for i in range(len(risk)):
            expected[i] -= risk[i] * sets.event[i] * shares[sets.exit[i]]
    if sets.delayed:
        for i in range(len(risk)):
            expected[i] -= risk[i] * cumulative[sets.entry[i]]
    return total + np.log(product)


@compiled
def _table(sets: RiskSets) -> Array:
    return np.empty((6, len(sets.deaths))).T


@compiled
def sweep(sets: RiskSets, risk: Array) -> tuple[float, Array, Array]:
    """`sweep_into` new arrays: the sum of the log denominators, the steps and the expected events."""
    steps, expected = _table(sets), np.empty(len(risk))
    return sweep_into(sets, risk, steps, expected), steps, expected


@compiled
def likelihood_into(sets: RiskSets, predictor: Array, risk: Array, steps: Array, expected: Array) -> float:
    """The log partial likelihood at each row's linear predictor. Fills the arrays of `sweep_into`."""
    numerator = 0.0
    for i in range(len(predictor)):
        eta = min(max(predictor[i], -LARGEST_PREDICTOR), LARGEST_PREDICTOR)
        risk[i] = sets.weight[i] * np.exp(eta) if sets.weight[i] else 0.0
        numerator += sets.weight[i] * sets.event[i] * eta
    return numerator - sweep_into(sets, risk, steps, expected)


@compiled
def likelihood(sets: RiskSets, predictor: Array) -> tuple[float, Array, Array, Array]:
    """`likelihood_into` new arrays: the log-likelihood, the risks, the steps and the expected events."""
    risk, steps, expected = np.empty(len(predictor)), _table(sets), np.empty(len(predictor))
    return likelihood_into(sets, predictor, risk, steps, expected), risk, steps, expected


@compiled
def risk_sums(sets: RiskSets, risk: Array, x: Array) -> tuple[Array, Array]:
    """Sums of risk times `x` (rows, p) in each slot, over those at risk and over the events: (slots, p) each."""
    slots, p = len(sets.deaths), x.shape[1]
    at_risk, dying = np.zeros((slots, p)), np.zeros((slots, p))
    for i in range(len(risk)):
        if risk[i] == 0.0:
            continue
        target = dying if sets.event[i] else at_risk
        k, weight = sets.exit[i], risk[i]
        for a in range(p):
            target[k, a] += weight * x[i, a]
        if sets.delayed:
            k = sets.entry[i]
            for a in range(p):
                at_risk[k, a] -= weight * x[i, a]
    running = np.zeros(p)
    for k in range(slots - 1, -1, -1):
        keep = 0.0 if sets.opens[k] else 1.0
        for a in range(p):
            running[a] = keep * (running[a] + at_risk[k, a] + dying[k, a])
            at_risk[k, a] = running[a]
    return at_risk, dying


@compiled
def curvature(sets: RiskSets, risk: Array, steps: Array, expected: Array, x: Array) -> Array:
    """H x, where H is minus the Hessian with respect to the rows' linear predictors, in O(rows p).

    The information matrix of a design x is x' H x. It is linear in `steps` and `expected`, so steps
    scaled by a function of time give the information of a time-varying coefficient.
    """
    before, own = risk_sums(sets, risk, x)
    p = x.shape[1]
    running = np.zeros(p)
    for k in range(len(sets.deaths)):
        keep = 0.0 if sets.opens[k] else 1.0
        c0, c1, c2 = steps[k, C0], steps[k, C1], steps[k, C2]
        for a in range(p):
            s, e = before[k, a], own[k, a]
            running[a] = keep * running[a] + c0 * s - c1 * e
            before[k, a] = running[a]
            own[k, a] = running[a] - c1 * s + c2 * e
    product = np.empty_like(x)
    for i in range(len(risk)):
        source = own if sets.event[i] else before
        k, weight, mean = sets.exit[i], risk[i], expected[i]
        for a in range(p):
            product[i, a] = mean * x[i, a] - weight * source[k, a]
        if sets.delayed:
            k = sets.entry[i]
            for a in range(p):
                product[i, a] += weight * before[k, a]
    return product


@compiled
def cholesky(matrix: Array, tolerance: float) -> int:
    """Overwrite the lower triangle with its Cholesky factor.

    Returns -1, or the first column that the earlier ones explain to within `tolerance` of its size.
    LAPACK's routine raises instead of saying which, and costs more than this at these sizes.
    """
    for j in range(len(matrix)):
        pivot = matrix[j, j]
        for k in range(j):
            pivot -= matrix[j, k] * matrix[j, k]
        if not pivot > tolerance * abs(matrix[j, j]):
            return j
        matrix[j, j] = np.sqrt(pivot)
        scale = 1.0 / matrix[j, j]
        for i in range(j + 1, len(matrix)):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = value * scale
    return -1


@compiled
def solve(factor: Array, vector: Array) -> Array:
    """Solve with the factor that `cholesky` left."""
    size = len(vector)
    out = np.empty(size)
    for i in range(size):
        value = vector[i]
        for k in range(i):
            value -= factor[i, k] * out[k]
        out[i] = value / factor[i, i]
    for i in range(size - 1, -1, -1):
        value = out[i] / factor[i, i]
        out[i] = value
        for k in range(i):
            out[k] -= factor[i, k] * value
    return out


@compiled
def maximize(sets: RiskSets, x: Array, offset: Array, start: Array) -> tuple[Array, Array, float, int, int]:
    """Newton's method for plain Cox, on columns (at least one) that are centered and scaled to about 1.

    Returns the coefficients, their information matrix, the log-likelihood, a status, and for COLLINEAR
    or INFINITE the column at fault.
    """
    p = x.shape[1]
    beta, step, information = start.copy(), np.zeros(p), np.zeros((p, p))
    best, decrement, began = -np.inf, np.inf, False
    predictor, risk, steps, expected = np.empty(len(x)), np.empty(len(x)), _table(sets), np.empty(len(x))
    for _ in range(100):
        np.dot(x, beta, predictor)
        for i in range(len(offset)):
            predictor[i] += offset[i]
        loglik = likelihood_into(sets, predictor, risk, steps, expected)
        if began and not loglik >= best - 1e-11 * (1.0 + abs(best)):
            for a in range(p):
                step[a] /= 2
                beta[a] -= step[a]
            continue
        best = loglik
        information = x.T @ curvature(sets, risk, steps, expected, x)
        factor = information.copy()
        column = cholesky(factor, 1e-11)
        if not began:
            for a in range(p):
                # A column that is constant within every risk set leaves only rounding error on the diagonal.
                if information[a, a] < 1e-10 and (column < 0 or a < column):
                    column = a
        if column >= 0:
            return beta, information, loglik, INFINITE if began else COLLINEAR, column
        began = True
        for i in range(len(expected)):
            expected[i] = sets.weight[i] * sets.event[i] - expected[i]
        score = expected @ x
        step = solve(factor, score)
        previous, decrement, longest = decrement, 0.0, 0
        for a in range(p):
            decrement += score[a] * step[a]
            if abs(step[a]) > abs(step[longest]):
                longest = a
        for a in range(p):
            beta[a] += step[a]
        if decrement < 1e-15 or previous < 1e-8:
            # Under a monotone likelihood the gain dies out while the steps stay long.
            return beta, information, loglik, INFINITE if abs(step[longest]) > 1e-3 else CONVERGED, longest
    return beta, information, best, UNFINISHED, -1
