"""Levels that spell out intervals of a number, such as "<=20", "20-50" and ">50"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = r"(\d+(?:\.\d+)?)"
_END = re.compile(rf"(<=|≤|<|>=|≥|>)\s*{_NUMBER}\D*")
_BETWEEN = re.compile(rf"[>≥=]*\s*{_NUMBER}\s*(?:-|–|to)\s*[<≤=]*\s*{_NUMBER}\D*")


class Intervals(NamedTuple):
    """The levels from the lowest, the cutpoints between them, and whether one belongs to the level below it."""

    levels: tuple[str, ...]
    cutpoints: tuple[float, ...]
    upper_inclusive: bool


def spelled_intervals(levels: Sequence[str]) -> Intervals | None:
    """None unless the levels cover every number once."""
    ends = [(found[1], float(found[2]), level) for level in levels if (found := _END.fullmatch(level))]
    middle = sorted(
        (float(found[1]), float(found[2]), level) for level in levels if (found := _BETWEEN.fullmatch(level))
    )
    if len(ends) != 2 or len(middle) != len(levels) - 2:
        return None
    (below, low, first), (above, high, last) = sorted(ends, key=lambda end: end[0][0] in ">≥")
    edges = [low, *(edge for start, stop, _ in middle for edge in (start, stop)), high]
    inclusive = below in ("<=", "≤")
    if below[0] in ">≥" or above not in ((">",) if inclusive else (">=", "≥")) or edges[::2] != edges[1::2]:
        return None
    return Intervals((first, *(level for _, _, level in middle), last), tuple(edges[::2]), inclusive)
