"""Kaplan-Meier's risk in groups of predicted risk, in one pass."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.cox import Array


class Walk(NamedTuple):
    """Back through time, patients join the risk set at their exit and leave it at their entry.

    At a tied time the censored join before those with the event.
    """

    row: NDArray[np.uint32]
    joins: NDArray[np.bool_]
    case: NDArray[np.bool_]  # whether this is the joining of an event by the horizon


@compiled
def calibration_gaps(walk: Walk, risk: Array, weight: Array, edges: Array) -> Array:
    """Observed minus mean predicted risk between the `edges`, or NaN where a group is empty.

    A row whose risk is NaN is left out. Each event joins n others and multiplies the estimate by
    n / (n + 1), which for tied events telescopes to Kaplan-Meier's factor.
    """
    groups = len(edges) + 1
    group = np.empty(len(risk), np.uint64)
    for i in range(len(risk)):
        group[i] = groups if np.isnan(risk[i]) else 0
    for edge in edges:
        for i in range(len(risk)):
            group[i] += np.uint64(risk[i] >= edge)
    size, predicted = np.zeros(groups + 1), np.zeros(groups + 1)
    at_risk, free = np.zeros(groups + 1), np.ones(groups + 1)
    for step in range(len(walk.row)):
        row = walk.row[step]
        amount, g = weight[row], group[row]
        if not walk.joins[step]:
            at_risk[g] -= amount
            continue
        size[g] += amount
        predicted[g] += amount * risk[row]
        at_risk[g] += amount
        # Counts are whole, so the floor only spares 0 / 0. A branch here would be mispredicted half the time.
        free[g] *= 1 - amount * walk.case[step] / (at_risk[g] + 1e-300)
    for g in range(groups):
        free[g] = 1 - free[g] - predicted[g] / size[g]
    return free[:groups]
