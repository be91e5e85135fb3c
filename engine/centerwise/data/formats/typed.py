"""Formats that declare the type of each column: SPSS, Stata, SAS and Parquet."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat
from pyarrow import parquet

from centerwise.data.columns import LABEL_NUMBERS
from centerwise.data.formats.cells import labels, respelling_notes, trimmed
from centerwise.data.formats.layout import unique_names
from centerwise.data.formats.options import FORMAT_NAMES, Format, Reading, ReadOptions
from centerwise.data.limits import MAX_UNPACKED_BYTES, check_shape, check_size
from centerwise.data.problems import DataProblem, option
from centerwise.data.text import label_of
from centerwise.errors import InputError

_READERS: dict[Format, Any] = {
    "spss": pyreadstat.read_sav,
    "stata": pyreadstat.read_dta,
    "sas": pyreadstat.read_sas7bdat,
    "xport": pyreadstat.read_xport,
}


def read_labelled(path: Path, kind: Format, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    """Read an SPSS, Stata or SAS file. Declared missing codes are missing, and value labels are levels."""
    try:
        _, about = _READERS[kind](path, metadataonly=True, encoding=options.encoding)
        row_bytes = max(1, sum(about.variable_storage_width.values()))
        check_shape(about.number_rows or path.stat().st_size // row_bytes, about.number_columns)
        table, about = _READERS[kind](path, dates_as_pandas_datetime=True, encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise DataProblem(
            f"The {FORMAT_NAMES[kind]} file cannot be read ({error}). It is damaged, or in another encoding.",
            f"Name an encoding with {option('encoding')}.",
        ) from None
    notes = _join_spellings(table, options)
    numbers = {}
    for name, value_labels in about.variable_value_labels.items():
        if name not in options.text_columns and (levels := _levels(table[name], value_labels)):
            table[name] = pd.Categorical(table[name].map(levels), categories=list(levels.values()))
            numbers[name] = {
                label: float(value) for value, label in levels.items() if not isinstance(value, str)
            }
    if numbers:
        table.attrs[LABEL_NUMBERS] = numbers
    return table, Reading(format=kind, encoding=options.encoding or about.file_encoding, notes=tuple(notes))


def read_parquet(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    """Read a Parquet file. A named pandas index becomes a column."""
    try:
        about = parquet.read_metadata(path)
        check_shape(about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_size(unpacked, MAX_UNPACKED_BYTES, "unpacks to")
        table = pd.read_parquet(path)
    except (pa.ArrowException, OSError):
        raise InputError("The Parquet file is damaged.") from None
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    table.columns = unique_names([label_of(name) for name in table.columns])
    return table, Reading(format="parquet", notes=tuple(_join_spellings(table, options)))


def _join_spellings(table: pd.DataFrame, options: ReadOptions) -> list[str]:
    respelled = []
    for name, dtype in table.dtypes.items():
        if isinstance(dtype, pd.StringDtype) and name not in options.text_columns:
            table[name], was_respelled = labels(trimmed(pa.chunked_array(table[name]).cast(pa.string())))
            respelled += [name] * was_respelled
    return respelling_notes(respelled)


def _levels(column: pd.Series, value_labels: Mapping[Any, str]) -> dict[Any, str] | None:
    """The label of each value. None for a measurement, where only a few special values have one."""
    values = sorted(column.dropna().unique().tolist())
    if not values or sum(value in value_labels for value in values) <= len(values) / 2:
        return None
    names = [label_of(value_labels.get(value, "")) or label_of(value) for value in values]
    return dict(zip(values, unique_names(names), strict=True))
