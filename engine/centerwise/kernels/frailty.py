"""The mode of the coefficients and center effects at a given covariance, and the curvature there.

Center c has effects b_c = L u_c with u_c standard normal, so a variance of zero and a correlation of
±1 are ordinary points. `settle` maximizes loglik(β, L u) - |u|² / 2.

The exact information couples every pair of centers, through each one's share of the risk set. Those
shares drift slowly, so `settle` holds them constant within a few bins of time. The information is then
that of a piecewise exponential model: one small block a center, bordered by the bins and β, which factors
in O(centers). The score is always exact, and so is the mode. Only the determinant is approximate; it can
only be too large, and `models.information` gives the exact matrix to measure by how much.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.cox import (
    CUMULATIVE,
    HAZARD,
    LARGEST_PREDICTOR,
    Array,
    RiskSets,
    cholesky,
    solve,
    sweep_into,
)

Positions = NDArray[np.uint32]


class Layout(NamedTuple):
    """The design. Rows are ordered by pattern, a distinct pair of center and x; patterns by center."""

    x: Array  # (patterns, p) fixed effects, centered
    z: Array  # (patterns, q) random effects: 1, then the index terms
    center: Positions  # (patterns,)
    first_row: Positions  # (patterns + 1,)
    observed: Array  # (patterns,) events
    bin: Positions  # (slots,) increasing; a stratum starts a new bin
    exit_bin: Positions  # (rows,) the bin of each row's exit
    bin_slots: Positions  # (bins, 2) the first and last slot with an event
    bin_deaths: Array  # (bins,) all positive
    late_entries: bool  # whether any row enters after the first event, as those of a second stratum do
    cox_beta: Array  # (p,) the plain Cox fit, a safe place to retreat to
    cox_loglik: float


class State(NamedTuple):
    """A point and the quadratic model there, updated in place. The border is the bins, then β: k in all."""

    # The first three are `sweep_into`'s. They are kept, as fresh memory of their size costs more than a pass.
    risk: Array  # (rows,)
    steps: Array  # (slots, 3)
    expected: Array  # (rows,)
    beta: Array  # (p,)
    b: Array  # (centers, q)
    score_beta: Array  # (p,)
    score_b: Array  # (centers, q)
    block: Array  # (centers, q, q) information within a center
    edge: Array  # (centers, q, k) between a center and the border
    corner: Array  # (k, k) within the border; lower triangle
    root: Array  # (centers, q, q) Cholesky factor R of I + L' block L
    whitening: Array  # (centers, q, q) R⁻¹ L'
    whitened_edge: Array  # (centers q, k) R⁻¹ L' edge
    schur: Array  # (k, k) Cholesky factor of the border once the centers are eliminated


@compiled
def _expose(sums: Array, left: Array, hazard: Array, before: Array) -> None:
    """Move each row's expected events from the bin of exit to the bins lived through, and clear `left`."""
    for row in range(len(left)):
        staying = 0.0
        for t in range(len(hazard) - 1, -1, -1):
            sums[row, t] += staying * hazard[t] - left[row, t] * before[t]
            staying += left[row, t]
            left[row, t] = 0.0


@compiled
def measure(sets: RiskSets, layout: Layout, state: State) -> float:
    """Refresh the score and the binned information at the state's point. Returns the log-likelihood."""
    (patterns, p), q, bins = layout.x.shape, layout.z.shape[1], len(layout.bin_deaths)
    risk, steps, expected = state.risk, state.steps, state.expected
    numerator = 0.0
    for m in range(patterns):
        eta = 0.0
        for a in range(p):
            eta += layout.x[m, a] * state.beta[a]
        for j in range(q):
            eta += layout.z[m, j] * state.b[layout.center[m], j]
        eta = min(max(eta, -LARGEST_PREDICTOR), LARGEST_PREDICTOR)
        numerator += layout.observed[m] * eta
        relative = np.exp(eta)
        for i in range(layout.first_row[m], layout.first_row[m + 1]):
            risk[i] = relative * sets.weight[i]
    denominator = sweep_into(sets, risk, steps, expected)

    # Each bin's hazard, and its stratum's cumulative hazard before it.
    hazard, before = np.empty(bins), np.empty(bins)
    for t in range(bins):
        first, last = layout.bin_slots[t, 0], layout.bin_slots[t, 1]
        before[t] = steps[first, CUMULATIVE] - steps[first, HAZARD]
        hazard[t] = steps[last, CUMULATIVE] - before[t]

    state.score_beta.fill(0.0)
    state.score_b.fill(0.0)
    state.block.fill(0.0)
    state.edge.fill(0.0)
    state.corner.fill(0.0)
    # Of those who leave in a bin, `gone` sums the expected events and `left` the risk. Weighted by x and z, the
    # first is gathered in the state and the second beside it, and `_expose` then spreads them over the bins.
    gone, left = np.zeros(bins), np.zeros(bins)
    left_x, left_z = np.zeros((p, bins)), np.zeros((q, bins))
    for m in range(patterns):
        begin, end, c = layout.first_row[m], layout.first_row[m + 1], layout.center[m]
        # A pattern's rows are in order of time, so a bin's sums build up in registers.
        mean, events, risks, lowest = 0.0, 0.0, 0.0, layout.exit_bin[begin]
        latest = lowest
        for i in range(begin, end):
            t = layout.exit_bin[i]
            same, latest = np.float64(t == latest), t
            mean += expected[i]
            gone[t] = events = same * events + expected[i]
            left[t] = risks = same * risks + risk[i] * (expected[i] != 0.0)
        for i in range(begin, end if layout.late_entries else begin):
            k = sets.entry[i]
            if expected[i] != 0.0 and k >= layout.bin_slots[0, 0]:
                # Until its stratum's first event, a slot lies at the end of the stratum before.
                entered, so_far = layout.bin[k], steps[k, CUMULATIVE]
                gone[layout.exit_bin[i]] += risk[i] * so_far
                gone[entered] -= risk[i] * (so_far if so_far else before[entered] + hazard[entered])
                left[entered] -= risk[i]
                lowest = min(lowest, entered)
        residual, touched = layout.observed[m] - mean, range(lowest, latest + np.uint32(1))
        for a in range(p):
            value = layout.x[m, a]
            state.score_beta[a] += value * residual
            for t in touched:
                state.corner[bins + a, t] += value * gone[t]
                left_x[a, t] += value * left[t]
            for other in range(a + 1):
                state.corner[bins + a, bins + other] += value * mean * layout.x[m, other]
        for j in range(q):
            value = layout.z[m, j]
            if value == 0.0:
                continue
            state.score_b[c, j] += value * residual
            for t in touched:
                state.edge[c, j, t] += value * gone[t]
                left_z[j, t] += value * left[t]
            for a in range(p):
                state.edge[c, j, bins + a] += value * mean * layout.x[m, a]
            for other in range(q):
                state.block[c, j, other] += value * mean * layout.z[m, other]
        for t in touched:
            gone[t] = left[t] = 0.0
        if m == patterns - 1 or layout.center[m + 1] != c:
            _expose(state.edge[c], left_z, hazard, before)
    _expose(state.corner[bins:], left_x, hazard, before)
    for t in range(bins):
        state.corner[t, t] = layout.bin_deaths[t]
    return numerator - denominator


@compiled
def _newton(state: State, factor: Array, beta: Array, u: Array) -> float:
    """Put the maximum of the state's quadratic model under L = `factor` into `beta` and `u`.

    Returns half the log determinant of the centers' blocks, or NaN where the model has no maximum.
    """
    centers, q, size = state.edge.shape
    root, whitening, whitened = state.root, state.whitening, state.whitened_edge
    target, right, pull = np.empty(centers * q), np.zeros(size), np.empty(q)
    half_log_det = 0.0
    for c in range(centers):
        # Cholesky and forward substitution row by row, in line: a call a center would cost more than the work.
        product = 1.0
        for j in range(q):
            for m in range(q):
                value = 0.0
                for n in range(j, q):
                    value += factor[n, j] * state.block[c, n, m]
                pull[m] = value
            for k in range(j + 1):
                value = 1.0 if j == k else 0.0
                for m in range(k, q):
                    value += pull[m] * factor[m, k]
                for m in range(k):
                    value -= root[c, j, m] * root[c, k, m]
                root[c, j, k] = np.sqrt(value) if j == k else value / root[c, k, k]
            product *= root[c, j, j]
            for m in range(q):
                value = factor[m, j]
                for k in range(j):
                    value -= root[c, j, k] * whitening[c, k, m]
                whitening[c, j, m] = value / root[c, j, j]
        half_log_det += np.log(product)
        for j in range(q):
            value, effect = state.score_b[c, j], state.b[c, j]
            for m in range(q):
                value += state.block[c, j, m] * state.b[c, m]
            pull[j] = value
            for t in range(size):
                right[t] += effect * state.edge[c, j, t]
        for j in range(q):
            row, value = c * q + j, 0.0
            for t in range(size):
                whitened[row, t] = 0.0
            for m in range(q):
                weight = whitening[c, j, m]
                value += weight * pull[m]
                for t in range(size):
                    whitened[row, t] += weight * state.edge[c, m, t]
            target[row] = value
            for t in range(size):
                right[t] -= value * whitened[row, t]

    explained = whitened.T @ whitened
    for t in range(size):
        for other in range(t + 1):
            state.schur[t, other] = state.corner[t, other] - explained[t, other]
    if cholesky(state.schur, 0.0) >= 0:
        return np.nan
    bins = size - len(beta)
    for a in range(len(beta)):
        right[bins + a] += state.score_beta[a]
    step = solve(state.schur, right)
    for a in range(len(beta)):
        beta[a] = state.beta[a] + step[bins + a]
    for c in range(centers):
        for j in range(q - 1, -1, -1):
            value = target[c * q + j]
            for t in range(size):
                value -= whitened[c * q + j, t] * step[t]
            for k in range(j + 1, q):
                value -= root[c, k, j] * u[c, k]
            u[c, j] = value / root[c, j, j]
    return half_log_det


@compiled
def settle(
    sets: RiskSets, layout: Layout, state: State, factor: Array, tolerance: float
) -> tuple[float, float, float, float]:
    """Move a measured state to the mode under the lower triangular L = `factor`.

    The quadratic model left by the last call predicts the new mode, so nearby covariances are cheap.
    It stops once the squared step, in posterior standard deviations, is under `tolerance`.

    Returns the penalized log-likelihood, the penalty, and half the log determinants of the information
    on u and of what remains on β. All are NaN on failure.
    """
    (centers, q), p, bins = state.b.shape, len(state.beta), len(layout.bin_deaths)
    beta, u = np.empty(p), np.empty((centers, q))
    safe_beta, safe_u, best = layout.cox_beta.copy(), np.zeros((centers, q)), layout.cox_loglik
    penalty, accepted = 0.0, True
    for iteration in range(500):
        if accepted:
            on_u = _newton(state, factor, beta, u)
            if np.isnan(on_u):
                break
        if accepted and iteration:
            decrement = 0.0
            for a in range(p):
                decrement += state.score_beta[a] * (beta[a] - safe_beta[a])
            for c in range(centers):
                for j in range(q):
                    score = -safe_u[c, j]
                    for m in range(j, q):
                        score += factor[m, j] * state.score_b[c, m]
                    decrement += score * (u[c, j] - safe_u[c, j])
            if decrement < tolerance:
                on_beta = 0.0
                for t in range(bins):
                    on_u += np.log(state.schur[t, t] / np.sqrt(layout.bin_deaths[t]))
                for t in range(bins, bins + p):
                    on_beta += np.log(state.schur[t, t])
                return best + decrement / 2, penalty, on_u, on_beta
        penalty = 0.0
        for a in range(p):
            state.beta[a] = beta[a]
        for c in range(centers):
            for j in range(q):
                value = 0.0
                for m in range(j + 1):
                    value += factor[j, m] * u[c, m]
                state.b[c, j] = value
                penalty += u[c, j] * u[c, j] / 2
        objective = measure(sets, layout, state) - penalty
        accepted = objective >= best - 1e-11 * (1.0 + abs(best))
        # Keep a better point; from a worse one go halfway back.
        best = objective if accepted else best
        for a in range(p):
            safe_beta[a] = beta[a] if accepted else safe_beta[a]
            beta[a] = (beta[a] + safe_beta[a]) / 2
        for c in range(centers):
            for j in range(q):
                safe_u[c, j] = u[c, j] if accepted else safe_u[c, j]
                u[c, j] = (u[c, j] + safe_u[c, j]) / 2
    return np.nan, np.nan, np.nan, np.nan


@compiled
def settle_each(
    sets: RiskSets, layout: Layout, state: State, factors: Array, tolerance: float, found: Array
) -> int:
    """`settle` under each factor in turn, free of the GIL. Returns how many succeeded in a row.

    A row of `found` gets its four values, then the last coefficient and that coefficient's variance.
    """
    for at in range(len(factors)):
        found[at, 0], found[at, 1], found[at, 2], found[at, 3] = settle(
            sets, layout, state, factors[at], tolerance
        )
        if np.isnan(found[at, 0]):
            return at
        found[at, 4], found[at, 5] = state.beta[-1], 1.0 / state.schur[-1, -1] ** 2
    return len(factors)
