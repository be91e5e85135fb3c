"""A developed model's effects, checks and validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from centerwise.development.checks import Residuals
from centerwise.development.effects import EffectCurve, TermSummary
from centerwise.development.optimism import RiskGroup, Stability
from centerwise.figures.labels import named_ticks, room_for, short_labels
from centerwise.figures.theme import (
    MUTED,
    PRIMARY,
    Figure,
    Trace,
    axis,
    band,
    dots,
    figure,
    group_color,
    line,
    margin,
    ratio_axis,
    rule,
    text,
)
from centerwise.formatting import ratio_estimate

ROW = 26
LONGEST_LABEL = 44


def _bars(below: np.ndarray, above: np.ndarray) -> dict[str, object]:
    sides = {"array": above.tolist(), "arrayminus": below.tolist()}
    return {"type": "data", "symmetric": False, "color": PRIMARY, "thickness": 1.6, "width": 0} | sides


def _rows(labels: Sequence[str], **options: Any) -> dict[str, object]:
    """An axis with one labeled row for each label, the first on top."""
    ticks: dict[str, Any] = named_ticks(range(len(labels)), labels)
    return axis(
        range=[len(labels) - 0.4, -0.6],
        showline=False,
        fixedrange=True,
        ticklabelstandoff=8,
        **ticks,
        **options,
    )


def _forest_labels(terms: Sequence[TermSummary]) -> list[tuple[str, ...]]:
    """Each row's one or two lines. Only the name is shortened: a comparison short of a word can read as its reverse."""
    names = short_labels([term.label for term in terms], LONGEST_LABEL)
    pairs = [
        (f"{name}:", each.between)
        for name, term in zip(names, terms, strict=True)
        for each in term.comparisons
    ]
    return [(whole,) if len(whole := " ".join(both)) <= LONGEST_LABEL else both for both in pairs]


def forest_figure(terms: Sequence[TermSummary]) -> Figure:
    """Each term's usual hazard ratios."""
    rows = [(term.label, each) for term in terms for each in term.comparisons]
    lines = _forest_labels(terms)
    value, low, high = np.array(
        [(each.hazard_ratio.value, *each.hazard_ratio.interval) for _, each in rows]
    ).T
    written = [ratio_estimate(each.hazard_ratio) for _, each in rows]
    points = dots(
        value,
        range(len(rows)),
        "",
        {"color": PRIMARY, "size": 9, "symbol": "square"},
        error_x=_bars(value - low, high - value),
        text=[
            f"{text(label)}: {text(each.between)}<br>{ratio}"
            for (label, each), ratio in zip(rows, written, strict=True)
        ],
        hovertemplate="%{text}<extra></extra>",
    )
    return figure(
        [points, {"type": "scatter", "x": [None], "y": [None], "yaxis": "y2"}],
        height=110 + (ROW + 12 * (max(map(len, lines)) - 1)) * max(len(rows), 3),
        margin=margin(room_for([part for each in lines for part in each]), room_for(written), 26),
        showlegend=False,
        xaxis=ratio_axis("Hazard ratio", low.min(), high.max()),
        yaxis=_rows(written) | {"ticktext": ["<br>".join(map(text, each)) for each in lines]},
        yaxis2=_rows(written, overlaying="y", side="right", showgrid=False),
        shapes=[rule(x=1)],
    )


def effect_figure(curve: EffectCurve, unit: str | None) -> Figure:
    """The hazard ratio along a predictor, or over time."""
    ratios = np.exp(np.clip(curve.lines, -20, 20))
    traces: list[Trace] = []
    for k, (label, (value, low, high)) in enumerate(zip(curve.labels, ratios, strict=True)):
        color = group_color(k, len(ratios)) if len(ratios) > 1 else PRIMARY
        hover = "%{x:.4~g}: hazard ratio %{y:.2f}<extra></extra>"
        traces += [
            *band(curve.x, low, high, color),
            line(curve.x, value, label, color, hovertemplate=hover),
        ]
    along = curve.label if curve.reference is not None else f"Time ({unit})" if unit else "Time"
    middle = ratios[:, 0]
    return figure(
        traces,
        height=300,
        margin=margin(top=44 if any(curve.labels) else 16),
        showlegend=any(curve.labels),
        xaxis=axis(along),
        yaxis=ratio_axis(
            "Hazard ratio", max(ratios.min(), middle.min() / 4), min(ratios.max(), middle.max() * 4)
        ),
        shapes=[rule(y=1)],
    )


def residual_figure(residuals: Residuals) -> Figure:
    """Mean martingale residuals along a predictor."""
    points = dots(
        residuals.x,
        residuals.mean,
        "",
        {"color": PRIMARY, "size": 8},
        error_y=_bars(residuals.margin, residuals.margin),
        hovertemplate="%{x:.4~g}: %{y:.3f}<extra></extra>",
    )
    return figure(
        [points],
        height=280,
        margin=margin(76, top=16),
        xaxis=axis(residuals.label),
        yaxis=axis("Mean martingale residual"),
        shapes=[rule(y=0)],
    )


def corrected_calibration_figure(groups: Sequence[RiskGroup], when: str) -> Figure:
    """Observed against predicted risk, before and after the correction for optimism."""
    predicted = [group.predicted for group in groups]
    value, low, high = np.array([(group.corrected.value, *group.corrected.interval) for group in groups]).T
    observed, hover = [group.observed for group in groups], "predicted %{x:.1%}, observed %{y:.1%}"
    least, most = min(*predicted, low.min()), max(*predicted, high.max(), 1e-3)
    room = 0.08 * (most - least)
    scale = {
        "range": [max(least - room, 0), min(most + room, 1.02)],
        "tickformat": ".0%" if most - least > 0.08 else ".1%",
    }
    return figure(
        [
            line([0, 1], [0, 1], "Ideal", MUTED, width=1.2, dash="dot", hoverinfo="skip"),
            dots(
                predicted,
                observed,
                "Apparent",
                {"color": MUTED, "size": 9, "symbol": "circle-open"},
                hovertemplate=hover,
            ),
            line(
                predicted,
                value,
                "Corrected",
                width=1.6,
                mode="lines+markers",
                marker={"size": 8},
                error_y=_bars(value - low, high - value),
                hovertemplate=hover,
            ),
        ],
        height=400,
        margin=margin(72),
        xaxis=axis(f"Predicted risk by {when}", **scale),
        yaxis=axis("Observed risk", **scale),
    )


def stability_figure(stability: Sequence[Stability], selected: Sequence[str]) -> Figure:
    """How often the resamples kept each term."""
    ranked = sorted(stability, key=lambda term: -term.kept)
    labels, traces = short_labels([term.label for term in ranked], LONGEST_LABEL), []
    for name, color, chosen in (("In the model", PRIMARY, True), ("Dropped", "#aab4be", False)):
        rows = [row for row, term in enumerate(ranked) if (term.label in selected) == chosen]
        shares = [ranked[row].kept for row in rows]
        bars = {"type": "bar", "orientation": "h", "x": shares, "y": rows, "width": 0.7, "name": name}
        traces.append(bars | {"marker": {"color": color}, "hovertemplate": "%{x:.0%}<extra></extra>"})
    return figure(
        traces,
        height=max(100 + 20 * len(ranked), 400),
        margin=margin(room_for(labels) + 16, 28),
        barmode="overlay",
        xaxis=axis("Resamples that kept the term", range=[0, 1.02], tickformat=".0%"),
        yaxis=_rows(labels, showgrid=False),
    )
