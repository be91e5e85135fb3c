"""A measure of performance at each center: forest, funnel and case mix."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centerwise.figures.labels import named_ticks, room_for, short_labels
from centerwise.figures.picking import CROWD, LONGEST_NAME, center_dots, center_intervals, size_text
from centerwise.figures.theme import (
    ACCENT,
    INK,
    MUTED,
    PRIMARY,
    Figure,
    Trace,
    axis,
    figure,
    line,
    margin,
    packed,
    ratio_axis,
    rule,
    translucent,
)
from centerwise.formatting import decimal
from centerwise.kernels.cox import Array
from centerwise.performance.assessment import ByCenter
from centerwise.performance.centers import CenterValues
from centerwise.performance.pooling import Pooled
from centerwise.values import Z95

_MOST_NAMED = 30
_Z998 = 3.090232306167813


@dataclass(frozen=True)
class Scale:
    """How a measure is drawn. `reference` is chance, or the ideal."""

    title: str
    reference: float
    limits: tuple[float, float] = (-np.inf, np.inf)
    log: bool = False


def is_named(values: CenterValues) -> bool:
    """Whether the forest has room for each center's name and own interval."""
    return bool(values.used.sum() <= _MOST_NAMED)


def _height(values: CenterValues) -> int:
    return max(380, 144 + 16 * int(values.used.sum())) if is_named(values) else 420


def _centers(
    centers: ByCenter, values: CenterValues, rows: NDArray[np.int64]
) -> tuple[list[str], list[list[str]]]:
    """The names of these centers, and what their dots say on hover."""
    facts = [
        [
            size_text(centers.patients[row], centers.events[row]),
            *[f"Own: {decimal(own)} ({decimal(low)} to {decimal(high)})"] * (not math.isnan(own)),
            f"Best estimate: {decimal(values.shrunken[0, row])}",
        ]
        for row, (own, low, high) in zip(rows, values.own[:, rows].T.tolist(), strict=True)
    ]
    return [centers.labels[row] for row in rows], facts


def _span(scale: Scale, *needed: Array | tuple[float, ...]) -> tuple[float, float]:
    values = np.concatenate([(scale.reference,), *needed])
    values = values[np.isfinite(values)]
    return max(float(values.min()), scale.limits[0]), min(float(values.max()), scale.limits[1])


def _bulk(values: Array) -> Array:
    """The range of values but for the wildest, which small centers give and which would squeeze the rest."""
    values = values[np.isfinite(values)]
    if len(values) < 4:
        return values
    low, high = np.quantile(values, (0.25, 0.75))
    return values[np.abs(values - (low + high) / 2) <= 3 * (high - low)]


def _linear(title: str, low: float, high: float) -> dict[str, Any]:
    slack = 0.04 * (high - low)
    return axis(title, range=[low - slack, high + slack])


def forest_figure(centers: ByCenter, values: CenterValues, pooled: Pooled, scale: Scale) -> Figure:
    """The centers in order of their best estimate. Too many to name, they form a caterpillar plot."""
    used, named = np.flatnonzero(values.used), is_named(values)
    rows = used[np.argsort(values.shrunken[0, used], kind="stable")]
    own, best, place = values.own[:, rows], values.shrunken[:, rows], np.arange(len(rows))
    crowded = len(rows) > CROWD  # its own values are then left to the funnel plot
    shown = () if crowded else _bulk(own.ravel() if named else own[0])
    low, high = _span(scale, best.ravel(), pooled.prediction or (), shown)
    if scale.log:
        low = max(low, min(float(best.min()), 0.2))
    ends = [-1.0, float(len(rows))] if named else [-0.02 * len(rows), 1.08 * len(rows)]
    traces: list[Trace] = []
    if pooled.prediction:
        start, stop = pooled.prediction
        fill = {
            "fill": "toself",
            "fillcolor": translucent(ACCENT, 0.1),
            "width": 0,
            "hoverinfo": "skip",
        }
        traces.append(line([start, start, stop, stop], [*ends, *ends[::-1]], "New center", ACCENT, **fill))
    traces.append(line([pooled.estimate.value] * 2, ends, "Pooled", ACCENT, width=1.6, hoverinfo="skip"))
    _, left, right = np.clip(own if named else best, low, high)
    symbols = np.select([own[0] < low, own[0] > high], ["triangle-left", "triangle-right"], "circle").tolist()
    faint = {"color": translucent(MUTED, 1 if named else 0.45), "size": 7 if named else 4, "symbol": symbols}
    strong = {"color": PRIMARY, "size": 9 if named else 5, "symbol": "diamond" if named else "circle"}
    names, facts = _centers(centers, values, rows)
    traces.append(center_intervals(place, left, right, MUTED if named else PRIMARY))
    if not crowded:
        seen = np.clip(own[0], low, high)
        traces.append(center_dots(seen, place, names, facts, faint, name="Own", tagged=False))
    traces.append(
        center_dots(
            best[0], place, names, facts, strong, name="Best estimate", tagged=not named, in_order=True
        )
    )
    side, room = (
        axis(f"{len(rows):,} centers, in order", range=ends, showgrid=False, showticklabels=False),
        40,
    )
    if named:
        names = short_labels(names, LONGEST_NAME)
        side = axis(range=ends, showgrid=False, tickfont={"size": 11}, **named_ticks(place.tolist(), names))
        room = room_for(names, 11)
    return figure(
        traces,
        height=_height(values),
        margin=margin(room, top=64),
        xaxis=ratio_axis(scale.title, low, high) if scale.log else _linear(scale.title, low, high),
        yaxis=side,
        shapes=[rule(x=scale.reference)],
    )


def funnel_figure(centers: ByCenter, values: CenterValues, pooled: Pooled, scale: Scale) -> Figure:
    """Each center against its precision, within the limits that chance alone would give."""
    rows = np.flatnonzero(values.used)
    value, se = values.funnel[:, rows]
    middle, precision = pooled.estimate.value, 1 / se
    # The limits are normal ones, which a center that expects under five events passes too easily.
    large = centers.patients[rows] * centers.events.sum() >= 5 * centers.patients.sum()
    outside = large & (np.abs(value - middle) > _Z998 * se)
    reach = _Z998 * float(np.median(se))
    low, high = _span(scale, _bulk(value), (middle - reach, middle + reach), value[outside])
    grid = np.geomspace(0.8 * precision.min(), 1.06 * precision.max(), 60)
    traces = [line([0, grid[-1]], [middle, middle], "Pooled", ACCENT, width=1.6, hoverinfo="skip")]
    for z, name, dash in ((Z95, "95% limits", "dash"), (_Z998, "99.8% limits", "solid")):
        x = np.concatenate((grid, [np.nan], grid))
        y = middle + z * np.concatenate((1 / grid, [np.nan], -1 / grid))
        y[(y < scale.limits[0]) | (y > scale.limits[1])] = np.nan
        traces.append(line(x, y, name, MUTED, width=1.1, dash=dash, hoverinfo="skip"))
    marker = {
        "color": np.where(outside, INK, translucent(PRIMARY, 0.6)).tolist(),
        "size": 8 if len(rows) < 100 else 6,
        "symbol": np.select([value < low, value > high], ["triangle-down", "triangle-up"], "circle").tolist(),
    }
    traces.append(center_dots(precision, np.clip(value, low, high), *_centers(centers, values, rows), marker))
    return figure(
        traces,
        height=_height(values),
        margin=margin(top=64),
        xaxis=axis("Precision (larger centers to the right)", range=[0, float(grid[-1])]),
        yaxis=_linear(scale.title, low, high),
    )


def case_mix_figure(centers: ByCenter) -> Figure:
    """Each center's C against the spread of the index among its patients, with a weighted straight line."""
    values = centers.concordance
    rows = np.flatnonzero(values.used)
    spread, (c, se) = centers.score_sd[rows], values.funnel[:, rows]
    traces = []
    if len(rows) > 4 and np.ptp(spread) > 1e-6 * spread.max():
        ends = np.quantile(spread, (0.01, 0.99))
        fitted = np.polynomial.Polynomial.fit(spread, c, 1, w=1 / se)(ends)
        traces.append(line(ends, fitted, "Trend, weighted by precision", ACCENT, width=1.6, hoverinfo="skip"))
    marker = {
        "color": translucent(PRIMARY, 0.5),
        "size": packed(4 + (18 if len(rows) <= CROWD else 9) * se.min() / se),
    }
    traces.append(center_dots(spread, c, *_centers(centers, values, rows), marker, name="Centers, by size"))
    return figure(
        traces,
        xaxis=axis("Standard deviation of the index at the center"),
        yaxis=axis("Harrell's C"),
        shapes=[rule(y=0.5)],
    )
