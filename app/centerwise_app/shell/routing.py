"""The page that the address names."""

import time
from typing import Any

import flask
from dash import ClientsideFunction, Input, Output, State, dcc, html, no_update, remount
from dash.development.base_component import Component

from centerwise_app.callbacks import callback, clientside_callback
from centerwise_app.components.blocks import graph
from centerwise_app.components.controls import empty_state, link_button, problem
from centerwise_app.components.show_code import code_button
from centerwise_app.errors import NotFoundError, explain
from centerwise_app.logs import audit
from centerwise_app.page import Page, page_address
from centerwise_app.pages import study_pages, tool_pages
from centerwise_app.services import address, open_study, services
from centerwise_app.shell.home import home
from centerwise_app.shell.navigation import header, navigation
from centerwise_app.shell.reading import READING
from centerwise_app.store.folders import DESK
from centerwise_app.store.study import Study

# Makes the browser load plotly once the first page is drawn, while the user is still reading it.
_PRELOAD = graph("preload-graph", {"data": [], "layout": {}}, staticPlot=True, responsive=False)


@callback(
    Output("header", "children"),
    Output("navigation", "children"),
    Output("content", "children"),
    Output("page-title", "data"),
    Output("header-shown", "data"),
    Output("preload", "children"),
    Input("location", "pathname"),
    Input("page-reload", "data"),
    State("header-shown", "data"),
)
def route(pathname: str, _: Any, shown: str | None) -> tuple[Any, ...]:
    """The header if it has changed, the navigation, the page and its title."""
    study, links, content, title = _resolve(pathname or "")
    named = f"{study.id} {study.name}" if study else ""
    head = no_update if named == shown else header(study)
    return head, links, remount(content), title, named, _PRELOAD if shown is None else no_update


def _resolve(pathname: str) -> tuple[Study | None, Component | None, Component, str]:
    parts = pathname.removeprefix(services().settings.prefix).strip("/").split("/")
    if parts == [""]:
        return None, None, home(), ""
    try:
        study, page = _find(parts)
    except Exception as error:
        title = "Not found" if isinstance(error, NotFoundError) else "This cannot be opened"
        return None, None, _dead_end(title, explain(error)), title
    return study, navigation(study, page), _page(study, page), page.title


clientside_callback(ClientsideFunction("centerwise", "setTitle"), Input("page-title", "data"))
clientside_callback(
    ClientsideFunction("centerwise", "goTo"), Input("page-target", "data"), prevent_initial_call=True
)


def _find(parts: list[str]) -> tuple[Study, Page]:
    match parts:
        case ["study", study_id, *rest] if study_id != DESK and len(rest) < 2:
            study, pages = open_study(study_id), study_pages()
            slug = rest[0] if rest else _opening(study, pages).slug
        case [slug]:
            study, pages = open_study(DESK), tool_pages()
        case _:
            pages = []
    for page in pages:
        if page.slug == slug:
            _note_visit(study)
            return study, page
    raise NotFoundError("There is no page at this address.")


def _opening(study: Study, pages: list[Page]) -> Page:
    """A study that is ready opens at its main answer, and any other at its first page."""
    return next((page for page in pages if page.needs == "centers" and not page.lacks(study)), pages[0])


def _note_visit(study: Study) -> None:
    if study.writable:
        services().studies.mark_used(study)
    # Moving between a study's pages is one opening, within the hour.
    visit = f"{study.user} {study.id} {time.time() // 3600}"
    if study.id != DESK and flask.session.get("opened") != visit:
        flask.session["opened"] = visit
        audit(services().settings, study.user, "opened", study.id)


def _page(study: Study, page: Page) -> Component:
    tools: list[Component] = []
    if study.unread:
        body: Any = READING.layout()
    elif missing := page.lacks(study):
        data = link_button("Go to Data", page_address(study, "data"))
        body = empty_state(
            missing, "The Data page is where you say which column is which.", data, symbol=page.slug
        )
    else:
        try:
            body, tools = page.layout(study), code_button(page.slug)
        except Exception as error:
            body = problem(explain(error))
    children = [
        dcc.Store(id="study-id", data=study.id),
        html.Div([html.H1(page.title), html.P(page.lead), *tools], className="page-header"),
        html.Div(body, className="stack"),
    ]
    return html.Div(children, className=f"page page-{page.slug}")


def _dead_end(title: str, reason: str) -> Component:
    back = link_button("Go to your studies", address())
    return html.Div(
        [html.H1(title, className="unseen"), empty_state(title, reason, back, symbol="search")],
        className="page dead-end",
    )
