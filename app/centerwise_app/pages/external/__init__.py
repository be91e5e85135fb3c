"""External validation: the frozen model on a second file."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, State, dcc, html
from dash.development.base_component import Component

from centerwise.development.external import External
from centerwise.development.model import Model
from centerwise.report.blocks import Section
from centerwise.report.development_external import external_sections
from centerwise.report.prose import series
from centerwise_app import ui
from centerwise_app.pages.develop.jobs import model_file, model_in, no_model
from centerwise_app.pages.external import matching
from centerwise_app.pages.external.jobs import external, second_file
from centerwise_app.store.record import SECOND_FILE, StoredFile

GBSG = "686 node-positive patients, whose event is recurrence or death."


@ui.study_callback(Input("external-remove", "n_clicks"), prevent_initial_call=True)
def _remove(study: ui.Study, _: int) -> None:
    study.detach(SECOND_FILE)
    study.update(external=None)
    ui.reload_page()


@ui.study_callback(Input("external-example", "n_clicks"), prevent_initial_call=True)
def _use_example(study: ui.Study, _: int) -> None:
    study.attach_example(SECOND_FILE, "gbsg")
    ui.reload_page()


def _present(result: External, report: str) -> list[Section | Component]:
    return [
        *external_sections(result),
        html.Div(ui.link_button("Write the report", report), className="develop-onward"),
    ]


READING = ui.JobPanel(second_file, lambda _: ())
RESULTS = ui.JobPanel(
    external,
    _present,
    ask=matching.ask,
    inputs=matching.INPUTS,
    view=[State("external-report", "data")],
)


@ui.study_callback(READING.finished, prevent_initial_call=True)
def _once_read(study: ui.Study, finished: str | None) -> None:
    if finished:
        ui.reload_page()


def _drop_zone(study: ui.Study, model: Model) -> list[Component]:
    needed = series(each.name for each in model.inputs)
    hint = (
        f"It needs a time, an event and the predictors, which may be named and coded differently: {needed}."
    )
    parts = [ui.attachment_upload(study, SECOND_FILE, "Drop a file of other patients here", hint)]
    if study.writable and study.record.example == "rotterdam":
        button = dmc.Button("Use the German trial (gbsg)", id="external-example")
        parts.append(html.Div([button, html.Span(GBSG, className="muted")], className="develop-onward"))
    return parts


def _file_row(study: ui.Study, held: StoredFile) -> Component:
    remove = dmc.Button(
        "Remove this file", id="external-remove", variant="default", size="xs", disabled=not study.writable
    )
    about = [html.Span(GBSG, className="muted")] * (held.example == "gbsg")
    return html.Div([html.Strong(held.filename), *about, remove], className="external-file")


def layout(study: ui.Study) -> Any:
    """The drop zone, or the file's form and results. A file that is held can always be removed."""
    held = study.record.attachments.get(SECOND_FILE)
    alone = [ui.controls(_file_row(study, held))] if held else []
    if (path := model_file(study)) is None:
        return [
            *alone,
            no_model(study, "It is then tested here on other patients, with nothing refitted.", "external"),
        ]
    if not (model := model_in(path)).terms.terms:
        return [
            *alone,
            ui.empty_state("Selection kept no predictor", "So there is no score to test.", symbol="external"),
        ]
    if held is None:
        return _drop_zone(study, model)
    if (second := second_file.cached(study)) is None:
        return [*alone, READING.layout()]
    return [
        dcc.Store(id="external-report", data=ui.page_address(study, "report")),
        ui.controls(_file_row(study, held), *matching.form(second, model, study.specification.external)),
        RESULTS.layout(),
    ]


PAGE = ui.Page(
    "external",
    "External validation",
    "Test the model you developed, as it stands, on patients from somewhere else.",
    55,
    layout,
)
