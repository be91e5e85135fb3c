"""Figures of missing values."""

from centerwise.development.missingness import Missingness
from centerwise.figures.theme import ACCENT, Figure, axis, figure, text
from centerwise.formatting import counted, percent

_RECORDED = "#dbe7f0"


def _height(result: Missingness) -> int:
    return max(240, 110 + 26 * len(result.gaps))


def _columns_axis(result: Missingness) -> dict[str, object]:
    count = len(result.gaps)
    labels = [text(gap.name) for gap in result.gaps]
    return axis(tickvals=list(range(count)), ticktext=labels, range=[count - 0.5, -0.5], showgrid=False)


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
    return figure([bars], height=_height(result), xaxis=across, yaxis=_columns_axis(result))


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
    return figure([tiles], height=_height(result), xaxis=across, yaxis=_columns_axis(result))
