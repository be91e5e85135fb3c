"""Counting concordant pairs in O(n log n).

A pair is comparable when one patient has the event while the other is at risk and does not have it at
that same time. It is concordant when the one with the event has the higher score. Walking back through
time, patients join the risk set at their exit and leave it at their entry, and each event asks a tree
how much of the risk set ranks below it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from centerwise.kernels import compiled
from centerwise.kernels.cox import Array

Indices = NDArray[np.int64]

LEAVE, ASK, JOIN = -1, 0, 1
CONCORDANT, DISCORDANT, TIED, AS_EVENT = 0, 1, 2, 3

_BITS = 6
_WIDTH = 1 << _BITS


class Pairs(NamedTuple):
    """Who can be compared with whom: patients of one group only. Build it with `FollowUp.pairs`."""

    row: Indices  # (steps,) in order of group, then of time
    action: NDArray[np.int8]  # (steps,) LEAVE, ASK or JOIN
    steps: Indices  # (groups + 1,) where each group's steps begin
    group: Indices  # (rows,)
    sizes: Indices  # (groups,)


@compiled
def ranks(pairs: Pairs, score: Array, order: Indices) -> Indices:
    """Each row's rank within its group, from 0, given `order = np.argsort(score)`. Ties share a rank."""
    rank = np.empty(len(order), np.int64)
    latest, last = np.full(len(pairs.sizes), -1), np.full(len(pairs.sizes), np.nan)
    for row in order:
        group = pairs.group[row]
        latest[group] += score[row] != last[group]
        last[group], rank[row] = score[row], latest[group]
    return rank


@compiled
def _add(tree: Array, size: int, rank: int, amount: float) -> None:
    while rank < size:
        tree[np.uint64(rank)] += amount
        rank |= rank + 1


@compiled
def _below(tree: Array, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total += tree[np.uint64(rank - 1)]
        rank &= rank - 1
    return total


@compiled
def concordance(pairs: Pairs, rank: Indices, weight: Array) -> float:
    """Harrell's C, each row counted `weight` times, a whole number. NaN where no pair is comparable.

    The risk set is kept in a tree of 64 branches, each node holding the running totals of its children.
    Joining is then a few vector additions and asking a few loads, where a binary tree mispredicts its depth.
    That pays only for 32-bit counts, so `count_pairs`, whose weights are fractions, has the binary tree.
    """
    agreeing = comparable = 0.0
    for group in range(len(pairs.sizes)):
        size, levels, total = pairs.sizes[group], 1, 0.0
        while size >> (_BITS * levels):
            levels += 1
        tree, equal = np.zeros((levels, (size >> _BITS) + 1, _WIDTH), np.int32), np.zeros(size, np.int32)
        # A row of weight 0 is not skipped: the branches then fall the same way in every resample.
        for step in range(pairs.steps[group + 1] - 1, pairs.steps[group] - 1, -1):
            row, action = np.uint64(pairs.row[np.uint64(step)]), pairs.action[np.uint64(step)]
            node, amount = np.uint64(rank[row]), weight[row]
            if action == ASK:
                below = equal[node] / 2
                for level in range(levels):
                    below += tree[level, node >> np.uint64(_BITS), node & np.uint64(_WIDTH - 1)]
                    node >>= np.uint64(_BITS)
                agreeing += amount * below
                comparable += amount * total
                continue
            count = np.int32(amount * action)
            equal[node] += count
            total += count
            for level in range(levels):
                child, node = np.int32(node & np.uint64(_WIDTH - 1)), node >> np.uint64(_BITS)
                for other in range(_WIDTH):
                    tree[level, node, other] += count if np.int32(other) > child else np.int32(0)
    return agreeing / comparable


@compiled
def count_pairs(pairs: Pairs, rank: Indices, as_event: Array, as_other: Array) -> Array:
    """The weight of the pairs that each row belongs to: (rows, 4).

    A pair weighs `as_event` of the row with the event times `as_other` of the other. The columns are
    CONCORDANT, DISCORDANT, TIED on the score, and of all three those in which the row is the event.
    """
    counts = np.zeros((len(rank), 4))
    tree, equal = np.empty(len(rank)), np.empty(len(rank))
    for group in range(len(pairs.sizes)):
        size, first, stop = pairs.sizes[group], pairs.steps[group], pairs.steps[group + 1]
        # Backward, events count the risk set. Forward, with the roles swapped, its members count the events.
        for forward in range(2):
            total = 0.0
            for position in range(size):
                tree[position] = equal[position] = 0.0
            for offset in range(stop - first):
                step = first + offset if forward else stop - 1 - offset
                row, action = pairs.row[step], pairs.action[step]
                amount, place = as_event[row] if action == ASK else action * as_other[row], rank[row]
                if amount == 0.0:
                    continue
                if (action == ASK) == (forward == 1):
                    _add(tree, size, place, amount)
                    equal[place] += amount
                    total += amount
                else:
                    below = _below(tree, place)
                    counts[row, DISCORDANT if forward else CONCORDANT] += amount * below
                    counts[row, CONCORDANT if forward else DISCORDANT] += amount * (
                        total - below - equal[place]
                    )
                    counts[row, TIED] += amount * equal[place]
                    if not forward:
                        counts[row, AS_EVENT] = amount * total
    return counts
