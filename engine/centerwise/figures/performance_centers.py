"""A measure of performance at each center: forest, funnel and case mix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from centerwise.figures import theme
from centerwise.figures.theme import ACCENT, INK, MUTED, PRIMARY, Figure, Trace
from centerwise.formatting import counted, decimal
from centerwise.kernels.cox import Array
from centerwise.performance.assessment import ByCenter
from centerwise.performance.centers import CenterValues
from centerwise.performance.pooling import Pooled
from centerwise.values import Z95

MOST_NAMED = 30
LONGEST_NAME = 22
Z998 = 3.090232306167813


@dataclass(frozen=True)
class Axis:
    """How a measure is drawn. `reference` is chance, or the ideal."""

    title: str
    reference: float
    limits: tuple[float, float] = (-np.inf, np.inf)
    log: bool = False


def is_named(values: CenterValues) -> bool:
    """Whether the forest has room for each center's name and own interval."""
    return bool(values.used.sum() <= MOST_NAMED)


def _height(values: CenterValues) -> int:
    return max(380, 120 + 16 * int(values.used.sum())) if is_named(values) else 420


def _markers(
    centers: ByCenter, values: CenterValues, rows: NDArray[np.int64], name: str, **options: Any
) -> Trace:
    """A point for each of these centers, which can be picked. Its numbers show on hover."""
    own, low, high = values.own[:, rows].tolist()
    hover = [
        f"<b>{theme.text(centers.labels[row])}</b><br>{counted(patients, 'patient')}, "
        f"{counted(events, 'event')}"
        + (f"<br>Own: {decimal(value)} ({decimal(start)} to {decimal(stop)})" if value == value else "")
        + f"<br>Best estimate: {decimal(best)}"
        for row, patients, events, value, start, stop, best in zip(
            rows.tolist(),
            centers.patients[rows].tolist(),
            centers.events[rows].tolist(),
            own,
            low,
            high,
            values.shrunken[0, rows].tolist(),
            strict=True,
        )
    ]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "meta": "centers",
        "customdata": rows.tolist(),
        "hovertext": hover,
        "hoverinfo": "text",
        "cliponaxis": False,
        "textposition": "top center",
        "textfont": {"color": theme.HIGHLIGHT},
        "selected": {"marker": {"color": theme.HIGHLIGHT, "size": 13, "opacity": 1}},
        "unselected": {"marker": {"opacity": 0.55}},
    } | options


def _span(axis: Axis, *needed: Array | tuple[float, ...]) -> tuple[float, float]:
    values = np.concatenate([(axis.reference,), *needed])
    values = values[np.isfinite(values)]
    return max(float(values.min()), axis.limits[0]), min(float(values.max()), axis.limits[1])


def _bulk(values: Array) -> Array:
    """The range of values but for the wildest, which small centers give and which would squeeze the rest."""
    values = values[np.isfinite(values)]
    if len(values) < 4:
        return values
    low, high = np.quantile(values, (0.25, 0.75))
    return values[np.abs(values - (low + high) / 2) <= 3 * (high - low)]


def _linear(title: str, low: float, high: float) -> dict[str, Any]:
    margin = 0.04 * (high - low)
    return theme.axis(title, range=[low - margin, high + margin])


def forest_figure(centers: ByCenter, values: CenterValues, pooled: Pooled, axis: Axis) -> Figure:
    """The centers in order of their best estimate. Too many to name, they form a caterpillar plot."""
    used, named = np.flatnonzero(values.used), is_named(values)
    rows = used[np.argsort(values.shrunken[0, used], kind="stable")]
    own, best, place = values.own[:, rows], values.shrunken[:, rows], np.arange(len(rows))
    low, high = _span(axis, best.ravel(), pooled.prediction or (), _bulk(own.ravel() if named else own[0]))
    if axis.log:
        low = max(low, min(float(best.min()), 0.2))
    ends = [-1.0, float(len(rows))] if named else [-0.02 * len(rows), 1.02 * len(rows)]
    traces: list[Trace] = []
    if pooled.prediction:
        start, stop = pooled.prediction
        fill = {
            "fill": "toself",
            "fillcolor": theme.translucent(ACCENT, 0.1),
            "width": 0,
            "hoverinfo": "skip",
        }
        traces.append(
            theme.line([start, start, stop, stop], [*ends, *ends[::-1]], "New center", ACCENT, **fill)
        )
    traces.append(
        theme.line([pooled.estimate.value] * 2, ends, "Pooled", ACCENT, width=1.6, hoverinfo="skip")
    )
    _, left, right = np.clip(own if named else best, low, high)
    traces.append(
        theme.line(
            np.column_stack((left, right, np.full(len(rows), np.nan))).ravel(),
            np.repeat(place, 3),
            "",
            theme.translucent(MUTED, 0.7)
            if named
            else theme.translucent(PRIMARY, 0.3 if len(rows) < 150 else 0.12),
            width=1.2 if len(rows) < 150 else 1,
            showlegend=False,
            hoverinfo="skip",
        )
    )
    symbols = np.select([own[0] < low, own[0] > high], ["triangle-left", "triangle-right"], "circle").tolist()
    faint = {
        "color": theme.translucent(MUTED, 1 if named else 0.45),
        "size": 7 if named else 4,
        "symbol": symbols,
    }
    strong = {"color": PRIMARY, "size": 9 if named else 5, "symbol": "diamond" if named else "circle"}
    y = place.tolist()
    traces.append(
        _markers(centers, values, rows, "Own", x=theme.packed(np.clip(own[0], low, high)), y=y, marker=faint)
    )
    traces.append(traces[-1] | {"name": "Best estimate", "x": theme.packed(best[0]), "marker": strong})
    del traces[-2]["textposition"]  # a picked center is named once
    side = theme.axis(f"{len(rows):,} centers, in order", range=ends, showgrid=False, showticklabels=False)
    if named:
        labels = [theme.short_text(centers.labels[row], LONGEST_NAME) for row in rows]
        side = theme.axis(range=ends, showgrid=False, tickvals=y, ticktext=labels, tickfont={"size": 11})
    return theme.figure(
        traces,
        height=_height(values),
        xaxis=theme.ratio_axis(axis.title, low, high) if axis.log else _linear(axis.title, low, high),
        yaxis=side,
        shapes=[theme.rule(x=axis.reference)],
    )


def funnel_figure(centers: ByCenter, values: CenterValues, pooled: Pooled, axis: Axis) -> Figure:
    """Each center against its precision, within the limits that chance alone would give."""
    rows = np.flatnonzero(values.used)
    value, se = values.funnel[:, rows]
    middle, precision = pooled.estimate.value, 1 / se
    # The limits are normal ones, which a center that expects under five events passes too easily.
    large = centers.patients[rows] * centers.events.sum() >= 5 * centers.patients.sum()
    outside = large & (np.abs(value - middle) > Z998 * se)
    reach = Z998 * float(np.median(se))
    low, high = _span(axis, _bulk(value), (middle - reach, middle + reach), value[outside])
    grid = np.geomspace(0.8 * precision.min(), 1.06 * precision.max(), 60)
    traces = [theme.line([0, grid[-1]], [middle, middle], "Pooled", ACCENT, width=1.6, hoverinfo="skip")]
    for z, name, dash in ((Z95, "95% limits", "dash"), (Z998, "99.8% limits", "solid")):
        x = np.concatenate((grid, [np.nan], grid))
        y = middle + z * np.concatenate((1 / grid, [np.nan], -1 / grid))
        y[(y < axis.limits[0]) | (y > axis.limits[1])] = np.nan
        traces.append(theme.line(x, y, name, MUTED, width=1.1, dash=dash, hoverinfo="skip"))
    marker = {
        "color": np.where(outside, INK, theme.translucent(PRIMARY, 0.6)).tolist(),
        "size": 8 if len(rows) < 100 else 6,
        "symbol": np.select([value < low, value > high], ["triangle-down", "triangle-up"], "circle").tolist(),
    }
    place = {"x": theme.packed(precision), "y": theme.packed(np.clip(value, low, high))}
    traces.append(_markers(centers, values, rows, "Centers", marker=marker, showlegend=False, **place))
    return theme.figure(
        traces,
        height=_height(values),
        xaxis=theme.axis("Precision (larger centers to the right)", range=[0, float(grid[-1])]),
        yaxis=_linear(axis.title, low, high),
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
        traces.append(
            theme.line(ends, fitted, "Trend, weighted by precision", ACCENT, width=1.6, hoverinfo="skip")
        )
    marker = {"color": theme.translucent(PRIMARY, 0.5), "size": theme.packed(4 + 18 * se.min() / se)}
    place = {"x": theme.packed(spread), "y": theme.packed(c)}
    traces.append(_markers(centers, values, rows, "Centers, by size", marker=marker, **place))
    return theme.figure(
        traces,
        xaxis=theme.axis("Standard deviation of the index at the center"),
        yaxis=theme.axis("Harrell's C"),
        shapes=[theme.rule(y=0.5)],
    )
