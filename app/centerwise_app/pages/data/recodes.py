"""Values that are read as others or as missing, and the buttons that settle a problem in one click."""

import json
from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html, set_props
from dash.development.base_component import Component
from pydantic_core import to_json

from centerwise.data.problems import Remedy
from centerwise.data.specification import Recode
from centerwise.errors import InputError
from centerwise_app import ui
from centerwise_app.pages.data.fields import MORE_OPTIONS, clicked, field, sent, switch, value_choices

_REMEDY = {"type": "data-remedy", "key": ALL}


def recodes_of(values: Sequence[str]) -> tuple[Recode, ...]:
    """The recodes that their control holds."""
    return tuple(map(Recode.model_validate_json, values))


def recode_controls(study: ui.Study, recodes: Sequence[Recode]) -> list[Component]:
    """The list of recodes, each of which can be taken back, and a row to add one."""
    labels = _labels(recodes)
    return [
        ui.row(
            ui.select("data-recode-column", "In column", study.record.columns, None),
            ui.select("data-recode-value", "Read the value", (), None, searchable=True, limit=100),
            dmc.TextInput(id="data-recode-to", label="As", value="", placeholder="Missing"),
            dmc.Button("Replace", id="data-recode-add", variant="default"),
        ),
        ui.multi_select(
            field("recodes"),
            "Replaced values",
            labels,
            list(labels),
            searchable=False,
            className="data-recodes",
        ),
    ]


def remedy_buttons(remedies: Sequence[Remedy], key: str) -> Component:
    """A button for each way to settle a problem. `key` is unique on the page."""
    buttons = [
        html.Button(
            remedy.label,
            id=_REMEDY | {"key": f"{key}-{position}"},
            value=to_json(dict(remedy.changes)).decode(),
            className="button",
        )
        for position, remedy in enumerate(remedies)
    ]
    is_about_values = any("recodes" in remedy.changes for remedy in remedies)
    other_way = html.Span(f"or replace the value, under “{MORE_OPTIONS}”", className="muted")
    return html.Div([*buttons, *[other_way] * is_about_values], className="data-remedies")


def _labels(recodes: Sequence[Recode]) -> dict[str, str]:
    def label(recode: Recode) -> str:
        becomes = "is real" if recode.to == recode.value else f"→ {recode.to or 'missing'}"
        return f"{recode.column}: {recode.value} {becomes}"

    return {recode.model_dump_json(): label(recode) for recode in recodes}


def _add_recodes(held: Sequence[str], added: Sequence[Recode]) -> None:
    latest = {(recode.column, recode.value): recode for recode in (*recodes_of(held), *added)}
    labels = _labels(list(latest.values()))
    data = [{"value": value, "label": label} for value, label in labels.items()]
    set_props(field("recodes"), {"data": data, "value": list(labels)})


@ui.study_callback(
    Output("data-recode-value", "data"),
    Output("data-recode-value", "value"),
    Input("data-recode-column", "value"),
    prevent_initial_call=True,
)
def _offer_values(study: ui.Study, column: str | None) -> tuple[list[str], None]:
    return list(value_choices(study, column)), None


@ui.callback(
    Input("data-recode-add", "n_clicks"),
    *(State(f"data-recode-{part}", "value") for part in ("column", "value", "to")),
    State(field("recodes"), "value"),
    prevent_initial_call=True,
)
def _replace(_: int, column: str | None, value: str | None, to: str, held: list[str]) -> None:
    if not column or not value:
        raise InputError("Choose the column and the value to replace.")
    _add_recodes(held, [Recode(column=column, value=value, to=to.strip() or None)])


@ui.callback(
    Input(_REMEDY, "n_clicks"),
    State(_REMEDY, "value"),
    State(field("recodes"), "value"),
    State(field("categorical"), "value"),
    prevent_initial_call=True,
)
def _apply_remedy(_: Any, offered: list[str], held: list[str], categorical: list[str]) -> None:
    if (button := clicked()) is None:
        return
    changes = offered[[own for own, _ in sent("data-remedy")].index(button)]
    for name, value in json.loads(changes).items():
        if name == "recodes":
            _add_recodes(held, [Recode(**recode) for recode in value])
        elif isinstance(value, bool):
            set_props(switch(name), {"checked": value})
        else:
            set_props(field(name), {"value": [*categorical, *value] if name == "categorical" else value})
