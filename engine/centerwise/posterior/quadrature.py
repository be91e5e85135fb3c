"""Iterated Gauss-Hermite quadrature (Smith, Skene, Shaw, Naylor and Dransfield, 1985)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from centerwise.kernels.cox import Array


@cache
def standard_rule(order: int, dimensions: int) -> tuple[Array, Array]:
    """Standard normal nodes, each next to the one before, and the log weights for a plain integral."""
    nodes, weights = hermegauss(order)
    path = np.arange(order)[:, None]
    for _ in range(dimensions - 1):
        path = np.concatenate([np.insert(path[:: (-1) ** step], 0, step, axis=1) for step in range(order)])
    share = (weights / weights.sum())[path].prod(axis=1)
    path = path[share > 1e-7]  # the far corners are many and hold nothing
    return nodes[path], (np.log(weights) + nodes**2 / 2)[path].sum(axis=1)


@dataclass(frozen=True)
class Quadrature:
    """Weighted points that stand for a density. The weights add up to 1."""

    points: Array
    weights: Array

    @property
    def mean(self) -> Array:
        """The mean of each coordinate."""
        return self.weights @ self.points

    @property
    def covariance(self) -> Array:
        """The covariance of the coordinates."""
        centered = self.points - self.mean
        return centered.T @ (self.weights[:, None] * centered)


def gauss_hermite(
    log_density: Callable[[Array], Array], mean: Array, covariance: Array, order: int
) -> Quadrature:
    """One pass, with the nodes placed by a guess of the moments. Pass its moments to the next."""
    nodes, log_weights = standard_rule(order, len(mean))
    points = mean + nodes @ np.linalg.cholesky(covariance).T
    logs = log_density(points) + log_weights
    weights = np.exp(logs - logs.max())
    return Quadrature(points, weights / weights.sum())


def adapt(log_density: Callable[[Array], Array], mean: Array, covariance: Array, order: int) -> Quadrature:
    """Repeat `gauss_hermite` until its moments are near those that placed its nodes."""
    for _ in range(30):
        rule = gauss_hermite(log_density, mean, covariance, order)
        whiten = np.linalg.inv(np.linalg.cholesky(covariance))
        stretch, axes = np.linalg.eigh(whiten @ rule.covariance @ whiten.T)
        if np.abs(whiten @ (rule.mean - mean)).max() < 0.5 and stretch[0] > 0.5 and stretch[-1] < 1.8:
            break
        # Where one node takes all the weight the covariance collapses, so it may only shrink so far a pass.
        frame = np.linalg.solve(whiten, axes)
        mean, covariance = rule.mean, frame * np.maximum(stretch, 0.2) @ frame.T
    return rule
