"""The form: time, event, center and index in view, and the rest one click away."""

from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from centerwise.data.columns import LABEL_NUMBERS, Columns
from centerwise.data.times import DAYS_IN
from centerwise_app import ui
from centerwise_app.pages.data.choices import opening_values
from centerwise_app.pages.data.coding import coding_rows, saved_meanings
from centerwise_app.pages.data.fields import MORE_OPTIONS, field, switch, value_choices
from centerwise_app.pages.data.recodes import recode_controls
from centerwise_app.pages.data.rules import rule_list
from centerwise_app.pages.data.storing import storing_fold

_ORDERS = {"day-first": "Day first", "month-first": "Month first"}


class _Controls:
    """Makes the controls of the form, each at its opening value."""

    def __init__(self, study: ui.Study) -> None:
        self.values = opening_values(study)
        self._columns = study.record.columns

    def column(self, name: str, label: str, options: Any = None, **props: Any) -> Component:
        props = {"placeholder": "None" if props.get("clearable") else "Choose", **props}
        return ui.select(
            field(name), label, self._columns if options is None else options, self.values[name], **props
        )

    def columns(self, name: str, label: str, **props: Any) -> Component:
        return ui.multi_select(field(name), label, self._columns, self.values[name], **props)

    def choice(self, name: str, label: str, options: dict[str, str]) -> Component:
        return ui.choice(field(name), label, options, self.values[name], size="xs")

    def number(self, name: str, label: str, **props: Any) -> Component:
        return ui.number(field(name), label, self.values[name], **props)

    def switch(self, name: str, label: str) -> Component:
        return dmc.Checkbox(id=switch(name), label=label, checked=self.values[name])


def form_card(study: ui.Study) -> Component:
    """Every choice that makes the cohort, and under them the verdict."""
    make = _Controls(study)
    parameter = Columns(study.table()).find("PARAMCD")
    endpoint = make.column("parameter", "Endpoint (PARAMCD)", value_choices(study, parameter))
    children = [
        html.Div(ui.row(endpoint), hidden=parameter is None),
        html.Div(
            [_time(make), _event(study, make), _center(make), _index(study, make)], className="data-roles"
        ),
        _score(study, make),
        ui.more_options("data-more", *_more(study, make), title=MORE_OPTIONS),
        storing_fold(study),
        html.Div(
            [html.Div(id="data-verdict"), dmc.Button("Confirm", id="data-confirm"), html.Div(id="data-next")],
            className="data-footer",
        ),
    ]
    return ui.controls(html.Div(children, id="data-form", className="stack"))


def _role(name: str, title: str, hint: str, *children: Any, switcher: Any = None) -> Component:
    heading = [html.H2(title), html.Span("Suggested", className="badge suggested"), switcher]
    parts = [html.Div(heading, className="data-role-head"), html.P(hint, className="muted"), *children]
    return html.Div(parts, className=f"data-role role-{name}")


def _time(make: _Controls) -> Component:
    unit = make.column(
        "unit",
        "Unit",
        {unit: unit.capitalize() for unit in DAYS_IN},
        clearable=True,
        placeholder="Not stated",
    )
    return _role(
        "time",
        "Time",
        "From the start of follow-up to the event or the last contact.",
        ui.row(
            make.column("time", "Time column", className="if-duration"),
            make.column("start", "Start date", className="if-dates"),
            make.column("end", "End date", className="if-dates"),
            make.column(
                "date_order",
                "Order in dates",
                _ORDERS,
                clearable=True,
                placeholder="Automatic",
                className="if-dates",
            ),
            unit,
        ),
        switcher=make.choice(
            "time_from", "Time is given as", {"duration": "A duration", "dates": "Two dates"}
        ),
    )


def _event(study: ui.Study, make: _Controls) -> Component:
    saved = study.specification.cohort
    recodes = saved.recodes if saved else ()
    chosen = saved_meanings(study, saved.outcome, recodes) if saved else {}
    rows = html.Div(coding_rows(study, make.values["event"], recodes, chosen), id="data-coding")
    hint = "Who had the event. Censored means not by the last contact."
    return _role("event", "Event", hint, make.column("event", "Event column"), rows)


def _center(make: _Controls) -> Component:
    return _role(
        "center",
        "Center",
        "The hospital or site of each patient.",
        make.column("center", "Center column", clearable=True),
        make.switch("code_centers", "Show codes in place of the centers' names"),
    )


def _index(study: ui.Study, make: _Controls) -> Component:
    options = {name: name for name in study.record.columns}
    if score := study.specification.score:
        options = {score.name: f"{score.name} (developed on these data)"} | options
    meanings = {"worse": "Higher is worse", "better": "Higher is better", "treatment": "A treatment arm"}
    return _role(
        "index",
        "Prognostic index",
        "The score or risk factor to test. Not needed to develop a model.",
        make.column("index", "Index column", options, clearable=True, className="if-column"),
        make.choice("meaning", "How the index runs", meanings),
        switcher=make.choice("index_from", "The index is", {"column": "A column", "score": "Build a score"}),
    )


def _score(study: ui.Study, make: _Controls) -> Component:
    saved = study.specification.cohort
    name = dmc.TextInput(
        id=field("score_name"), label="Name of the score", value=make.values["score_name"], debounce=350
    )
    hint = "The score is the sum of its terms: points where a test holds, or a coefficient times a value."
    parts = [
        html.P(hint, className="muted"),
        rule_list(study, "score", saved.index.terms if saved and saved.index else ()),
        ui.row(
            name,
            make.number("score_constant", "Add a constant", placeholder="0"),
            make.number("score_cap", "Cap the score at", placeholder="No cap; 1 means “any of these”"),
        ),
    ]
    return html.Div(parts, className="data-score stack if-score")


def _more(study: ui.Study, make: _Controls) -> list[Component]:
    saved = study.specification.cohort
    labelled = LABEL_NUMBERS in study.table().attrs
    return [
        html.H3("Keep only patients for whom"),
        rule_list(study, "filter", saved.filters if saved else ()),
        html.H3("Follow-up"),
        ui.row(
            make.number("censor_at", "Censor everyone at time", placeholder="No horizon", min=0),
            make.column("entry", "Delayed entry (time or date)", clearable=True),
        ),
        make.switch("drop_negative_times", "Leave out rows with a negative time"),
        html.H3("Columns"),
        ui.row(
            make.column("patient", "Patient id", clearable=True, placeholder="Found by its name"),
            make.columns("categorical", "Numbers that are categories"),
            make.columns("numeric", "Value labels to read as numbers", display=None if labelled else "none"),
        ),
        make.switch("allow_repeated_ids", "Rows that share an id are different patients"),
        html.H3("Replace a value"),
        *recode_controls(study, saved.recodes if saved else ()),
    ]
