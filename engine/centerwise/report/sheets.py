"""Tables as numbers: DataFrames, an Excel workbook, and CSV files."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import xlsxwriter

from centerwise.figures.theme import MUTED, PRIMARY
from centerwise.formatting import NOT_AVAILABLE
from centerwise.report.blocks import Table, cell_text, cell_value
from centerwise.report.document import Document

Value = str | float | None

MARK = "Made by Centerwise"
"""In every workbook and archive, so that a later export can tell them from a user's own files."""

_ONE_NUMBER = re.compile(rf"[-−+]?[\d,]+(\.(?P<decimals>\d+))?(e[-+]?\d+)?(?P<percent>%)?|{NOT_AVAILABLE}|")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


@dataclass(frozen=True)
class Column:
    """A column of numbers or of text. `shown` is how each cell reads on the page."""

    name: str
    values: list[Value]
    shown: list[str]


def columns_of(table: Table) -> Iterator[Column]:
    """Numbers at full precision. Where a cell says more, such as its interval, a column of its text follows."""
    for position, name in enumerate(table.columns):
        cells = [row[position] for row in table.rows]
        shown = list(map(cell_text, cells))
        if all(isinstance(cell, str) for cell in cells):
            yield Column(name, list(shown), shown)
            continue
        yield Column(name, list(map(cell_value, cells)), shown)
        if any(
            text not in ("", NOT_AVAILABLE) if isinstance(cell, str) else not _ONE_NUMBER.fullmatch(text)
            for cell, text in zip(cells, shown, strict=True)
        ):
            yield Column(f"{name}, as shown", list(shown), shown)


def frame_of(table: Table) -> pd.DataFrame:
    """The table, with its title and note in `attrs`."""
    columns = list(columns_of(table))
    frame = pd.DataFrame(
        {at: [math.nan if v is None else v for v in each.values] for at, each in enumerate(columns)}
    )
    frame.columns = [column.name for column in columns]
    frame.attrs = {"title": table.title, "note": table.note}
    return frame


def _preamble(document: Document) -> Iterator[tuple[str, str]]:
    """What a reader of the tables alone must be told."""
    if document.findings.origin.simulated:
        yield "Simulated data", "These tables describe no real patient."
    for chapter in document.chapters:
        yield chapter.title, " ".join((chapter.answer.headline, *chapter.answer.details))
        for stat in chapter.answer.stats:
            yield "", f"{stat.label}: {stat.value}{f' ({stat.note})' if stat.note else ''}"
        yield from (("Caution", note.text) for note in chapter.cautions)
    yield from document.record().items()


def workbook(document: Document) -> bytes:
    """A sheet of contents, a sheet for each table, and the answers with their provenance."""
    content = io.BytesIO()
    # Text is only ever written by write_string, which makes neither a formula nor a link.
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": document.title, "comments": MARK})
        contents, about = book.add_worksheet("Contents"), book.add_worksheet("Summary")
        styles = _Styles(book)
        simulated = " (simulated data)" * document.findings.origin.simulated
        for sheet in (contents, about):
            sheet.write_string(0, 0, document.title + simulated, styles.title)
        contents.set_column(0, 0, 11)
        contents.set_column(1, 1, 24)
        contents.set_column(2, 2, 80)
        about.set_column(0, 0, 28, styles.label)
        about.set_column(1, 1, 110, styles.wrapped)
        for row, (label, text) in enumerate(_preamble(document), 2):
            about.write_string(row, 0, label)
            about.write_string(row, 1, text)
        for row, (chapter, table) in enumerate(document.blocks(Table), 2):
            name = f"Table {table.key}"
            contents.write_url(row, 0, f"internal:'{name}'!A1", string=name)
            contents.write_string(row, 1, chapter.title)
            contents.write_string(row, 2, table.title)
            _write_table(book.add_worksheet(name), f"{name}. {table.title}{simulated}", table, styles)
    return content.getvalue()


class _Styles:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self._book, self._numbers = book, dict[str, object]()
        self.title = book.add_format({"bold": True, "font_size": 13, "font_color": PRIMARY})
        self.note = book.add_format({"font_color": MUTED})
        self.label = book.add_format({"bold": True, "valign": "top"})
        self.wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        self.head, self.number_head = (
            book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "align": side})
            for side in ("left", "right")
        )

    def number(self, value: float, shown: str) -> object:
        """With the digits that the page gives it."""
        found = _ONE_NUMBER.match(shown)
        pattern = "General"
        if found and found[0] and "e" not in found[0]:
            digits = len(found["decimals"] or "")
            pattern = (
                "#,##0"
                + ("." + "0" * digits) * (digits > 0)
                + "%" * bool(found["percent"] and abs(value) <= 1)
            )
        if pattern not in self._numbers:
            self._numbers[pattern] = self._book.add_format({"num_format": pattern})
        return self._numbers[pattern]


def _write_table(sheet: xlsxwriter.worksheet.Worksheet, title: str, table: Table, styles: _Styles) -> None:
    sheet.write_string(0, 0, title, styles.title)
    sheet.write_string(1, 0, table.note, styles.note)
    sheet.freeze_panes(3, 1)
    for position, column in enumerate(columns_of(table)):
        texts = [value for value in column.values if isinstance(value, str)]
        sheet.write_string(2, position, column.name, styles.head if texts else styles.number_head)
        sheet.set_column(position, position, min(60, 3 + max([12, *map(len, texts)])))
        for row, (value, shown) in enumerate(zip(column.values, column.shown, strict=True), 3):
            if isinstance(value, str):
                sheet.write_string(row, position, value)
            elif value is not None:
                sheet.write_number(row, position, value, styles.number(value, shown))


def csv_archive(document: Document) -> bytes:
    """A ZIP archive with a CSV file for each table, their contents, and the summary."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = MARK.encode()
        contents: list[tuple[Value, ...]] = [("File", "Part", "Table", "Note")]
        prefix = "simulated-" * document.findings.origin.simulated
        for chapter, table in document.blocks(Table):
            name = f"{prefix}table-{int(table.key):02}-{chapter.part}.csv"
            archive.writestr(
                name, _csv(list(zip(*((c.name, *c.values) for c in columns_of(table)), strict=True)))
            )
            contents.append((name, chapter.title, table.title, table.note))
        archive.writestr("contents.csv", _csv(contents))
        archive.writestr("summary.csv", _csv([("Subject", "Text"), *_preamble(document)]))
    return content.getvalue()


def _csv(rows: list[tuple[Value, ...]]) -> bytes:
    # A spreadsheet runs a quoted "=..." too, but not one behind an apostrophe. It needs the BOM to see UTF-8.
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig")
