"""Numbers written as text, with a decimal point or a decimal comma."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from centerwise.data.text import MISSING_WORDS, UNKNOWN_WORDS

Mark = Literal[".", ","]

_OTHER: dict[Mark, Mark] = {".": ",", ",": "."}
_SPACES = " '’\u00a0\u202f"
_EITHER_WAY = r"^[-+−]?[1-9]\d{0,2}[.,]\d{3}$"
_NO_NUMBER = pa.array(sorted(MISSING_WORDS | UNKNOWN_WORDS))


def _pattern(mark: Mark) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{_OTHER[mark]}{_SPACES}]\d{{3}})+)"
    return rf"^[-+−]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


def parse_numbers(texts: pa.Array, mark: Mark) -> NDArray[np.float64]:
    """Each text as a number, or NaN where it is none."""
    digits = pc.if_else(pc.match_substring_regex(texts, _pattern(mark)), texts, None)
    digits = pc.replace_substring_regex(digits, f"[{_OTHER[mark]}{_SPACES}+]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, "−", "-"), ",", ".")
    return pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def marks_shown(texts: pa.Array) -> set[Mark]:
    """The decimal marks that some text can only be read with: "1,5" shows a comma, "1,500" nothing."""
    marked = texts.filter(pc.match_substring_regex(texts, "[.,]"))
    point, comma = (pc.match_substring_regex(marked, _pattern(mark)) for mark in _OTHER)
    only = {".": pc.and_not(point, comma), ",": pc.and_not(comma, point)}
    return {mark for mark in _OTHER if pc.any(only[mark]).as_py()}


def reads_either_way(texts: pa.Array) -> str | None:
    """A text such as "1,269", whose mark may stand for decimals or for thousands."""
    found = texts.filter(pc.match_substring_regex(texts, _EITHER_WAY))
    return found[0].as_py() if len(found) else None


def has_codes(texts: pa.Array) -> bool:
    """Whether some digits would not survive as a number: "007", or an id too long for a float."""
    length = pc.binary_length(texts)
    is_lost = pc.or_(pc.and_(pc.starts_with(texts, "0"), pc.greater(length, 1)), pc.greater(length, 15))
    return bool(pc.any(pc.ascii_is_decimal(texts.filter(is_lost))).as_py())


def says_no_number(texts: pa.Array) -> NDArray[np.bool_]:
    """Which texts stand for a missing number."""
    return pc.is_in(pc.utf8_lower(texts), _NO_NUMBER).to_numpy(zero_copy_only=False)


def typed_number(text: str) -> float | None:
    """A number that the user typed into an option, with either mark, or None. "1,500" has two readings, so is none."""
    if "," in text and re.match(_EITHER_WAY, text):
        return None
    try:
        number = float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        return None
    return number if np.isfinite(number) else None
