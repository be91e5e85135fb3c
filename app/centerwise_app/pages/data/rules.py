"""Rows of "column, test, value": the terms of a score and the filters, both built by clicks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import dash_mantine_components as dmc
from dash import ALL, MATCH, Input, Output, Patch, State, html, no_update
from dash.development.base_component import Component

from centerwise.data.keywords import checked
from centerwise.data.numerals import typed_number
from centerwise.data.problems import quoted
from centerwise.data.specification import Coefficient, Condition, Points
from centerwise.data.text import label_of
from centerwise_app import ui
from centerwise_app.pages.data.fields import clicked, profiles, sent, value_choices

Kind = Literal["score", "filter"]

FEW_VALUES = 12
_TESTS = {
    "=": "is",
    "!=": "is not",
    ">=": "is at least",
    ">": "is above",
    "<=": "is at most",
    "<": "is below",
}
_PRODUCTS = {"value": "its value", "log": "its natural log"}


@dataclass(frozen=True)
class Rule:
    """What one row holds. A test of equality reads `values`, and a comparison `limit`."""

    column: str | None = None
    test: str = "="
    values: Sequence[str] = ()
    limit: float | None = None
    weight: float | None = 1

    @classmethod
    def of(cls, part: Condition | Points | Coefficient) -> "Rule":
        """The row that shows a part of a specification."""
        if isinstance(part, Coefficient):
            return cls(part.column, "log" if part.log else "value", weight=part.coefficient)
        condition, weight = (part.condition, part.points) if isinstance(part, Points) else (part, 1)
        if condition.operator in ("=", "!="):
            return cls(condition.column, condition.operator, condition.values, weight=weight)
        return cls(
            condition.column, condition.operator, limit=typed_number(condition.values[0]), weight=weight
        )

    def condition(self) -> Condition:
        """The row as a filter."""
        values = (
            self.values if self.test in ("=", "!=") else [label_of(self.limit)] * (self.limit is not None)
        )
        if not values:
            raise ui.NotReady(f"Choose a value for {quoted(self.column or '')}.")
        return checked(Condition, column=self.column, operator=self.test, values=values)

    def term(self) -> Points | Coefficient:
        """The row as a term of a score."""
        if self.weight is None:
            raise ui.NotReady(f"Give the points or the coefficient for {quoted(self.column or '')}.")
        if self.test in _PRODUCTS:
            return checked(Coefficient, column=self.column, coefficient=self.weight, log=self.test == "log")
        return checked(Points, condition=self.condition(), points=self.weight)


def _id(part: Any, kind: Any = MATCH, row: Any = MATCH) -> dict[str, Any]:
    return {"type": "data-rule", "kind": kind, "row": row, "part": part}


EVERY_RULE = _id(ALL, ALL, ALL)


def sent_rules(kind: Kind) -> list[Rule]:
    """The rows that have a column, from a callback that takes the value of EVERY_RULE."""
    rows: dict[int, dict[str, Any]] = {}
    for own, value in sent("data-rule"):
        if own["kind"] == kind:
            rows.setdefault(own["row"], {})[own["part"]] = None if value == "" else value
    return [Rule(**parts) for parts in rows.values() if parts["column"]]


def rule_list(study: ui.Study, kind: Kind, parts: Sequence[Condition | Points | Coefficient]) -> Component:
    """The rows, and a button for one more. A score opens with an empty row."""
    rules = [Rule.of(part) for part in parts] or [Rule()] * (kind == "score")
    rows = [_row(study, kind, position, rule) for position, rule in enumerate(rules)]
    label = "Add a term" if kind == "score" else "Add a filter"
    add = dmc.Button(label, id={"type": "data-add", "kind": kind}, variant="default", size="xs")
    return html.Div([html.Div(rows, id={"type": "data-rules", "kind": kind}, className="data-rules"), add])


def _row(study: ui.Study, kind: Kind, row: int, rule: Rule) -> Component:
    tests = _TESTS | _PRODUCTS if kind == "score" else _TESTS
    choices = list(dict.fromkeys([*value_choices(study, rule.column), *rule.values]))
    controls = [
        ui.select(
            _id("column", kind, row), "Column", study.record.columns, rule.column, placeholder="Choose"
        ),
        ui.select(_id("test", kind, row), "Test", tests, rule.test, searchable=False, maxDropdownHeight=320),
        html.Div(
            ui.multi_select(_id("values", kind, row), "Values", choices, rule.values, limit=100),
            className="rule-values",
        ),
        ui.number(_id("limit", kind, row), "Value", rule.limit, className="rule-limit"),
        html.Span("times", className="rule-times"),
    ]
    if kind == "score":
        controls.append(ui.number(_id("weight", kind, row), "Points or coefficient", rule.weight))
    remove = html.Button(
        "Remove", id={"type": "data-remove", "kind": kind, "row": row}, className="button quiet"
    )
    return html.Div([*controls, remove], id=_box(kind, row), className=_classes(kind, rule.test))


def _box(kind: Any, row: Any) -> dict[str, Any]:
    return {"type": "data-rule-box", "kind": kind, "row": row}


def _classes(kind: str, test: str) -> str:
    needs = "product" if test in _PRODUCTS else "values" if test in ("=", "!=") else "limit"
    return f"data-rule rule-of-{kind} rule-needs-{needs}"


@ui.study_callback(
    Output({"type": "data-rules", "kind": MATCH}, "children"),
    Input({"type": "data-add", "kind": MATCH}, "n_clicks"),
    Input({"type": "data-remove", "kind": MATCH, "row": ALL}, "n_clicks"),
    prevent_initial_call=True,
)
def _add_or_remove(study: ui.Study, *_: Any) -> Any:
    if (button := clicked()) is None:
        return no_update
    rows, change = [own["row"] for own, _ in sent("data-remove")], Patch()
    if button["type"] == "data-add":
        change.append(_row(study, button["kind"], max(rows, default=0) + 1, Rule()))
    else:
        del change[rows.index(button["row"])]
    return change


@ui.study_callback(
    Output(_id("values"), "data"),
    Output(_id("values"), "value"),
    Output(_id("test"), "value"),
    Input(_id("column"), "value"),
    State(_id("test"), "value"),
    prevent_initial_call=True,
)
def _offer_values(study: ui.Study, column: str, test: str) -> tuple[list[str], list[str], str]:
    profile = next(profile for profile in profiles(study) if profile.name == column)
    if profile.kind != "number":
        test = test if test == "!=" else "="
    elif test == "=" and profile.distinct > FEW_VALUES:
        test = ">="
    return list(value_choices(study, column)), [], test


@ui.callback(
    Output(_box(MATCH, MATCH), "className"),
    Input(_id("test"), "value"),
    State(_id("test"), "id"),
    prevent_initial_call=True,
)
def _show_value_control(test: str, own: dict[str, Any]) -> str:
    return _classes(own["kind"], test)
