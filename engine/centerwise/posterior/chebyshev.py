"""Interpolating a smooth and costly function on a box, refining until the series has died out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.fft import dctn

from centerwise.kernels.cox import Array
from centerwise.values import Interval

_HIGHEST_DEGREE = 64


@dataclass(frozen=True)
class Series:
    """A Chebyshev series in one or two coordinates."""

    box: tuple[Interval, ...]
    coefficients: Array

    def _basis(self, axis: int, values: Array) -> np.ndarray:
        low, high = self.box[axis]
        return chebvander(
            np.clip((2 * values - low - high) / (high - low), -1, 1), self.coefficients.shape[axis] - 1
        )

    def on_grid(self, *axes: Array) -> Array:
        """The values at every combination of the coordinates."""
        values = self._basis(0, axes[0]) @ self.coefficients
        return values if len(axes) == 1 else values @ self._basis(1, axes[1]).T

    def on_pairs(self, first: Array, second: Array) -> Array:
        """The values at the points (first[i], second[i])."""
        return (self._basis(0, first) @ self.coefficients * self._basis(1, second)).sum(axis=1)


def interpolate(
    function: Callable[[Array], Array], box: Sequence[Interval], degree: int, tolerance: float
) -> Series:
    """Double the degree along an axis while its last two coefficients exceed `tolerance`.

    `function` takes points as rows. The nodes are nested, so none is repeated, and each lies next to the
    one before.
    """
    degrees, axes = [degree] * len(box), np.arange(len(box))
    known = np.full([_HIGHEST_DEGREE + 1] * len(box), np.nan)
    low, high = np.array(box).T
    finest = (high + low) / 2 + (high - low) / 2 * np.cos(np.linspace(0, np.pi, _HIGHEST_DEGREE + 1))[:, None]
    finest[-1] = low
    while True:
        strides = [_HIGHEST_DEGREE // count for count in degrees]
        values = known[tuple(slice(None, None, stride) for stride in strides)]
        new = np.argwhere(np.isnan(values))
        if len(box) == 2:
            backward = np.unique(new[:, 0], return_inverse=True)[1] % 2
            new = new[np.lexsort((np.where(backward, -new[:, 1], new[:, 1]), new[:, 0]))]
        values[tuple(new.T)] = function(finest[new * strides, axes])
        coefficients = dctn(values, type=1) / np.prod(degrees)
        rough = []
        for axis in axes:
            along = np.moveaxis(coefficients, axis, 0)
            along[[0, -1]] /= 2
            if np.abs(along[-2:]).max() > tolerance and degrees[axis] < _HIGHEST_DEGREE:
                rough.append(axis)
        if not rough:
            return Series(tuple(box), coefficients)
        for axis in rough:
            degrees[axis] *= 2
