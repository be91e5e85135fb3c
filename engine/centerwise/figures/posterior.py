"""The posterior of the variances: the paper's Figures 2 and 3."""

from collections.abc import Sequence

import numpy as np

from centerwise.figures.theme import (
    ACCENT,
    INK,
    PRIMARY,
    Figure,
    Trace,
    axis,
    dots,
    figure,
    line,
    margin,
    packed,
    translucent,
)
from centerwise.posterior.moments import CREDIBLE, Marginal, Posterior

_DASHES = ("solid", "dash", "dot")
_SHADES = [[0, "#ffffff"], [0.15, "#e1eef6"], [0.55, "#8dbddb"], [1, "#2b83b9"]]


def joint_figure(posterior: Posterior, names: Sequence[str]) -> Figure:
    """The joint density of two variances, with its credible contours and its mode."""
    joint = posterior.joint

    def grid(step: int) -> Trace:
        first, second = joint.first[::step], joint.second[::step]
        return {
            "x": packed(first),
            "y": packed(second),
            "z": packed(joint.density[::step, ::step]),
        }

    hover = "%{x:.3f}, %{y:.3f}<br>density %{z:.3g}<extra></extra>"
    shading = {"type": "heatmap", "zsmooth": "fast", "colorscale": _SHADES, "zmin": 0, "showscale": False}
    traces = [shading | grid(2) | {"hovertemplate": hover}]
    # Each trace carries its own copy of the grid. Smoothed shading needs a quarter of it, and a line a sixteenth.
    for share, level, dash in zip(CREDIBLE, joint.levels, _DASHES, strict=True):
        contour = {
            "type": "contour",
            "name": f"{share:.0%}",
            "showscale": False,
            "showlegend": True,
            "hoverinfo": "skip",
            "contours": {"start": level, "end": level, "size": level, "coloring": "none"},
            "autocontour": False,
            "line": {"color": INK, "width": 1.3, "dash": dash},
        }
        traces.append(contour | grid(4))
    x, y = ([posterior.mode[at]] for at in joint.pair)
    marker = {"symbol": "diamond", "size": 11, "color": ACCENT, "line": {"color": "#fff", "width": 1}}
    hover = "Mode: %{x:.4f}, %{y:.4f}<extra></extra>"
    traces.append(dots(x, y, "Mode", marker, cliponaxis=False, hovertemplate=hover))
    xaxis, yaxis = (
        axis(names[at], range=[values[0], values[-1]], showgrid=False)
        for at, values in zip(joint.pair, (joint.first, joint.second), strict=True)
    )
    return figure(traces, height=400, margin=margin(left=80), xaxis=xaxis, yaxis=yaxis)


def marginals_figure(marginals: Sequence[Marginal], names: Sequence[str]) -> Figure:
    """Two variances' densities, one above the other, with their intervals and Gram-Charlier curves."""
    traces, axes = [], {}
    for suffix, domain, marginal, name in zip(("", "2"), ([0.6, 1], [0, 0.4]), marginals, names, strict=True):
        shared: Trace = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": not suffix}
        hover = "variance %{x:.3f}<br>density %{y:.3g}<extra></extra>"
        inside = np.linspace(*marginal.interval, 100)
        traces += [
            line(
                inside,
                np.interp(inside, marginal.variance, marginal.density),
                "95% interval",
                width=0,
                fill="tozeroy",
                fillcolor=translucent(PRIMARY, 0.16),
                hoverinfo="skip",
                **shared,
            ),
            line(marginal.variance, marginal.density, "Grid", hovertemplate=hover, **shared),
        ]
        if (series := marginal.gram_charlier) is not None:
            style = {"dash": "dash", "width": 1.6, "hoverinfo": "skip"}
            traces.append(line(marginal.variance, series, "Gram-Charlier", ACCENT, **style, **shared))
        axes[f"xaxis{suffix}"] = axis(name, anchor=f"y{suffix}")
        axes[f"yaxis{suffix}"] = axis("Density", domain=domain, anchor=f"x{suffix}", rangemode="tozero")
    return figure(traces, height=400, **axes)
