"""The values of the event column with their counts, and what each one means."""

import json
from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html
from dash.development.base_component import Component

from centerwise.data.columns import Columns
from centerwise.data.events import EventCoding, propose_coding
from centerwise.data.specification import OutcomeSpec, Recode
from centerwise.errors import InputError
from centerwise.formatting import counted
from centerwise_app import ui
from centerwise_app.pages.data.fields import field
from centerwise_app.pages.data.recodes import recodes_of

EVERY_MEANING = {"type": "data-meaning", "position": ALL}
_MEANINGS = ("Censored", "Event", "Competing")


def coding_of(study: ui.Study, column: str, recodes: tuple[Recode, ...]) -> EventCoding:
    """The column's values, and the reading proposed for them."""
    return study.remember(
        ("coding", column, recodes), lambda: propose_coding(Columns(study.table(), recodes), column)
    )


def meanings_of(column: str | None, values: Sequence[str]) -> dict[str, str]:
    """The meaning chosen for each value. A control names its column, so one left from another is ignored."""
    return {label: meaning for own, label, meaning in map(json.loads, values) if own == column}


def saved_meanings(study: ui.Study, outcome: OutcomeSpec, recodes: tuple[Recode, ...]) -> dict[str, str]:
    """The meanings in a specification, which may name a labelled value by its number."""
    if not outcome.event_values:
        return {}
    variable = Columns(study.table(), recodes)[outcome.event]
    factor = variable.factor()
    meanings = dict.fromkeys(factor.labels, "Censored")
    for meaning, values in (("Event", outcome.event_values), ("Competing", outcome.competing_values)):
        for value in values:
            meanings |= {factor.labels[code]: meaning for code in factor.codes[variable.equals(value)][:1]}
    return meanings


def coding_rows(
    study: ui.Study, column: str | None, recodes: tuple[Recode, ...], chosen: dict[str, str]
) -> list[Component]:
    """A row for each value, set to its chosen or else its proposed meaning."""
    try:
        coding = coding_of(study, column, recodes) if column else EventCoding({}, ())
    except InputError:
        return []  # The review under the form gives the reason.
    rows: list[Component] = []
    for position, (label, count) in enumerate(coding.counts.items()):
        values = {meaning: json.dumps([column, label, meaning]) for meaning in _MEANINGS}
        control = dmc.SegmentedControl(
            id=EVERY_MEANING | {"position": position},
            data=[{"value": value, "label": meaning} for meaning, value in values.items()],
            value=values[chosen.get(label, "Event" if label in coding.events else "Censored")],
            size="xs",
            **{"aria-label": f"Meaning of {label}"},
        )
        cells = [html.Strong(label), html.Span(counted(count, "row"), className="muted"), control]
        rows.append(html.Div(cells, className="data-meaning"))
    if coding.doubt and not chosen:
        rows.append(ui.note(f"{coding.doubt} Check the meaning of each value.", "caution"))
    return rows


@ui.study_callback(
    Output("data-coding", "children"),
    Input(field("event"), "value"),
    Input(field("recodes"), "value"),
    State(EVERY_MEANING, "value"),
    prevent_initial_call=True,
)
def _show_values(
    study: ui.Study, column: str | None, recodes: list[str], values: list[str]
) -> list[Component]:
    return coding_rows(study, column, recodes_of(recodes), meanings_of(column, values))
