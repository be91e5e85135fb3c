"""What the page's boxes hold, as numbers."""

import re
from typing import Any

from centerwise.errors import InputError


def number(value: Any) -> float | None:
    """A number box holds text while it is empty or half typed."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def numbers(text: str | None, what: str) -> tuple[float, ...]:
    """Numbers with commas or spaces between them."""
    parts = [part for part in re.split(r"[,;\s]+", text or "") if part]
    if None in (values := [number(part) for part in parts]):
        raise InputError(f"Write {what} as numbers with commas between them, such as 40, 55.5, 70.")
    return tuple(value for value in values if value is not None)
