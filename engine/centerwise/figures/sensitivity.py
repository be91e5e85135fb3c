"""The range at a new center under other assumptions, and without each center."""

from collections.abc import Sequence

import numpy as np

from centerwise.analysis.sensitivity import Variant
from centerwise.figures import theme
from centerwise.formatting import ratio_estimate

_MOST_NAMED = 30  # centers whose names fit along the axis


def assumptions_figure(variants: Sequence[Variant]) -> theme.Figure:
    """One row for each assumption, the main analysis first."""
    shown = [(variant.name, variant.new_center) for variant in variants if variant.new_center]
    traces = []
    for row, (name, estimate) in enumerate(shown):
        color = theme.PRIMARY if row else theme.ACCENT
        hover = {"hovertext": ratio_estimate(estimate), "hoverinfo": "text"}
        traces += [
            theme.line(estimate.interval, [row, row], name, color, width=3, hoverinfo="skip"),
            theme.line([estimate.value], [row], name)
            | {"mode": "markers", "marker": {"color": color, "size": 10}}
            | hover,
        ]
    ends = [end for _, estimate in shown for end in estimate.interval]
    return theme.figure(
        traces,
        height=70 + 34 * len(shown),
        margin={"l": 56, "r": 16, "t": 8, "b": 48},
        showlegend=False,
        xaxis=theme.ratio_axis("Hazard ratio at a new center", min(ends), max(ends)),
        yaxis=theme.axis(
            tickvals=list(range(len(shown))),
            ticktext=[theme.text(name) for name, _ in shown],
            range=[len(shown) - 0.5, -0.5],
            showgrid=False,
        ),
        shapes=[theme.rule(x=1)],
    )


def without_figure(main: Variant, without: Sequence[Variant], centers: int) -> theme.Figure:
    """The median and both ends of the range as each center is left out, against those of the main analysis."""
    assert main.new_center is not None
    shown = [(at, each.name, each.new_center) for at, each in enumerate(without) if each.new_center]
    values = np.array([(e.interval[0], e.value, e.interval[1]) for *_, e in shown]).reshape(-1, 3)
    positions, reference = [at for at, *_ in shown], (*main.new_center.interval, main.new_center.value)
    hover = [f"Without {theme.text(name)}: {ratio_estimate(estimate)}" for _, name, estimate in shown]
    traces = [
        {"type": "scatter", "mode": "markers", "x": positions, "y": theme.packed(column), "name": name}
        | {"marker": {"color": color, "size": 7 if centers <= 100 else 4, "symbol": symbol}}
        | {"hovertext": hover, "hoverinfo": "text", "meta": "centers", "customdata": positions}
        | {"selected": {"marker": {"color": theme.HIGHLIGHT, "size": 13}}}
        for column, name, color, symbol in zip(
            values.T,
            ("Lower end", "Median", "Upper end"),
            (theme.PRIMARY, theme.INK, theme.PRIMARY),
            ("triangle-up", "circle", "triangle-down"),
            strict=True,
        )
    ]
    everything = np.append(values, reference)
    names = [theme.short_text(each.name, 12) for each in without[:_MOST_NAMED]]
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "showticklabels": centers <= _MOST_NAMED}
    return theme.figure(
        traces,
        height=340,
        xaxis=theme.axis("The center left out", range=[-1, centers], showgrid=False, **ticks),
        yaxis=theme.ratio_axis("Hazard ratio at a new center", everything.min(), everything.max()),
        shapes=[theme.rule(y=1), *(theme.rule(y=y, color=theme.ACCENT, dash="dash") for y in reference)],
    )
