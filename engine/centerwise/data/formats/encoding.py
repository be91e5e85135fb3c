"""The encoding of a text file, which the file itself seldom states."""

import codecs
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
_BLANK_ALL_BUT_WORDS = bytes.maketrans(b'0123456789,;\t\r\n"./-:', b" " * 20)
_WESTERN_ODDS = 1.5
"""A few Spanish or Italian names pass for Polish or Czech ones, so a near tie goes to the commoner code page."""


def find_encoding(path: Path) -> tuple[str, list[str]]:
    """The likeliest encoding, and a note where it is a guess.

    The detector weighs letters, so it is shown each word once, from where the file leaves ASCII.
    """
    with path.open("rb") as file:
        start = next(
            (file.tell() - len(piece) for piece in iter(lambda: file.read(4096), b"") if not piece.isascii()),
            0,
        )
        file.seek(start)
        words = dict.fromkeys(file.read(200_000).translate(_BLANK_ALL_BUT_WORDS).split(b" "))
    guesses = chardet.detect_all(
        b" ".join(words),
        ignore_threshold=True,
        include_encodings=_UNICODE | _CODE_PAGES,
        no_match_encoding=None,
        compat_names=False,
    )
    best = max(
        guesses, key=lambda each: each["confidence"] * (_WESTERN_ODDS if each["encoding"] == "cp1252" else 1)
    )
    if best["encoding"] is None:
        raise DataProblem(
            "The file is neither text in a usual encoding nor an Excel, SPSS, Stata, SAS or Parquet file.",
            f"If it is text, name its encoding with {option('encoding')}.",
        )
    if best["encoding"] in _UNICODE:
        return _UNICODE[best["encoding"]], []
    encoding = _CODE_PAGES[best["encoding"]]
    return encoding, [
        f"The file does not state its encoding, and was read as {ENCODINGS[encoding]} ({encoding}). "
        "If letters look wrong, set another encoding."
    ]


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
