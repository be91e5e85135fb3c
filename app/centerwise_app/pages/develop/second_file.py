"""Step 4: the frozen model on a second file, whose columns the user matches to the model's."""

import io
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, MATCH, Input, Output, State, html
from dash.development.base_component import Component

from centerwise.analysis.outline import Offered, Outline
from centerwise.data.examples import example
from centerwise.data.keywords import checked
from centerwise.data.specification import CohortSpec
from centerwise.data.timeline import YEAR
from centerwise.development.intervals import spelled_intervals
from centerwise.development.model import Model
from centerwise.development.predictor import Predictor
from centerwise.development.specification import ExternalSpec, SourceSpec
from centerwise.formatting import plain
from centerwise.report.development_external import external_sections
from centerwise_app import ui
from centerwise_app.pages.develop import jobs, typed

SIDES = {"higher": "The higher level", "lower": "The lower level"}


def _part(part: Any, column: Any = "", value: Any = "") -> dict[str, Any]:
    return {"type": "develop-second", "part": part, "column": column, "value": value}


def _require_file(study: ui.Study) -> None:
    if study.attachment(jobs.SECOND_FILE) is None:
        raise ui.NotReady("No second file")


def _ask(study: ui.Study, values: list[Any], ids: list[dict[str, str]], finished: Any) -> CohortSpec | None:
    given = {
        (each["part"], each["column"], each["value"]): value for each, value in zip(ids, values, strict=True)
    }
    if not given or not finished:
        raise ui.NotReady("Develop the model first", "It is then tested on this file, with nothing refitted.")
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
                "cutpoints": typed.numbers(own.get("cutpoints"), f"the cutpoints of “{name}”"),
                "levels": own.get("levels", ()),
                "upper_inclusive": own.get("side") == "lower",
                "recode": [(old, new) for old, new in recode if new not in (None, old)],
                "factor": typed.number(own.get("factor")) or 1,
            }
        )
    study.update(external=checked(ExternalSpec, cohort={"outcome": outcome}, sources=sources))
    return jobs.patients_of(study)


def _outcome(second: Outline, model: Model, saved: ExternalSpec | None) -> Component:
    held, columns = saved.cohort.outcome if saved else None, second.columns
    if held and not {held.time, held.event} <= columns.keys():
        held = None
    time, event = (held.time, held.event) if held else (second.suggested.time, second.suggested.event)
    values = columns[event].values if event in columns else ()
    return ui.row(
        ui.select(_part("time"), "Time there", [name for name in columns if columns[name].numeric], time),
        ui.select(
            _part("unit"),
            "Its unit",
            list(YEAR),
            (held.unit if held else second.suggested.unit) or model.unit,
            placeholder="Not stated",
        ),
        ui.select(_part("event"), "Event there", [name for name in columns if columns[name].values], event),
        ui.multi_select(
            _part("event_values"),
            "Values that mean the event",
            values,
            held.event_values if held else second.events.get(event or "", ()),
        ),
        ui.multi_select(
            _part("competing_values"),
            "Competing events",
            values,
            held.competing_values if held else (),
            placeholder="Add",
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
        _coding(predictor, columns.get(source or ""), held), id=_coding_id(name), className="develop-coding"
    )
    return html.Div([select, coding], className="develop-source")


def _coding_id(column: Any) -> dict[str, Any]:
    return {"type": "develop-coding", "column": column}


@ui.study_callback(
    Output(_coding_id(MATCH), "children"),
    Input(_part("source", MATCH), "value"),
    State(_coding_id(MATCH), "id"),
    prevent_initial_call=True,
)
def _follow_source(study: ui.Study, source: str, own: dict[str, str]) -> list[Component]:
    second, result = jobs.second_file.cached(study), jobs.developed(study)
    if second is None or result is None:
        return []
    predictor = next(each for each in result.model.inputs if each.name == own["column"])
    return _coding(predictor, second.columns.get(source), None)


@ui.study_callback(
    *(Output(_part(part), "data") for part in ("event_values", "competing_values")),
    *(Output(_part(part), "value") for part in ("event_values", "competing_values")),
    Input(_part("event"), "value"),
    prevent_initial_call=True,
)
def _follow_event(study: ui.Study, event: str) -> list[Any]:
    second = jobs.second_file.cached(study)
    values = list(second.columns[event].values) if second else []
    return [values, values, list(second.events.get(event, ())) if second else [], []]


@ui.study_callback(Input("develop-second-remove", "n_clicks"), prevent_initial_call=True)
def _remove(study: ui.Study, _: int) -> None:
    study.detach(jobs.SECOND_FILE)
    study.update(external=None)
    ui.reload_page()


@ui.study_callback(Input("develop-second-example", "n_clicks"), prevent_initial_call=True)
def _use_example(study: ui.Study, _: int) -> None:
    study.attach(jobs.SECOND_FILE, "gbsg.csv", io.BytesIO(example("gbsg").to_csv(index=False).encode()))
    ui.reload_page()


class SecondFile:
    """The card and its results. `finished` is true while the page shows a model that is up to date."""

    def __init__(self, finished: Input) -> None:
        self._reading = ui.JobPanel(jobs.second_file, lambda _: (), ask=_require_file)
        everything = _part(ALL, ALL, ALL)
        inputs: list[Input | State] = [Input(everything, "value"), State(everything, "id"), finished]
        self._results = ui.JobPanel(jobs.external, external_sections, ask=_ask, inputs=inputs)
        ui.study_callback(Output("develop-second-form", "children"), self._reading.finished, finished)(
            self._form
        )

    @staticmethod
    def _form(study: ui.Study, read: Any, finished: Any) -> list[Component]:
        second, result = (
            jobs.second_file.cached(study) if read else None,
            jobs.developed(study) if finished else None,
        )
        if second is None or result is None:
            return []
        saved = study.specification.external
        sources = [_source(predictor, second, saved) for predictor in result.model.inputs]
        matched = all(each.children[0].value for each in sources)
        grid = html.Div(sources, className="develop-sources")
        columns = (
            ui.more_options("develop-second-columns", grid, title="How its columns match the model's")
            if matched
            else grid
        )
        return [_outcome(second, result.model, saved), columns]

    def layout(self, study: ui.Study) -> list[Component]:
        """The drop zone, or the file's form and results."""
        title, held = "4. Validate on a second file", study.record.attachments.get(jobs.SECOND_FILE)
        if held is None:
            hint = "The model is tested as it stands. Columns may be named and coded differently."
            parts = [
                ui.attachment_upload(study, jobs.SECOND_FILE, "Drop a file of other patients here", hint)
            ]
            if study.writable and study.example and study.example.key == "rotterdam":
                parts.append(
                    html.Div(
                        dmc.Button(
                            "Use the German trial (gbsg)", id="develop-second-example", variant="default"
                        )
                    )
                )
            return [ui.controls(*parts, title=title)]
        remove = dmc.Button(
            "Remove this file",
            id="develop-second-remove",
            variant="default",
            size="xs",
            disabled=not study.writable,
        )
        form = html.Div(id="develop-second-form", className="stack")
        name = html.Div([html.Strong(held.filename), remove], className="develop-file")
        return [ui.controls(name, self._reading.layout(), form, title=title), self._results.layout()]
