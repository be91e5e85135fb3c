"""Where the table lies in a grid of cells: under any titles, and above any footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from centerwise.data.problems import DataProblem, option
from centerwise.data.text import label_of
from centerwise.errors import InputError
from centerwise.formatting import counted

TOP_ROWS = 200
"""The header is looked for in this many rows."""

_VALUE = re.compile(r"[-+−]?[\d.,/: -]*\d([eE][-+]?\d+)?")
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|totale|totaal|mean|average|median)[ :]*(\(.*\))?", re.IGNORECASE
)
_UNIT = re.compile(r"\(.*\)|\[.*\]|[-–%]|days|weeks|months|years|[mcµ]?[mg]|kg|[a-zµ]+/[dm]?l", re.IGNORECASE)


def find_header(top: Sequence[Sequence[str]], header_row: int | None) -> int:
    """The position of the column names among the first rows of a grid."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in top]
    if not any(filled):
        raise InputError("The file is empty.")
    if header_row is not None:
        if header_row > len(top) or not filled[header_row - 1]:
            raise InputError(f"Row {header_row} is empty, so it cannot hold the column names.")
        return header_row - 1
    widths = [len(cells) for cells in filled if cells]
    usual = median_high(widths[len(widths) // 3 :])
    wide = [position for position, cells in enumerate(filled) if len(cells) > usual / 2]
    values = [sum(bool(_VALUE.fullmatch(cell)) for cell in filled[position]) for position in wide]
    # Of the wide rows above the first patient, the one with most names: the others hold titles or units.
    above = next((count for count in range(1, min(len(wide), 6)) if values[count]), 1)
    best = max(range(above), key=lambda count: len(set(filled[wide[count]])) - values[count])
    if values[best] >= len(filled[wide[best]]) / 2:
        raise DataProblem(
            f"Row {wide[best] + 1} holds values where column names were expected.",
            f"Add a row of names, or say which row has them with {option('header-row')}.",
        )
    return wide[best]


def cut_out_table(
    header: Sequence[str], columns: Sequence[pa.ChunkedArray], above: int
) -> tuple[dict[str, pa.ChunkedArray], NDArray[np.int64], list[str]]:
    """The named columns under a header, the rows that hold patients, and notes that count the rest."""
    names = [label_of(name) for name in header] + [""] * (len(columns) - len(header))
    is_filled = reduce(pc.or_, (column.is_valid() for column in columns)).to_numpy(zero_copy_only=False)
    is_repeat = _repeats_header(header, columns)
    rows = np.flatnonzero(is_filled & ~is_repeat)
    below = _rows_below(columns, rows, sum(map(bool, names)))
    has_units = len(rows) > 1 and all(map(_UNIT.fullmatch, _cells(columns, rows[0])))
    rows = rows[int(has_units) : len(rows) - below]
    if not len(rows):
        raise InputError("The file has column names but no rows of data.")
    skipped = (
        (above, "above the column names"),
        (int(has_units), "of units under the column names"),
        (int(is_repeat.sum()), "repeating the column names"),
        (below, "of notes or totals below the table"),
    )
    notes = [f"Skipped {counted(count, 'row')} {where}." for count, where in skipped if count]
    if rows[-1] - rows[0] < len(rows):
        columns = [column[rows[0] : rows[-1] + 1] for column in columns]
    else:
        columns = [column.take(rows) for column in columns]
    kept = [
        position
        for position, column in enumerate(columns)
        if names[position] or column.null_count < len(rows)
    ]
    unique = unique_names([names[position] or unnamed(position) for position in kept])
    return dict(zip(unique, (columns[position] for position in kept), strict=True)), rows, notes


def unnamed(position: int) -> str:
    """The name of a column that has none."""
    return f"Column {position + 1}"


def unique_names(names: Sequence[str]) -> list[str]:
    """Number every column that shares a name, so that the bare name picks neither in silence."""
    counts, taken = Counter(names), set(names)
    numbers: Counter[str] = Counter()
    unique = []
    for name in names:
        numbered = name
        while counts[name] > 1 and numbered in taken:
            numbers[name] += 1
            numbered = f"{name} ({numbers[name]})"
        unique.append(numbered)
    return unique


def _repeats_header(header: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> NDArray[np.bool_]:
    repeats = np.ones(len(columns[0]), dtype=bool)
    for name, column in zip(header, columns, strict=False):
        if name.strip() and repeats.any():
            same = pa.types.is_string(column.type) and pc.equal(column, name.strip()).fill_null(False)
            repeats &= same is not False and same.to_numpy(zero_copy_only=False)
    return repeats


def _rows_below(columns: Sequence[pa.ChunkedArray], rows: NDArray[np.int64], width: int) -> int:
    """How many of the last rows are footnotes or totals."""
    for below, row in enumerate(rows[: -TOP_ROWS - 1 : -1]):
        cells = _cells(columns, row)
        is_note = len(cells) <= max(1, width / 2) and not any(map(_VALUE.fullmatch, cells)) and width > 1
        if not is_note and not _is_summary(columns, row, cells[0]):
            return below
    return 0


def _is_summary(columns: Sequence[pa.ChunkedArray], row: int, first: str) -> bool:
    """A "Total" that its column holds nowhere else, unlike a kind of gastrectomy."""
    column = next(column for column in columns if column[row].is_valid)
    return bool(_SUMMARY.fullmatch(first)) and pc.sum(pc.equal(column, column[row])).as_py() == 1


def _cells(columns: Sequence[pa.ChunkedArray], row: int) -> list[str]:
    return [label_of(column[row].as_py()) for column in columns if column[row].is_valid]
