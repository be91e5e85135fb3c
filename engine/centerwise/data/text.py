"""Labels as people type them: when two are the same, which mean "missing", and their order."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MISSING_WORDS = frozenset(
    {"", ".", "na", "n/a", "n.a.", "nan", "null", "<na>"}
    | {"#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)
"""Missing in any column."""

UNKNOWN_WORDS = frozenset({"-", "--", "–", "—", "?", "nd", "n.d.", "nk", "unk", "unknown", "missing"})
"""Missing among numbers or dates. Among labels they may be a level, such as a receptor status of "-"."""

_UNSEEN = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff]")
_GENOTYPE = re.compile(r"([A-Za-z])\1", re.IGNORECASE)
_DIGITS = re.compile(r"([0-9]{1,18})")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def clean(text: str) -> str:
    """Without stray spaces and unseen characters, and with accents composed."""
    if not text.isprintable():
        text = _UNSEEN.sub("", text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def label_of(value: object) -> str:
    """How a cell reads as a label. The number 7.0 reads "7"."""
    if isinstance(value, float | np.floating):
        return f"{value:z.0f}" if float(value).is_integer() else f"{value:.15g}"
    return clean(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def label_key(label: str) -> str:
    """Equal for clean labels that differ only by case. The genotypes AA, Aa and aa stay apart."""
    return label if len(label) == 2 and _GENOTYPE.fullmatch(label) else label.casefold()


def name_words(name: str) -> list[str]:
    """The words of a column name in lower case, split at signs and at capitals within it."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def natural_key(label: str) -> tuple[object, ...]:
    """Sorts numbers by value, "Site 2" before "Site 10", and accented letters with their plain ones."""
    if _NUMBER.fullmatch(label):
        return (0, float(label), label)
    bare = label if label.isascii() else unicodedata.normalize("NFKD", label)
    parts = _DIGITS.split("".join(letter for letter in bare.casefold() if not unicodedata.combining(letter)))
    return (1, [int(part) if place % 2 else part for place, part in enumerate(parts)], label)


def merge_spellings(spellings: Sequence[str], counts: Sequence[int]) -> tuple[NDArray[np.int64], list[str]]:
    """Join the spellings of each label under its commonest one, whatever their order.

    Returns each spelling's position among the labels, -1 where it means "missing", and the labels.
    """
    cleaned = [clean(spelling) for spelling in spellings]
    # Among two-letter codes, NA is Naples or Namibia.
    is_code = all(len(label) == 2 and label.isalpha() and label.isupper() for label in cleaned if label)
    missing = {""} if is_code and len(cleaned) > 3 else MISSING_WORDS
    keys = list(map(label_key, cleaned))
    if len(set(keys)) == len(keys) and missing.isdisjoint(map(str.casefold, cleaned)):
        return np.arange(len(keys)), cleaned
    variants: dict[str, dict[str, int]] = {}
    for key, label, count in zip(keys, cleaned, counts, strict=True):
        if label.casefold() not in missing:
            tally = variants.setdefault(key, {})
            tally[label] = tally.get(label, 0) + count
    place = {key: position for position, key in enumerate(variants)}
    positions = np.array([place.get(key, -1) for key in keys], dtype=np.int64)
    return positions, [_commonest(tally) for tally in variants.values()]


def _commonest(tally: dict[str, int]) -> str:
    if len(tally) == 1:
        return next(iter(tally))
    return min(tally, key=lambda label: (-tally[label], label.isupper(), label))
