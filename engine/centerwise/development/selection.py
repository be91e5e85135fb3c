"""Selecting whole terms. An interaction is in the model only while both of its main effects are."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from centerwise.development.candidates import Layout
from centerwise.development.refitting import EXACT, Quadratic, Refitter
from centerwise.development.specification import SelectionSpec
from centerwise.kernels.cox import Array
from centerwise.kernels.refit import Mask, toggles

# In a resample, or among very many terms, a move is not refitted if it would lose even with its foretold χ²
# wrong by this factor, and then by the slack.
DOUBT, SLACK = 2.5, 0.05
MOST_TERMS_TRIED = 40


class Move(NamedTuple):
    """A term added or dropped, with its χ², or in a step-down the R² that remains."""

    term: int
    added: bool
    statistic: float


class Selected(NamedTuple):
    """The terms that remain, their fit, and the moves that led there."""

    kept: frozenset[int]
    fit: Quadratic
    moves: tuple[Move, ...]


def select(
    layout: Layout, full: Quadratic, rule: SelectionSpec, events: float, refitter: Refitter | None
) -> Selected:
    """Make the best move until none helps. With no `refitter`, every model is foretold from the full one.

    The sample size in AICc and BIC is the number of events. Backward selection by foretold information
    criteria follows Harrell's fast rule: it goes on while all the dropped terms together are worth dropping.
    """

    def cost(term: int, statistic: float) -> float:
        """Below zero for a move that helps."""
        sign = -1 if term in kept else 1
        if criterion == "p":
            return sign * math.log(max(chdtrc(sizes[term], max(statistic, 0)), 1e-300) / rule.alpha)
        if criterion == "aicc":
            df = sum(sizes[j] for j in kept)
            return _aicc(df + sign * sizes[term], events) - _aicc(df, events) - sign * statistic
        return sign * (price * sizes[term] - statistic)

    def move_to(active: Mask) -> Quadratic:
        return refitter.fit(active, fit, fresh=exact) if refitter else fit.restricted(active)

    criterion, sizes = rule.criterion, layout.df
    price = math.log(events) if criterion == "bic" else 2.0
    exact = refitter is not None and refitter.tolerance == EXACT
    try_all = exact and len(sizes) <= MOST_TERMS_TRIED
    backward = rule.direction == "backward"
    pooled = backward and refitter is None and rule.criterion != "p"
    kept = frozenset(range(len(layout.df))) if backward else layout.forced
    active, fit = _active(layout, kept, len(full.beta)), full
    if not backward:
        fit = move_to(active)
    moves, seen, credit = list[Move](), {kept}, 0.0
    while True:
        foretold = toggles(*fit[:3], active, layout.edges).tolist()
        possible = _droppable(layout, kept) if rule.direction != "forward" else []
        if not backward:
            possible += [j for j, needs in enumerate(layout.parents) if j not in kept and kept >= set(needs)]
        least, best = credit, None
        for foretold_cost, term in sorted([(cost(j, foretold[j]), j) for j in possible]):
            if refitter is None and foretold_cost >= least:
                break
            hope = foretold[term] / DOUBT - SLACK if term in kept else foretold[term] * DOUBT + SLACK
            if (refitter and not try_all and cost(term, hope) >= least) or kept ^ {term} in seen:
                continue
            changed = _toggled(layout, active, term)
            trial = move_to(changed)
            statistic = 2 * abs(trial.loglik - fit.loglik)
            if (true_cost := cost(term, statistic)) < least:
                least, best = true_cost, (Move(term, term not in kept, statistic), changed, trial)
        if best is None:
            return Selected(kept, fit, tuple(moves))
        move, active, fit = best
        kept ^= {move.term}
        credit -= least if pooled else 0
        moves.append(move)
        seen.add(kept)


def step_down(layout: Layout, full: Quadratic, design: Array, weight: Array, r_squared: float) -> Selected:
    """Drop the terms that the full model's score misses least, while the rest explain `r_squared` of it."""
    centered = design - weight @ design / weight.sum()
    spread, beta = centered.T @ (weight[:, None] * centered), full.beta[: design.shape[1]]
    # Least squares is a quadratic too: scaled so, twice its height is R² - 1.
    regression = Quadratic(beta, np.zeros(len(beta)), spread / (beta @ spread @ beta or 1.0), 0.0)
    kept, moves = frozenset(range(len(layout.df))), []
    while possible := _droppable(layout, kept):
        losses = toggles(*regression[:3], layout.active(kept), layout.edges)
        term = min(possible, key=losses.__getitem__)
        if 1 + 2 * regression.loglik - losses[term] < r_squared:
            break
        kept -= {term}
        regression = regression.restricted(layout.active(kept))
        moves.append(Move(term, False, 1 + 2 * regression.loglik))
    return Selected(kept, full.restricted(_active(layout, kept, len(full.beta))), tuple(moves))


def _aicc(df: int, events: float) -> float:
    return 2 * df + 2 * df * (df + 1) / max(events - df - 1, 0.5)


def _droppable(layout: Layout, kept: frozenset[int]) -> list[int]:
    return sorted(kept - layout.forced - {parent for term in kept for parent in layout.parents[term]})


def _active(layout: Layout, kept: frozenset[int], size: int) -> Mask:
    """Columns past the design's are those in log time, which always stay."""
    active = np.ones(size, dtype=bool)
    for term in set(range(len(layout.df))) - kept:
        active[layout.edges[term] : layout.edges[term + 1]] = False
    return active


def _toggled(layout: Layout, active: Mask, term: int) -> Mask:
    changed = active.copy()
    changed[layout.edges[term] : layout.edges[term + 1]] = not active[layout.edges[term]]
    return changed
