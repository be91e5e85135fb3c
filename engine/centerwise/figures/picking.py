"""Dots that stand for centers, which the dashboard lets one pick and marks in every figure.

Such a trace has the `meta` "centers". Its `customdata` are the centers' names, percent-encoded. A position would
not do: it differs between analyses that leave out different patients.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike

from centerwise.figures.labels import short_labels
from centerwise.figures.theme import Trace, dots, line, text, translucent, whiskers
from centerwise.formatting import counted

LONGEST_NAME = 25
CROWD = 150
"""Beyond this many, centers run together, and the browser is slow to draw a mark for each."""


def size_text(patients: int, events: int) -> str:
    """For example "78 patients, 46 events"."""
    return f"{counted(patients, 'patient')}, {counted(events, 'event')}"


def _listed(values: ArrayLike) -> list[float | None]:
    """Not packed, since the browser looks up a picked center's place in it."""
    return [float(f"{value:.5g}") if math.isfinite(value) else None for value in np.asarray(values).tolist()]


def center_dots(
    x: ArrayLike,
    y: ArrayLike,
    centers: Sequence[str],
    facts: Iterable[Iterable[str]],
    marker: dict[str, Any],
    *,
    name: str = "",
    tagged: bool = True,
    in_order: bool = False,
) -> Trace:
    """A dot a center, with its name and its lines of `facts` on hover.

    A `tagged` one is named once picked. A crowd that is `in_order` is drawn as the line that its dots would form.
    """
    hover = [
        "<br>".join((f"<b>{text(center)}</b>", *lines)) for center, lines in zip(centers, facts, strict=True)
    ]
    trace = dots(x, y, name, marker, meta="centers", hovertext=hover, hoverinfo="text", cliponaxis=False)
    trace |= {"x": _listed(x), "y": _listed(y), "customdata": [quote(center) for center in centers]}
    if tagged:
        trace["text"] = [text(tag) for tag in short_labels(centers, LONGEST_NAME)]
    if len(centers) > CROWD:
        trace["marker"] = marker | {"line": {"width": 0}}  # outlines take a third of the time to draw
    if in_order and len(centers) > CROWD:
        trace |= {"mode": "lines", "line": {"color": marker["color"], "width": 3}}
    return trace


def center_intervals(
    rows: ArrayLike, low: ArrayLike, high: ArrayLike, color: str, width: float = 1.3
) -> Trace:
    """A level line for each center, or for a crowd the area that those lines would fill."""
    if np.size(rows) <= CROWD:
        return whiskers(rows, low, high, translucent(color, 0.55), width)
    x, y = np.append(low, np.flip(high)), np.append(rows, np.flip(rows))
    fill: Trace = {"fill": "toself", "fillcolor": translucent(color, 0.22)}
    return line(x, y, "", color, width=0, hoverinfo="skip", showlegend=False, **fill)
