"""The two equations that random-effects pooling solves, each by bisection."""

import numpy as np

from centerwise.kernels import compiled
from centerwise.kernels.cox import Array


@compiled
def reml_variance(y: Array, v: Array) -> float:
    """The tau² at which the restricted likelihood of y ~ N(mean, v + tau²) stops rising, which may be 0."""
    low, high, tau2 = 0.0, np.inf, 0.0
    for _ in range(400):
        total = squares = mean = misfit = 0.0
        for i in range(len(y)):
            w = 1.0 / (v[i] + tau2)
            total, squares, mean = total + w, squares + w * w, mean + w * y[i]
        for i in range(len(y)):
            misfit += ((y[i] - mean / total) / (v[i] + tau2)) ** 2
        if misfit + squares / total > total:
            low = tau2
        else:
            high = tau2
        if low >= (1.0 - 1e-10) * high:
            break
        tau2 = (low + high) / 2 if high < np.inf else 4 * tau2 + 1.0 / total
    return low
