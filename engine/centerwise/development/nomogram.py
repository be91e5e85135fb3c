"""A model's score as points that add up, one scale for each predictor."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from centerwise.data.timeline import round_step, tidy
from centerwise.development.model import Model
from centerwise.development.predictor import Predictor
from centerwise.development.terms import Interaction, as_level
from centerwise.formatting import plain
from centerwise.kernels.cox import Array

MOST_SCALES = 40


@dataclass(frozen=True)
class Scale:
    """The points for each of a predictor's `labels`, in rising order of its value.

    A predictor that interacts has a scale for each value of the other, which `condition` names.
    `reach` is the lowest and highest points, and `mark` the patient's, if this scale is theirs.
    """

    name: str
    condition: str
    labels: tuple[str, ...]
    points: Array
    reach: tuple[float, float]
    continuous: bool
    mark: float | None


@dataclass(frozen=True)
class Nomogram:
    """The score is `intercept` plus `slope` times the total points, which are at most `most`."""

    scales: tuple[Scale, ...]
    intercept: float
    slope: float
    most: float


def nomogram(model: Model, values: Mapping[str, float | str]) -> Nomogram | None:
    """The scales, marked for a patient. None if no predictor matters, or if there would be too many scales.

    Predictors move from their typical values one at a time, those with levels first. Each move's change in
    the score depends only on the earlier predictors that it interacts with, and the changes add up exactly.
    """
    order = sorted(model.predictors, key=lambda each: not each.levels)
    pairs = {frozenset(term.columns) for term in model.terms.terms if isinstance(term, Interaction)}
    partners = [
        [other for other in order[:j] if {other.name, each.name} in pairs] for j, each in enumerate(order)
    ]
    if not order or sum(np.prod([len(_stops(p)) for p in group]) for group in partners) > MOST_SCALES:
        return None
    typical = {each.name: each.value(each.typical) for each in order}
    plans, rows = [], []
    for each, group in zip(order, partners, strict=True):
        for chosen in product(*map(_stops, group)):
            given = dict(zip((other.name for other in group), chosen, strict=True))
            labels = each.levels or _ticks(each)
            dense = np.linspace(*each.range, 25) if each.range and not each.levels else ()
            own = [each.typical, values[each.name], *labels, *dense]
            plans.append((each, given, labels, len(own)))
            others = typical | {other.name: other.value(given[other.name]) for other in group}
            rows += [others | {each.name: each.value(value)} for value in own]
    scores = model.score(pd.DataFrame(rows))
    changes = [part[1:] - part[0] for part in np.split(scores, np.cumsum([plan[3] for plan in plans])[:-1])]
    lowest, highest = dict.fromkeys(typical, 0.0), dict.fromkeys(typical, 0.0)
    for (each, *_), change in zip(plans, changes, strict=True):
        lowest[each.name] = min(lowest[each.name], change[1:].min())
        highest[each.name] = max(highest[each.name], change[1:].max())
    spans = [highest[name] - lowest[name] for name in typical]
    if not (slope := max(spans) / 100):
        return None
    scales = []
    for (each, given, labels, _), change in zip(plans, changes, strict=True):
        points = (change - lowest[each.name]) / slope
        theirs = all(as_level(values[name]) == level for name, level in given.items())
        scales.append(
            Scale(
                name=each.name,
                condition=", ".join(f"{name} {level}" for name, level in given.items()),
                labels=labels,
                points=points[1 : 1 + len(labels)],
                reach=(points[1:].min(), points[1:].max()),
                continuous=not each.levels,
                mark=float(points[0]) if theirs else None,
            )
        )
    return Nomogram(tuple(scales), float(scores[0]) + sum(lowest.values()), slope, sum(spans) / slope)


def _stops(predictor: Predictor) -> tuple[str, ...]:
    """The values of a predictor at which its partner gets a scale."""
    if predictor.range is None or predictor.levels:
        return predictor.levels
    return tuple(dict.fromkeys((plain(predictor.range[0]), predictor.typical, plain(predictor.range[1]))))


def _ticks(predictor: Predictor) -> tuple[str, ...]:
    """Round values, closer together on the side of the median where a skewed predictor's patients crowd."""
    low, high = predictor.range or (0.0, 1.0)
    ticks = [low, high]
    whole = all(float(each).is_integer() for each in (low, high, predictor.typical)) and high - low >= 5
    for end in (high, min(high, low + 3 * (float(predictor.typical) - low))):
        if end > low:
            step = max(round_step(end - low, 10), whole)  # a count has no halves
            ticks += tidy(step * np.arange(np.ceil(low / step), np.floor(end / step) + 1)).tolist()
    return tuple(plain(tick) for tick in sorted(set(ticks)) if low <= tick <= high)
