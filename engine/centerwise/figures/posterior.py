"""The posterior of the variances: the paper's Figures 2 and 3."""

from collections.abc import Sequence

import numpy as np

from centerwise.figures import theme
from centerwise.posterior.moments import CREDIBLE, Marginal, Posterior

_DASHES = ("solid", "dash", "dot")
_SHADES = [[0, "#ffffff"], [0.15, "#e1eef6"], [0.55, "#8dbddb"], [1, "#2b83b9"]]


def joint_figure(posterior: Posterior, names: Sequence[str]) -> theme.Figure:
    """The joint density of two variances, with its credible contours and its mode."""
    joint = posterior.joint

    def grid(step: int) -> theme.Trace:
        first, second = joint.first[::step], joint.second[::step]
        return {
            "x": theme.packed(first),
            "y": theme.packed(second),
            "z": theme.packed(joint.density[::step, ::step]),
        }

    hover = "%{x:.3f}, %{y:.3f}<br>density %{z:.3g}<extra></extra>"
    shading = {"type": "heatmap", "zsmooth": "fast", "colorscale": _SHADES, "zmin": 0, "showscale": False}
    traces = [shading | grid(1) | {"hovertemplate": hover}]
    # Each contour carries its own copy of the grid, and a smooth line needs only a sixteenth of it.
    for share, level, dash in zip(CREDIBLE, joint.levels, _DASHES, strict=True):
        traces.append(
            {
                "type": "contour",
                "name": f"{share:.0%}",
                "showscale": False,
                "showlegend": True,
                "hoverinfo": "skip",
            }
            | {
                "contours": {"start": level, "end": level, "size": level, "coloring": "none"},
                "autocontour": False,
            }
            | {"line": {"color": theme.INK, "width": 1.3, "dash": dash}}
            | grid(4)
        )
    x, y = (posterior.mode[axis] for axis in joint.pair)
    traces.append(
        {"type": "scatter", "mode": "markers", "x": [x], "y": [y], "name": "Mode", "cliponaxis": False}
        | {
            "marker": {
                "symbol": "diamond",
                "size": 11,
                "color": theme.ACCENT,
                "line": {"color": "#fff", "width": 1},
            }
        }
        | {"hovertemplate": "Mode: %{x:.4f}, %{y:.4f}<extra></extra>"}
    )
    xaxis, yaxis = (
        theme.axis(names[axis], range=[values[0], values[-1]], showgrid=False)
        for axis, values in zip(joint.pair, (joint.first, joint.second), strict=True)
    )
    return theme.figure(traces, height=400, xaxis=xaxis, yaxis=yaxis)


def marginals_figure(marginals: Sequence[Marginal], names: Sequence[str]) -> theme.Figure:
    """Two variances' densities, one above the other, with their intervals and Gram-Charlier curves."""
    traces, axes = [], {}
    for suffix, domain, marginal, name in zip(("", "2"), ([0.6, 1], [0, 0.4]), marginals, names, strict=True):
        shared: theme.Trace = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": not suffix}
        hover = "variance %{x:.3f}<br>density %{y:.3g}<extra></extra>"
        inside = np.linspace(*marginal.interval, 100)
        traces += [
            theme.line(
                inside,
                np.interp(inside, marginal.variance, marginal.density),
                "95% interval",
                width=0,
                fill="tozeroy",
                fillcolor=theme.translucent(theme.PRIMARY, 0.16),
                hoverinfo="skip",
                **shared,
            ),
            theme.line(marginal.variance, marginal.density, "Grid", hovertemplate=hover, **shared),
        ]
        if (series := marginal.gram_charlier) is not None:
            style = {"dash": "dash", "width": 1.6, "hoverinfo": "skip"}
            traces.append(
                theme.line(marginal.variance, series, "Gram-Charlier", theme.ACCENT, **style, **shared)
            )
        axes[f"xaxis{suffix}"] = theme.axis(name, anchor=f"y{suffix}")
        axes[f"yaxis{suffix}"] = theme.axis("Density", domain=domain, anchor=f"x{suffix}", rangemode="tozero")
    return theme.figure(traces, height=400, **axes)
