"""What the parts of the page share: the ids of its controls, and what is known of the table."""

from typing import Any

from dash import ALL, ctx

from centerwise.data.columns import Columns
from centerwise.data.profiles import Profile, Suggestions, profile_table, suggest_columns
from centerwise_app import ui

MOST_CHOICES = 2_000
MORE_OPTIONS = "Subgroups, horizon and other options"


def field(name: Any) -> dict[str, Any]:
    """The id of a control of the form. Its `value` is what the user chose."""
    return {"type": "data-field", "name": name}


def switch(name: Any) -> dict[str, Any]:
    """The id of a checkbox of the form."""
    return {"type": "data-switch", "name": name}


EVERY_FIELD, EVERY_SWITCH = field(ALL), switch(ALL)


def sent(kind: str) -> list[tuple[dict[str, Any], Any]]:
    """The id and value of each control of one type that the running callback was given."""
    groups = (group for group in (*ctx.inputs_list, *ctx.states_list) if isinstance(group, list))
    return [(one["id"], one.get("value")) for group in groups for one in group if one["id"]["type"] == kind]


def clicked() -> Any:
    """The id of the button that was pressed, or None if the callback ran only because buttons appeared."""
    return ctx.triggered_id if len(ctx.triggered) == 1 and ctx.triggered[0]["value"] else None


def profiles(study: ui.Study) -> tuple[Profile, ...]:
    """A profile of each column."""
    return study.remember("profiles", lambda: profile_table(study.table()))


def suggestions(study: ui.Study) -> Suggestions:
    """The likeliest column for each role."""
    return suggest_columns(profiles(study))


def value_choices(study: ui.Study, column: str | None) -> tuple[str, ...]:
    """The values of a column to pick from. Of very many numbers and stray texts, only the texts."""

    def labels(name: str) -> tuple[str, ...]:
        variable = Columns(study.table())[name]
        if variable.distinct() <= MOST_CHOICES:
            return variable.factor().labels
        return tuple(variable.stray_text())[:MOST_CHOICES]

    return study.remember(("values", column), lambda: labels(column)) if column else ()
