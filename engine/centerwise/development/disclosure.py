"""Summaries of the patients that can leave the hospital: none is one patient's value, or solves for one."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from centerwise.data.timeline import round_step, tidy
from centerwise.kernels.cox import Array

FEWEST = 3
"""The fewest patients, or events, behind any saved count, extreme or step of a hazard."""
FEWEST_AT_RISK = 5
"""The fewest patients behind a center's effect, or still at risk where a saved hazard ends."""


def released(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Running counts of events, moved so that any two are equal or at least FEWEST apart.

    A hazard's step at one event is one over the risk set's sum, and its gradient is the risk set's mean.
    Two such steps in a row give the predictors of the patient who left between them. Earlier entries have
    the first claim to stay as they are, and none moves by more than FEWEST - 1.
    """
    kept = np.zeros(1, dtype=np.int64)
    for count in counts:
        if np.abs(kept - count).min() >= FEWEST:
            kept = np.append(kept, count)
    kept.sort()
    return kept[np.abs(kept - counts[:, None]).argmin(axis=1)]


def outer_range(values: Array, allowed: Callable[[float], bool]) -> tuple[float, float, float]:
    """The FEWEST-th lowest value, the median and the FEWEST-th highest, in round numbers that cover them.

    `allowed` says whether the model can take a value: rounding must not reach the logarithm of zero.
    """
    ordered = np.sort(values)
    depth = min(FEWEST, (len(ordered) + 1) // 2)
    low, high = ordered[depth - 1], ordered[-depth]
    step = 10.0 ** np.floor(np.log10((high - low or abs(high) or 1.0) / 10))

    def rounded(value: float, toward: Callable[[float], float], step: float) -> float:
        result = float(tidy(np.array([toward(round(value / step, 9)) * step]))[0])
        return result if allowed(result) else rounded(value, toward, step / 10)

    middle = float(np.median(ordered))
    spread = np.subtract(*np.percentile(ordered, (75, 25))) or step * 10
    fine = min(step, 10.0 ** np.floor(np.log10(spread / 10)))
    return rounded(low, np.floor, step), rounded(middle, np.round, fine), rounded(high, np.ceil, step)


def histogram(values: Array) -> tuple[Array, NDArray[np.int64]]:
    """Edges and counts of round bins. A count under FEWEST joins its neighbor on the side of the mode."""
    ordered = np.sort(values)
    depth = min(FEWEST, (len(ordered) + 1) // 2)
    low, high = ordered[depth - 1], ordered[-depth]
    step = round_step(max(high - low, 0.01), 32)
    edges = tidy(step * np.arange(np.floor(low / step), np.floor(high / step) + 2))
    bins = np.clip(np.searchsorted(edges, ordered, side="right") - 1, 0, len(edges) - 2)
    counts = np.bincount(bins, minlength=len(edges) - 1)
    mode = int(counts.argmax())
    for side, inward in ((range(mode), 1), (range(len(counts) - 1, mode, -1), -1)):
        for position in side:
            if counts[position] < FEWEST:
                counts[position + inward] += counts[position]
                counts[position] = 0
    return edges, counts
