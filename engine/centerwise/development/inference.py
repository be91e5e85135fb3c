"""Intervals and tests for a fit, with Rubin's degrees of freedom where it pools imputations."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, stdtrit

from centerwise.development.fitted import Estimates
from centerwise.development.rubin import rubin
from centerwise.kernels.cox import Array
from centerwise.values import Z95, Estimate, Result


class WaldTest(Result):
    """That some coefficients are all zero. With imputation `p` is that of the D1 test, and not of χ²."""

    statistic: float
    df: int
    p: float


class Coefficient(Result):
    """One coefficient. `missing_information` is the share of its variance that imputation adds."""

    name: str
    estimate: Estimate
    se: float
    p: float
    missing_information: float | None


class Inference:
    """The fits of one model to each imputation, or to the one data set."""

    def __init__(self, fits: Sequence[Estimates]) -> None:
        self.imputed = len(fits) > 1
        self.pooled = rubin([fit.coefficients for fit in fits], [fit.covariance for fit in fits])

    def test(self, columns: Sequence[int]) -> WaldTest:
        """Wald's test of these coefficients."""
        beta = self.pooled.coefficients[list(columns)]
        statistic = beta @ np.linalg.solve(self.pooled.covariance[np.ix_(columns, columns)], beta)
        p = self.pooled.p_value(columns) if self.imputed else chdtrc(len(beta), statistic)
        return WaldTest(statistic=statistic, df=len(beta), p=p)

    def contrasts(self, weights: Array) -> Array:
        """The value and the ends of the interval (3, rows) of each row of `weights` times the coefficients."""
        pooled = self.pooled
        within, total = (
            ((weights @ each) * weights).sum(axis=1) for each in (pooled.within, pooled.covariance)
        )
        missing = np.maximum(1 - within / np.maximum(total, 1e-300), 1e-6)
        reach = stdtrit((pooled.imputations - 1) / missing**2, 0.975) if self.imputed else Z95
        return weights @ pooled.coefficients + np.array([[0], [-1], [1]]) * reach * np.sqrt(
            np.maximum(total, 0)
        )

    def ratio(self, weights: Array) -> Estimate:
        """The hazard ratio of one contrast."""
        value, low, high = np.exp(np.clip(self.contrasts(weights[None])[:, 0], -700, 700))
        return Estimate(value=value, interval=(low, high))

    def coefficients(self, names: Sequence[str]) -> tuple[Coefficient, ...]:
        """Every coefficient."""
        value, low, high = self.contrasts(np.eye(len(names)))
        se, missing = self.pooled.se, self.pooled.missing_information
        return tuple(
            Coefficient(
                name=name,
                estimate=Estimate(value=value[k], interval=(low[k], high[k])),
                se=se[k],
                p=self.test([k]).p,
                missing_information=missing[k] if self.imputed else None,
            )
            for k, name in enumerate(names)
        )
