"""The one look of every figure.

A figure is a plain plotly dictionary: building a `go.Figure` costs more than most analyses do.
`plotly.graph_objects.Figure(figure)` turns one into an object, and the tests validate each that way.
No trace uses WebGL, which the content security policy forbids.
"""

import base64
import html
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = dict[str, Any]
Trace = dict[str, Any]

INK = "#1c2733"
MUTED = "#5b6875"
RULE = "#e6eaee"
PRIMARY = "#0b6aa2"
ACCENT = "#c4500a"
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"

# Okabe and Ito's colors, safe for color-blind readers, from the best prognosis to the worst.
_GROUPS = ("#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#7a5c00", "#333333")
_WORST = "#d55e00"

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
    "toImageButtonOptions": {"format": "png", "scale": 3},
}


def group_color(group: int, groups: int) -> str:
    """The color of a risk group, the same in every figure."""
    return _WORST if 0 < group == groups - 1 else _GROUPS[group % len(_GROUPS)]


def translucent(color: str, opacity: float) -> str:
    """A "#rrggbb" color for a band or a fill."""
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def text(words: str) -> str:
    """Users' text made inert: plotly renders tags in any label, and fills in `%{...}` in hover text."""
    return html.escape(words, quote=False).replace("%{", "%&#123;")


def packed(values: ArrayLike) -> dict[str, str]:
    """Numbers as a float32 typed array, a third of the size of a list."""
    array = np.ascontiguousarray(values, dtype="<f4")
    typed = {"dtype": "f4", "bdata": base64.b64encode(array.tobytes()).decode()}
    return typed | {"shape": ",".join(map(str, array.shape))} if array.ndim > 1 else typed


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    """A linear axis. The title is escaped here."""
    return {
        "title": {"text": text(title), "standoff": 8, "font": {"color": MUTED, "size": 13}},
        "gridcolor": RULE,
        "linecolor": "#aab4be",
        "showline": True,
        "zeroline": False,
        "automargin": True,
        "ticklabelstandoff": 3,
        # Otherwise plotly compares the box of each label with those of all the others.
        "ticklabeloverflow": "allow",
        **options,
    }


def ratio_axis(title: str, low: float, high: float, **options: Any) -> dict[str, Any]:
    """A log axis that covers `low`, `high` and 1, with round ticks."""
    ends = np.log10([max(min(low, 1.0), 1e-6), min(max(high, 1.0), 1e6)])
    ends += np.array([-1, 1]) * max(0.04 * (ends[1] - ends[0]), 0.02)
    for steps in (
        np.arange(1, 10, 0.1),
        (1, 1.1, 1.2, 1.3, 1.5, 1.7, 2, 2.5, 3, 4, 5, 6, 7, 8, 9),
        (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8),
        (1, 1.5, 2, 3, 5, 7),
        (1, 2, 5),
        (1,),
    ):
        ticks = np.outer(10.0 ** np.arange(-6, 7), steps).ravel()
        ticks = ticks[(ticks >= 10 ** ends[0]) & (ticks <= 10 ** ends[1])]
        if len(ticks) <= 8:
            break
    marks = {"tickvals": ticks.tolist(), "ticktext": [f"{tick:g}" for tick in ticks], "tickangle": 0}
    return axis(title, type="log", range=ends.tolist(), **marks, **options)


def rule(
    *, x: float | None = None, y: float | None = None, color: str = MUTED, dash: str = "dot"
) -> dict[str, Any]:
    """A layout shape: a line across the whole plot at `x` or at `y`."""
    line = {"type": "line", "line": {"color": color, "width": 1.3, "dash": dash}}
    if x is not None:
        return line | {"x0": x, "x1": x, "yref": "y domain", "y0": 0, "y1": 1}
    return line | {"y0": y, "y1": y, "xref": "x domain", "x0": 0, "x1": 1}


def line(x: ArrayLike, y: ArrayLike, name: str, color: str = PRIMARY, **options: Any) -> Trace:
    """A curve. The name is escaped here; `width`, `dash` and `shape` style the line."""
    style = {"color": color, "width": 2.2} | {
        key: options.pop(key) for key in ("width", "dash", "shape") if key in options
    }
    return {
        "type": "scatter",
        "mode": "lines",
        "x": packed(x),
        "y": packed(y),
        "name": text(name),
        "line": style,
    } | options


def dots(x: ArrayLike, y: ArrayLike, name: str, marker: dict[str, Any], **options: Any) -> Trace:
    """Markers. The name is escaped here, and those without one stay out of the legend."""
    trace = {"type": "scatter", "mode": "markers", "x": packed(x), "y": packed(y), "marker": marker}
    return trace | {"name": text(name), "showlegend": bool(name)} | options


def whiskers(rows: ArrayLike, low: ArrayLike, high: ArrayLike, color: str, width: float) -> Trace:
    """A level line from `low` to `high` on each row, all in one trace."""
    ends = np.column_stack((low, high, np.full(np.shape(low), np.nan))).ravel()
    return line(ends, np.repeat(rows, 3), "", color, width=width, hoverinfo="skip", showlegend=False)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str = PRIMARY, **options: Any) -> list[Trace]:
    """A shaded interval around a curve."""
    quiet = {"width": 0, "hoverinfo": "skip", "showlegend": False} | options
    return [
        line(x, low, "", color, **quiet),
        line(x, high, "", color, fill="tonexty", fillcolor=translucent(color, 0.14), **quiet),
    ]


def margin(left: int = 72, right: int = 24, top: int = 44, bottom: int = 58) -> dict[str, int]:
    """In pixels. Labels widen a margin that is too narrow for them, but plotly then draws the figure twice."""
    return {"l": left, "r": right, "t": top, "b": bottom}


def figure(traces: list[Trace], *, height: int = 360, **layout: Any) -> Figure:
    """Traces in the theme. Keywords are plotly layout keys."""
    theme = {
        "height": height,
        "font": {"family": FONT, "size": 13, "color": INK},
        "margin": margin(),
        "paper_bgcolor": "#ffffff",
        "plot_bgcolor": "#ffffff",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#ffffff", "font": {"color": INK}, "namelength": -1},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.005,
            "yanchor": "bottom",
            "traceorder": "normal",
            "bgcolor": "rgba(0,0,0,0)",
        },
    }
    return {"data": traces, "layout": theme | layout}
