"""The bedside calculator: inside a study, and standing alone on a model file.

What is typed about a patient lives in the open page and in the request that answers it. It is never saved.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, dcc, html
from dash.development.base_component import Component

from centerwise.analysis.cohorts import score_in_use, score_of, with_score_as_index
from centerwise.data.timeline import time_words
from centerwise.development.bedside import Case, outlook, treatment_of
from centerwise.development.model import Model, load_model
from centerwise.development.predictor import Predictor
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise.report.blocks import Section
from centerwise.report.calculator import patient_sections, provenance
from centerwise.report.script import risk_script
from centerwise_app import ui
from centerwise_app.components.show_code import exportable
from centerwise_app.pages.develop.jobs import model_file, model_in, no_model
from centerwise_app.store.folders import DESK

MODEL_FILE = "model"
NEW_CENTER = "new"
WIDEST_CHOICE = 26  # characters, counting three for the room around each level


def _source(study: ui.Study) -> Path | None:
    """The file that holds the model. Its name changes whenever the model does."""
    return study.attachment(MODEL_FILE) if study.id == DESK else model_file(study)


_load = lru_cache(maxsize=8)(load_model)


def _model(study: ui.Study, shown: str | None) -> Model:
    """The model, if it is still the one for which the page was laid out."""
    source = _source(study)
    if source is None or source.name != shown:
        raise InputError("The model has changed since this page was opened. Reload the page.")
    return _load(source) if study.id == DESK else model_in(source)


def _field(position: int, predictor: Predictor) -> Component:
    field_id = {"type": "calculator-value", "position": position}
    if predictor.range and not predictor.levels:
        low, high = map(plain, predictor.range)
        # Text, because a number box drops a decimal comma and would read 3,5 as 35.
        return dmc.TextInput(
            id=field_id,
            label=predictor.name,
            value="",
            placeholder=predictor.typical,
            description=f"{low} to {high}",
            inputWrapperOrder=["label", "input", "description"],
            inputProps={"inputMode": "decimal"},
            autoComplete="off",
            debounce=200,
        )
    width = sum(len(level) + 3 for level in predictor.levels)
    if width > WIDEST_CHOICE:
        control = ui.select(field_id, predictor.name, predictor.levels, None, placeholder=predictor.typical)
    else:
        control = ui.choice(field_id, predictor.name, predictor.levels, "", fullWidth=True)
    return html.Div(control, className="whole-row" if width > WIDEST_CHOICE / 2 else None)


def _question(model: Model) -> list[Component]:
    """The time, and then any choice of center and of treatment to compare with."""

    def setting(name: str) -> dict[str, str]:
        return {"type": "calculator-question", "name": name}

    times = {repr(time): time_words(time, model.unit) for time in model.landmarks}
    fields = [ui.select(setting("time"), "Risk by", times, repr(model.horizon), searchable=False)]
    if model.centers:
        centers = {NEW_CENTER: "A new center"} | {
            str(j): label for j, label in enumerate(model.centers.labels)
        }
        fields.append(ui.select(setting("center"), "Center", centers, NEW_CENTER))
    if treatment := treatment_of(model):
        arms = {level: f"{treatment.name} = {level}" for level in treatment.levels}
        fields.append(ui.select(setting("control"), "Compare the treatment with", arms, treatment.levels[0]))
    return fields


def _case(
    model: Model, typed: Sequence[str | None], answers: Sequence[str], questions: Sequence[Mapping[str, str]]
) -> Case:
    asked = {question["name"]: answer for question, answer in zip(questions, answers, strict=True)}
    center = asked.get("center", NEW_CENTER)
    return Case(
        {each.name: text for each, text in zip(model.inputs, typed, strict=True) if text and text.strip()},
        float(asked["time"]),
        model.centers.labels[int(center)] if model.centers and center != NEW_CENTER else None,
        asked.get("control"),
    )


def _show(study: ui.Study, shown: str, *patient: Any) -> Iterable[Section]:
    model = _model(study, shown)
    return patient_sections(model, outlook(model, _case(model, *patient)))


def patient_code(study: ui.Study, shown: str, *patient: Any) -> str:
    """The code that gives the risk on the page, from the values of `CODE_STATES`."""
    model, file = _model(study, shown), study.record.attachments.get(MODEL_FILE)
    answer = outlook(model, _case(model, *patient))
    source = file.filename if file else exportable(study, "development")
    return risk_script(source, answer.values, answer.time, answer.center)


def _patient(kind: type[Input] | type[State]) -> list[Input | State]:
    question = {"type": "calculator-question", "name": ALL}
    values = kind({"type": "calculator-value", "position": ALL}, "value")
    return [values, kind(question, "value"), State(question, "id")]


_SHOWN = State("calculator-model", "data")
CODE_STATES = (_SHOWN, *_patient(State))
PANEL = ui.LivePanel("calculator-results", _show, [_SHOWN, *_patient(Input)])


def _calculator(model: Model, source: Path, *actions: Component) -> list[Component]:
    fields = [_field(position, each) for position, each in enumerate(model.inputs)]
    when, *comparisons = _question(model)
    patient = ui.card(
        when,
        html.Div(
            [
                html.H2("Patient"),
                dmc.Button("Clear", id="calculator-clear", variant="subtle", size="compact-sm"),
            ],
            className="block-head",
        ),
        html.Div(fields, className="patient-fields"),
        *comparisons,
        html.P("Nothing typed here is stored or logged.", className="footnote"),
    )
    return [
        dcc.Store(id="calculator-model", data=source.name),
        html.Div([html.P(provenance(model)), *actions], className="card model-bar"),
        html.Div(ui.with_sidebar(patient, PANEL.layout()), className="calculator"),
    ]


def _index_action(study: ui.Study, model: Model) -> list[Component]:
    if not (model.terms.terms and study.writable):
        return []
    in_use = score_in_use(study.specification)
    if in_use == score_of(model):
        return [
            ui.link_button(
                "The score is the index: see Risk groups", ui.page_address(study, "groups"), primary=False
            )
        ]
    label = "Update the index to this score" if in_use else "Use the score as the index"
    return [html.Button(label, id="calculator-index", className="button")]


def _in_study(study: ui.Study) -> Any:
    if (source := _source(study)) is None:
        return no_model(study, "It then gives one patient’s risk here.", "calculator")
    model = model_in(source)
    download = ui.download_button(study, "model", "Download the model", shown=source.name)
    return _calculator(model, source, *_index_action(study, model), download)


def _alone(desk: ui.Study) -> Any:
    problems = []
    if source := _source(desk):
        try:
            model = _load(source)
        except InputError as error:
            desk.detach(MODEL_FILE)  # it may be a file of patients, dropped here by mistake
            problems.append(ui.problem(str(error)))
        else:
            name = html.Strong(desk.record.attachments[MODEL_FILE].filename)
            return _calculator(
                model, source, name, html.Button("Open another", id="calculator-close", className="button")
            )
    hint = "A study’s Calculator page saves one with “Download the model”. It holds no patient’s data."
    return [
        *problems,
        ui.attachment_upload(desk, MODEL_FILE, "Drop a model file here, or click to choose", hint),
    ]


@ui.download("model")
def _download(study: ui.Study, query: Mapping[str, str]) -> ui.File:
    return ui.File(f"{study.name} model.json", _model(study, query.get("shown")).to_json().encode())


@ui.study_callback(Input("calculator-index", "n_clicks"), _SHOWN, prevent_initial_call=True)
def _use_as_index(study: ui.Study, _: int, shown: str) -> None:
    study.require_owner()
    changed = with_score_as_index(study.specification, _model(study, shown))
    study.update(
        cohort=changed.cohort, score=changed.score, groups=changed.groups, performance=changed.performance
    )
    ui.notify("The model’s score is now the index, marked as developed on these data.")
    ui.go_to(ui.page_address(study, "groups"))


@ui.study_callback(Input("calculator-close", "n_clicks"), prevent_initial_call=True)
def _close(desk: ui.Study, _: int) -> None:
    desk.detach(MODEL_FILE)
    ui.reload_page()


@ui.callback(Input("calculator-clear", "n_clicks"), prevent_initial_call=True)
def _clear(_: int) -> None:
    ui.reload_page()


IN_STUDY = ui.Page(
    "calculator", "Calculator", "One patient’s risk, from the model you developed.", 60, _in_study
)
ALONE = ui.Page(
    "model",
    "Saved model",
    "One patient’s risk, from a model file alone.",
    90,
    _alone,
    needs="nothing",
    in_demo=False,
)
