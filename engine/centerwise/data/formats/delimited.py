"""CSV, TSV and their kin."""

import csv
import io
from collections import Counter
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from centerwise.data.formats.cells import trimmed, typed_table
from centerwise.data.formats.layout import TOP_ROWS, cut_out_table, find_header, unnamed
from centerwise.data.formats.options import SEPARATORS, Reading, ReadOptions
from centerwise.data.limits import check_shape
from centerwise.data.problems import DataProblem, listed, option, quoted
from centerwise.errors import InputError
from centerwise.formatting import counted

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
"""Those that are found unasked. A few names are too little text to tell the other code pages apart."""

_TOP_BYTES = 4_000_000


def read_delimited(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    """Read a text file."""
    content, encoding = _as_utf8(path.read_bytes(), options.encoding)
    start = content[:_TOP_BYTES].decode(errors="ignore")
    lines = list(islice(io.StringIO(start, newline=""), TOP_ROWS + (options.header_row or 0)))
    separator = options.separator or _find_separator(lines)
    top, ends = _parse(lines, separator)
    position = find_header(top, options.header_row)
    header = top[position]
    if len(header) == 1:
        raise DataProblem(
            "The file does not look like a table: it has one column only.",
            f"If it is one, name the character between its columns with {option('separator')}.",
        )
    body = memoryview(content)[len("".join(lines[: ends[position]]).encode()) :]
    width = max(map(len, top[position:]))
    check_shape(max(content.count(b"\n"), content.count(b"\r")) - ends[position], width)
    columns = _columns(body, separator, width, b'"' in content)
    del content, body
    last_named = max(place for place, name in enumerate(header) if name.strip())
    is_short = columns[last_named].is_null().to_numpy(zero_copy_only=False)
    columns = [trimmed(columns.pop(0)) for _ in range(width)]  # Each is freed once it is trimmed.
    above = sum(any(cell.strip() for cell in row) for row in top[:position])
    named, rows, notes = cut_out_table(header, columns, above)
    if len(short := np.flatnonzero(is_short[rows]) + 1):
        notes.append(
            f"There are fewer cells than column names in {counted(len(short), 'row')} "
            f"({listed(map(str, short), 5)}). The last columns were read as missing there."
        )
    for position_past in range(len(header), width):
        if (column := named.get(unnamed(position_past))) is not None:
            raise _spilled(pc.index(column.is_valid(), True).as_py() + 1)
    table, mark, respelled = typed_table(named, options, points_are_decimal=separator == ",")
    return table, Reading(
        format="text",
        encoding=encoding,
        separator=separator,
        decimal=mark,
        header_row=position + 1,
        notes=(*notes, *respelled),
    )


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is not None:
        try:
            return content.decode(encoding).removeprefix("\ufeff").encode(), encoding
        except (LookupError, UnicodeError):
            raise InputError(f"The file cannot be read in the encoding {quoted(encoding)}.") from None
    match = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise DataProblem(
            "The file is neither text in a usual encoding nor an Excel, SPSS, Stata, SAS or Parquet file.",
            f"If it is text, name its encoding with {option('encoding')}.",
        )
    return str(match).removeprefix("\ufeff").encode(), match.encoding


def _parse(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The cells of each row, and the line on which it ends."""
    reader = csv.reader(lines, delimiter=separator)
    try:
        rows = [(row, reader.line_num) for row in reader]
    except csv.Error:
        return [[line] for line in lines], list(range(1, len(lines) + 1))
    return [row for row, _ in rows], [end for _, end in rows]


def _find_separator(lines: list[str]) -> str:
    """The character that cuts most lines into the same number of cells. A space is the last resort."""

    def regularity(separator: str) -> tuple[bool, int, int]:
        widths = Counter(len(row) for row in _parse(lines, separator)[0] if len(row) > 1)
        width, rows = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        is_common = widths.total() >= sum(bool(line.strip()) for line in lines) / 3
        return is_common and separator != " ", rows, width

    return max(SEPARATORS, key=regularity)


def _columns(body: memoryview, separator: str, width: int, has_quotes: bool) -> list[pa.ChunkedArray]:
    if not len(body):
        raise InputError("The file has column names but no rows of data.")
    overlong: list[arrow_csv.InvalidRow] = []

    def refuse(row: arrow_csv.InvalidRow) -> str:
        overlong.append(row)
        return "error"

    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(
                use_threads=False, column_names=[str(n) for n in range(width)], block_size=1 << 23
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                pad_short_rows=True,
                invalid_row_handler=refuse,
            ),
            arrow_csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
        )
    except pa.ArrowInvalid:
        raise (_spilled(overlong[0].number) if overlong else _open_quote(None)) from None
    sign = rf"\x{ord(separator):02x}"
    whole_row = rf"\n([^\n{sign}]*{sign}){{{min(width - 1, 50)}}}"
    for column in table.columns if has_quotes else ():
        if pc.any(pc.match_substring(column, "\n")).as_py():
            swallowed = pc.match_substring_regex(column, whole_row)
            if (row := pc.index(swallowed, True).as_py()) >= 0:
                raise _open_quote(row + 1)
    return table.columns


def _spilled(row: int) -> InputError:
    return InputError(
        f"Row {row:,} of the data has more cells than there are names, so its values may have shifted. "
        "Put quotes around a value that holds the separator, or add the name that is missing."
    )


def _open_quote(row: int | None) -> InputError:
    where = "the file" if row is None else f"row {row:,} of the data"
    return InputError(f'A quotation mark (") in {where} is never closed, and swallows the rows after it.')
