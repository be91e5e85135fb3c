"""The encoding of a text file, which the file itself seldom states."""

import codecs
import re
from pathlib import Path

import chardet
import pyarrow as pa

from centerwise.data.formats.options import ENCODINGS
from centerwise.data.problems import DataProblem, option, quoted
from centerwise.errors import InputError

_UNICODE = {
    "ascii": "utf_8",
    "utf-8": "utf_8",
    "utf-8-sig": "utf_8",
    "utf-16": "utf_16",
    "utf-16-le": "utf_16_le",
}
_CODE_PAGES = {codecs.lookup(name).name: name for name in ENCODINGS if not name.startswith(("utf", "mac"))}
_WESTERN_ODDS = 1.5
"""A few Spanish or Italian names pass for Polish or Czech ones, so a near tie goes to the commoner code page."""


def find_encoding(path: Path) -> tuple[str, list[str]]:
    """The encoding, judged from where the file leaves ASCII, and a note where it is a guess."""
    with path.open("rb") as file:
        pieces = iter(lambda: file.read(4096), b"")
        file.seek(next((file.tell() - len(piece) for piece in pieces if not piece.isascii()), 0))
        sample = file.read(200_000)
    found = chardet.detect(sample, include_encodings=_UNICODE | _CODE_PAGES, compat_names=False)["encoding"]
    if found is None:
        raise DataProblem(
            "The file is neither text in a usual encoding nor an Excel, SPSS, Stata, SAS or Parquet file.",
            f"If it is text, name its encoding with {option('encoding')}.",
        )
    if found in _UNICODE or sample.isascii():
        return _UNICODE.get(found, "utf_8"), []
    encoding = _code_page(sample)
    return encoding, [
        f"The file does not state its encoding, and was read as {ENCODINGS[encoding]} ({encoding}). "
        "If letters look wrong, read it in another."
    ]


def _code_page(sample: bytes) -> str:
    """The detector expects prose, so it is shown each word of the table once, and no numbers."""
    words = b" ".join(dict.fromkeys(re.findall(rb"[@-\xff]+", sample)))
    guesses = chardet.detect_all(
        words, ignore_threshold=True, include_encodings=_CODE_PAGES, compat_names=False
    )
    odds = {_CODE_PAGES.get(each["encoding"] or "", "cp1252"): each["confidence"] for each in guesses}
    return max(odds, key=lambda name: odds[name] * (_WESTERN_ODDS if name == "cp1252" else 1))


def as_utf8(path: Path, encoding: str) -> pa.NativeFile:
    """The file as a stream of UTF-8. One that is said to be UTF-8 already is checked as it is parsed."""
    try:
        if codecs.lookup(encoding).name == "utf-8":
            return pa.OSFile(str(path))
        return pa.BufferReader(path.read_bytes().decode(encoding).encode())
    except LookupError:
        raise InputError(
            f"There is no encoding {quoted(encoding)}. Try one such as utf-8, cp1250 or cp1251."
        ) from None
    except UnicodeError:
        raise wrong_encoding(encoding) from None


def wrong_encoding(encoding: str) -> DataProblem:
    """The refusal of a file with bytes that are no text in this encoding."""
    return DataProblem(
        f"The file cannot be read in the encoding {quoted(ENCODINGS.get(encoding, encoding))}. "
        "It is in another, or was put together from files in several.",
        f"Name one, such as cp1252, with {option('encoding')}.",
    )
