"""The index's histogram and the groups' survival curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from centerwise.analysis.groups import CenterCurves, Group, RiskGroups
from centerwise.analysis.histogram import Histogram
from centerwise.analysis.wording import Wording
from centerwise.data.timeline import YEAR
from centerwise.figures.labels import named_ticks, room_for, short_labels
from centerwise.figures.theme import (
    INK,
    MUTED,
    Figure,
    Trace,
    axis,
    band,
    figure,
    group_color,
    line,
    margin,
    rule,
    text,
)
from centerwise.formatting import plain

_PLOT, _ROW, _GAP = 290, 20, 74  # pixels: the curves, a row of numbers at risk, and the axis between them
_LONGEST, _LONGEST_ON_A_BAR = 26, 18  # characters of a group's name


def _bars(histogram: Histogram, group: np.ndarray, groups: int) -> Trace:
    colors = [group_color(each, groups) for each in group]
    return {
        "type": "bar",
        "marker": {"color": colors},
        "customdata": histogram.counts.tolist(),
        "hovertemplate": "%{customdata:,} patients<extra></extra>",
    }


def levels_figure(histogram: Histogram, levels: Sequence[Sequence[str]]) -> Figure:
    """Patients at each level of a categorical index, colored by group. The bars lie flat, to carry the names."""
    names = histogram.levels or ()
    group_of = {level: group for group, members in enumerate(levels) for level in members}
    group = np.array([group_of.get(level, at) for at, level in enumerate(names)])
    bars = _bars(histogram, group, group.max() + 1) | {
        "orientation": "h",
        "x": histogram.counts.tolist(),
        "text": [text(name) for name in short_labels(names, _LONGEST_ON_A_BAR)],
        "constraintext": "none",
        "insidetextanchor": "start",
        "textangle": 0,
    }
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        [bars],
        height=8 + 28 * len(names),
        margin=margin(0, 0, 4, 4),
        xaxis=hidden,
        yaxis=hidden | {"autorange": "reversed"},
    )


def histogram_figure(
    histogram: Histogram, cutpoints: Sequence[float], ends: tuple[float, float] | None
) -> Figure:
    """Patients by index value, colored by group. The axis fills the width, so that a slider can stand under it."""
    positions, width = histogram.positions, histogram.width
    if cutpoints or len(positions) > 2:
        group = np.searchsorted(sorted(cutpoints), positions + 1e-9 * width, side="right")
    else:
        group = np.arange(len(positions))
    bars = _bars(histogram, group, max(len(cutpoints), group.max()) + 1)
    along: dict[str, Any] = {"showgrid": False, "fixedrange": True, "automargin": False}
    if ends:
        along["range"] = [ends[0] - width / 2, ends[1] + width / 2]
    if len(positions) <= 8:
        along |= named_ticks(positions.tolist(), [plain(position) for position in positions])
    # A bar centered on a cutpoint belongs to the higher group, so the line goes to its left.
    lines = [cut - width / 2 if cut in positions else cut for cut in cutpoints]
    return figure(
        [bars | {"x": positions.tolist(), "y": histogram.counts.tolist(), "width": 0.88 * width}],
        height=140,
        margin=margin(0, 0, 4, 26),
        # At the figure's edge, half a label would be cut off.
        xaxis=axis(ticklabeloverflow="hide past div", **along),
        yaxis=axis(visible=False, fixedrange=True),
        shapes=[rule(x=x, color=INK, dash="dash") for x in lines],
    )


def _steps(group: Group, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = np.concatenate(([1.0], values))
    return np.concatenate(([0], group.curve.time, [group.curve.end])), np.append(values, values[-1])


def _curve(group: Group, color: str, unit: str | None, *, with_band: bool) -> list[Trace]:
    time, survival = _steps(group, group.curve.survival)
    low, high = (_steps(group, bound)[1] for bound in group.curve.bounds)
    hover = "%{y:.1%} at %{x:.4~g}" + f" {unit or ''}" + "<extra>%{fullData.name}</extra>"
    shared = {"shape": "hv", "legendgroup": text(group.label)}
    shaded = band(time, low, high, color, **shared) if with_band else []
    return [
        *shaded,
        line(time, survival, group.label, color, hovertemplate=hover, showlegend=True, **shared),
    ]


def _time_axis(ticks: Sequence[float], unit: str | None, end: float) -> dict[str, Any]:
    """Days that are ticked off by the year are labeled in years."""
    marks: dict[str, Any] = {"tickvals": list(ticks), "tickformat": ",~g", "tickangle": 0}
    years = np.array(ticks) / YEAR["days"]
    if unit == "days" and years[-1] >= 1 and np.allclose(years, years.round(), atol=0.002, rtol=0):
        unit, marks["ticktext"] = "years", [plain(year) for year in years.round()]
    return axis(f"Time ({unit})" if unit else "Time", range=[-0.055 * end, 1.02 * end], anchor="y", **marks)


def _survival(
    groups: Sequence[Group | None],
    ticks: Sequence[float],
    wording: Wording,
    behind: Sequence[Trace] = (),
    most_bands: int = 4,
) -> Figure:
    shown = [(group, group_color(at, len(groups))) for at, group in enumerate(groups) if group]
    traces = [
        *behind,
        *(
            trace
            for group, color in shown
            for trace in _curve(group, color, wording.unit, with_band=len(groups) <= most_bands)
        ),
    ]
    for row, (group, _) in enumerate(shown):
        counts = {
            "x": list(ticks),
            "y": [row] * len(ticks),
            "text": [f"{count:,}" for count in group.at_risk],
        }
        style = {"yaxis": "y2", "cliponaxis": False, "hoverinfo": "skip", "showlegend": False}
        traces += [{"type": "scatter", "mode": "text", "textfont": {"size": 12}} | counts | style]
    table, end = _ROW * len(shown), max(max(group.curve.end for group, _ in shown), ticks[-1], 1e-9)
    whole = _PLOT + _GAP + table
    names = short_labels([group.label for group, _ in shown], _LONGEST)
    keyed = [
        f'{text(name)} <span style="color:{color}">■</span>'
        for name, (_, color) in zip(names, shown, strict=True)
    ]
    return figure(
        traces,
        height=whole + 64,
        margin=margin(max(80, room_for(names) + 14), bottom=20),
        xaxis=_time_axis(ticks, wording.unit, end),
        yaxis=axis(
            "1 − cumulative incidence" if wording.competing else "Event-free",
            tickformat=".0%",
            range=[0, 1.02],
            domain=[1 - _PLOT / whole, 1],
        ),
        yaxis2=axis(
            domain=[0, table / whole],
            range=[len(shown) - 0.5, -0.5],
            tickvals=list(range(len(shown))),
            ticktext=keyed,
            showgrid=False,
            showline=False,
            fixedrange=True,
        ),
        annotations=[
            {"text": "Number at risk", "x": 0, "y": table / whole, "xref": "paper", "yref": "paper"}
            | {
                "xanchor": "left",
                "yanchor": "bottom",
                "showarrow": False,
                "font": {"color": MUTED, "size": 12},
            }
        ],
    )


def survival_figure(result: RiskGroups) -> Figure:
    """The paper's Figure 1, with intervals and numbers at risk."""
    return _survival(result.groups, result.ticks, result.wording)


def center_curves_figure(result: CenterCurves) -> Figure:
    """One center's curves over those of all centers."""
    pooled = [
        line(
            *_steps(group, group.curve.survival),
            f"{group.label}, all centers",
            group_color(position, len(result.pooled)),
            shape="hv",
            dash="dot",
            width=1.5,
            showlegend=False,
            hovertemplate="%{y:.1%}<extra>%{fullData.name}</extra>",
        )
        for position, group in enumerate(result.pooled)
    ]
    # One center's bands are so wide that more than two hide the curves.
    drawn = _survival(result.own, result.ticks, result.wording, pooled, most_bands=2)
    # The numbers at risk are the key.
    drawn["layout"] |= {"showlegend": False, "height": drawn["layout"]["height"] - 20}
    drawn["layout"]["margin"]["t"] -= 20
    return drawn
