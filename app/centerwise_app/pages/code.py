"""The code that each results page shows."""

from collections.abc import Mapping, Sequence

from dash import ALL, State

from centerwise.development.model import Model, load_model
from centerwise.errors import InputError
from centerwise.report.script import risk_script, simulation_script
from centerwise_app import ui
from centerwise_app.components.show_code import exportable, offer_code, parts_code
from centerwise_app.pages.calculator import MODEL_FILE, NEW_CENTER
from centerwise_app.pages.develop.jobs import developed, validated_externally


def _develop(study: ui.Study) -> str:
    return parts_code(study, "development", *(["external"] if validated_externally(study) else []))  # type: ignore[arg-type]


def _model(study: ui.Study) -> Model:
    if path := study.attachment(MODEL_FILE):
        return load_model(path)
    if study.record.table and (development := developed(study)):
        return development.model
    raise InputError("There is no model yet, so there is no code to show.")


def _risk(
    study: ui.Study,
    typed: Sequence[str | None],
    answers: Sequence[str],
    questions: Sequence[Mapping[str, str]],
) -> str:
    model, file = _model(study), study.record.attachments.get(MODEL_FILE)
    asked = {question["name"]: answer for question, answer in zip(questions, answers, strict=True)}
    texts = typed or [None] * len(model.inputs)
    values = {
        each.name: each.value((text or "").strip() or each.typical)
        for each, text in zip(model.inputs, texts, strict=False)
    }
    picked = asked.get("center", NEW_CENTER)
    center = model.centers.labels[int(picked)] if model.centers and picked != NEW_CENTER else None
    source = file.filename if file else exportable(study, "development")
    return risk_script(source, values, float(asked.get("time", model.horizon)), center)


def _lab(study: ui.Study) -> str:
    if study.specification.simulation is None:
        raise InputError("Choose a design first.")
    return simulation_script(study.specification.simulation)


_PATIENT = (
    State({"type": "calculator-value", "position": ALL}, "value"),
    State({"type": "calculator-question", "name": ALL}, "value"),
    State({"type": "calculator-question", "name": ALL}, "id"),
)

offer_code("groups", lambda study: parts_code(study, "groups", "patients"))
offer_code("scan", lambda study: parts_code(study, "scan"))
offer_code("centers", lambda study: parts_code(study, "centers"))
offer_code("sensitivity", lambda study: parts_code(study, "sensitivity"))
offer_code("performance", lambda study: parts_code(study, "performance"))
offer_code("develop", _develop)
offer_code("calculator", _risk, *_PATIENT)
offer_code("model", _risk, *_PATIENT)
offer_code("lab", _lab)
