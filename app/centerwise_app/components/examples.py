"""Opening an example in one click."""

from typing import Any

from dash import ALL, Input, ctx, html
from dash.development.base_component import Component

from centerwise_app.callbacks import callback, go_to
from centerwise_app.services import address, current_user, services


def example_button(key: str, children: Any, className: str) -> Component:
    """Gives the user a copy of an example, and goes to it."""
    named: dict[str, Any] = {"data-example": key}
    return html.Button(children, id={"type": "example", "key": key}, className=className, **named)


@callback(Input({"type": "example", "key": ALL}, "n_clicks"), prevent_initial_call=True)
def _open(clicks: list[int | None]) -> None:
    if any(clicks):
        study = services().studies.from_example(current_user(), ctx.triggered_id["key"])
        go_to(address("study", study.id))
