"""Mixtures of normal distributions, which is what averaging over the variances leaves."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from centerwise.kernels.cox import Array
from centerwise.kernels.mixture import mixture_quantile
from centerwise.values import Estimate, Floats, Result


class Mixture(Result):
    """The distribution of a log hazard ratio."""

    weights: Floats
    means: Floats
    sds: Floats

    def quantile(self, share: float) -> float:
        """The log hazard ratio with this share below it."""
        return mixture_quantile(self.weights, self.means.copy(), self.sds.copy(), share)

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
