"""The exact information matrix of a model with effects for each center."""

import numpy as np

from centerwise.kernels.cox import Array, RiskSets, curvature, likelihood
from centerwise.kernels.frailty import Layout, Positions
from centerwise.kernels.information import center_information


def moves_of(sets: RiskSets) -> Positions:
    """The exits and entries in the order that `center_information` takes them."""
    ends = np.concatenate((sets.exit, sets.entry)) if sets.delayed else sets.exit
    return np.argsort(ends)[::-1].astype(np.uint32)


def exact_information(
    sets: RiskSets, layout: Layout, beta: Array, effects: Array
) -> tuple[float, Array, Array]:
    """The log-likelihood, and its score and information in (effects by center, then β)."""
    size, (centers, q) = effects.size, effects.shape
    pattern = np.repeat(np.arange(len(layout.x)), np.diff(layout.first_row))
    x, z, center = layout.x[pattern], layout.z[pattern], layout.center[pattern]
    predictor = layout.x @ beta + (layout.z * effects[layout.center]).sum(axis=1)
    loglik, risk, steps, expected = likelihood(sets, predictor[pattern])
    half = center_information(sets, moves_of(sets), center, risk[:, None] * z, steps, centers)

    def by_center(values: Array) -> Array:
        """Z' values, for values of shape (rows, columns)."""
        summed = np.add.reduceat(values, layout.first_row[:-1].astype(np.intp))
        total = np.zeros((centers, z.shape[1], values.shape[1]))
        np.add.at(total, layout.center, layout.z[:, :, None] * summed[:, None, :])
        return total

    matrix = np.empty((size + len(beta),) * 2)
    np.add(half, half.T, out=matrix[:size, :size])
    matrix[:size, :size] *= -1
    cells = np.arange(size).reshape(centers, q)
    matrix[cells[:, :, None], cells[:, None, :]] += by_center(expected[:, None] * z)
    curved = curvature(sets, risk, steps, expected, x)
    matrix[:size, size:] = by_center(curved).reshape(size, len(beta))
    matrix[size:, :size] = matrix[:size, size:].T
    matrix[size:, size:] = x.T @ curved
    residual = sets.weight * sets.event - expected
    return loglik, np.concatenate((by_center(residual[:, None]).ravel(), residual @ x)), matrix
