"""How the file was read, its first rows, and the way to read it differently."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, State, html
from dash.development.base_component import Component

from centerwise.data.formats.options import ENCODINGS, FORMAT_NAMES, SEPARATORS, Reading, ReadOptions
from centerwise.data.keywords import checked
from centerwise.data.problems import quoted
from centerwise.data.text import label_of
from centerwise.formatting import counted
from centerwise.report.blocks import Section, Table
from centerwise_app import ui
from centerwise_app.services import address

PREVIEW_ROWS, PREVIEW_COLUMNS, LONGEST_CELL = 50, 150, 200

_MARKS = {".": "decimal point", ",": "decimal comma"}


def file_card(study: ui.Study) -> Component:
    """What was read, above a preview."""
    record, table = study.record, study.table()
    facts = [f"{counted(len(table), 'row')}, {counted(table.shape[1], 'column')}"]
    if record.read_as:
        facts += _facts(record.read_as)
    heading = [html.H2(record.filename or study.name), html.P(" · ".join(facts), className="muted")]
    notes = " ".join(record.read_as.notes) if record.read_as else ""
    return ui.card(
        html.Div(heading, className="data-file"),
        *ui.draw([Section("", (_preview(table),))], "data-preview"),
        *([ui.note(notes)] if notes else []),
        *(
            [ui.more_options("data-reading", *_overrides(study), title="Read it differently")]
            if _can_reread(study)
            else []
        ),
        className="data-preview",
    )


def unreadable(study: ui.Study) -> list[Any]:
    """Why there is no table, and the options that may help."""
    record = study.record
    title = f"{quoted(record.filename)} could not be read" if record.filename else "There is no table"
    another = ui.link_button("Choose another file", address())
    why = ui.empty_state(title, record.problem or "This study has no data.", another, symbol="alert")
    retry = [ui.controls(*_overrides(study), title="Or read it differently")] if _can_reread(study) else []
    return [html.Div(why, role="alert", className="data-unreadable"), *retry]


def _can_reread(study: ui.Study) -> bool:
    return study.writable and study.original() is not None


def _facts(reading: Reading) -> list[str]:
    separator = reading.separator and SEPARATORS.get(reading.separator, quoted(reading.separator))
    facts = (
        f"{separator}-separated text" if separator else FORMAT_NAMES[reading.format],
        reading.sheet and f"sheet {quoted(reading.sheet)}",
        reading.decimal and _MARKS[reading.decimal],
        reading.encoding and ENCODINGS.get(reading.encoding, reading.encoding),
        reading.header_row and f"names in row {reading.header_row}",
    )
    return [fact for fact in facts if fact]


def _preview(table: pd.DataFrame) -> Table:
    shown = table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    columns = [[_cell(value) for value in column.tolist()] for _, column in shown.items()]
    rows = tuple((number, *cells) for number, cells in enumerate(zip(*columns, strict=True), 1))
    note = f"The first {PREVIEW_COLUMNS} columns." if table.shape[1] > PREVIEW_COLUMNS else ""
    return Table("preview", "", ("Row", *map(str, shown.columns)), rows, note)


def _cell(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    text = label_of(value)
    return text.removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else text[:LONGEST_CELL]


def _overrides(study: ui.Study) -> list[Component]:
    """Every override is on the page, and those that the format has no use for are hidden."""
    given, read = study.record.reading, study.record.read_as
    kind = read.format if read and study.record.table else None

    def pick(name: str, label: str, options: Any, is_shown: bool) -> Component:
        props: dict[str, Any] = {
            "placeholder": "Automatic",
            "clearable": True,
            "display": None if is_shown else "none",
        }
        return ui.select(f"data-read-{name}", label, options, getattr(given, name), **props)

    is_grid, sheets = kind in (None, "text", "workbook"), read.sheets if read else ()
    typed_sheet = dmc.TextInput(
        id="data-read-sheet", label="Sheet", value=given.sheet or "", placeholder="Automatic"
    )
    header: dict[str, Any] = {"placeholder": "Automatic", "min": 1, "allowDecimal": False, "debounce": False}
    return [
        ui.row(
            pick("sheet", "Sheet", sheets, len(sheets) > 1) if kind else typed_sheet,
            ui.number(
                "data-read-header_row",
                "Row of column names",
                given.header_row,
                **header,
                display=None if is_grid else "none",
            ),
            pick(
                "separator",
                "Separator",
                {sign: name.capitalize() for sign, name in SEPARATORS.items()},
                kind in (None, "text"),
            ),
            pick("decimal", "Decimal mark", {".": "Point (1.5)", ",": "Comma (1,5)"}, is_grid),
            pick("encoding", "Encoding", ENCODINGS, kind not in ("workbook", "parquet")),
            ui.multi_select(
                "data-read-text_columns",
                "Keep as written",
                list(dict.fromkeys((*study.record.columns, *given.text_columns))),
                given.text_columns,
                display=None if kind or given.text_columns else "none",
            ),
        ),
        html.Div(dmc.Button("Read again", id="data-read-again", variant="default")),
    ]


@ui.study_callback(
    Input("data-read-again", "n_clicks"),
    *(State(f"data-read-{name}", "value") for name in ReadOptions.model_fields),
    prevent_initial_call=True,
)
def _read_again(study: ui.Study, _: int, *values: Any) -> None:
    given = {name: value for name, value in zip(ReadOptions.model_fields, values, strict=True) if value}
    study.reread(checked(ReadOptions, **given))
    ui.reload_page()
