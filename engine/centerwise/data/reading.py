"""The one path from a file to a table, for the browser, the command line and Python."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from centerwise.data.columns import DECIMAL_MARK, READING_NOTES
from centerwise.data.formats.options import Format, Reading, ReadOptions
from centerwise.data.keywords import checked
from centerwise.data.limits import check_size
from centerwise.data.problems import quoted
from centerwise.errors import InputError
from centerwise.options import stated

__all__ = ["ReadOptions", "Reading", "read", "read_file"]

_SIGNATURES: dict[Format, bytes] = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "spss": rb"\$FL[23]",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "parquet": rb"PAR1[^ -~]",
}


def read(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, SPSS, Stata, SAS or Parquet file, which is known by its content.

    Parameters
    ----------
    encoding, separator, decimal, sheet, header_row, text_columns
        Overrides of what the reader finds for itself, as in ReadOptions. A separator may be named: "tab".

    Raises
    ------
    InputError
        Where the file cannot be read, or is past a limit.
    """
    return read_file(path, checked(ReadOptions, **stated(options)))[0]


def read_file(
    path: str | os.PathLike[str], options: ReadOptions | None = None
) -> tuple[pd.DataFrame, Reading]:
    """The table, and how it was read."""
    if not isinstance(path, str | os.PathLike):
        raise InputError("Give the path of the file to read.")
    file = Path(path).expanduser()
    try:
        check_size(file.stat().st_size)
        with file.open("rb") as stream:
            start = stream.read(64)
    except OSError as error:
        raise InputError(
            f"The file {quoted(file.name or str(file))} cannot be opened: {error.strerror}."
        ) from None
    if not start:
        raise InputError("The file is empty.")
    kinds = [kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)]
    table, reading = _read_as(kinds[0] if kinds else "text", file, options or ReadOptions())
    if table.empty:
        raise InputError("The file has no rows of data.")
    if reading.decimal:
        table.attrs[DECIMAL_MARK] = reading.decimal
    if reading.notes:
        table.attrs[READING_NOTES] = list(reading.notes)
    return table, reading.model_copy(update={"rows": len(table), "columns": table.shape[1]})


def _read_as(kind: Format, file: Path, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    # Each format's library is imported only for a file that needs it.
    if kind == "text":
        from centerwise.data.formats.delimited import read_delimited

        return read_delimited(file, options)
    if kind == "workbook":
        from centerwise.data.formats.workbook import read_workbook

        return read_workbook(file, options)
    from centerwise.data.formats.typed import read_labelled, read_parquet

    return read_parquet(file, options) if kind == "parquet" else read_labelled(file, kind, options)
