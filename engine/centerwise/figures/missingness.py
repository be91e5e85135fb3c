"""Figures of missing values."""

from typing import Any

from centerwise.development.missingness import Missingness
from centerwise.figures.labels import named_ticks, room_for, short_labels
from centerwise.figures.theme import ACCENT, Figure, Trace, axis, figure, margin
from centerwise.formatting import counted, percent

_RECORDED = "#dbe7f0"


def _by_column(result: Missingness, trace: Trace, across: dict[str, Any]) -> Figure:
    """A figure with a row for each incomplete column."""
    labels = short_labels([gap.name for gap in result.gaps], 24)
    ticks: dict[str, Any] = named_ticks(range(len(labels)), labels)
    return figure(
        [trace],
        height=max(200, 80 + 26 * len(labels)),
        margin=margin(room_for(labels), top=16),
        xaxis=across,
        yaxis=axis(range=[len(labels) - 0.5, -0.5], showgrid=False, **ticks),
    )


def missing_shares(result: Missingness) -> Figure:
    """A bar for each incomplete column."""
    shares = [gap.missing / result.patients for gap in result.gaps]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shares,
        "y": list(range(len(shares))),
        "text": [
            f"{gap.missing:,} ({percent(share)})" for gap, share in zip(result.gaps, shares, strict=True)
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "marker": {"color": ACCENT},
        "width": 0.6,
    }
    across = axis("Patients without a value", tickformat="~%", range=[0, 1.25 * max(shares)])
    return _by_column(result, bars, across)


def missing_patterns(result: Missingness) -> Figure:
    """A column of tiles for each of the commonest patterns."""
    patterns = result.patterns
    tiles = {
        "type": "heatmap",
        "z": [[int(gap.name in pattern.missing) for pattern in patterns] for gap in result.gaps],
        "text": [[f"{counted(p.patients, 'patient')}, {counted(p.events, 'event')}" for p in patterns]]
        * len(result.gaps),
        "hovertemplate": "%{text}<extra></extra>",
        "colorscale": [[0, _RECORDED], [1, ACCENT]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
    }
    across = axis(
        "Patients with the pattern",
        tickvals=list(range(len(patterns))),
        ticktext=[f"{pattern.patients:,}" for pattern in patterns],
        showgrid=False,
    )
    return _by_column(result, tiles, across)
