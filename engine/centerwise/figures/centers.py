"""Hazard ratios over centers: the paper's Figures 4 and 5, and a forest plot."""

from collections.abc import Sequence

import numpy as np

from centerwise.analysis.centers import NewCenter, ObservedCenters, Validation
from centerwise.figures.labels import named_ticks, room_for, short_labels
from centerwise.figures.picking import LONGEST_NAME, center_dots, center_intervals, size_text
from centerwise.figures.theme import (
    ACCENT,
    INK,
    PRIMARY,
    Figure,
    Trace,
    axis,
    dots,
    figure,
    group_color,
    line,
    margin,
    packed,
    ratio_axis,
    rule,
    text,
    translucent,
    whiskers,
)
from centerwise.formatting import percent, ratio, ratio_range
from centerwise.kernels.cox import Array
from centerwise.posterior.clinical import GroupSpread

_MOST_NAMED = 70  # rows of a forest plot that still get their own label


def _with_range(low: float, middle: float, high: float) -> str:
    return f"{ratio(middle)} ({ratio_range((low, high))})"


def _centers(
    labels: Sequence[str], observed: ObservedCenters, order: np.ndarray
) -> tuple[list[str], list[tuple[str, ...]]]:
    """The names of these centers, and what their dots say on hover."""
    facts: list[tuple[str, ...]] = [
        (
            f"Hazard ratio {_with_range(*observed.hazard_ratio[:, at])}",
            f"Baseline risk {ratio(observed.baseline_risk[1, at])}",
            size_text(observed.patients[at], observed.events[at]),
        )
        for at in order.tolist()
    ]
    return [labels[at] for at in order], facts


def _in_order(observed: ObservedCenters) -> np.ndarray:
    """The centers with patients in this comparison, by their hazard ratio."""
    order = np.argsort(observed.hazard_ratio[1], kind="stable")
    return order[observed.patients[order] > 0]


def _sizes(observed: ObservedCenters, smallest: float, largest: float) -> Array:
    return smallest + (largest - smallest) * np.sqrt(observed.events / observed.events.max())


def density_figure(result: Validation, term: int) -> Figure:
    """The hazard ratio at a new center, beside the paper's plug-in density. Densities are on the log scale."""
    new = result.new_center[term]
    ends = new.log_hr.quantile(0.003), new.log_hr.quantile(0.997)
    logs, inside = np.linspace(*ends, 160), np.log(np.geomspace(*new.hr_interval, 100))
    density = new.log_hr.density(logs)
    fill: Trace = {
        "width": 0,
        "fill": "tozeroy",
        "fillcolor": translucent(PRIMARY, 0.16),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    chances = [text(percent(new.log_hr.above(np.exp(value)))) for value in logs]
    hover: Trace = {
        "text": chances,
        "hovertemplate": "%{text} chance of a ratio above %{x:.2f}<extra></extra>",
    }
    traces = [
        line(np.exp(inside), new.log_hr.density(inside), "95% range", **fill),
        line(np.exp(logs), density, "New center", width=2.6, **hover),
    ]
    mean, sd, top = result.fit.log_hr[term], result.fit.index_variance[term] ** 0.5, density.max()
    plug_in = {"dash": "dash", "width": 1.6, "hoverinfo": "skip"}
    if sd:
        z = np.linspace(-4, 4, 101)
        height = np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi))
        top = min(max(top, height.max()), 2.2 * top)
        traces.append(line(np.exp(mean + sd * z), height, "Paper's plug-in", ACCENT, **plug_in))
    else:
        name = "Paper's plug-in (no spread)"
        traces.append(line([np.exp(mean)] * 2, [0, 1.1 * top], name, ACCENT, **plug_in))
    if result.details:
        observed = result.details.observed[term]
        order = _in_order(observed)
        marker = {"symbol": "diamond-tall", "size": 8, "color": INK, "opacity": 0.55}
        x, y = observed.hazard_ratio[1, order], np.full(len(order), -0.05 * top)
        traces.append(
            center_dots(x, y, *_centers(result.center_labels, observed, order), marker, in_order=True)
        )
    threshold = result.options.threshold
    return figure(
        traces,
        height=380,
        margin=margin(left=40),
        xaxis=ratio_axis("Hazard ratio", *np.exp(ends)),
        yaxis=axis("Density", range=[-0.11 * top, 1.1 * top], showticklabels=False, showgrid=False),
        shapes=[
            rule(x=1),
            *([rule(x=threshold, color=INK, dash="dashdot")] if threshold else []),
        ],
    )


def effects_figure(labels: Sequence[str], observed: ObservedCenters, new: NewCenter) -> Figure:
    """Each center's baseline risk against its hazard ratio."""
    order = np.flatnonzero(observed.patients)
    x, y = observed.baseline_risk[1, order], observed.hazard_ratio[1, order]
    sizes = _sizes(observed, *((5, 17) if len(order) <= _MOST_NAMED else (3, 11)))[order]
    marker = {
        "size": packed(sizes),
        "color": PRIMARY,
        "opacity": 0.65,
        "line": {"color": "#fff", "width": 0.8},
    }
    return figure(
        [center_dots(x, y, *_centers(labels, observed, order), marker)],
        height=380,
        xaxis=ratio_axis("Baseline risk, relative to the average center", x.min() / 1.04, x.max() * 1.04),
        yaxis=ratio_axis("Hazard ratio", y.min() / 1.04, y.max() * 1.04),
        shapes=[
            rule(x=1),
            rule(y=1),
            rule(y=new.average.value, color=PRIMARY, dash="dash"),
        ],
    )


def forest_figure(labels: Sequence[str], observed: ObservedCenters, new: NewCenter) -> Figure:
    """Every center's hazard ratio with its interval, in order, under the average and the new-center range."""
    order = _in_order(observed)
    count, (low, middle, high) = len(order), observed.hazard_ratio[:, order]
    named, rows, (names, facts) = count <= _MOST_NAMED, np.arange(count), _centers(labels, observed, order)
    pitch = 1 if named else count / 28
    sizes = _sizes(observed, *((5, 11) if named else (2.5, 7)))[order]
    marker = {"size": packed(sizes), "color": PRIMARY, "line": {"width": 0}}
    traces = [
        center_intervals(rows, low, high, PRIMARY),
        center_dots(middle, rows, names, facts, marker, tagged=not named, in_order=True),
    ]
    ticks, left, right = [], [], []
    for row, color, name, value, (start, stop) in (
        (-2.6 * pitch, ACCENT, "New center", new.hr_median, new.hr_interval),
        (-1.4 * pitch, INK, "Average", new.average.value, new.average.interval),
    ):
        heights = row + 0.42 * pitch * np.array([0, 1, 0, -1, 0])
        shape = {"fill": "toself", "fillcolor": color, "width": 0, "hoverinfo": "skip"}
        traces.append(line([start, value, stop, value, start], heights, "", color, **shape))
        ticks.append(row)
        left.append(name)
        right.append(_with_range(start, value, stop))
    if named:
        ticks += rows.tolist()
        left += short_labels(names, LONGEST_NAME)
        right += map(_with_range, low, middle, high)
    size = 11 if named and count > 40 else 12

    def side(title: str, words: list[str], **options: object) -> dict[str, object]:
        marks = [f"<b>{word}</b>" if at < 2 else text(word) for at, word in enumerate(words)]
        bare = {"showgrid": False, "showline": False, "tickfont": {"size": size}}
        return axis(
            title,
            tickvals=ticks,
            ticktext=marks,
            range=[count - 1 + 0.8 * pitch, -3.4 * pitch],
            **bare,
            **options,
        )

    # plotly draws an axis only if a trace uses it.
    traces.append({"type": "scatter", "x": [None], "y": [None], "yaxis": "y2", "hoverinfo": "skip"})
    return figure(
        traces,
        height=96 + (count + 4) * (22 if count <= 20 else 18 if count <= 40 else 14) if named else 560,
        margin=margin(room_for(left, size) + (6 if named else 24), room_for(right, size) - 24, top=26),
        showlegend=False,
        xaxis=ratio_axis(
            "Hazard ratio", min(low.min(), new.hr_interval[0]), max(high.max(), new.hr_interval[1])
        ),
        yaxis=side("" if named else f"{count:,} centers, in order", left),
        yaxis2=side("", right, overlaying="y", side="right", matches="y", automargin=False),
        shapes=[rule(x=1), rule(x=new.average.value, color=PRIMARY, dash="dash")],
    )


def spread_figure(labels: Sequence[str], spread: Sequence[GroupSpread], title: str) -> Figure:
    """Each group's event-free rate at a typical center, and its range over centers."""
    traces, names = [], short_labels(labels, LONGEST_NAME)
    for each in spread:
        if rate := each.event_free:
            color, row = group_color(each.group, len(labels)), [each.group]
            traces += [
                whiskers(row, rate.interval[:1], rate.interval[1:], translucent(color, 0.4), 12),
                dots(
                    [rate.value],
                    row,
                    "",
                    {"color": color, "size": 13},
                    hovertemplate="%{x:.0%}<extra></extra>",
                ),
            ]
    return figure(
        traces,
        height=84 + 40 * len(labels),
        margin=margin(room_for(names), 24, top=8),
        xaxis=axis(title, range=[0, 1], tickformat=".0%"),
        yaxis=axis(**named_ticks(range(len(names)), names), range=[len(names) - 0.4, -0.6], showgrid=False),
    )
