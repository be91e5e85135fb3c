"""The form that matches a second file's columns and values to the model's."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, MATCH, Input, Output, State, html
from dash.development.base_component import Component

from centerwise.analysis.outline import Offered, Outline
from centerwise.data.keywords import checked
from centerwise.data.specification import CohortSpec
from centerwise.data.timeline import YEAR
from centerwise.development.intervals import spelled_intervals
from centerwise.development.model import Model
from centerwise.development.predictor import Predictor
from centerwise.development.specification import ExternalSpec, SourceSpec
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise_app import ui
from centerwise_app.components.typed import boxed_number, typed_numbers
from centerwise_app.pages.develop.jobs import model_file, model_in, patients_of
from centerwise_app.pages.external.jobs import second_file

SIDES = {"higher": "The higher level", "lower": "The lower level"}


def _part(part: Any, column: Any = "", value: Any = "") -> dict[str, Any]:
    return {"type": "external", "part": part, "column": column, "value": value}


_EVERYTHING = _part(ALL, ALL, ALL)
INPUTS: list[Input | State] = [Input(_EVERYTHING, "value"), State(_EVERYTHING, "id")]


def ask(study: ui.Study, values: list[Any], ids: list[dict[str, str]]) -> CohortSpec | None:
    """Save what the form says, from the values of `INPUTS`."""
    given = {
        (each["part"], each["column"], each["value"]): value for each, value in zip(ids, values, strict=True)
    }
    if model_file(study) is None:
        raise InputError("The model's settings have changed. Develop it again first.")
    outcome = {part: value for (part, column, _), value in given.items() if not column and value}
    if not {"time", "event", "event_values"} <= outcome.keys():
        raise ui.NotReady(
            "Choose the second file's outcome", "Its time, its event, and the values that mean the event."
        )
    sources = []
    for name in (column for part, column, _ in given if part == "source"):
        own = {part: value for (part, column, _), value in given.items() if column == name}
        if not own["source"]:
            raise ui.NotReady(
                f"Which column holds “{name}”?", "The second file needs every predictor of the model."
            )
        recode = [
            (old, new) for (part, column, old), new in given.items() if (part, column) == ("level", name)
        ]
        sources.append(
            {
                "column": name,
                "source": own["source"],
                "cutpoints": typed_numbers(own.get("cutpoints"), f"the cutpoints of “{name}”"),
                "levels": own.get("levels", ()),
                "upper_inclusive": own.get("side") == "lower",
                "recode": [(old, new) for old, new in recode if new not in (None, old)],
                "factor": 1 if (factor := boxed_number(own.get("factor"))) is None else factor,
            }
        )
    study.update(external=checked(ExternalSpec, cohort={"outcome": outcome}, sources=sources))
    return patients_of(study)


def _outcome(second: Outline, model: Model, saved: ExternalSpec | None) -> Component:
    held, columns = saved.cohort.outcome if saved else None, second.columns
    if held and not {held.time, held.event} <= columns.keys():
        held = None
    time, event = (held.time, held.event) if held else (second.suggested.time, second.suggested.event)
    values = columns[event].values if event in columns else ()
    return ui.row(
        ui.select(_part("time"), "Time column", [name for name in columns if columns[name].numeric], time),
        ui.select(
            _part("unit"),
            "Unit",
            list(YEAR),
            (held.unit if held else second.suggested.unit) or model.unit,
            placeholder="Not stated",
        ),
        ui.select(_part("event"), "Event column", [name for name in columns if columns[name].values], event),
        ui.multi_select(
            _part("event_values"),
            "Event values",
            values,
            held.event_values if held else second.events.get(event or "", ()),
        ),
        ui.multi_select(
            _part("competing_values"),
            "Competing values",
            values,
            held.competing_values if held else (),
            placeholder="None",
        ),
    )


def _coding(predictor: Predictor, column: Offered | None, held: SourceSpec | None) -> list[Component]:
    """How the source's values become the model's: by a factor, value by value, or by cutting."""
    name, levels = predictor.name, predictor.levels
    if column is None:
        return []
    if not levels or (predictor.range and len(levels) > 2 and column.numeric):
        return [ui.number(_part("factor", name), f"Multiply {name} by", held.factor if held else 1)]
    if column.values:
        same = {level.casefold(): level for level in levels}
        recode = dict(held.recode) if held else {}
        # A number that the model has not met, such as a grade of 1, stays itself unless the user says otherwise.
        return [
            ui.select(
                _part("level", name, value),
                f"{name}: read {value} as",
                list(dict.fromkeys((*levels, *[value] * bool(predictor.range and column.numeric)))),
                recode.get(value)
                or same.get(value.casefold(), value if predictor.range and column.numeric else None),
            )
            for value in column.values
        ]
    cut = held if held and held.cutpoints else spelled_intervals(levels)
    return [
        dmc.TextInput(
            id=_part("cutpoints", name),
            label=f"Cut {name} at",
            value=", ".join(map(plain, cut.cutpoints if cut else ())),
            debounce=500,
        ),
        ui.multi_select(_part("levels", name), "Levels, lowest first", levels, cut.levels if cut else levels),
        ui.select(
            _part("side", name),
            "A cutpoint belongs to",
            SIDES,
            "lower" if cut and cut.upper_inclusive else "higher",
        ),
    ]


def _source(predictor: Predictor, second: Outline, saved: ExternalSpec | None) -> Component:
    name, columns = predictor.name, second.columns
    held = next(
        (each for each in (saved.sources if saved else ()) if each.column == name and each.source in columns),
        None,
    )
    source = (
        held.source if held else next((each for each in columns if each.casefold() == name.casefold()), None)
    )
    select = ui.select(
        _part("source", name), f"Column for {name}", list(columns), source, placeholder="Choose"
    )
    coding = html.Div(
        _coding(predictor, columns.get(source or ""), held), id=_coding_id(name), className="external-coding"
    )
    return html.Div([select, coding], className="external-source")


def _coding_id(column: Any) -> dict[str, Any]:
    return {"type": "external-coding", "column": column}


@ui.study_callback(
    Output(_coding_id(MATCH), "children"),
    Input(_part("source", MATCH), "value"),
    State(_coding_id(MATCH), "id"),
    prevent_initial_call=True,
)
def _follow_source(study: ui.Study, source: str, own: dict[str, str]) -> list[Component]:
    second, path = second_file.cached(study), model_file(study)
    inputs = {each.name: each for each in model_in(path).inputs} if path else {}
    if second is None or own["column"] not in inputs:
        return []
    return _coding(inputs[own["column"]], second.columns.get(source), None)


@ui.study_callback(
    *(Output(_part(part), "data") for part in ("event_values", "competing_values")),
    *(Output(_part(part), "value") for part in ("event_values", "competing_values")),
    Input(_part("event"), "value"),
    prevent_initial_call=True,
)
def _follow_event(study: ui.Study, event: str) -> list[Any]:
    second = second_file.cached(study)
    values = list(second.columns[event].values) if second else []
    return [values, values, list(second.events.get(event, ())) if second else [], []]


def form(second: Outline, model: Model, saved: ExternalSpec | None) -> list[Component]:
    """The outcome and the columns that still need a choice, over a fold with the others."""
    sources = [_source(predictor, second, saved) for predictor in model.inputs]
    settled = [each for each in sources if _is_settled(each)]
    wanting = [each for each in sources if not _is_settled(each)]
    parts = [
        _outcome(second, model, saved),
        *[html.Div(wanting, className="external-sources")] * bool(wanting),
    ]
    if settled:
        title = f"How its {'other ' * bool(wanting)}columns match the model's"
        parts.append(
            ui.more_options("external-columns", html.Div(settled, className="external-sources"), title=title)
        )
    return parts


def _is_settled(source: Any) -> bool:
    """Whether its column is chosen, and every control on how to read that column is filled in."""
    select, coding = source.children
    return all(control.value for control in (select, *coding.children))
