"""Where a restricted cubic spline's knots go."""

import numpy as np

from centerwise.kernels.cox import Array

TIED_END = 0.05


def harrell_knots(values: Array, count: int) -> tuple[float, ...]:
    """Knots at Harrell's quantiles, as rms places them. Ties can leave fewer, even fewer than three.

    The quantiles are evenly spaced from 10% to 90% (3 knots), 5% to 95% (4 to 6) or 2.5% to 97.5% (7).
    Below 100 values the outer knots are the fifth smallest and fifth largest. Where only an end value is
    heavily tied, as zero is in a receptor level, the value next to it is a knot and the rest lie beyond.
    """
    x = np.sort(values)
    distinct, counts = np.unique(x, return_counts=True)
    if len(distinct) - 2 <= count:
        return tuple(distinct[1:-1].tolist())
    heavy = counts / len(x) >= TIED_END
    low = [distinct[1]] if heavy[0] and not heavy[1:-1].any() else []
    high = [distinct[-2]] if heavy[-1] and not heavy[1:-1].any() else []
    x = x[(x > max(low, default=-np.inf)) & (x < min(high, default=np.inf))]
    inner = count - len(low) - len(high)
    outer = 0.1 if count == 3 else 0.025 if count == 7 else 0.05
    if inner == 1:
        knots = np.median(x, keepdims=True)
    else:
        knots = np.quantile(x, np.linspace(0.5 if inner == 2 else outer, 1 - outer, inner))
        if len(np.unique(knots)) < min(inner, 3):
            knots = np.quantile(x, np.linspace(outer, 1 - outer, 2 * inner))
        if 10 <= len(x) < 100:
            knots[0] = knots[0] if low else x[4]
            knots[inner - 1] = knots[inner - 1] if high else x[-5]
    # Interpolating at a quantile that falls on a value can miss it by rounding error.
    return tuple(sorted({float(f"{knot:.12g}") for knot in (*low, *knots, *high)}))
