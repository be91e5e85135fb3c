"""The classic maximally selected log-rank test, as R's maxstat computes it.

It pools the centers and knows no covariates, so it is shown only to reconcile with other software.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from centerwise.kernels.cox import Array
from centerwise.values import Result


class Maxstat(Result):
    """The best split over every value of the index, and two approximations to its p-value.

    Attributes
    ----------
    highest_below, cutpoint
        The values on either side of the split. maxstat reports the first, and Centerwise cuts at the second.
    p_1992, p_1994
        Lausen and Schumacher's Brownian bridge, and Lausen, Sauerbrei and Schumacher's improved Bonferroni.
    """

    highest_below: float
    cutpoint: float
    statistic: float
    p_1992: float
    p_1994: float


def maxstat(time: Array, event: NDArray[np.bool_], index: Array, smallest: float = 0.1) -> Maxstat | None:
    """None where no split leaves the share `smallest` on each side, or the outcomes are all alike."""
    n = len(time)
    _, slot, tied = np.unique(time, return_inverse=True, return_counts=True)
    scores = event - np.cumsum(np.bincount(slot, event) / (n - np.cumsum(tied) + 1))[slot]
    values, position, counts = np.unique(index, return_inverse=True, return_counts=True)
    below = np.cumsum(counts)
    allowed = np.flatnonzero((below >= np.floor(n * smallest)) & (below <= np.floor(n * (1 - smallest))))
    if not len(allowed) or not np.ptp(scores):
        return None
    m = below[allowed].astype(np.float64)
    sums = np.cumsum(np.bincount(position, scores - scores.mean()))[allowed]
    standardized = np.abs(sums) / np.sqrt(m * (n - m) / (n - 1) * scores.var())
    b, best = standardized.max(), allowed[standardized.argmax()]
    height = np.exp(-(b**2) / 2)
    # Both are tail formulas, which mean nothing for a small statistic.
    bridge = (4 / b + (b - 1 / b) * 2 * np.log(1 / smallest - 1)) if b > 1 else np.inf
    t = np.sqrt(1 - m[:-1] * (n - m[1:]) / ((n - m[:-1]) * m[1:]))
    crossings = height / np.pi * (t - (b**2 / 4 - 1) * t**3 / 6).sum()
    return Maxstat(
        highest_below=values[best],
        cutpoint=values[best + 1],
        statistic=b,
        p_1992=min(bridge * height / np.sqrt(2 * np.pi), 1),
        p_1994=min(2 * ndtr(-b) + max(crossings, 0), 1),
    )
