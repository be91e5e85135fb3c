"""How sharing risk sets couples the effects of centers, or of the levels of any other factor."""

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.cox import C0, C1, C2, Array, RiskSets


@compiled
def center_information(
    sets: RiskSets,
    moves: NDArray[np.uint32],
    center: NDArray[np.uint32],
    load: Array,
    steps: Array,
    centers: int,
) -> Array:
    """Q such that the exact information on b is the centers' blocks minus Q + Q', in O(rows centers).

    `load` (rows, q) is risk times z. `moves` lists the exits (row i) and entries (rows + i) by falling slot.
    Going back in time, a move changes the at-risk vector s by δ, and so changes s s' by δ (s + δ / 2)' and
    its transpose, for every earlier slot at once.
    """
    rows, q = load.shape
    size = centers * q
    half, at_risk, dying = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    earlier, running = np.empty(len(steps)), 0.0
    for k in range(len(steps)):
        running = 0.0 if sets.opens[k] else running + steps[k, C0]
        earlier[k] = running
    position = 0
    for k in range(len(steps) - 1, -1, -1):
        begin, tied = position, steps[k, C1] > 0.0
        while position < len(moves):
            move = np.int64(moves[position])
            i, sign = (move, 1.0) if move < rows else (move - rows, -1.0)
            if (sets.exit[i] if move < rows else sets.entry[i]) != k:
                break
            position += 1
            if sets.opens[k]:
                continue
            first = np.int64(center[i]) * q
            for j in range(q):
                at_risk[first + j] += sign * load[i, j] / 2
            for j in range(q):
                weight = sign * load[i, j] * earlier[k]
                if weight != 0.0:
                    for other in range(size):
                        half[first + j, other] += weight * at_risk[other]
            for j in range(q):
                at_risk[first + j] += sign * load[i, j] / 2
                if tied and move < rows:
                    dying[first + j] += sets.event[i] * load[i, j]
        if sets.opens[k]:
            at_risk.fill(0.0)
        elif tied and position > begin:
            c1, c2 = steps[k, C1], steps[k, C2] / 2
            for cell in range(size):
                weight = dying[cell]
                if weight != 0.0:
                    for other in range(size):
                        half[cell, other] += weight * (c2 * dying[other] - c1 * at_risk[other])
            dying.fill(0.0)
    return half
