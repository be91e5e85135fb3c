"""The pieces of a page around its results."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from centerwise_app.components.blocks import fold
from centerwise_app.services import services

Options = Sequence[str] | dict[str, str]
"""Values that are their own labels, or a label for each value."""

# Typing marks the first match, so that Enter takes it.
_SEARCH: dict[str, Any] = {"selectFirstOptionOnChange": True, "nothingFoundMessage": "No match"}


def icon(name: str) -> Component:
    """One of the line drawings in 1-icons.css."""
    return html.Span(className=f"icon icon-{name}")


def _disc(symbol: str) -> Component:
    return html.Span(icon(symbol), className="disc")


def card(*children: Any, title: str = "", className: str = "") -> Component:
    """A white panel whose children stand one above the other."""
    heading = [html.H2(title, className="card-title")] if title else []
    return html.Div([*heading, *children], className=f"card stack {className}")


def controls(*children: Any, title: str = "") -> Component:
    """A card of inputs, which the presentation view hides."""
    return card(*children, title=title, className="controls")


def row(*children: Any) -> Component:
    """Inputs side by side, wrapping when there is no room."""
    return html.Div(list(children), className="control-row")


def with_sidebar(sidebar: Any, results: Any) -> Component:
    """Controls in a narrow column beside the results."""
    return html.Div(
        [html.Div(sidebar, className="sidebar stack"), html.Div(results, className="results stack")],
        className="with-sidebar",
    )


def more_options(fold_id: str, *children: Any, title: str = "More options") -> Component:
    """Inputs that most users never need."""
    return fold(fold_id, title, html.Div(list(children), className="stack"), className="more")


def _data(options: Options) -> Any:
    labels = options if isinstance(options, dict) else {value: value for value in options}
    return [{"value": value, "label": label} for value, label in labels.items()]


def select(control_id: Any, label: str, options: Options, value: str | None, **props: Any) -> Component:
    """One of many. Pass `clearable=True` if none is a valid choice."""
    defaults = {"searchable": len(options) > 8, "allowDeselect": False} | _SEARCH
    clear = {"clearButtonProps": {"aria-label": f"Clear {label}"}}
    return dmc.Select(
        id=control_id, label=label, data=_data(options), value=value, **defaults | clear | props
    )


def multi_select(
    control_id: Any, label: str, options: Options, value: Sequence[str], **props: Any
) -> Component:
    """Any number of many."""
    defaults = {"searchable": True, "hidePickedOptions": True} | _SEARCH
    return dmc.MultiSelect(
        id=control_id, label=label, data=_data(options), value=list(value), **defaults | props
    )


def choice(control_id: Any, label: str, options: Options, value: str, **props: Any) -> Component:
    """One of two to four, all in view."""
    named: dict[str, Any] = {"aria-label": label}
    control = dmc.SegmentedControl(id=control_id, data=_data(options), value=value, **named | props)
    return html.Div([html.Span(label, className="field-label"), control], className="field")


def number(control_id: Any, label: str, value: float | None, **props: Any) -> Component:
    """A number, sent once typing pauses. An empty box gives ""."""
    defaults = {"debounce": 350, "hideControls": True, "allowedDecimalSeparators": [".", ","]}
    return dmc.NumberInput(
        id=control_id, label=label, value="" if value is None else value, **defaults | props
    )


def empty_state(title: str, text: str = "", *actions: Any, symbol: str = "info") -> Component:
    """What stands where there is nothing to show yet."""
    children = [_disc(symbol), html.P(title, className="empty-title"), html.P(text), *actions]
    return html.Div(children, className="empty")


def skeleton() -> Component:
    """What stands where a result is on its way."""
    return html.Div(className="skeleton")


def problem(message: str) -> Component:
    """Why there is no result."""
    return html.Div([icon("alert"), html.P(message)], className="problem", role="alert")


def link_button(label: str, href: str, *, primary: bool = True) -> Component:
    """A link to another page that looks like a button."""
    return dcc.Link(label, href=href, className="button primary" if primary else "button")


def drop_zone(url: str, title: str, hint: str = "", *, small: bool = False) -> Component:
    """Takes a file, by drop or by click, and posts it to `url`. transfers.js does the work."""
    attributes: dict[str, Any] = {"data-upload": url, "data-limit": services().settings.max_upload_mb}
    children = [
        _disc("upload"),
        html.Span(title, className="drop-title"),
        html.Span(hint, className="drop-hint"),
        html.Span(className="drop-status", role="status"),
    ]
    return html.Button(children, className="drop-zone small" if small else "drop-zone", **attributes)
