"""How the patients spread over the index, to place cutpoints by."""

import numpy as np

from centerwise.data.cohort import Index
from centerwise.data.timeline import round_step
from centerwise.values import Floats, Integers, Result

_MOST_BARS = 40


class Histogram(Result):
    """Patients by index value, in bars `width` wide."""

    name: str
    positions: Floats
    width: float
    counts: Integers
    levels: tuple[str, ...] | None


def histogram_of(index: Index) -> Histogram:
    """One bar a value, or round bins where there are many."""
    positions, counts = np.unique(index.values, return_counts=True)
    span = positions[-1] - positions[0]
    width = max(float(np.diff(positions).min(initial=span or 1)), span / (2 * _MOST_BARS))
    if len(positions) > _MOST_BARS and index.levels is None:
        width = round_step(span, 1.5 * _MOST_BARS)
        starts, counts = np.unique(np.floor(index.values / width + 1e-9), return_counts=True)
        positions = (starts + 0.5) * width
    return Histogram(name=index.name, positions=positions, width=width, counts=counts, levels=index.levels)
