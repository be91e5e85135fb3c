"""Hazard ratios over centers: the paper's Figures 4 and 5, and a forest plot.

A trace whose `meta` is "centers" has one marker a center, with its position as `customdata`. The dashboard
picks and highlights centers through those.
"""

from collections.abc import Sequence

import numpy as np

from centerwise.analysis.centers import NewCenter, ObservedCenters, Validation
from centerwise.figures import theme
from centerwise.formatting import counted, ratio, ratio_range
from centerwise.kernels.cox import Array
from centerwise.posterior.clinical import GroupSpread

_MOST_NAMED = 70  # rows of a forest plot that still get their own label
_NAMED = {
    "textposition": "top center",
    "textfont": {"color": theme.HIGHLIGHT},
    "cliponaxis": False,
}  # once picked


def _markers(
    labels: Sequence[str], observed: ObservedCenters, order: np.ndarray, **options: object
) -> theme.Trace:
    low, middle, high = observed.hazard_ratio
    hover = [
        f"<b>{theme.text(labels[at])}</b><br>Hazard ratio {ratio(middle[at])} ({ratio_range((low[at], high[at]))})"
        f"<br>Baseline risk {ratio(observed.baseline_risk[1, at])}"
        f"<br>{counted(int(observed.patients[at]), 'patient')}, {counted(int(observed.events[at]), 'event')}"
        for at in order
    ]
    return {
        "type": "scatter",
        "mode": "markers",
        "meta": "centers",
        "customdata": order.tolist(),
        "hovertext": hover,
        "hoverinfo": "text",
        "showlegend": False,
        "selected": {"marker": {"color": theme.HIGHLIGHT, "size": 15, "opacity": 1}},
        "unselected": {"marker": {"opacity": 0.55}},
    } | options


def _sizes(observed: ObservedCenters, smallest: float, largest: float) -> Array:
    return (smallest + (largest - smallest) * np.sqrt(observed.events / observed.events.max())).round(1)


def density_figure(result: Validation, term: int) -> theme.Figure:
    """The hazard ratio at a new center, beside the paper's plug-in density. Densities are on the log scale."""
    new = result.new_center[term]
    ends = new.log_hr.quantile(0.003), new.log_hr.quantile(0.997)
    logs, inside = np.linspace(*ends, 160), np.log(np.geomspace(*new.hr_interval, 100))
    density = new.log_hr.density(logs)
    fill: theme.Trace = {
        "width": 0,
        "fill": "tozeroy",
        "fillcolor": theme.translucent(theme.PRIMARY, 0.16),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    chances = [f"{new.log_hr.above(np.exp(value)):.0%}" for value in logs]
    hover: theme.Trace = {
        "text": chances,
        "hovertemplate": "%{text} chance of a ratio above %{x:.2f}<extra></extra>",
    }
    traces = [
        theme.line(np.exp(inside), new.log_hr.density(inside), "95% range", **fill),
        theme.line(np.exp(logs), density, "New center", width=2.6, **hover),
    ]
    mean, sd, top = result.fit.log_hr[term], result.fit.index_variance[term] ** 0.5, density.max()
    plug_in = {"dash": "dash", "width": 1.6, "hoverinfo": "skip"}
    if sd:
        z = np.linspace(-4, 4, 101)
        height = np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi))
        top = min(max(top, height.max()), 2.2 * top)
        traces.append(theme.line(np.exp(mean + sd * z), height, "Paper's plug-in", theme.ACCENT, **plug_in))
    else:
        name = "Paper's plug-in (no spread)"
        traces.append(theme.line([np.exp(mean)] * 2, [0, 1.1 * top], name, theme.ACCENT, **plug_in))
    if result.details:
        observed = result.details.observed[term]
        order = np.flatnonzero(observed.patients)
        marker = {"symbol": "diamond-tall", "size": 8, "color": theme.INK, "opacity": 0.55}
        position = {"x": theme.packed(observed.hazard_ratio[1, order]), "y": [-0.05 * top] * len(order)}
        traces.append(_markers(result.center_labels, observed, order, marker=marker, **position, **_NAMED))
    threshold = result.options.threshold
    return theme.figure(
        traces,
        height=380,
        xaxis=theme.ratio_axis("Hazard ratio", *np.exp(ends)),
        yaxis=theme.axis("Density", range=[-0.11 * top, 1.1 * top], showticklabels=False, showgrid=False),
        shapes=[
            theme.rule(x=1),
            *([theme.rule(x=threshold, color=theme.INK, dash="dashdot")] if threshold else []),
        ],
    )


def effects_figure(labels: Sequence[str], observed: ObservedCenters, new: NewCenter) -> theme.Figure:
    """Each center's baseline risk against its hazard ratio."""
    order = np.flatnonzero(observed.patients)
    x, y = observed.baseline_risk[1, order], observed.hazard_ratio[1, order]
    marker = {"size": _sizes(observed, 5, 17)[order].tolist(), "color": theme.PRIMARY, "opacity": 0.65}
    marker["line"] = {"color": "#fff", "width": 0.8}
    return theme.figure(
        [_markers(labels, observed, order, x=theme.packed(x), y=theme.packed(y), marker=marker, **_NAMED)],
        height=380,
        xaxis=theme.ratio_axis(
            "Baseline risk, relative to the average center", x.min() / 1.04, x.max() * 1.04
        ),
        yaxis=theme.ratio_axis("Hazard ratio", y.min() / 1.04, y.max() * 1.04),
        shapes=[
            theme.rule(x=1),
            theme.rule(y=1),
            theme.rule(y=new.average.value, color=theme.PRIMARY, dash="dash"),
        ],
    )


def forest_figure(labels: Sequence[str], observed: ObservedCenters, new: NewCenter) -> theme.Figure:
    """Every center's hazard ratio with its interval, in order, under the average and the new-center range."""
    order = np.array(
        [at for at in np.argsort(observed.hazard_ratio[1], kind="stable") if observed.patients[at]]
    )
    low, middle, high = observed.hazard_ratio[:, order]
    named = len(order) <= _MOST_NAMED
    pitch = max(1, len(order) / 36 * (not named))
    rows, summary_rows = np.arange(len(order)), [-2.6 * pitch, -1.4 * pitch]
    gap = np.full(len(order), np.nan)
    whiskers = theme.line(
        np.column_stack((low, high, gap)).ravel(),
        np.column_stack((rows, rows, gap)).ravel(),
        "",
        theme.translucent(theme.PRIMARY, 0.55 if named else 0.3),
        width=1.4 if named else 1,
        hoverinfo="skip",
    )
    marker = {
        "size": _sizes(observed, *((5, 11) if named else (2.5, 7)))[order].tolist(),
        "color": theme.PRIMARY,
        "line": {"width": 0},
    }
    points = _markers(labels, observed, order, x=theme.packed(middle), y=rows.tolist(), marker=marker)
    summaries = [
        ("New center", new.hr_median, new.hr_interval),
        ("Average", new.average.value, new.average.interval),
    ]
    traces = [whiskers, points]
    for row, color, (_, value, (left, right)) in zip(
        summary_rows, (theme.ACCENT, theme.INK), summaries, strict=True
    ):
        heights = row + 0.42 * pitch * np.array([0, 1, 0, -1, 0])
        shape = {"fill": "toself", "fillcolor": color, "width": 0, "hoverinfo": "skip"}
        traces.append(theme.line([left, value, right, value, left], heights, "", color, **shape))
    left_text = [f"<b>{name}</b>" for name, *_ in summaries]
    right_text = [f"<b>{ratio(value)} ({ratio_range(interval)})</b>" for _, value, interval in summaries]
    if named:
        left_text += [theme.short_text(labels[at], 22) for at in order]
        right_text += [
            f"{ratio(m)} ({ratio_range((a, b))})" for a, m, b in zip(low, middle, high, strict=True)
        ]
    side: theme.Trace = {
        "tickvals": summary_rows + (rows.tolist() if named else []),
        "range": [len(order) - 1 + 0.8 * pitch, -3.4 * pitch],
        "showgrid": False,
        "showline": False,
        "tickfont": {"size": 12 if len(order) <= 40 or not named else 11},
    }
    # plotly draws an axis only if a trace uses it.
    traces.append({"type": "scatter", "x": [None], "y": [None], "yaxis": "y2", "hoverinfo": "skip"})
    return theme.figure(
        traces,
        height=88 + (len(order) + 4) * (22 if len(order) <= 20 else 18 if len(order) <= 40 else 14)
        if named
        else 680,
        margin={"l": 56, "r": 16, "t": 26, "b": 48},
        showlegend=False,
        xaxis=theme.ratio_axis(
            "Hazard ratio", min(low.min(), new.hr_interval[0]), max(high.max(), new.hr_interval[1])
        ),
        yaxis=theme.axis("" if named else f"{len(order):,} centers, in order", ticktext=left_text, **side),
        yaxis2=theme.axis(ticktext=right_text, overlaying="y", side="right", matches="y", **side),
        shapes=[theme.rule(x=1), theme.rule(x=new.average.value, color=theme.PRIMARY, dash="dash")],
    )


def spread_figure(labels: Sequence[str], spread: Sequence[GroupSpread], title: str) -> theme.Figure:
    """Each group's event-free rate at a typical center, and its range over centers."""
    traces = []
    for each in spread:
        if rate := each.event_free:
            color, row = theme.group_color(each.group, len(labels)), each.group
            point = {
                "mode": "markers",
                "marker": {"color": color, "size": 13},
                "hovertemplate": "%{x:.0%}<extra></extra>",
            }
            traces += [
                theme.line(
                    rate.interval, [row, row], "", theme.translucent(color, 0.4), width=12, hoverinfo="skip"
                ),
                theme.line([rate.value], [row], "", color) | point,
            ]
    return theme.figure(
        traces,
        height=80 + 40 * len(labels),
        margin={"l": 56, "r": 24, "t": 8, "b": 48},
        showlegend=False,
        xaxis=theme.axis(title, range=[0, 1], tickformat=".0%"),
        yaxis=theme.axis(
            tickvals=list(range(len(labels))),
            ticktext=[theme.text(label) for label in labels],
            range=[len(labels) - 0.4, -0.6],
            showgrid=False,
        ),
    )
