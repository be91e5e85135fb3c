"""The code that each results page shows."""

from centerwise.errors import InputError
from centerwise.report.script import simulation_script
from centerwise_app import ui
from centerwise_app.components.show_code import offer_code, parts_code
from centerwise_app.pages.calculator import CODE_STATES, patient_code


def _lab(study: ui.Study) -> str:
    if study.specification.simulation is None:
        raise InputError("Choose a design first.")
    return simulation_script(study.specification.simulation)


offer_code("groups", lambda study: parts_code(study, "groups", "patients"))
offer_code("scan", lambda study: parts_code(study, "scan"))
offer_code("centers", lambda study: parts_code(study, "centers"))
offer_code("sensitivity", lambda study: parts_code(study, "sensitivity"))
offer_code("performance", lambda study: parts_code(study, "performance"))
offer_code("develop", lambda study: parts_code(study, "development"))
offer_code("external", lambda study: parts_code(study, "development", "external"))
offer_code("calculator", patient_code, *CODE_STATES)
offer_code("model", patient_code, *CODE_STATES)
offer_code("lab", _lab)
