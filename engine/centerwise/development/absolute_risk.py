"""From cause-specific hazards that are constant between grid times to absolute risk, and its variance."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import exprel, gammaincinv, ndtr, roots_hermitenorm

from centerwise.kernels.cox import Array
from centerwise.values import Z95


@cache
def frailty_nodes(distribution: str, variance: float) -> tuple[Array, Array]:
    """Hazard multipliers and weights that average over new centers: Gauss-Hermite, through the quantiles."""
    if variance < 1e-8:
        return np.ones(1), np.ones(1)
    nodes, weights = roots_hermitenorm(31)
    kept = weights > 1e-9
    nodes, weights = nodes[kept], weights[kept] / weights[kept].sum()
    if distribution == "normal":
        return np.exp(np.sqrt(variance) * nodes), weights
    return variance * gammaincinv(1 / variance, ndtr(nodes)), weights


def incidence(event: Array, competing: Array | None) -> Array:
    """The probability of the event, given each row's hazard of it and of a competing one in each interval."""
    if competing is None:
        return -np.expm1(-event.sum(axis=1))
    return np.minimum((event * _exposure(event + competing)).sum(axis=1), 1.0)


def _entering(total: Array) -> Array:
    """The probability of entering each interval with no event of either kind."""
    return np.exp(-np.cumsum(np.pad(total[:, :-1], ((0, 0), (1, 0))), axis=1))


def _exposure(total: Array) -> Array:
    """The expected share of each interval that is lived at risk."""
    return _entering(total) * exprel(-total)


def cloglog(event: Array, competing: Array | None) -> tuple[Array, Array, Array]:
    """log(-log(1 - risk)), and its derivatives by each interval's hazard of the event and of the other.

    It is minus infinity, with no derivative, where the risk is 0.
    """
    if competing is None:
        hazard = event.sum(axis=1)
        by_event, by_competing = np.ones_like(event), np.zeros_like(event)
    else:
        # Work with 1 - risk as a sum of small terms, which keeps its digits when the risk is near 1.
        total = event + competing
        entering, lived = _entering(total), exprel(-total)
        lost = entering * lived * competing
        survivors = np.exp(-total.sum(axis=1))
        spared = np.maximum(survivors + lost.sum(axis=1), 1e-300)
        risk = incidence(event, competing)
        hazard = np.where(risk < 0.5, -np.log1p(-np.minimum(risk, 0.5)), -np.log(spared))
        later = survivors[:, None] + np.cumsum(np.pad(lost[:, :0:-1], ((0, 0), (1, 0))), axis=1)[:, ::-1]
        slope = np.where(total > 1e-5, (np.exp(-total) - lived) / np.maximum(total, 1e-5), -0.5)
        by_event = (later - entering * competing * slope) / spared[:, None]
        by_competing = by_event - entering * lived / spared[:, None]
    some = hazard > 0
    safe = np.where(some, hazard, 1.0)
    scale = (some / safe)[:, None]
    return np.where(some, np.log(safe), -np.inf), by_event * scale, by_competing * scale


def from_cloglog(value: Array) -> Array:
    """The risk whose log(-log(1 - risk)) is `value`."""
    return -np.expm1(-np.exp(np.minimum(value, 50)))


@dataclass(frozen=True)
class Risks:
    """Absolute risks with their uncertainty.

    Row i's log(-log(1 - risk)) is taken as `location[i] + loadings[i] @ e` for standard normal e that all
    rows of one stratum and center share, so two rows' covariance is the product of their loadings.
    """

    risk: Array
    location: Array
    loadings: Array

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The 95% interval."""
        half = Z95 * np.sqrt((self.loadings**2).sum(axis=1))
        low, high = from_cloglog(self.location - half), from_cloglog(self.location + half)
        return np.minimum(low, self.risk), np.maximum(high, self.risk)
