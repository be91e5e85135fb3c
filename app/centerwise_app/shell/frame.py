"""The header, the side navigation, and the page that the address names."""

import time
from typing import Any

import dash_mantine_components as dmc
import flask
from dash import ClientsideFunction, Input, Output, dcc, html, remount
from dash.development.base_component import Component

from centerwise.figures.theme import FONT, INK, PRIMARY
from centerwise_app.callbacks import callback, clientside_callback
from centerwise_app.components.blocks import graph
from centerwise_app.components.controls import empty_state, icon, link_button, problem
from centerwise_app.components.show_code import code_button
from centerwise_app.errors import NotFoundError, explain
from centerwise_app.logs import audit
from centerwise_app.page import Page, page_address
from centerwise_app.pages import discover_pages
from centerwise_app.services import address, current_user, open_study, services
from centerwise_app.shell.home import home
from centerwise_app.shell.management import badges, dialog, study_menu
from centerwise_app.shell.reading import READING
from centerwise_app.store.study import DESK, Study

_BLUES = (
    "#eaf4fa",
    "#d3e7f4",
    "#a5cee8",
    "#74b3db",
    "#4a9bcf",
    "#2a83bb",
    PRIMARY,
    "#095a8a",
    "#084b73",
    "#063c5c",
)
_THEME: Any = {
    "fontFamily": FONT,
    "black": INK,
    "primaryColor": "brand",
    "colors": {"brand": _BLUES},
    "defaultRadius": "md",
    "cursorType": "pointer",
    "respectReducedMotion": True,
}


def frame() -> Component:
    """The layout, which is the same for every user and holds no data."""
    children = [
        dcc.Location(id="location"),
        dcc.Store(id="page-reload"),
        dcc.Store(id="page-target"),
        dcc.Store(id="page-title"),
        html.A("Skip to the page", href="#content", className="skip-link"),
        html.Header(id="header"),
        html.Div([html.Div(id="navigation"), html.Main(id="content", tabIndex=-1)], id="frame"),
        dialog(),
        dmc.NotificationContainer(id="notifications", position="bottom-right"),
        # Makes the browser load plotly while the user is still reading the first page.
        html.Div(
            graph("preload", {"data": [], "layout": {}}, staticPlot=True, responsive=False), hidden=True
        ),
    ]
    return dmc.MantineProvider(children, theme=_THEME, forceColorScheme="light")


@callback(
    Output("header", "children"),
    Output("navigation", "children"),
    Output("content", "children"),
    Output("page-title", "data"),
    Input("location", "pathname"),
    Input("page-reload", "data"),
)
def _route(pathname: str, _: Any) -> tuple[Any, Any, Any, str]:
    parts = (pathname or "").removeprefix(services().settings.prefix).strip("/").split("/")
    try:
        study, page = _find(parts)
    except Exception as error:
        lost = empty_state(
            "Nothing to show here", explain(error), link_button("Go to your studies", address())
        )
        return (
            _header(None),
            None,
            remount(html.Div([html.H1("Not found"), lost], className="page")),
            "Not found",
        )
    if study is None or page is None:
        return _header(None), None, remount(home()), ""
    navigation = _navigation(study, page)
    return _header(study), navigation, remount(_page(study, page)), page.title


clientside_callback(ClientsideFunction("centerwise", "setTitle"), Input("page-title", "data"))
clientside_callback(
    ClientsideFunction("centerwise", "goTo"), Input("page-target", "data"), prevent_initial_call=True
)


def _pages(apart: bool) -> list[Page]:
    return [page for page in discover_pages() if (page.needs == "nothing") == apart]


def _find(parts: list[str]) -> tuple[Study | None, Page | None]:
    match parts:
        case [""]:
            return None, None
        case ["study", study_id, *rest] if study_id != DESK and len(rest) < 2:
            study, pages = open_study(study_id), _pages(apart=False)
            page = (
                next((page for page in pages if [page.slug] == rest), None)
                if rest
                else _opening(study, pages)
            )
        case [slug]:
            study, page = (
                open_study(DESK),
                next((page for page in _pages(apart=True) if page.slug == slug), None),
            )
        case _:
            page = None
    if page is None:
        raise NotFoundError("There is no page at this address.")
    _note_visit(study)
    return study, page


def _opening(study: Study, pages: list[Page]) -> Page | None:
    """A study that is ready opens at its main answer, and any other at its first page."""
    ready = (page for page in pages if page.needs == "centers" and not _missing(study, page))
    return next(ready, pages[0] if pages else None)


def _note_visit(study: Study) -> None:
    if study.writable:
        services().studies.mark_used(study)
    # Moving between a study's pages is one opening, within the hour.
    visit = f"{study.user} {study.id} {time.time() // 3600}"
    if study.id != DESK and flask.session.get("opened") != visit:
        flask.session["opened"] = visit
        audit(services().settings, study.user, "opened", study.id)


def _missing(study: Study, page: Page) -> str | None:
    if page.needs in ("nothing", "upload"):
        return None
    cohort = study.specification.cohort
    if cohort is None or not study.record.table:
        return "Choose the outcome first"
    if page.needs != "cohort" and cohort.index is None:
        return "Choose the prognostic index first"
    return (
        "This page needs a column of centers" if page.needs == "centers" and cohort.center is None else None
    )


def _page(study: Study, page: Page) -> Component:
    tools: list[Component] = []
    if study.unread:
        body: Any = READING.layout()
    elif missing := _missing(study, page):
        data = link_button("Go to Data", page_address(study, "data"))
        body = empty_state(
            missing, "The Data page is where you say which column is which.", data, symbol="data"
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


def _navigation(study: Study, current: Page) -> Component:
    def link(page: Page, owner: Study | None) -> Component:
        state = " current" if page == current else " waiting" if owner and _missing(owner, page) else ""
        label = [icon(page.slug), html.Span(page.title)]
        if page == current:
            label.append(html.Span("(this page)", className="unseen"))
        href = page_address(owner, page.slug) if owner else address(page.slug)
        return dcc.Link(label, href=href, className="nav-link" + state)

    links: list[Component] = [
        dcc.Link([icon("back"), html.Span("All studies")], href=address(), className="nav-link")
    ]
    if study.id != DESK:
        links += [
            html.P("This study", className="nav-heading"),
            *(link(page, study) for page in _pages(apart=False)),
        ]
    links += [html.P("Tools", className="nav-heading"), *(link(page, None) for page in _pages(apart=True))]
    named: dict[str, Any] = {"aria-label": "Pages"}
    return html.Nav(links, **named)


def _header(study: Study | None) -> list[Component]:
    settings = services().settings
    children: list[Component] = [dcc.Link([icon("mark"), "Centerwise"], href=address(), className="brand")]
    actions: list[Component] = []
    if study and study.id != DESK:
        about = [
            html.Span(study.name, className="study-name"),
            *badges(study.record.example, study.record.owner),
        ]
        children.append(
            html.Div(about + study_menu(study.id, study.name, study.record.owner), className="study-title")
        )
    if study:
        toggle: dict[str, Any] = {"data-action": "present"}
        labels = [
            html.Span("Present", className="when-working"),
            html.Span("Exit", className="when-presenting"),
        ]
        actions.append(html.Button([icon("present"), *labels], className="button quiet", **toggle))
    if settings.demo:
        actions.append(html.Span("Demonstration", className="badge"))
    if settings.shared:
        actions.append(html.Span(current_user(), className="user"))
    if settings.access == "oidc":
        leave = html.Button("Sign out", className="button quiet")
        actions.append(html.Form(leave, action=address("sign-out"), method="post"))
    return [*children, html.Div(actions, className="header-actions")]
