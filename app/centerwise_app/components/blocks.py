"""The blocks of a result as Dash components. Every string goes in as text, never as markup."""

import json
import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

import dash_ag_grid as dag
import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from centerwise.figures.theme import CONFIG, FONT, INK, MUTED, RULE, Figure
from centerwise.report.blocks import (
    Answer,
    Block,
    Chart,
    Code,
    Note,
    Number,
    Section,
    Table,
    cell_text,
    cell_value,
    leading_number,
)

Heading = Callable[[str], Component]

MOST_PLAIN_ROWS, MOST_PLAIN_CELLS = 25, 200
GRID_HEADER, GRID_ROW, GRID_ROWS_SHOWN = 48, 34, 12.5
_TOOLBAR = {"modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]]}


def graph(graph_id: Any, figure: Figure, **config: Any) -> dcc.Graph:
    """The one way to draw a figure. Its height is reserved, so that the page does not jump."""
    height = figure["layout"].get("height", 360)
    options: Any = CONFIG | _TOOLBAR | config
    return dcc.Graph(id=graph_id, figure=figure, config=options, style={"height": height})


def draw(parts: Iterable[Section | Component], scope: str) -> list[Component]:
    """Sections as components; anything else passes through. `scope` is unique on the page.

    Whatever holds a figure has an id, by which React keeps it in place when its neighbors change.
    """
    drawn: list[Component] = []
    seen: dict[str, int] = {}
    for part in parts:
        if not isinstance(part, Section):
            drawn.append(part)
        elif part.blocks:
            name = re.sub(r"\W+", "-", f"{scope} {part.title}".lower())
            seen[name] = seen.get(name, 0) + 1
            drawn.append(_section(part, f"{name}-{seen[name]}"))
    return drawn


def fold(fold_id: str, title: str, children: Any, *, lazy: bool = False, className: str = "") -> Component:
    """A heading that opens. A lazy one has contents only while it is open, so it can hold no input."""
    item = dmc.AccordionItem([dmc.AccordionControl(title), dmc.AccordionPanel(children)], value="open")
    return dmc.Accordion(
        item,
        id=fold_id,
        className=f"fold {className}",
        chevronPosition="left",
        keepMounted=not lazy,
        keepMountedMode="display-none",
        transitionDuration=0,
        order=2 if lazy else None,
        persistence=True,
        persistence_type="memory",
    )


def _section(section: Section, name: str) -> Component:
    children: list[Component] = []
    for paired, run in groupby(section.blocks, lambda block: isinstance(block, Chart) and not block.wide):
        blocks = list(run)
        drawn = [_block(block, 3 if section.title else 2) for block in blocks]
        if paired and isinstance(blocks[0], Chart):
            drawn = [html.Div(drawn, id={"type": "charts", "key": blocks[0].key}, className="chart-grid")]
        children += drawn
    if section.technical:
        contents = html.Div(children, className="blocks")
        return fold(name, section.title or "Details", contents, lazy=True, className="technical")
    heading = [html.H2(section.title, className="section-title")] if section.title else []
    return html.Section(heading + children, id=name, className="blocks")


def _block(block: Block, level: int) -> Component:
    heading = html.H2 if level == 2 else html.H3
    match block:
        case Answer():
            return _answer(block)
        case Note():
            return note(block.text, block.tone)
        case Chart():
            return _chart(block, heading)
        case Table():
            return _table(block, heading)
        case Code():
            title = html.Div(
                [heading(block.title), _tool("Copy", "copy", block.title)], className="block-head"
            )
            return html.Div([title, html.Pre(block.text, tabIndex=0)], className="card code")


def note(text: str, tone: str = "neutral") -> Component:
    """A paragraph, or with another tone a warning."""
    return html.P(text, className=f"note tone-{tone}")


def _answer(answer: Answer) -> Component:
    stats = [
        html.Div(
            [
                html.Span(stat.label, className="stat-label"),
                html.Span(stat.value, className="stat-value"),
                html.Span(stat.note, className="stat-note"),
            ],
            className="stat",
        )
        for stat in answer.stats
    ]
    words = [html.P(answer.headline, className="headline")]
    words += [html.P(detail, className="detail") for detail in answer.details]
    children = [html.Div(words, className="answer-words")] + (
        [html.Div(stats, className="stats")] if stats else []
    )
    return html.Div(children, className=f"card answer tone-{answer.tone}")


def _tool(label: str, action: str, title: str) -> Component:
    purpose = f"Copy: {title}" if action == "copy" else f"Download as {label}: {title}"
    attributes: dict[str, Any] = {"data-action": action, "aria-label": purpose}
    return html.Button(label, className="tool", **attributes)


def _chart(chart: Chart, heading: Heading) -> Component:
    head = [heading(chart.title), _tool("SVG", "svg", chart.title), _tool("PNG", "png", chart.title)]
    attributes: dict[str, Any] = {"data-chart": chart.key}
    return html.Figure(
        [
            html.Div(head, className="block-head"),
            graph({"type": "chart", "key": chart.key}, chart.figure),
            html.Figcaption(chart.how_to_read),
        ],
        id={"type": "figure", "key": chart.key},
        className="card chart",
        **attributes,
    )


def _table(table: Table, heading: Heading) -> Component:
    short = len(table.rows) <= MOST_PLAIN_ROWS and len(table.rows) * len(table.columns) <= MOST_PLAIN_CELLS
    children: list[Component] = (
        [html.Div(heading(table.title), className="block-head")] if table.title else []
    )
    children.append(_plain_table(table) if short else _grid(table))
    attributes: dict[str, Any] = {"data-table": table.key}
    footnote = [html.P(table.note, className="footnote")] if table.note else []
    return html.Div(children + footnote, className="card table", **attributes)


def _plain_table(table: Table) -> Component:
    classes = ["number" if is_number else None for is_number in table.numeric]
    head = [
        (html.Th if name else html.Td)(name, className=kind)
        for name, kind in zip(table.columns, classes, strict=True)
    ]
    rows = [
        html.Tr([html.Td(cell_text(cell), className=kind) for cell, kind in zip(row, classes, strict=True)])
        for row in table.rows
    ]
    return html.Div(
        html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)]), className="table-scroll", tabIndex=0
    )


def _grid(table: Table) -> Component:
    # Ids are made up, as AG Grid reads a dot in one as a path. A cell is [what it sorts by, what it shows].
    columns = [
        {
            "colId": f"c{position}",
            "headerName": name,
            "valueGetter": {"function": f"params.data.cells[{position}][1]"},
            "comparator": {"function": f"compareCells({position})"},
            "minWidth": 40 + 7.2 * min(40, max(5, _letters(table, position))),
        }
        | ({"type": "rightAligned"} if is_number else {})
        for position, (name, is_number) in enumerate(zip(table.columns, table.numeric, strict=True))
    ]
    theme = {
        "fontFamily": FONT,
        "fontSize": 13,
        "headerTextColor": MUTED,
        "headerColumnResizeHandleColor": "transparent",
        "cellHorizontalPadding": 12,
        "foregroundColor": INK,
        "borderColor": RULE,
        "wrapperBorder": False,
    }
    return dag.AgGrid(
        id={"type": "grid", "key": table.key},
        columnDefs=columns,
        rowData=[{"cells": [[_sort_value(cell), cell_text(cell)] for cell in row]} for row in table.rows],
        defaultColDef={"flex": 1, "wrapHeaderText": True, "cellDataType": False},
        dashGridOptions={
            "rowHeight": GRID_ROW,
            # Each thing that the grid must measure or animate makes the browser lay out the whole page.
            "headerHeight": GRID_HEADER,
            "rowBuffer": 2,
            "animateRows": False,
            "enableCellTextSelection": True,
            "suppressMovableColumns": True,
            "theme": {"function": f"themeQuartz.withParams({json.dumps(theme)})"},
        },
        style={"height": GRID_HEADER + 18 + GRID_ROW * min(len(table.rows), GRID_ROWS_SHOWN)},
    )


def _letters(table: Table, position: int) -> int:
    """How wide a column must be for its cells to fit on one line, and its heading on two."""
    words = table.columns[position].split()
    heading = min(max(len(" ".join(words[:at])), len(" ".join(words[at:]))) for at in range(len(words) + 1))
    return max([heading, *(len(cell_text(row[position])) for row in table.rows)])


def _sort_value(cell: str | int | Number) -> float | None:
    return leading_number(cell) if isinstance(cell, str) else cell_value(cell)
