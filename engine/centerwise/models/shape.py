"""Whether the hazard follows an index as one number per step supposes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from centerwise.data.groups import Term
from centerwise.errors import FitError
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.cox import fit_cox
from centerwise.values import Z95

CLEAR_GAIN = 5.3
"""In log-likelihood: beyond chance at p = 0.005 on the two degrees of freedom that a cubic adds."""


def straight_share(sets: RiskSets, x: Array, offset: Array) -> float:
    """The likelihood ratio χ² of a straight line in x, over that of a cubic in its ranks if that is clearly better.

    Ranks are blind to skew and to outliers. The share is 1 where the line does as well.
    """
    _, position, counts = np.unique(x, return_inverse=True, return_counts=True)
    ranks = ((np.cumsum(counts) - counts / 2) / len(x) - 0.5)[position]
    powers = np.vander(ranks, min(len(counts), 4), increasing=True)[:, 1:]
    try:
        line = fit_cox(sets, x, ["index"], offset=offset)
        curve = fit_cox(sets, powers, ["rank"] * powers.shape[1], offset=offset)
    except FitError:
        return 1.0
    if curve.loglik - line.loglik < CLEAR_GAIN:
        return 1.0
    return (line.loglik - line.loglik_null) / (curve.loglik - curve.loglik_null)


def out_of_order(terms: Sequence[Term], coefficients: Array, covariance: Array) -> list[tuple[int, int]]:
    """The neighboring groups that clearly differ against the declared direction. The terms' columns come first."""
    if not terms[0].pair:
        return []
    reference, first = terms[0].pair
    direction = terms[0].expected_sign * (1 if first > reference else -1)
    rows = np.insert(np.eye(len(coefficients))[: len(terms)], reference, 0, axis=0)
    return [
        (low, high)
        for low, high in pairwise(range(len(rows)))
        if direction * (step := rows[high] - rows[low]) @ coefficients
        < -Z95 * np.sqrt(step @ covariance @ step)
    ]
