"""The first screen: what this is, a place to drop a file, the examples and the user's studies."""

from datetime import UTC, datetime

from dash import dcc, html
from dash.development.base_component import Component

from centerwise.data.examples import EXAMPLES, Example
from centerwise.formatting import counted, plain
from centerwise_app.components.controls import drop_zone, icon
from centerwise_app.components.examples import example_button
from centerwise_app.pages import discover_pages
from centerwise_app.services import address, current_user, services
from centerwise_app.shell.management import badges, study_menu
from centerwise_app.store.studies import Entry


def home() -> Component:
    """The home page of the current user."""
    entries = services().studies.entries(current_user())
    tools = [page for page in discover_pages() if page.needs == "nothing"]
    tiles = [
        dcc.Link(
            [html.Span([icon(page.slug), page.title], className="tile-title"), html.Span(page.lead)],
            href=address(page.slug),
            className="tile",
        )
        for page in tools
    ]
    children = [
        html.Div([_introduction(), _way_in()], className="hero"),
        *(
            [_section("Your studies", _retention(), html.Ul([*map(_row, entries)], className="card studies"))]
            if entries
            else []
        ),
        _section(
            "Examples",
            "Each opens in one click.",
            html.Div([*map(_tile, EXAMPLES.values())], className="tiles"),
        ),
        _section("Tools", "These need no data.", html.Div(tiles, className="tiles")),
    ]
    return html.Div(children, className="home")


def _introduction() -> Component:
    sentence = (
        "Centerwise takes a multicenter trial and shows whether a prognostic index holds at every center, "
        "and what to expect of it at a new one."
    )
    tour = dcc.Link([icon("tour"), "Take the two-minute tour"], href=address("tour"), className="button")
    return html.Div([html.H1("Would this index work at my center?"), html.P(sentence), tour])


def _way_in() -> Component:
    if services().settings.demo:
        words = [
            html.Span("This is a demonstration", className="drop-title"),
            html.Span(
                "It takes no uploads. Open an example below, and change whatever you like.",
                className="drop-hint",
            ),
        ]
        return html.Div([icon("info"), *words], className="drop-zone closed")
    hint = "One row for each patient. CSV, Excel, SPSS, Stata, SAS or Parquet, or an exported study."
    return drop_zone(address("files"), "Drop your data here, or choose a file", hint)


def _retention() -> str:
    days = services().settings.retention_days
    return f"Deleted after {plain(days)} days without use." if days else "Saved as you work."


def _section(title: str, aside: str, content: Component) -> Component:
    return html.Section([html.Div([html.H2(title), html.P(aside)], className="home-heading"), content])


def _tile(example: Example) -> Component:
    children = [
        html.Span(example.title, className="tile-title"),
        html.Span(example.description),
        html.Span(example.credit, className="tile-credit"),
    ]
    return example_button(example.key, children, "tile")


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def _row(entry: Entry) -> Component:
    name = dcc.Link(entry.name, href=address("study", entry.id), className="study-name")
    shared = (
        [html.Span(f"Shared with {len(entry.viewers)}", className="badge")]
        if entry.viewers and entry.owner == current_user()
        else []
    )
    cells = [
        html.Div([name, *badges(entry.example, entry.owner), *shared], className="study-title"),
        html.Span(counted(entry.rows, "row") if entry.rows else "Not read yet"),
        html.Span(_ago(entry.used)),
        html.Div(study_menu(entry.id, entry.name, entry.owner)),
    ]
    return html.Li(cells)
