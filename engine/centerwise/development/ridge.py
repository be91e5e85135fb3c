"""A Cox fit that cannot fail, for the auxiliary models that no one chose the terms for."""

import numpy as np

from centerwise.kernels.cox import Array, RiskSets, curvature, likelihood

PRIOR_SD = 0.5


def ridge_cox(sets: RiskSets, design: Array) -> tuple[Array, Array]:
    """Coefficients and their covariance, under a normal prior on the effect of each standard deviation.

    The prior is worth about four events. It keeps every coefficient finite, however few the events are.
    """
    p, spread = design.shape[1], design.std(axis=0)
    scale = PRIOR_SD / np.where(spread > 0, spread, 1.0)
    x = np.ascontiguousarray((design - design.mean(axis=0)) * scale)
    beta, step, best = np.zeros(p), np.zeros(p), -np.inf
    for _ in range(100):
        loglik, risk, table, expected = likelihood(sets, x @ beta)
        if loglik - beta @ beta / 2 < best - 1e-9:
            step /= 2
            beta = beta - step
            continue
        best = float(loglik - beta @ beta / 2)
        covariance = np.linalg.inv(x.T @ curvature(sets, risk, table, expected, x) + np.eye(p))
        step = covariance @ ((sets.weight * sets.event - expected) @ x - beta)
        beta = beta + step
        if np.abs(step).max() < 1e-2:  # Newton's method squares the error that is left
            break
    return beta * scale, covariance * np.outer(scale, scale)
