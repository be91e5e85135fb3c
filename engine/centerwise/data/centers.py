"""Neutral codes in place of the names of centers."""

import hashlib
from dataclasses import replace

from centerwise.data.variables import Variable


def center_codes(center: Variable) -> dict[str, str]:
    """The code of each center: C01 is the largest in the whole table, so filters change no code.

    Centers of one size are ordered by a hash, since their alphabetical order would hint at their names.
    """
    sizes = center.tally()
    ranked = sorted(sizes, key=lambda label: (-sizes[label], hashlib.sha256(label.encode()).digest()))
    width = max(2, len(str(len(ranked))))
    return {label: f"C{rank:0{width}}" for rank, label in enumerate(ranked, 1)}


def coded(center: Variable) -> Variable:
    """The center column with its codes for levels."""
    center = center.as_levels()
    codes = center_codes(center)
    levels = [codes.get(level, "") for level in center.levels or ()]
    return replace(center, levels=levels, declared=False, label_numbers={})
