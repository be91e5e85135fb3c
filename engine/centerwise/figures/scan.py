"""The hazard ratio and the log-rank statistic against the cutpoint."""

import numpy as np

from centerwise.analysis.scan import Candidate, Scan, Travel
from centerwise.figures.theme import (
    ACCENT,
    MUTED,
    PRIMARY,
    Figure,
    Trace,
    axis,
    band,
    dots,
    figure,
    line,
    ratio_axis,
    rule,
    text,
    translucent,
)
from centerwise.formatting import percent, plain, ratio_estimate, ratio_range
from centerwise.values import Z95, Estimate


def _estimate(candidate: Candidate) -> Estimate | None:
    return candidate.new_center.average if candidate.new_center else candidate.hazard_ratio


def _hover(candidate: Candidate) -> str:
    lines = [f"<b>≥ {plain(candidate.cutpoint)}</b> ({percent(candidate.share_above)} of patients)"]
    if estimate := _estimate(candidate):
        lines.append(f"Hazard ratio {ratio_estimate(estimate)}")
    if candidate.new_center:
        lines.append(f"At a new center {ratio_range(candidate.new_center.hr_interval)}")
    lines.append(f"Log-rank statistic {abs(candidate.statistic):.2f}")
    return "<br>".join([*lines, f"Best in {percent(candidate.wins)} of resamples"])


def _points(
    candidates: list[Candidate], y: list[float], marker: dict[str, object], **options: object
) -> Trace:
    cutpoints, hover = [each.cutpoint for each in candidates], [_hover(each) for each in candidates]
    # A click adopts a point's x, which must not be rounded by packing.
    return dots(
        cutpoints, y, "", marker, customdata=hover, hovertemplate="%{customdata}<extra></extra>", **options
    ) | {"x": cutpoints}


def _best(scan: Scan, y: float) -> Trace:
    marker = {"symbol": "circle-open", "size": 19, "color": ACCENT, "line": {"width": 2.5}}
    return dots([scan.best.cutpoint], [y], "Best split", marker, hoverinfo="skip")


def _cutpoint_axis(scan: Scan) -> dict[str, object]:
    cutpoints = [each.cutpoint for each in scan.candidates]
    ticks = {"tickvals": cutpoints} if len(cutpoints) <= 8 else {}
    return axis(f"Cutpoint on {scan.wording.index}", showgrid=False, **ticks)


def _spans(
    x: list[float], intervals: list[tuple[float, float]], name: str, shade: float, few: bool
) -> list[Trace]:
    """A band, or for a few cutpoints with nothing between them, a bar at each."""
    low, high = np.reshape(intervals, (-1, 2)).T
    color = translucent(PRIMARY, shade)
    if few:
        ends = np.column_stack((low, high, np.full(len(x), np.nan))).ravel()
        return [line(np.repeat(x, 3), ends, name, color, width=4 / shade, hoverinfo="skip")]
    edge, filled = band(x, low, high)
    return [edge, filled | {"fillcolor": color, "name": text(name), "showlegend": True}]


def ratio_figure(scan: Scan) -> Figure:
    """With centers, the hazard ratio at an average one and the range at a new one; else the Cox estimate."""
    shown = [(each, estimate) for each in scan.candidates if (estimate := _estimate(each))]
    ranged: list[tuple[float, Travel]] = [(c.cutpoint, c.new_center) for c, _ in shown if c.new_center]
    few = len(scan.candidates) <= 8
    wide = [travel.hr_interval for _, travel in ranged]
    narrow = [(each.cutpoint, found.interval) for each, found in shown if each.new_center or scan.centers < 2]
    traces = _spans([x for x, _ in ranged], wide, "95% range at a new center", 0.15, few) if ranged else []
    traces += _spans([x for x, _ in narrow], [ends for _, ends in narrow], "95% interval", 0.28, few)
    colors = [PRIMARY if scan.centers < 2 or each.new_center else "#b8c1ca" for each, _ in shown]
    fills = [
        "#ffffff" if each.new_center and not each.new_center.excludes_one else color
        for (each, _), color in zip(shown, colors, strict=True)
    ]
    values = [estimate.value for _, estimate in shown]
    traces.append(
        _points(
            [each for each, _ in shown],
            values,
            marker={"size": 11 if few else 8, "color": fills, "line": {"color": colors, "width": 1.6}},
        )
    )
    traces.append(_best(scan, next(e.value for each, e in shown if each.cutpoint == scan.best.cutpoint)))
    ends = np.ravel([*wide, *(estimate.interval for _, estimate in shown)])
    title = "Cause-specific hazard ratio" if scan.wording.competing else "Hazard ratio"
    return figure(
        traces,
        height=420,
        xaxis=_cutpoint_axis(scan),
        yaxis=ratio_axis(f"{title}, at or above vs below", ends.min(), ends.max()),
        shapes=[rule(y=1)],
        hovermode="x",
    )


def statistic_figure(scan: Scan) -> Figure:
    """The evidence at each cutpoint, against what chance reaches with and without a search."""
    sizes = [abs(each.statistic) for each in scan.candidates]
    points = _points(
        list(scan.candidates),
        sizes,
        {"size": 6, "color": PRIMARY},
        mode="lines+markers",
        line={"width": 1.5, "color": PRIMARY},
    )
    bars = (
        (Z95, "p = 0.05, one cutpoint", MUTED, "top"),
        (scan.critical_value, "p = 0.05, after the search", ACCENT, "bottom"),
    )
    # The labels go where the curve is furthest from their lines.
    thirds = [part for part in np.array_split(np.abs(np.array(sizes) - scan.critical_value), 3) if len(part)]
    clear = int(np.argmax([part.min() for part in thirds]))
    place = {
        "xref": "x domain",
        "x": clear / 2,
        "xanchor": ("left", "center", "right")[clear],
        "showarrow": False,
    }
    return figure(
        [points, _best(scan, abs(scan.best.statistic))],
        height=300,
        xaxis=_cutpoint_axis(scan),
        yaxis=axis("Log-rank statistic", range=[0, 1.12 * max(*sizes, scan.critical_value + 0.3)]),
        shapes=[rule(y=y, color=color, dash="dash") for y, _, color, _ in bars],
        annotations=[
            place | {"y": y, "text": words, "yanchor": side, "font": {"color": color, "size": 12}}
            for y, words, color, side in bars
        ],
        hovermode="x",
        showlegend=False,
    )


def wins_figure(scan: Scan) -> Figure:
    """How often each cutpoint is the best in a bootstrap resample."""
    wins = [each.wins for each in scan.candidates]
    colors = [ACCENT if each.cutpoint == scan.best.cutpoint else PRIMARY for each in scan.candidates]
    stems = {"symmetric": False, "array": [0] * len(wins), "arrayminus": wins, "width": 0, "color": "#9db9cb"}
    return figure(
        [
            _points(
                list(scan.candidates),
                wins,
                marker={"size": 7, "color": colors},
                error_y=stems,
                cliponaxis=False,
            )
        ],
        height=300,
        xaxis=_cutpoint_axis(scan),
        yaxis=axis("Share of resamples", tickformat=".0%", rangemode="tozero"),
        hovermode="x",
    )
