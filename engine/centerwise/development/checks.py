"""Whether the model's assumptions hold: linearity, proportional hazards, and no patient with undue say.

The checks use the first completed data set, and take a frailty's center effects as known. A model with a
term in log time is checked without it.
"""

import numpy as np

from centerwise.development.fitted import Fitted
from centerwise.development.knots import harrell_knots
from centerwise.development.refitting import score_residuals
from centerwise.development.terms import Numeric
from centerwise.kernels.cox import Array, curvature, likelihood
from centerwise.kernels.refit import toggles
from centerwise.models.cox import fit_cox
from centerwise.models.curves import ChiSquareTest
from centerwise.models.hazards import ProportionalHazards, proportional_hazards
from centerwise.models.splines import spline_basis
from centerwise.values import Z95, Floats, Result

MOST_BINS = 12
EVENTS_FOR_A_BIN = 10
INFLUENTIAL = 8


class Residuals(Result):
    """Mean martingale residuals (observed less expected events) in bins of a number, with their 95% margins.

    `bend` is the score test for adding a four-knot spline's bends, where the term is not already a spline.
    """

    label: str
    x: Floats
    mean: Floats
    margin: Floats
    bend: ChiSquareTest | None


class Influence(Result):
    """The coefficient that a patient moves most, and by how many standard errors. Rows count from 1."""

    row: int
    name: str
    change: float


class Checks(Result):
    """`influential` lists the patients with the most say, and `hazards` tests proportional hazards."""

    residuals: tuple[Residuals, ...]
    influential: tuple[Influence, ...]
    hazards: ProportionalHazards


def check(fitted: Fitted) -> Checks | None:
    """The checks, or None for a model with no term."""
    first, names, cohort, sets = fitted.completed[0], fitted.terms.names, fitted.cohort, fitted.sets
    if not names:
        return None
    design, frailty = np.ascontiguousarray(first.design), first.estimates.frailty
    fit = fit_cox(sets, design, names) if fitted.log_time else first.estimates
    offset = frailty.effects[cohort.center.codes] if frailty and cohort.center else None
    predictor = design @ fit.coefficients + (0.0 if offset is None else offset)
    passed = likelihood(sets, predictor)[1:]
    information = design.T @ curvature(sets, *passed, design)

    def bend(x: Array) -> ChiSquareTest | None:
        knots = harrell_knots(x, 4)
        if len(knots) < 3:
            return None
        bends = np.ascontiguousarray(spline_basis(x, knots)[:, 1:])
        curved, p, size = curvature(sets, *passed, bends), len(names), len(names) + len(knots) - 2
        cross, martingale = design.T @ curved, sets.event - passed[2]
        score = np.concatenate((martingale @ design, martingale @ bends))
        wider = np.block([[information, cross], [cross.T, bends.T @ curved]])
        statistic = toggles(np.zeros(size), score, wider, np.arange(size) < p, np.array([p, size]))[0]
        return ChiSquareTest(statistic=statistic, df=size - p)

    residuals = []
    for term in fitted.terms.terms:
        x = first.frame[term.column].to_numpy() if isinstance(term, Numeric) else np.empty(0)
        if isinstance(term, Numeric) and len(np.unique(x)) > 2:
            bins = _binned(x, sets.event, passed[2])
            residuals.append(Residuals(label=term.label, bend=None if term.knots else bend(x), **bins))

    changes = score_residuals(sets, design, predictor) @ fit.covariance / np.sqrt(np.diag(fit.covariance))
    largest = np.abs(changes).argmax(axis=1)
    change = changes[np.arange(len(changes)), largest]
    return Checks(
        residuals=tuple(residuals),
        influential=tuple(
            Influence(row=cohort.rows[row] + 1, name=names[largest[row]], change=change[row])
            for row in np.argsort(-np.abs(change), kind="stable")[:INFLUENTIAL]
        ),
        hazards=proportional_hazards(
            sets,
            cohort.time,
            design,
            fit.coefficients,
            {term.label: range(span.start, span.stop) for term, span in fitted.terms.spans()},
            entry=cohort.entry,
            offset=offset,
        ),
    )


def _binned(x: Array, event: Array, expected: Array) -> dict[str, Array]:
    bins = int(np.clip(event.sum() // EVENTS_FOR_A_BIN, 3, MOST_BINS))
    _, value, counts = np.unique(x, return_inverse=True, return_counts=True)
    middle = 2 * np.cumsum(counts) - counts
    member = np.unique(middle * bins // (2 * len(x)), return_inverse=True)[1][value]
    size = np.bincount(member)
    return {
        "x": np.bincount(member, x) / size,
        "mean": np.bincount(member, event - expected) / size,
        "margin": Z95 * np.sqrt(np.maximum(np.bincount(member, expected), 0)) / size,
    }
