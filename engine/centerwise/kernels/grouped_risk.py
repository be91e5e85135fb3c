"""Kaplan-Meier's risk in groups of predicted risk, in one pass."""

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.concordance import JOIN, Pairs
from centerwise.kernels.cox import Array


@compiled
def calibration_gaps(
    pairs: Pairs, case: NDArray[np.bool_], risk: Array, weight: Array, edges: Array
) -> Array:
    """Observed minus mean predicted risk between the `edges`, or NaN where a group is empty.

    `pairs` are those of all patients as one group, and `case` says who had the event by the horizon. A row
    whose risk is NaN is left out. Walking back in time, each event joins n others and multiplies the
    estimate by n / (n + 1), which for tied events telescopes to Kaplan-Meier's factor.
    """
    groups = len(edges) + 1
    group = np.zeros(len(risk), np.uint32)
    for edge in edges:
        for i in range(len(risk)):
            group[i] += risk[i] >= edge
    size, predicted, at_risk, free = np.zeros(groups), np.zeros(groups), np.zeros(groups), np.ones(groups)
    for step in range(len(pairs.row) - 1, -1, -1):
        row, action = np.uint64(pairs.row[step]), pairs.action[step]
        amount, g = action * weight[row], group[row]
        if amount == 0.0 or np.isnan(risk[row]):
            continue
        if action == JOIN:
            size[g] += amount
            predicted[g] += amount * risk[row]
            if case[row]:
                free[g] *= at_risk[g] / (at_risk[g] + amount)
        at_risk[g] += amount
    for g in range(groups):
        free[g] = 1 - free[g] - predicted[g] / size[g]
    return free
