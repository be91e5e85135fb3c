"""Mixtures of normal distributions, which is what averaging over the variances leaves."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from centerwise.kernels.cox import Array
from centerwise.values import Estimate, Floats, Result


def quantiles(weights: Array, means: Array, sds: Array, share: float) -> Array:
    """One quantile of each of several mixtures: `means` and `sds` are (components, mixtures)."""
    z = ndtri(share)
    low, high = (means + z * sds).min(axis=0), (means + z * sds).max(axis=0)
    mean = weights @ means
    value = np.clip(mean + z * np.sqrt(weights @ (sds**2 + (means - mean) ** 2)), low, high)
    for _ in range(60):
        standard = (value - means) / sds
        excess = weights @ ndtr(standard) - share
        if np.abs(excess).max() < 1e-7:
            break
        low, high = np.where(excess < 0, value, low), np.where(excess < 0, high, value)
        newton = value - excess * np.sqrt(2 * np.pi) / (weights @ (np.exp(-(standard**2) / 2) / sds) + 1e-300)
        value = np.where((newton >= low) & (newton <= high), newton, (low + high) / 2)
    return value


class Mixture(Result):
    """The distribution of a log hazard ratio."""

    weights: Floats
    means: Floats
    sds: Floats

    def quantile(self, share: float) -> float:
        """The log hazard ratio with this share below it."""
        return float(quantiles(self.weights, self.means[:, None], self.sds[:, None], share)[0])

    def ratio(self) -> Estimate:
        """The median hazard ratio and the central 95%."""
        low, value, high = np.exp([self.quantile(share) for share in (0.025, 0.5, 0.975)])
        return Estimate(value=value, interval=(low, high))

    def above(self, ratio: float) -> float:
        """The probability that the hazard ratio exceeds `ratio`."""
        return float(min(self.weights @ ndtr((self.means - np.log(ratio)) / self.sds), 1.0))

    def density(self, log_ratios: ArrayLike) -> Array:
        """The density on the log scale."""
        standard = (np.asarray(log_ratios)[:, None] - self.means) / self.sds
        return np.exp(-(standard**2) / 2) @ (self.weights / self.sds) / np.sqrt(2 * np.pi)
