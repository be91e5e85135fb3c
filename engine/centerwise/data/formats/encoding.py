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
# A table has too few words to tell Latin code pages apart, and Western capitals pass for Big5: those must be named.
_CODE_PAGES = ("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030")
_SAMPLE_BYTES = 4_000_000


def find_encoding(path: Path) -> tuple[str, list[str]]:
    """The encoding, and a note where it is a guess."""
    with path.open("rb") as file:
        found = chardet.detect(
            file.read(_SAMPLE_BYTES + 1),
            max_bytes=_SAMPLE_BYTES,
            include_encodings=(*_UNICODE, *_CODE_PAGES),
            compat_names=False,
            no_match_encoding=None,
        )["encoding"]
    if found is None:
        raise DataProblem(
            "The file is neither text in a usual encoding nor an Excel, SPSS, Stata, SAS or Parquet file.",
            f"If it is text, name its encoding with {option('encoding')}.",
        )
    if found in _UNICODE:
        return _UNICODE[found], []
    return found, [
        f"The file does not state its encoding, and was read as {ENCODINGS[found]} ({found}). "
        "If letters look wrong, read it in another."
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
