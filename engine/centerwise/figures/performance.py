"""Calibration and decision curves."""

import numpy as np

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
    packed,
    translucent,
)
from centerwise.performance.calibration import Calibration, DecisionCurve

_HEIGHT = 420


def _share_axis(title: str, top: float, **options: object) -> dict[str, object]:
    return axis(title, range=[0, top], tickformat=".0%" if top > 0.08 else ".2~%", **options)


def calibration_figure(calibration: Calibration, when: str) -> Figure:
    """Observed against predicted risk by the time `when`, over a strip that shows where the patients are."""
    points = [(point, point.observed) for point in calibration.points if point.observed]
    predicted = [point.predicted for point, _ in points]
    value, low, high = np.array([(seen.value, *seen.interval) for _, seen in points]).reshape(-1, 3).T
    ends = [*predicted, *high, calibration.expected]
    traces: list[Trace] = [line([0, 1], [0, 1], "Ideal", MUTED, width=1.3, dash="dot", hoverinfo="skip")]
    if curve := calibration.curve:
        hover = "Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>"
        traces += band(curve.predicted, curve.low, curve.high)
        traces.append(line(curve.predicted, curve.observed, "Smooth curve", hovertemplate=hover))
        ends += [curve.predicted[-1], curve.observed.max()]
    bars = {"array": packed(high - value), "arrayminus": packed(value - low), "thickness": 1.2, "width": 0}
    traces.append(
        dots(
            predicted,
            value,
            "Groups of patients",
            {"color": ACCENT, "size": 8},
            customdata=[point.patients for point, _ in points],
            error_y=bars,
            cliponaxis=False,
            hovertemplate="%{customdata:,} patients<br>Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>",
        )
    )
    bins = len(calibration.histogram)
    traces.append(
        {
            "type": "bar",
            "x": packed((np.arange(bins) + 0.5) / bins),
            "y": packed(calibration.histogram),
            "yaxis": "y2",
            "marker": {"color": translucent(MUTED, 0.45)},
            "showlegend": False,
            "hovertemplate": "%{y:,} patients near %{x:.0%}<extra></extra>",
        }
    )
    top = float(min(1.08 * max(ends), 1))
    return figure(
        traces,
        height=_HEIGHT,
        bargap=0.1,
        xaxis=_share_axis(f"Predicted risk by {when}", top, anchor="y2"),
        yaxis=_share_axis("Observed risk", top, domain=[0.15, 1]),
        yaxis2={"domain": [0, 0.1], "visible": False, "fixedrange": True},
    )


def decision_figure(decisions: DecisionCurve) -> Figure:
    """Net benefit for 100 patients, against the risk at which one would act."""
    thresholds, model, everyone = decisions.thresholds, 100 * decisions.model, 100 * decisions.everyone
    hover = {"hovertemplate": "%{y:.1f}"}
    top = float(max(model.max(), everyone.max(), 0.1))
    return figure(
        [
            line(thresholds, model, "Act on the prediction", PRIMARY, **hover),
            line(thresholds, everyone, "Act for all", ACCENT, width=1.6, dash="dash", **hover),
            line(thresholds, 0 * model, "For none", MUTED, width=1.3, dash="dot", **hover),
        ],
        height=_HEIGHT,
        hovermode="x unified",
        xaxis=_share_axis("Risk at which one would act", float(thresholds[-1])),
        yaxis=axis("Net benefit for 100 patients", range=[-0.2 * top, 1.08 * top]),
    )
