"""Declaring callbacks, and what any of them can do to the page.

Pages declare their callbacks on import, and each application that is made is given all of them.
"""

import secrets
from collections.abc import Callable
from typing import Any, TypeVar

from dash import Dash, State, set_props

from centerwise_app.services import open_study

Function = TypeVar("Function", bound=Callable[..., Any])

STUDY_ID = State("study-id", "data")
_DECLARED: list[Callable[[Dash], object]] = []


def callback(*dependencies: Any, **options: Any) -> Callable[[Function], Function]:
    """Like `dash.callback`. An error that it raises is shown to the user as a notification."""

    def declare(function: Function) -> Function:
        _DECLARED.append(lambda app: app.callback(*dependencies, **options)(function))
        return function

    return declare


def study_callback(*dependencies: Any, **options: Any) -> Callable[[Function], Function]:
    """A `callback` whose first argument is the open study. List its dependencies one by one."""

    def declare(function: Function) -> Function:
        callback(*dependencies, STUDY_ID, **options)(
            lambda *values: function(open_study(values[-1]), *values[:-1])
        )
        return function

    return declare


def clientside_callback(function: Any, *dependencies: Any, **options: Any) -> None:
    """Like `dash.clientside_callback`."""
    _DECLARED.append(lambda app: app.clientside_callback(function, *dependencies, **options))


def register_callbacks(app: Dash) -> None:
    """Give an application every callback that has been declared."""
    for register in _DECLARED:
        register(app)


def notify(message: str, *, problem: bool = False) -> None:
    """Show a passing message."""
    notification = {
        "action": "show",
        "id": secrets.token_hex(4),
        "message": message,
        "color": "red" if problem else "teal",
        "autoClose": 15000 if problem else 4000,
        "closeButtonProps": {"aria-label": "Dismiss"},
    }
    set_props("notifications", {"sendNotifications": [notification]})


def reload_page() -> None:
    """Lay the page out again from the saved study."""
    set_props("page-reload", {"data": secrets.token_hex(4)})


def go_to(path: str) -> None:
    """Move to another page."""
    set_props("page-target", {"data": path})
