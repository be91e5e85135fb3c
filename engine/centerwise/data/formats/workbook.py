"""Excel workbooks, old and new."""

import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from centerwise.data.formats.cells import trimmed, typed_table
from centerwise.data.formats.layout import TOP_ROWS, cut_out_table, find_header
from centerwise.data.formats.options import Reading, ReadOptions
from centerwise.data.limits import MAX_UNPACKED_BYTES, MAX_WORKBOOK_CELLS, check_shape, check_size
from centerwise.data.problems import DataProblem, listed, option, quoted
from centerwise.data.text import label_of
from centerwise.errors import InputError

_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d+)"')


def read_workbook(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    """Read the chosen sheet, or else the visible one with most cells."""
    try:
        if zipfile.is_zipfile(path):
            _check_packed_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = tuple(
                sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
            )
            sheet = _choose(book, sheets, options.sheet)
            check_shape(sheet.total_height + 1, sheet.total_width + 1, MAX_WORKBOOK_CELLS)
            rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile):
        raise InputError("The file is damaged, or is an archive or document and no Excel workbook.") from None
    top = _texts(rows[: TOP_ROWS + (options.header_row or 0)])
    position = find_header(top, options.header_row)
    columns = [_column([row[place] for row in rows[position + 1 :]]) for place in range(len(top[position]))]
    named, _, notes = cut_out_table(top[position], columns, above=sum(map(any, top[:position])))
    for name in named.keys() & options.text_columns:
        named[name] = named[name].cast(pa.string())
    table, mark, respelled = typed_table(named, options, points_are_decimal=True)
    if len(sheets) > 1 and options.sheet is None:
        notes.insert(0, f"Read the largest of {len(sheets)} sheets, number {sheets.index(sheet.name) + 1}.")
    return table, Reading(
        format="workbook",
        decimal=mark,
        sheet=sheet.name,
        sheets=sheets,
        header_row=position + 1,
        notes=(*notes, *respelled),
    )


def _check_packed_size(path: Path) -> None:
    """A sheet is unpacked as a full rectangle, so one stray cell in a far corner would take gigabytes."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), MAX_UNPACKED_BYTES, "unpacks to")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    corner = _DIMENSION.search(part.read(4096))
                if corner:
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    check_shape(int(corner[2]), width, MAX_WORKBOOK_CELLS)


def _choose(book: CalamineWorkbook, sheets: tuple[str, ...], wanted: str | None) -> CalamineSheet:
    names = [
        name for name in sheets if wanted is None or name.strip().casefold() == wanted.strip().casefold()
    ]
    if not names:
        raise InputError(
            f"The workbook has no sheet {quoted(wanted or '')}. It has {listed(map(quoted, sheets), 20)}."
        )
    shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    largest, headers = None, {}
    for name in [name for name in names if name in shown] or names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        with suppress(InputError):
            top = _texts(sheet.to_python(nrows=TOP_ROWS, empty_as_none=True))
            headers[name] = {cell.casefold() for cell in top[find_header(top, None)] if cell}
        if largest is None or sheet.height * sheet.width > largest.height * largest.width:
            largest = sheet
    assert largest is not None
    if len(alike := [name for name, header in headers.items() if header == headers.get(largest.name)]) > 1:
        raise DataProblem(
            f"The sheets {listed(map(quoted, alike), 20)} have the same columns, and only one can be read.",
            f"Say which with {option('sheet')}.",
        )
    return largest


def _texts(rows: Sequence[Sequence[object]]) -> list[list[str]]:
    return [["" if cell is None else label_of(cell) for cell in row] for row in rows]


def _column(cells: list[object]) -> pa.ChunkedArray:
    """Numbers where every cell is one, and otherwise text."""
    if set(map(type, cells)) <= {float, int, type(None)}:
        numbers = pa.chunked_array([cells], pa.float64())
        is_whole = pc.all(pc.and_(pc.equal(numbers, pc.floor(numbers)), pc.less(pc.abs(numbers), 2.0**53)))
        return numbers.cast(pa.int64()) if is_whole.as_py() else numbers
    label = lru_cache(maxsize=None, typed=True)(label_of)
    return trimmed(pa.chunked_array([[cell if cell is None else label(cell) for cell in cells]], pa.string()))
