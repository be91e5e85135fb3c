"""What each term does: its hazard ratios, its curve and its tests."""

import numpy as np
import pandas as pd

from centerwise.development.fitted import Fitted
from centerwise.development.inference import Inference, WaldTest
from centerwise.development.terms import Categorical, Component, Interaction, Numeric, Term, as_level
from centerwise.kernels.cox import Array
from centerwise.values import Estimate, Floats, Result

POINTS = 60


class Comparison(Result):
    """A hazard ratio, such as that of "61 vs 42", at the center of any predictor that modifies it."""

    between: str
    hazard_ratio: Estimate


class TermSummary(Result):
    """A term. `test` covers its interactions and log time too; `nonlinear` a spline's bends, in those too."""

    label: str
    form: str
    comparisons: tuple[Comparison, ...]
    test: WaldTest
    nonlinear: WaldTest | None


class EffectCurve(Result):
    """Log hazard ratios along `x`, against the value `reference`.

    `lines` is (lines, 3, points): the value and its interval, with one line for each of `labels`, which
    are values of a predictor that modifies this one. A curve over time has no reference.
    """

    label: str
    x: Floats
    reference: float | None
    labels: tuple[str, ...]
    lines: Floats


def summarize(fitted: Fitted, inference: Inference) -> tuple[TermSummary, ...]:
    """Each term of the model, then any term in log time."""
    spans, size, summaries = list(fitted.terms.spans()), len(fitted.names), []
    timed = list(range(len(fitted.terms.names), size))
    for term, span in spans:
        own = list(range(span.start, span.stop))
        related, bends = list[int](), own[1:]
        for other, place in spans:
            if isinstance(other, Interaction) and term in (other.left, other.right):
                columns = np.arange(place.start, place.stop).reshape(len(other.left.names), -1)
                related += columns.ravel().tolist()
                bends += (columns[1:] if term == other.left else columns[:, 1:]).ravel().tolist()
        related += timed if fitted.log_time and fitted.log_time.label == term.label else []
        comparisons = []
        for between, difference in _differences(term, fitted.cohort.columns):
            weights = np.zeros(size)
            weights[span] = difference
            comparisons.append(Comparison(between=between, hazard_ratio=inference.ratio(weights)))
        summaries.append(
            TermSummary(
                label=term.label,
                form=term.form,
                comparisons=tuple(comparisons),
                test=inference.test(own + related),
                nonlinear=inference.test(bends) if isinstance(term, Numeric) and term.knots else None,
            )
        )
    if fitted.log_time:
        label, test = f"{fitted.log_time.label} × log(time)", inference.test(timed)
        summaries.append(TermSummary(label=label, form="log time", comparisons=(), test=test, nonlinear=None))
    return tuple(summaries)


def curves(fitted: Fitted, inference: Inference) -> tuple[EffectCurve, ...]:
    """A curve for each number with more than a few values, and for each hazard ratio that changes with time."""
    observed, size, found = fitted.cohort.columns, len(fitted.names), []
    spans = list(fitted.terms.spans())
    for term, span in spans:
        if not isinstance(term, Numeric) or observed[term.column].nunique() < 3:
            continue
        low, middle, high = _quantiles(observed[term.column], (0.01, 0.5, 0.99))
        low, high = (low, high) if low < high else _quantiles(observed[term.column], (0, 1))
        # A skewed predictor bends most where its patients crowd.
        crowd = np.clip(np.nanquantile(observed[term.column], np.linspace(0.02, 0.98, 25)), low, high)
        x = np.union1d(np.linspace(low, high, POINTS), [middle, *crowd])
        weights = np.zeros((len(x), size))
        weights[:, span] = term.basis(x) - term.basis(np.array([middle]))
        labels, lines = [""], [inference.contrasts(weights)]
        for product, place in spans:
            if isinstance(product, Interaction) and term in (product.left, product.right):
                other = product.right if product.left == term else product.left
                labels, lines = [], []
                for value in _landmarks(other, observed)[:6]:
                    design = product.design(pd.DataFrame({term.column: x, other.column: value}))
                    weights[:, place] = design - design[np.searchsorted(x, middle)]
                    labels.append(f"{other.column} = {as_level(value)}")
                    lines.append(inference.contrasts(weights))
                break
        found.append(EffectCurve(label=term.label, x=x, reference=middle, labels=tuple(labels), lines=lines))
    if clock := fitted.log_time:
        term, span = next(each for each in spans if each[0].label == clock.label)
        events = np.maximum(fitted.cohort.time[fitted.cohort.event], clock.floor)
        low, high = np.quantile(events, (0.02, 0.98))
        x, labels, lines = np.linspace(low, high, POINTS), [], []
        for between, difference in _differences(term, observed)[:6]:
            weights = np.zeros((POINTS, size))
            weights[:, span] = difference
            weights[:, len(fitted.terms.names) :] = clock.at(x)[:, None] * weights[:, list(clock.positions)]
            labels.append(between)
            lines.append(inference.contrasts(weights))
        found.append(EffectCurve(label=term.label, x=x, reference=None, labels=tuple(labels), lines=lines))
    return tuple(found)


def _quantiles(column: pd.Series, shares: tuple[float, ...]) -> list[float]:
    """Values that occur, to three figures of their range, and never outside it."""
    x = column.to_numpy(dtype=np.float64)
    x = x[~np.isnan(x)]
    values = np.quantile(x, shares, method="nearest")
    digits = 2 - int(np.floor(np.log10(np.ptp(values) or np.ptp(x))))
    return np.clip(values.round(digits), x.min(), x.max()).tolist()


def _landmarks(term: Numeric | Categorical, observed: pd.DataFrame) -> list:
    """The levels; or the quartiles, or where those are tied, values further out."""
    if isinstance(term, Categorical):
        return list(term.levels)
    pairs = (_quantiles(observed[term.column], (share, 1 - share)) for share in (0.25, 0.1, 0))
    return next(pair for pair in pairs if pair[0] < pair[1])


def _differences(term: Term, observed: pd.DataFrame) -> list[tuple[str, Array]]:
    """The term's usual comparisons, each with the difference that it makes to the term's columns."""
    if isinstance(term, Component):
        return [("per SD", np.ones(1))]
    if isinstance(term, Interaction):
        return []
    first, *others = values = _landmarks(term, observed)
    design = term.design(pd.DataFrame({term.column: values}))
    return [
        (f"{as_level(value)} vs {as_level(first)}", design[k] - design[0])
        for k, value in enumerate(others, 1)
    ]
