"""CSV, TSV and their kin."""

import codecs
import csv
import io
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from centerwise.data.formats.cells import trimmed, typed_table
from centerwise.data.formats.encoding import as_utf8, find_encoding, wrong_encoding
from centerwise.data.formats.layout import TOP_ROWS, cut_out_table, find_header, unnamed
from centerwise.data.formats.options import SEPARATORS, Reading, ReadOptions
from centerwise.data.limits import check_shape
from centerwise.data.problems import DataProblem, listed, option
from centerwise.errors import InputError
from centerwise.formatting import counted

_TOP_BYTES = 4_000_000
_BLOCK_BYTES = 1 << 20


def read_delimited(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    """Read a text file."""
    encoding, guessed = (options.encoding, []) if options.encoding else find_encoding(path)
    with as_utf8(path, encoding) as source:
        try:
            start = source.read(min(source.size(), _TOP_BYTES))
            text = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
        except UnicodeError:
            raise wrong_encoding(encoding) from None
        lines = list(islice(io.StringIO(text, newline=""), TOP_ROWS + (options.header_row or 0)))
        separator = options.separator or _find_separator(lines)
        top, ends = _parse(lines, separator)
        position = find_header(top, options.header_row)
        header = top[position]
        if len(header) == 1:
            raise DataProblem(
                "The file does not look like a table: it has one column only.",
                f"If it is one, name the character between its columns with {option('separator')}.",
            )
        width = max(map(len, top[position:]))
        source.seek(len("".join(lines[: ends[position]]).encode()) + 3 * start.startswith(codecs.BOM_UTF8))
        cells = dict(enumerate(_columns(source, separator, width, encoding)))
    del source
    last_named = max(place for place, name in enumerate(header) if name.strip())
    is_short = cells[last_named].is_null().to_numpy()
    above = sum(any(cell.strip() for cell in row) for row in top[:position])
    # No name holds on to the cells, so that each column is freed once it is read.
    named, rows, notes = cut_out_table(header, [trimmed(cells.pop(place)) for place in range(width)], above)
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
        notes=(*guessed, *notes, *respelled),
    )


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


def _columns(source: pa.NativeFile, separator: str, width: int, encoding: str) -> list[pa.ChunkedArray]:
    """Every cell from here to the end, as text."""
    start = source.tell()
    if start == source.size():
        raise InputError("The file has column names but no rows of data.")
    lines, has_quotes = _survey(source)
    check_shape(lines, width)
    overlong: list[arrow_csv.InvalidRow] = []

    def refuse(row: arrow_csv.InvalidRow) -> str:
        overlong.append(row)
        return "error"

    def parse(in_order: bool) -> pa.Table:
        return arrow_csv.read_csv(
            source.get_stream(start, source.size() - start),
            arrow_csv.ReadOptions(
                use_threads=not in_order,
                column_names=[str(n) for n in range(width)],
                block_size=_BLOCK_BYTES * (8 if in_order else 1),
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                pad_short_rows=True,
                invalid_row_handler=refuse if in_order else None,
            ),
            arrow_csv.ConvertOptions(default_column_type=pa.string()),
        )

    try:
        try:
            table = parse(in_order=False)
        except pa.ArrowInvalid:
            table = parse(in_order=True)  # Threads do not know the number of a faulty row.
    except pa.ArrowInvalid as error:
        if overlong:
            raise _spilled(overlong[0].number) from None
        raise (wrong_encoding(encoding) if "invalid UTF8" in str(error) else _open_quote(None)) from None
    sign = rf"\x{ord(separator):02x}"
    whole_row = rf"\n([^\n{sign}]*{sign}){{{min(width - 1, 50)}}}"
    for column in table.columns if has_quotes else ():
        if pc.any(pc.match_substring(column, "\n")).as_py():
            swallowed = pc.match_substring_regex(column, whole_row)
            if (row := pc.index(swallowed, True).as_py()) >= 0:
                raise _open_quote(row + 1)
    return table.columns


def _survey(source: pa.NativeFile) -> tuple[int, bool]:
    """How many lines are left, and whether any has a quotation mark."""
    feeds, returns, has_quotes = 0, 0, False
    while block := source.read(_BLOCK_BYTES // 8):
        signs = np.frombuffer(block, np.uint8)
        feeds += int(np.count_nonzero(signs == ord("\n")))
        returns += int(np.count_nonzero(signs == ord("\r")))
        has_quotes = has_quotes or b'"' in block
    return max(feeds, returns), has_quotes


def _spilled(row: int) -> InputError:
    return InputError(
        f"Row {row:,} of the data has more cells than there are names, so its values may have shifted. "
        "Put quotes around a value that holds the separator, or add the name that is missing."
    )


def _open_quote(row: int | None) -> InputError:
    where = "the file" if row is None else f"row {row:,} of the data"
    return InputError(f'A quotation mark (") in {where} is never closed, and swallows the rows after it.')
