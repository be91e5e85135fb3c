"""Whether hazard ratios stay constant over time (Grambsch and Therneau, 1994)."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from centerwise.kernels import cox as kernel
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.curves import ChiSquareTest, kaplan_meier
from centerwise.values import Z95, Floats, Result

Transform = Literal["km", "rank", "identity"]

_POINTS = 30  # averages of residuals to draw: single ones say little, and would be patient values


class TermOverTime(Result):
    """One term's test, and its scaled Schoenfeld residuals, which estimate the coefficient at each time.

    For a term of several columns the coefficient is that of the term's fitted sum, 1 on average.
    `residual` holds means over runs of events at `time`; `smooth`, `low` and `high` a cubic through all.
    """

    name: str
    test: ChiSquareTest
    coefficient: float
    time: Floats
    residual: Floats
    smooth: Floats
    low: Floats
    high: Floats


class ProportionalHazards(Result):
    """Score tests of a coefficient that changes with (transformed) time, as R's `cox.zph`."""

    terms: tuple[TermOverTime, ...]
    overall: ChiSquareTest


def _time_scale(sets: RiskSets, time: Array, entry: Array | None, transform: Transform) -> Array:
    """The transformed time of each row."""
    if transform == "km":
        return 1 - kaplan_meier(time, sets.event, entry).step(time, before=True)
    if transform == "rank":
        ordered = np.sort(time)
        return (np.searchsorted(ordered, time) + np.searchsorted(ordered, time, side="right") + 1) / 2
    return time


def proportional_hazards(
    sets: RiskSets,
    time: Array,
    x: Array,
    coefficients: Array,
    terms: Mapping[str, Sequence[int]],
    *,
    entry: Array | None = None,
    offset: Array | None = None,
    transform: Transform = "km",
) -> ProportionalHazards:
    """Test each term, given as its columns of `x`, at the fitted coefficients. Rows have weight 1.

    A frailty model passes its predicted center effects as the `offset`.
    """
    scale = x.std(axis=0)
    design, beta = np.ascontiguousarray((x - x.mean(axis=0)) / scale), coefficients * scale
    predictor = design @ beta if offset is None else design @ beta + offset
    _, risk, steps, expected = kernel.likelihood(sets, predictor)
    events = np.flatnonzero(sets.event)
    events = events[np.argsort(time[events], kind="stable")]
    slot = sets.exit[events]
    g = _time_scale(sets, time, entry, transform)[events]
    g = (g - g.mean()) / g.std() if np.ptp(g) else np.zeros(len(g))
    by_slot = np.zeros(len(sets.deaths))
    by_slot[slot] = g

    def information(power: int) -> Array:
        scaled = steps * by_slot[:, None] ** power
        cumulative = np.cumsum(scaled[:, kernel.HAZARD])
        exposure = (
            cumulative[sets.exit] - cumulative[sets.entry] - sets.event * scaled[sets.exit, kernel.TIED]
        )
        return design.T @ kernel.curvature(sets, risk, scaled, risk * exposure if power else expected, design)

    at_risk, dying = kernel.risk_sums(sets, risk, design)
    means = steps[slot, kernel.HAZARD, None] * at_risk[slot] - steps[slot, kernel.TIED, None] * dying[slot]
    schoenfeld = design[events] - means / sets.deaths[slot, None]
    constant, cross = information(0), information(1)
    score = g @ schoenfeld - cross @ np.linalg.solve(constant, schoenfeld.sum(axis=0))
    variance = information(2) - cross @ np.linalg.solve(constant, cross)

    def test(columns: Sequence[int]) -> ChiSquareTest:
        values, vectors = np.linalg.eigh(variance[np.ix_(columns, columns)])
        seen = values > 1e-10 * len(events)
        statistic = ((score[list(columns)] @ vectors)[seen] ** 2 / values[seen]).sum()
        return ChiSquareTest(statistic=statistic, df=int(seen.sum()))

    # One column a term: its own, or its fitted sum.
    combine = np.zeros((len(beta), len(terms)))
    for position, columns in enumerate(map(list, terms.values())):
        combine[columns, position] = beta[columns] if len(columns) > 1 else scale[columns]
    inverse = np.linalg.pinv(combine.T @ constant @ combine, hermitian=True)
    fitted = np.array([coefficients[columns[0]] if len(columns) == 1 else 1.0 for columns in terms.values()])
    residuals = fitted + len(events) * schoenfeld @ combine @ inverse

    # Tied events stay in one run, so that the order of the rows changes nothing.
    rank = np.searchsorted(time[events], time[events])
    run = np.unique(rank * min(_POINTS, max(len(events) // 10, 1)) // len(events), return_inverse=True)[1]

    def averaged(values: Array) -> Array:
        return np.bincount(run, values) / np.bincount(run)

    basis = np.linalg.qr(np.vander(rank / len(events), min(4, run.max() + 1)))[0]
    shown = np.column_stack([averaged(column) for column in basis.T])
    smooth = shown @ (basis.T @ residuals)
    margin = Z95 * np.sqrt(np.outer((shown**2).sum(axis=1), len(events) * np.diag(inverse)))
    return ProportionalHazards(
        terms=tuple(
            TermOverTime(
                name=name,
                test=test(columns),
                coefficient=fitted[position],
                time=averaged(time[events]),
                residual=averaged(residuals[:, position]),
                smooth=smooth[:, position],
                low=smooth[:, position] - margin[:, position],
                high=smooth[:, position] + margin[:, position],
            )
            for position, (name, columns) in enumerate(terms.items())
        ),
        overall=test(range(len(beta))),
    )
