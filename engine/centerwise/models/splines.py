"""Restricted cubic splines."""

import numpy as np

from centerwise.kernels.cox import Array


def spline_basis(x: Array, knots: tuple[float, ...]) -> Array:
    """x, and for each knot j but the last two (Harrell's scaling, with t the knots and + the positive part)

    [(x - t_j)+³ - (x - t_k-1)+³ (t_k - t_j) / (t_k - t_k-1) + (x - t_k)+³ (t_k-1 - t_j) / (t_k - t_k-1)]
    / (t_k - t_1)².
    """
    t = np.array(knots)
    past = np.maximum(x[:, None] - t, 0)
    cubes = past * past * past
    ends = (cubes[:, -1:] * (t[-2] - t[:-2]) - cubes[:, -2:-1] * (t[-1] - t[:-2])) / (t[-1] - t[-2])
    return np.column_stack((x, (cubes[:, :-2] + ends) / (t[-1] - t[0]) ** 2))
