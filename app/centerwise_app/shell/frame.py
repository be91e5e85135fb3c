"""The layout that is the same for every user and page, and the theme of its controls."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

import centerwise_app.shell.routing  # noqa: F401  Its callback fills the frame.
from centerwise.figures.theme import FONT, INK, PRIMARY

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
_DEFAULTS = {
    # A screen reader finds what floats above the page in this landmark of index.html.
    "Portal": {"target": "#overlays"},
    # The placeholder is not a menu item, and a menu may hold nothing else.
    "Menu": {"withInitialFocusPlaceholder": False},
    # Otherwise every option of every closed list is drawn with the page.
    "Combobox": {"keepMounted": False, "shadow": "md"},
    # The list itself scrolls, so that the arrow keys which move through it are known to be the way.
    "Select": {"withScrollArea": False},
    "MultiSelect": {"withScrollArea": False},
    "Modal": {
        "centered": True,
        "padding": "lg",
        "radius": "lg",
        "overlayProps": {"color": INK, "backgroundOpacity": 0.4},
        "closeButtonProps": {"aria-label": "Close"},
    },
}
_THEME: Any = {
    "fontFamily": FONT,
    "black": INK,
    "primaryColor": "brand",
    "colors": {"brand": _BLUES},
    "defaultRadius": "md",
    "cursorType": "pointer",
    "respectReducedMotion": True,
    "components": {name: {"defaultProps": props} for name, props in _DEFAULTS.items()},
}


def frame() -> Component:
    """It holds no data."""
    children = [
        dcc.Location(id="location"),
        dcc.Store(id="page-reload"),
        dcc.Store(id="page-target"),
        dcc.Store(id="page-title"),
        dcc.Store(id="header-shown"),
        html.A("Skip to the page", href="#content", className="skip-link"),
        html.Header(id="header"),
        html.Div([html.Div(id="navigation"), html.Main(id="content", tabIndex=-1)], id="frame"),
        dmc.Modal(id="dialog"),
        dmc.NotificationContainer(id="notifications", position="top-center"),
        html.Div(id="preload", hidden=True),
    ]
    return dmc.MantineProvider(children, theme=_THEME, forceColorScheme="light")
