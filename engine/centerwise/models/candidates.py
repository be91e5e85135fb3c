"""The cutpoints that a scan tries."""

from math import floor, log10

import numpy as np

from centerwise.kernels.cox import Array

MOST_CANDIDATES = 50


def candidate_cutpoints(values: Array, smallest: float) -> list[float]:
    """Every split that leaves the share `smallest` on each side or, of too many, round ones evenly spread."""
    # A score such as 0.7 + 0.1 is no different from 0.8.
    digits = 11 - floor(log10(np.abs(values).max() or 1))
    distinct, counts = np.unique(values.round(digits), return_counts=True)
    below = np.cumsum(counts)[:-1] / len(values)
    splits = np.flatnonzero(np.minimum(below, 1 - below) >= smallest - 1e-12)
    window = np.arange(len(splits))
    if len(splits) > MOST_CANDIDATES:
        place = (below[splits] - smallest) / (1 - 2 * smallest)
        window = np.clip(place * MOST_CANDIDATES, 0, MOST_CANDIDATES - 1).astype(np.int64)
    cutpoints = []
    for each in np.unique(window):
        first, last = splits[window == each][[0, -1]]
        low, high = float(distinct[first]), float(distinct[last + 1])
        cutpoints.append(high if first == last and float(f"{high:.4g}") == high else _roundest(low, high))
    return cutpoints


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    coarsest = -floor(log10(max(abs(low), abs(high)))) - 1
    rounded = (round(end, at) for at in range(coarsest, coarsest + 14) for end in ((low + high) / 2, high))
    return next((value + 0.0 for value in rounded if low < value <= high), high)
