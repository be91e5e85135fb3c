"""Numbers as people type them into a page's boxes."""

import re

from centerwise.data.numerals import typed_number
from centerwise.errors import InputError


def boxed_number(value: object) -> float | None:
    """The value of a number box, which holds text while it is empty or half typed."""
    return typed_number(str(value))


def typed_numbers(text: str | None, what: str) -> tuple[float, ...]:
    """Between semicolons they may have decimal commas."""
    text = (text or "").strip()
    tight = len(re.findall(r"\d,\d", text))
    # "2,5" could be one number or two, and "2,5 7,5" two or four.
    doubtful = ";" not in text and tight and (text.count(",") == 1 or len(text.split()) > 1)
    values = [typed_number(part) for part in re.split(r"[;\s]+" if ";" in text else r"[,\s]+", text) if part]
    if doubtful or None in values:
        raise InputError(f"Write {what} as in 40, 55.5, 70 or, with decimal commas, as in 40; 55,5; 70.")
    return tuple(value for value in values if value is not None)
