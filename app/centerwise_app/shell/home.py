"""The first screen: what this is, a place to drop a file, the examples and the user's studies."""

from dash import dcc, html
from dash.development.base_component import Component

from centerwise.data.examples import EXAMPLES, Example
from centerwise.formatting import plain
from centerwise_app.components.controls import drop_zone, icon
from centerwise_app.components.examples import example_button
from centerwise_app.page import Page
from centerwise_app.pages import tool_pages
from centerwise_app.services import address, current_user, services
from centerwise_app.shell.listing import listing


def home() -> Component:
    """The home page of the current user."""
    entries = services().studies.entries(current_user())
    examples = html.Div([*map(_example_tile, EXAMPLES.values())], className="tiles")
    tools = html.Div([*map(_tool_tile, tool_pages())], className="tiles")
    children = [
        html.Div([_introduction(), _sketch() if services().settings.demo else _way_in()], className="hero"),
        *([_section("Your studies", _retention(), listing(entries))] if entries else []),
        _section("Examples", "Each opens as a copy of your own, to change as you like.", examples),
        _section("Tools", "These need no data.", tools),
    ]
    return html.Div(children, className="home")


def _introduction() -> Component:
    sentence = (
        "Centerwise takes a multicenter trial and shows whether a prognostic index holds at every center, "
        "and what to expect of it at a new one."
    )
    tour = dcc.Link(
        [icon("tour"), "Take the two-minute tour"],
        href=address("tour"),
        className="button primary" if services().settings.demo else "button",
    )
    return html.Div([html.H1("Would this index work at my center?"), html.P(sentence), tour])


def _way_in() -> Component:
    hint = "One row for each patient. CSV, Excel, SPSS, Stata, SAS or Parquet, or an exported study."
    return drop_zone(address("files"), "Drop your data here, or choose a file", hint)


def _sketch() -> Component:
    described = "A sketch of two indexes with the same average. One works at every center, and one does not."
    children = [
        html.Img(src=address("assets", "sketch.svg"), alt=described, width=440, height=210),
        html.Figcaption("This demonstration takes no uploads. Try an example below."),
    ]
    return html.Figure(children, className="card sketch")


def _retention() -> str:
    days = services().settings.days_kept
    return (
        f"Deleted after {plain(days)} {'day' if days == 1 else 'days'} without use."
        if days
        else "Saved as you work."
    )


def _section(title: str, aside: str, content: Component) -> Component:
    return html.Section([html.Div([html.H2(title), html.P(aside)], className="home-heading"), content])


def _example_tile(example: Example) -> Component:
    children = [
        html.Span(example.title, className="tile-title"),
        html.Span(example.description),
        html.Span(example.credit, className="tile-credit"),
    ]
    return example_button(example.key, children, "tile")


def _tool_tile(page: Page) -> Component:
    children = [html.Span([icon(page.slug), page.title], className="tile-title"), html.Span(page.lead)]
    return dcc.Link(children, href=address(page.slug), className="tile")
