"""The range at a new center under other assumptions, and without each center."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from centerwise.analysis.sensitivity import Variant
from centerwise.figures.labels import named_ticks, room_for, short_labels
from centerwise.figures.picking import LONGEST_NAME, center_dots, center_intervals
from centerwise.figures.theme import (
    ACCENT,
    INK,
    PRIMARY,
    Figure,
    axis,
    dots,
    figure,
    margin,
    ratio_axis,
    rule,
    whiskers,
)
from centerwise.formatting import ratio_estimate

_MOST_NAMED = 30  # centers whose names fit along the axis
_LINE = 110  # characters that fit side by side along it


def assumptions_figure(variants: Sequence[Variant]) -> Figure:
    """One row for each assumption, the main analysis first."""
    names = [variant.name for variant in variants if variant.new_center]
    estimates = [variant.new_center for variant in variants if variant.new_center]
    rows, (low, high) = np.arange(len(names)), np.transpose([each.interval for each in estimates])
    marker = {"color": [PRIMARY if row else ACCENT for row in rows], "size": 10, "line": {"width": 0}}
    hover = {"hovertext": [ratio_estimate(each) for each in estimates], "hoverinfo": "text"}
    return figure(
        [
            whiskers(rows[:1], low[:1], high[:1], ACCENT, 3),
            whiskers(rows[1:], low[1:], high[1:], PRIMARY, 3),
            dots([each.value for each in estimates], rows, "", marker, **hover),
        ],
        height=76 + 34 * len(names),
        margin=margin(room_for(names, 12), top=8),
        xaxis=ratio_axis("Hazard ratio at a new center", low.min(), high.max()),
        yaxis=axis(**named_ticks(rows.tolist(), names), range=[len(names) - 0.5, -0.5], showgrid=False),
        shapes=[rule(x=1)],
    )


def without_figure(main: Variant, without: Sequence[Variant], labels: Sequence[str]) -> Figure:
    """The median and both ends of the range as each center is left out, against those of the main analysis."""
    assert main.new_center is not None
    shown = [(at, each.name, each.new_center) for at, each in enumerate(without) if each.new_center]
    values = np.array([(e.interval[0], e.value, e.interval[1]) for *_, e in shown]).reshape(-1, 3)
    positions, names = [at for at, *_ in shown], [name for _, name, _ in shown]
    facts = [[f"Without it: {ratio_estimate(estimate)}"] for *_, estimate in shown]
    marker = {"color": INK, "size": 7 if len(labels) <= 100 else 4}
    ranges = center_intervals(positions, values[:, 0], values[:, 2], PRIMARY, min(3, 250 / len(labels)))
    upright = ranges | {"x": ranges["y"], "y": ranges["x"]}
    reference = (*main.new_center.interval, main.new_center.value)
    everything = np.append(values, reference)
    ticks: dict[str, Any] = {"showticklabels": False}
    room = 0
    if len(labels) <= _MOST_NAMED:
        short = short_labels(labels, max(LONGEST_NAME, _LINE // len(labels)))
        level = len(short) * (max(map(len, short)) + 1) <= _LINE + len(short)
        ticks = named_ticks(range(len(short)), short) | {
            "tickangle": 0 if level else -60,
            "tickfont": {"size": 12},
        }
        room = 0 if level else room_for(short, 10) - 26
    return figure(
        [
            upright,
            center_dots(positions, values[:, 1], names, facts, marker, in_order=True),
        ],
        height=320 + room,
        margin=margin(top=24, bottom=58 + room),
        xaxis=axis("The center left out", range=[-0.7, len(labels) - 0.3], showgrid=False, **ticks),
        yaxis=ratio_axis("Hazard ratio at a new center", everything.min(), everything.max()),
        shapes=[rule(y=1), *(rule(y=y, color=ACCENT, dash="dash") for y in reference)],
    )
