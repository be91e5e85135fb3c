"""The Cox model with coefficients that change linearly in g, the logarithm of time.

Row i's risk in slot k is r_i exp(u_i g_k). Splitting each row at every event time would cost rows x slots.
Instead exp(u g) is interpolated in g, to about 1e-13, from its values at a few nodes. Each node is an
ordinary pass over the risk sets, so the cost stays linear.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from centerwise.development.fitted import Estimates
from centerwise.kernels.cox import (
    C0,
    C1,
    C2,
    COLLINEAR,
    HAZARD,
    INFINITE,
    LARGEST_PREDICTOR,
    TIED,
    Array,
    RiskSets,
    cholesky,
    risk_sums,
    solve,
    sweep,
)
from centerwise.models.cox import fit_cox, fit_error

NODES = chebyshev.chebpts1(16)
FROM_VALUES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
PANEL = 4.0  # how much u g may change across one set of nodes
STEEPEST = 120.0  # past this change of u g over the follow-up, the coefficient is running away


def separate(slopes: Array, g: Array) -> tuple[Array, Array]:
    """`rows` (rows, nodes) and `slots` (slots, nodes) such that exp(slopes_i g_k) = rows[i] @ slots[k]."""
    low, span = g.min(), np.ptp(g) or 1.0
    panels = int(np.abs(slopes).max() * span / PANEL) + 1
    position = (g - low) / span * panels
    panel = np.minimum(position.astype(np.int64), panels - 1)
    weights = np.zeros((len(g), panels, len(NODES)))
    weights[np.arange(len(g)), panel] = chebyshev.chebvander(2 * (position - panel) - 1, 15) @ FROM_VALUES
    nodes = low + span / panels * (np.arange(panels)[:, None] + (NODES + 1) / 2).ravel()
    return np.exp(np.outer(slopes, nodes)), weights.reshape(len(g), -1)


class _Pass(NamedTuple):
    """Risks at the nodes, the nodes' weights, and each slot's steps and sums of risk times covariates."""

    loglik: float
    risks: Array
    weights: Array
    steps: Array
    at_risk: Array
    dying: Array


def _pass(sets: RiskSets, g: Array, design: Array, positions: Sequence[int], coefficients: Array) -> _Pass:
    p, timed = design.shape[1], list(positions)
    score, slopes = design @ coefficients[:p], design[:, timed] @ coefficients[p:]
    factors, weights = separate(slopes, g)
    risks = (sets.weight * np.exp(np.minimum(score, LARGEST_PREDICTOR)))[:, None] * factors
    x = np.column_stack((np.ones(len(design)), design))
    sums = np.zeros((2, len(g), p + 1))
    for risk, weight in zip(np.ascontiguousarray(risks.T), weights.T, strict=True):
        sums += weight[:, None] * np.array(risk_sums(sets, risk, x))
    # Each slot becomes a stratum of two rows, its survivors and its events, so that the kernel handles ties.
    own = np.repeat(np.arange(1, 2 * len(g), 2, dtype=np.uint32), 2)
    deaths = np.column_stack((np.zeros(len(g)), sets.deaths)).ravel()
    flags = np.tile([0.0, 1.0], len(g))
    alone = RiskSets(own - np.uint32(1), own, np.ones(len(own)), flags, deaths, flags == 0, sets.efron, False)
    split = np.column_stack((sums[0, :, 0] - sums[1, :, 0], sums[1, :, 0])).ravel()
    denominator, steps, _ = sweep(alone, split)
    loglik = (sets.weight * sets.event) @ (score + slopes * g[sets.exit]) - denominator
    at_risk, dying = (np.hstack((each, g[:, None] * each[:, timed])) for each in sums[:, :, 1:])
    return _Pass(float(loglik), risks, weights, steps[1::2], at_risk, dying)


def baseline_steps(steps: Array, at_risk: Array, dying: Array) -> tuple[Array, Array, Array]:
    """Each slot's baseline hazard step at a design of zeros, its gradient, and its variance given the fit.

    It is Breslow's estimator, or with Efron's ties its counterpart, as R's `survfit` has them.
    """
    return steps[:, HAZARD], steps[:, [C1]] * dying - steps[:, [C0]] * at_risk, steps[:, C0]


def hazard_steps(
    sets: RiskSets, g: Array, design: Array, positions: Sequence[int], coefficients: Array
) -> tuple[Array, Array, Array]:
    """`baseline_steps` of a model in log time."""
    _, _, _, steps, at_risk, dying = _pass(sets, g, design, positions, coefficients)
    return baseline_steps(steps, at_risk, dying)


def _derivatives(
    sets: RiskSets, g: Array, design: Array, positions: Sequence[int], here: _Pass
) -> tuple[Array, Array]:
    """The score and the information."""

    def expected(power: int) -> Array:
        """Each row's expected events, weighted by g to the power."""
        weights = here.weights * g[:, None] ** power
        running = np.cumsum(weights * here.steps[:, [HAZARD]], axis=0)
        unlived = sets.event[:, None] * (weights * here.steps[:, [TIED]])[sets.exit]
        return np.einsum("ij,ij->i", here.risks, running[sets.exit] - running[sets.entry] - unlived)

    timed, events = design[:, list(positions)], sets.weight * sets.event
    level, first, second = expected(0), expected(1), expected(2)
    score = np.concatenate(((events - level) @ design, (events * g[sets.exit] - first) @ timed))
    cross = design.T * first @ timed
    moments = np.block([[design.T * level @ design, cross], [cross.T, timed.T * second @ timed]])
    s, e, steps = here.at_risk, here.dying, here.steps
    mixed = s.T * steps[:, C1] @ e
    return score, moments - s.T * steps[:, C0] @ s + mixed + mixed.T - e.T * steps[:, C2] @ e


def fit_log_time(
    sets: RiskSets, g: Array, design: Array, names: Sequence[str], positions: Sequence[int]
) -> Estimates:
    """Newton's method from the proportional hazards fit. `g` is log time in each slot."""
    label = f"{names[positions[0]]} × log(time)"
    beta = np.concatenate((fit_cox(sets, design, names).coefficients, np.zeros(len(positions))))
    timed, step, best = design[:, list(positions)], np.zeros(len(beta)), -np.inf
    for _ in range(50):
        steep = np.abs(timed @ beta[len(names) :]).max() * np.ptp(g) > STEEPEST
        here = None if steep else _pass(sets, g, design, positions, beta)
        if here is None or not here.loglik >= best - 1e-9 * (1 + abs(best)):
            step /= 2
            beta = beta - step
            continue
        best = here.loglik
        score, information = _derivatives(sets, g, design, positions, here)
        factor = information.copy()
        if cholesky(factor, 1e-10) >= 0:
            raise fit_error(INFINITE if step.any() else COLLINEAR, label)
        step = solve(factor, score)
        if score @ step < 1e-12 and np.abs(timed @ step[len(names) :]).max() < 1e-3:
            return Estimates(beta + step, np.linalg.inv(information).astype(np.float64), best)
        beta = beta + step
    raise fit_error(INFINITE, label)
