"""Telling which of two requests from a page is the later. shell.js puts a stamp on each."""

Stamp = tuple[str, int]
"""A page load, and the number of one of its requests. Two quick requests can arrive in either order."""


def is_later(stamp: Stamp | None, other: Stamp | None) -> bool:
    """Whether the same page sent `stamp` after `other`."""
    return stamp is not None and other is not None and stamp[0] == other[0] and stamp[1] > other[1]
