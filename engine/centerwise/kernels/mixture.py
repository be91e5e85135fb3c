"""Quantiles of mixtures of normal distributions."""

import math

import numpy as np

from centerwise.kernels import compiled
from centerwise.kernels.cox import Array


@compiled
def mixture_quantile(weights: Array, means: Array, sds: Array, share: float) -> float:
    """By Newton's method, bisecting where it leaves the bracket. The weights add up to 1."""
    low, high, value = np.inf, -np.inf, 0.0
    for i in range(len(weights)):
        low, high = min(low, means[i] - 6 * sds[i]), max(high, means[i] + 6 * sds[i])
        value += weights[i] * (means[i] + (4 * share - 2) * sds[i])
    for _ in range(100):
        excess, density = -share, 0.0
        for i in range(len(weights)):
            z = (value - means[i]) / sds[i]
            excess += weights[i] * math.erfc(-z / math.sqrt(2.0)) / 2
            density += weights[i] * math.exp(-z * z / 2) / sds[i]
        low, high = (value, high) if excess < 0 else (low, value)
        newton = value - excess * math.sqrt(2 * math.pi) / density
        value = newton if low <= newton <= high else (low + high) / 2
        if abs(excess) < 1e-6 and value == newton:
            break
    return value
