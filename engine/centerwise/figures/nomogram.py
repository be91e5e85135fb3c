"""A nomogram: rulers on which a risk can be worked out with a pencil."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from centerwise.data.timeline import round_step, tidy, time_words
from centerwise.development.bedside import Outlook
from centerwise.development.model import Model
from centerwise.development.nomogram import Nomogram, Scale
from centerwise.figures.labels import room_for
from centerwise.figures.theme import ACCENT, INK, Figure, axis, figure, margin, text
from centerwise.formatting import plain
from centerwise.kernels.cox import Array

_CHARACTER = 1.35  # the width of a label's character on the scale of 0 to 100, in a figure 700 pixels wide
_TICK = 0.11
_RISKS = np.array([50, 10, 90, 30, 70, 5, 95, 1, 99, 20, 80, 40, 60, 2, 15, 0.5, 0.1]) / 100


@dataclass
class _Drawing:
    """Rulers from the top down, each on a scale of 0 to 100."""

    titles: list[str] = field(default_factory=list)
    strokes: list[tuple[float | None, float | None]] = field(default_factory=list)
    labels: list[tuple[float, float, str]] = field(default_factory=list)
    marks: list[tuple[float, float]] = field(default_factory=list)

    def ruler(
        self,
        title: str,
        reach: tuple[float, float],
        ticks: Sequence[tuple[float, str, int]],
        mark: float | None,
        *,
        every: bool = False,
    ) -> None:
        """Ticks are (position, label, side), the most wanted first. Unless `every`, crowded ones go."""
        y = len(self.titles)
        self.titles.append(text(title))
        self.strokes += [(reach[0], y), (reach[1], y), (None, None)]
        placed: list[tuple[float, str, int]] = []
        for x, label, side in ticks:
            room = (
                abs(x - at) >= _CHARACTER * (len(label) + len(other) + 2) / 2
                for at, other, s in placed
                if s == side
            )
            if every or all(room):
                placed.append((x, label, side))
                self.strokes += [(x, y), (x, y + side * _TICK), (None, None)]
                self.labels.append((x, y + side * 2.5 * _TICK, text(label)))
        if mark is not None and -1 <= mark <= 101:
            self.marks.append((mark, y))


def _ticks(scale: Scale) -> list[tuple[float, str, int]]:
    """Where a curve turns back, its labels change sides. Levels take turns above and below."""
    if scale.continuous:
        rising = np.diff(scale.points, append=scale.points[-1]) > 0
        rising[-1] = rising[max(len(rising) - 2, 0)]
        sides = np.where(rising == rising[0], -1, 1)
    else:
        sides = np.where(np.argsort(np.argsort(scale.points)) % 2, 1, -1)
    ticks = list(zip(scale.points.tolist(), scale.labels, sides.tolist(), strict=True))
    return [ticks[0], ticks[-1], *sorted(ticks[1:-1], key=lambda tick: len(tick[1].rstrip("0")))]


def _round_values(low: float, high: float) -> Array:
    step = round_step(high - low, 14)
    return tidy(step * np.arange(np.ceil(low / step), np.floor(high / step) + 1))


def nomogram_figure(model: Model, nomogram: Nomogram, question: Outlook, *, marked: bool) -> Figure:
    """The points of each predictor, their total, the score and, where the score determines it, the risk."""
    drawing = _Drawing()
    drawing.ruler("Points", (0, 100), [(x, str(x), -1) for x in range(0, 101, 10)], None)
    for scale in nomogram.scales:
        title = f"{scale.name} (if {scale.condition})" if scale.condition else scale.name
        drawing.ruler(title, scale.reach, _ticks(scale), scale.mark, every=not scale.continuous)

    # The totals that real patients reach, since no one has the worst value of every predictor.
    low = max(nomogram.intercept, min(model.score_edges[0], question.score) - 0.25)
    high = min(
        nomogram.intercept + nomogram.slope * nomogram.most, max(model.score_edges[-1], question.score) + 0.25
    )

    def ruler(title: str, scores: Array, labels: Sequence[str]) -> None:
        x, mark = (100 * (values - low) / (high - low) for values in (scores, question.score))
        drawing.ruler(
            title,
            (0, 100),
            [(at, label, -1) for at, label in zip(np.asarray(x), labels, strict=True)],
            float(mark),
        )

    totals = _round_values(
        (low - nomogram.intercept) / nomogram.slope, (high - nomogram.intercept) / nomogram.slope
    )
    ruler("Total points", nomogram.intercept + nomogram.slope * totals, [plain(total) for total in totals])
    ruler("Risk score", scores := _round_values(low, high), [plain(score) for score in scores])
    if not (model.competing or model.log_time):
        scores = np.linspace(low, high, 400)
        risks = model.risk_of_scores(scores, question.time, question.stratum, question.center)
        shown = _RISKS[(risks[0] <= _RISKS) & (risks[-1] >= _RISKS)]
        title = f"Risk by {time_words(question.time, model.unit)}"
        ruler(title, np.interp(shown, risks, scores), [f"{100 * risk:g}%" for risk in shown])

    def trace(points: Sequence[tuple[float | None, ...]], **options: object) -> dict[str, object]:
        x, y = (
            [None if point[k] is None else round(float(point[k] or 0), 3) for point in points] for k in (0, 1)
        )
        return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip", "cliponaxis": False, **options}

    traces = [
        trace(drawing.strokes, mode="lines", line={"color": INK, "width": 1.2}),
        trace(
            [label[:2] for label in drawing.labels],
            mode="text",
            text=[label[2] for label in drawing.labels],
            textfont={"size": 12},
        ),
        trace(drawing.marks if marked else [], mode="markers", marker={"color": ACCENT, "size": 9}),
    ]
    rows = len(drawing.titles)
    return figure(
        traces,
        height=52 * rows + 24,
        xaxis={"visible": False, "range": [-3, 103], "fixedrange": True},
        yaxis=axis(
            tickvals=list(range(rows)),
            ticktext=drawing.titles,
            range=[rows - 0.5, -0.6],
            showgrid=False,
            showline=False,
            fixedrange=True,
        ),
        margin=margin(room_for(drawing.titles), top=8, bottom=8),
        showlegend=False,
    )
