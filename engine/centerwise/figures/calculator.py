"""Figures of one patient's risk, and of where the patient stands in the study."""

from typing import Any

import numpy as np

from centerwise.data.timeline import YEAR
from centerwise.development.bedside import Course, Outlook
from centerwise.development.model import Model
from centerwise.figures.theme import (
    ACCENT,
    INK,
    MUTED,
    PRIMARY,
    Figure,
    Trace,
    axis,
    band,
    dots,
    figure,
    line,
    margin,
    packed,
    rule,
    text,
    translucent,
)

_SPARED, _WELL = "#009e73", "#cfd8e0"


def arm_name(model: Model, course: Course) -> str:
    """For example "chemotherapy = yes"."""
    return "This patient" if course.level is None else f"{model.treatment} = {course.level}"


def _dot(x: float, y: float, color: str) -> Trace:
    marker = {"color": color, "size": 11, "line": {"color": "#ffffff", "width": 2}}
    return dots([x], [y], "", marker, hoverinfo="skip", cliponaxis=False)


def survival_curves(model: Model, outlook: Outlook) -> Figure:
    """The chance of not having had the event, with and without treatment where there is one."""
    scale, unit = 1.0, model.unit
    if unit in YEAR and outlook.times[-1] >= 3 * YEAR[unit]:
        scale, unit = YEAR[unit], "years"
    x, benefit = outlook.times / scale, outlook.benefit
    courses = (
        ((benefit.control, ACCENT), (benefit.treated, PRIMARY)) if benefit else ((outlook.course, PRIMARY),)
    )
    traces = []
    for course, color in courses:
        traces += band(x, 1 - course.high, 1 - course.low, color)
    for course, color in courses:
        traces.append(
            line(x, 1 - course.curve, arm_name(model, course), color, hovertemplate="%{y:.1%}<extra></extra>")
        )
        traces.append(_dot(outlook.time / scale, 1 - course.risk.value, color))
    return figure(
        traces,
        xaxis=axis(unit.capitalize() if unit else "Time", range=[0, x[-1]], hoverformat=".3~r"),
        yaxis=axis("Chance of not having had the event", range=[0, 1.02], tickformat=".0%"),
        margin=margin(76, top=56 if benefit else 16),
        shapes=[rule(x=outlook.time / scale)],
        showlegend=benefit is not None,
        hovermode="x",
    )


def people(outlook: Outlook) -> int:
    """How many patients to picture: a thousand where a hundred would hardly show the risk."""
    benefit = outlook.benefit
    highest = (
        max(benefit.control.risk.value, benefit.treated.risk.value) if benefit else outlook.course.risk.value
    )
    return 100 if highest >= 0.02 else 1000


def icon_array(model: Model, outlook: Outlook) -> Figure:
    """Patients like this one, colored by what happens to them."""
    total, benefit = people(outlook), outlook.benefit
    groups = [(round(total * outlook.course.risk.value), "have the event", ACCENT, "circle")]
    if benefit:
        better, worse = sorted((benefit.control, benefit.treated), key=lambda course: course.risk.value)
        fewer, more = (round(total * course.risk.value) for course in (better, worse))
        groups = [
            (fewer, "have the event either way", ACCENT, "circle"),
            (more - fewer, f"avoid it only with {arm_name(model, better)}", _SPARED, "diamond"),
        ]
    groups.append((total - sum(group[0] for group in groups), "do not have it", _WELL, "circle"))
    across, size = (10, 21) if total == 100 else (40, 7)
    traces, start = [], 0
    for count, meaning, color, symbol in groups:
        rows, columns = np.divmod(np.arange(start, start + count), across)
        start += count
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": columns.tolist() or [None],
                "y": rows.tolist() or [None],
                "name": text(f"{count:,} {meaning}"),
                "marker": {
                    "color": color,
                    "size": size * (0.8 if symbol == "diamond" else 1),
                    "symbol": symbol,
                },
                "hoverinfo": "name",
            }
        )
    hidden = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return figure(
        traces,
        xaxis=hidden | {"range": [-0.6, across - 0.4]},
        yaxis=hidden | {"range": [total / across - 0.4, -0.6], "scaleanchor": "x"},
        margin=margin(8, 8, 8, 76),
        legend={
            "x": 0.5,
            "xanchor": "center",
            "y": -0.02,
            "yanchor": "top",
            "itemclick": False,
            "itemdoubleclick": False,
            "itemsizing": "constant",
        },
        showlegend=True,
    )


def _score_axis(model: Model, outlook: Outlook | None) -> dict[str, Any]:
    low, high = model.score_edges[[0, -1]]
    if outlook:
        low, high = min(low, outlook.score), max(high, outlook.score)
    room = 0.03 * (high - low)
    return axis("Risk score", range=[float(low - room), float(high + room)])


def _marked(outlook: Outlook | None) -> dict[str, Any]:
    if outlook is None:
        return {"margin": margin(76, top=16)}
    label = {
        "text": "This patient",
        "x": outlook.score,
        "y": 1,
        "yref": "paper",
        "xanchor": "right" if outlook.rank > 0.9 else "left" if outlook.rank < 0.1 else "center",
        "yanchor": "bottom",
        "showarrow": False,
    }
    return {
        "shapes": [rule(x=outlook.score, color=INK)],
        "annotations": [label],
        "margin": margin(76, top=24),
    }


def score_histogram(model: Model, outlook: Outlook | None) -> Figure:
    """The scores of the study's patients."""
    edges = model.score_edges
    bars = {
        "type": "bar",
        "x": packed((edges[:-1] + edges[1:]) / 2),
        "y": model.score_counts.tolist(),
        "width": float(edges[1] - edges[0]) * 0.92,
        "marker": {"color": translucent(PRIMARY, 0.6)},
        "hovertemplate": "%{y:,} patients near %{x:.2f}<extra></extra>",
    }
    return figure(
        [bars], height=300, xaxis=_score_axis(model, outlook), yaxis=axis("Patients"), **_marked(outlook)
    )


def score_to_risk(model: Model, question: Outlook, *, marked: bool) -> Figure:
    """The risk at each score, at the question's time, stratum and center."""
    outlook = question if marked else None
    across = _score_axis(model, outlook)
    scores = np.linspace(across["range"][0], across["range"][1], 80)
    risks = model.risk_of_scores(scores, question.time, question.stratum, question.center)
    traces = [line(scores, risks, "", PRIMARY, hovertemplate="Score %{x:.2f}: %{y:.1%}<extra></extra>")]
    if outlook:
        traces.append(_dot(outlook.score, outlook.course.risk.value, MUTED))
    up = axis("Risk", tickformat="~%", rangemode="tozero")
    return figure(traces, height=300, xaxis=across, yaxis=up, showlegend=False, **_marked(outlook))
