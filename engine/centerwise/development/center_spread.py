"""How unsure a center's effect is, once the frailty variance is taken as unsure too.

An estimated variance is often exactly zero, and would then promise every center the same risk. So each
center's log hazard is taken as a normal measurement with variance one over its expected events, and the
variance between centers is averaged over its posterior, under an exponential prior.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, softmax

from centerwise.kernels.cox import Array
from centerwise.values import Z95

PRIOR_MEAN = 0.5
_DEVIATIONS = np.arange(0.005, 3, 0.01)


def center_spread(effects: Array, observed: Array, expected: Array) -> tuple[Array, float]:
    """Each center's mean squared error, and the variance of the normal that has a new center's 95% range.

    `expected` are the centers' expected events under the fitted model, `effects` included.
    """
    information = np.maximum(expected, 1e-9)
    measured = effects + (observed - expected) / information
    variances = _DEVIATIONS[:, None] ** 2
    weights = 1 / (variances + 1 / information)
    total = weights.sum(axis=1)
    residuals = measured - (weights @ measured / total)[:, None]
    restricted = ((np.log(weights) - weights * residuals**2).sum(axis=1) - np.log(total)) / 2
    posterior = softmax(restricted - variances[:, 0] / PRIOR_MEAN + np.log(_DEVIATIONS))

    trust = variances * weights
    errors = trust * residuals - (effects - effects.mean())
    new = np.sqrt(variances[:, 0] + 1 / total)
    limit = brentq(lambda x: posterior @ ndtr(x / new) - 0.975, 0, 3 * new.max())
    return posterior @ (trust / information + errors**2), (limit / Z95) ** 2
