"""How a file is to be read, and how it was."""

from typing import Annotated, Literal

from pydantic import Field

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


class ReadOptions(Spec):
    """Overrides of what the reader finds for itself.

    Attributes
    ----------
    header_row
        The row of column names, counted from 1.
    text_columns
        Columns to keep exactly as they are written.
    """

    encoding: str | None = None
    separator: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    header_row: Annotated[int, Field(ge=1, le=1000)] | None = None
    text_columns: tuple[str, ...] = ()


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
