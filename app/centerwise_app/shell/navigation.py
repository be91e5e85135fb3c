"""The header and the side navigation."""

from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from centerwise_app.components.controls import icon
from centerwise_app.page import Page, page_address
from centerwise_app.pages import study_pages, tool_pages
from centerwise_app.services import address, current_user, services
from centerwise_app.shell.management import badges, study_menu
from centerwise_app.store.folders import DESK
from centerwise_app.store.study import Study


def navigation(study: Study, current: Page) -> Component:
    """The study's pages in the order of the work, and then the tools."""

    def link(page: Page, owner: Study | None) -> Component:
        state = " current" if page == current else " waiting" if owner and page.lacks(owner) else ""
        label: Any = (
            [page.title, html.Span(" (this page)", className="unseen")] if page == current else page.title
        )
        href = page_address(owner, page.slug) if owner else address(page.slug)
        return dcc.Link(label, href=href, title=page.title, className=f"nav-link icon-{page.slug}{state}")

    links: list[Component] = [
        dcc.Link("All studies", href=address(), title="All studies", className="nav-link icon-back")
    ]
    if study.id != DESK:
        links += [
            html.P("This study", className="nav-heading"),
            *(link(page, study) for page in study_pages()),
        ]
    links += [html.P("Tools", className="nav-heading"), *(link(page, None) for page in tool_pages())]
    named: dict[str, Any] = {"aria-label": "Pages"}
    return html.Nav(links, **named)


def header(study: Study | None) -> list[Component]:
    """The brand, the open study and the user."""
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
