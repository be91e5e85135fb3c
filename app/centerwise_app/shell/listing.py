"""The user's studies on the first screen, a few at a time."""

import math
from datetime import UTC, datetime
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, ctx, dcc, html
from dash.development.base_component import Component

from centerwise.formatting import counted
from centerwise_app.callbacks import callback
from centerwise_app.components.controls import icon
from centerwise_app.services import address, current_user, services
from centerwise_app.shell.management import badges, study_menu
from centerwise_app.store.studies import Entry

AT_A_TIME = 6


def listing(entries: list[Entry]) -> Component:
    """The last used first. A list that does not fit can be searched and leafed through."""
    rows = html.Ul(_rows(entries, 1), id="studies", className="card studies")
    if len(entries) <= AT_A_TIME:
        return rows
    named: dict[str, Any] = {"aria-label": "Find a study"}
    search = dmc.TextInput(
        id="studies-search", placeholder="Find a study", leftSection=icon("search"), debounce=200, **named
    )
    pages = dmc.Pagination(
        id="studies-page",
        total=_page_count(entries),
        value=1,
        size="sm",
        withControls=False,
        hideWithOnePage=True,
    )
    return html.Div([html.Div([pages, search], className="studies-tools"), rows], className="studies-many")


@callback(
    Output("studies", "children"),
    Output("studies-page", "total"),
    Output("studies-page", "value"),
    Input("studies-search", "value"),
    Input("studies-page", "value"),
    prevent_initial_call=True,
)
def _browse(typed: str | None, page: int) -> tuple[list[Component], int, int]:
    words = (typed or "").casefold().split()
    entries = services().studies.entries(current_user())
    found = [entry for entry in entries if all(word in entry.name.casefold() for word in words)]
    page = 1 if ctx.triggered_id == "studies-search" else min(page, _page_count(found))
    return _rows(found, page), _page_count(found), page


def _page_count(entries: list[Entry]) -> int:
    return max(1, math.ceil(len(entries) / AT_A_TIME))


def _rows(entries: list[Entry], page: int) -> list[Component]:
    shown = entries[(page - 1) * AT_A_TIME : page * AT_A_TIME]
    return [*map(_row, shown)] or [html.Li("No study has such a name.")]


def _row(entry: Entry) -> Component:
    name = dcc.Link(entry.name, href=address("study", entry.id), className="study-name")
    shared = (
        [html.Span(f"Shared with {len(entry.viewers)}", className="badge")]
        if entry.viewers and entry.owner == current_user()
        else []
    )
    cells = [
        html.Div([name, *badges(entry.example, entry.owner), *shared], className="study-title"),
        html.Span(counted(entry.rows, "row") if entry.rows else "No rows read"),
        html.Span(_ago(entry.used)),
        html.Div(study_menu(entry.id, entry.name, entry.owner)),
    ]
    return html.Li(cells)


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"
