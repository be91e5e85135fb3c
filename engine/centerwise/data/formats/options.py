"""How a file is to be read, and how it was."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from centerwise.values import Result, Spec

Format = Literal["text", "workbook", "spss", "stata", "sas", "xport", "parquet"]

FORMAT_NAMES: dict[Format, str] = {
    "text": "Text",
    "workbook": "Excel workbook",
    "spss": "SPSS",
    "stata": "Stata",
    "sas": "SAS",
    "xport": "SAS transport",
    "parquet": "Parquet",
}
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "mac_roman": "Mac Roman",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp949": "Korean",
}


class ReadOptions(Spec):
    """Overrides of what the reader finds for itself.

    Attributes
    ----------
    separator
        A character, or its name in SEPARATORS.
    header_row
        The row of column names, counted from 1.
    text_columns
        Columns to keep exactly as they are written.
    """

    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    header_row: Annotated[int, Field(ge=1, le=1000)] | None = None
    text_columns: tuple[str, ...] = ()

    @field_validator("separator")
    @classmethod
    def _is_one_sign(cls, separator: str | None) -> str | None:
        if separator is None or re.fullmatch(r"[\t -!#-~]", separator):
            return separator
        named = {name: sign for sign, name in SEPARATORS.items()} | {"\\t": "\t"}
        if separator not in named:
            raise ValueError(f"The separator is one character, or one of {', '.join(SEPARATORS.values())}.")
        return named[separator]


class Reading(Result):
    """How a file was read. A field is None where the format has no such thing, and no note quotes a cell."""

    format: Format
    rows: int = 0
    columns: int = 0
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    header_row: int | None = None
    notes: tuple[str, ...] = ()
