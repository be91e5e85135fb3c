"""Rubin's rules."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import fdtrc

from centerwise.kernels.cox import Array
from centerwise.values import Floats, Result


class Pooled(Result):
    """Estimates from several imputations, combined by Rubin's rules."""

    coefficients: Floats
    within: Floats
    between: Floats
    imputations: int

    @property
    def covariance(self) -> Array:
        """The total covariance."""
        return self.within + (1 + 1 / self.imputations) * self.between

    @property
    def se(self) -> Array:
        """Total standard errors."""
        return np.sqrt(np.diag(self.covariance))

    @property
    def missing_information(self) -> Array:
        """The share of each variance that is due to the missing values."""
        return 1 - np.diag(self.within) / np.diag(self.covariance)

    def p_value(self, terms: Sequence[int] | NDArray[np.int64]) -> float:
        """The Wald test that some coefficients are all zero: Li, Raghunathan and Rubin's D1."""
        k, block = len(terms), np.ix_(np.asarray(terms), np.asarray(terms))
        beta, precision = self.coefficients[list(terms)], np.linalg.inv(self.within[block])
        increase = max((1 + 1 / self.imputations) * np.trace(self.between[block] @ precision) / k, 1e-6)
        t = k * max(self.imputations - 1, 1)
        if t > 4 and k > 1:
            df = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
        else:
            df = t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2
        return float(fdtrc(k, df, beta @ precision @ beta / (k * (1 + increase))))


def rubin(estimates: ArrayLike, covariances: ArrayLike) -> Pooled:
    """Pool estimates (imputations, p) with their covariances (imputations, p, p)."""
    values = np.asarray(estimates, dtype=np.float64)
    spread = values - values.mean(axis=0)
    return Pooled(
        coefficients=values.mean(axis=0),
        within=np.mean(np.asarray(covariances), axis=0),
        between=spread.T @ spread / max(len(values) - 1, 1),
        imputations=len(values),
    )
