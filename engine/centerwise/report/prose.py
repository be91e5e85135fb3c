"""Small pieces of the sentences in a report's methods."""

from collections.abc import Iterable


def series(items: Iterable[str], conjunction: str = "and") -> str:
    """For example "a, b and c". Nothing is left out, however long the list."""
    *first, last = items
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def named(names: Iterable[str]) -> str:
    """A series of users' names, each in quotation marks."""
    return series(f"“{name}”" for name in names)


def ties_method(ties: str) -> str:
    """For example "Efron's method for ties"."""
    return f"{ties.capitalize()}'s method for ties"
