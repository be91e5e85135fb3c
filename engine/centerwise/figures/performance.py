"""Calibration and decision curves."""

import numpy as np

from centerwise.figures import theme
from centerwise.figures.theme import ACCENT, MUTED, PRIMARY, Figure, Trace
from centerwise.performance.calibration import Calibration, DecisionCurve

HEIGHT = 420


def _share_axis(title: str, top: float, **options: object) -> dict[str, object]:
    return theme.axis(title, range=[0, top], tickformat=".0%" if top > 0.08 else ".2~%", **options)


def calibration_figure(calibration: Calibration, when: str) -> Figure:
    """Observed against predicted risk by the time `when`, over a strip that shows where the patients are."""
    points = [(point, point.observed) for point in calibration.points if point.observed]
    predicted = [point.predicted for point, _ in points]
    value, low, high = np.array([(seen.value, *seen.interval) for _, seen in points]).reshape(-1, 3).T
    ends = [*predicted, *high, calibration.expected]
    traces: list[Trace] = [
        theme.line([0, 1], [0, 1], "Ideal", MUTED, width=1.3, dash="dot", hoverinfo="skip")
    ]
    if curve := calibration.curve:
        hover = "Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>"
        traces += theme.band(curve.predicted, curve.low, curve.high)
        traces.append(theme.line(curve.predicted, curve.observed, "Smooth curve", hovertemplate=hover))
        ends += [curve.predicted[-1], curve.observed.max()]
    traces.append(
        {
            "type": "scatter",
            "mode": "markers",
            "name": "Groups of patients",
            "x": predicted,
            "y": value.tolist(),
            "customdata": [point.patients for point, _ in points],
            "error_y": {
                "array": (high - value).tolist(),
                "arrayminus": (value - low).tolist(),
                "thickness": 1.2,
                "width": 0,
            },
            "marker": {"color": ACCENT, "size": 8},
            "cliponaxis": False,
            "hovertemplate": (
                "%{customdata:,} patients<br>Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>"
            ),
        }
    )
    bins = len(calibration.histogram)
    traces.append(
        {
            "type": "bar",
            "x": theme.packed((np.arange(bins) + 0.5) / bins),
            "y": theme.packed(calibration.histogram),
            "yaxis": "y2",
            "marker": {"color": theme.translucent(MUTED, 0.45)},
            "showlegend": False,
            "hovertemplate": "%{y:,} patients near %{x:.0%}<extra></extra>",
        }
    )
    top = float(min(1.08 * max(ends), 1))
    return theme.figure(
        traces,
        height=HEIGHT,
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
    return theme.figure(
        [
            theme.line(thresholds, model, "Act on the prediction", PRIMARY, **hover),
            theme.line(thresholds, everyone, "Act for all", ACCENT, width=1.6, dash="dash", **hover),
            theme.line(thresholds, 0 * model, "For none", MUTED, width=1.3, dash="dot", **hover),
        ],
        height=HEIGHT,
        hovermode="x unified",
        xaxis=_share_axis("Risk at which one would act", float(thresholds[-1])),
        yaxis=theme.axis("Net benefit for 100 patients", range=[-0.2 * top, 1.08 * top]),
    )
