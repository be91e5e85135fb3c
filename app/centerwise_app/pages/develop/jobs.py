"""The queued work of developing a model, and how other pages find its results."""

from functools import lru_cache
from pathlib import Path

from dash.development.base_component import Component

from centerwise.analysis.development import plan_development, run_development, without_index
from centerwise.analysis.specification import Specification
from centerwise.data.specification import CohortSpec
from centerwise.development.model import Model
from centerwise.development.results import Development, Plan
from centerwise.errors import InputError
from centerwise.progress import Progress
from centerwise_app import ui
from centerwise_app.jobs.job import code_version


def patients_of(study: ui.Study) -> CohortSpec | None:
    """Each job's request. It leaves out the index, so a model stays up to date once its score is the index."""
    return study.specification.cohort and without_index(study.specification.cohort)


def _specification(study: ui.Study, cohort: CohortSpec | None) -> Specification:
    return Specification(cohort=cohort, development=study.specification.development)


@ui.job("development-plan", uses=("development",))
def plan(study: ui.Study, request: CohortSpec | None, progress: Progress) -> Plan:
    return plan_development(study.table(), _specification(study, request))


@ui.job("development", uses=("development",), lane="long")
def develop(study: ui.Study, request: CohortSpec | None, progress: Progress) -> Development:
    return run_development(study.table(), _specification(study, request), progress)


def model_file(study: ui.Study) -> Path | None:
    """The result that holds the model of the current settings. Its name changes whenever the model does."""
    return study.results(develop.name).find(develop.key(study, patients_of(study)))


@lru_cache(maxsize=8)
def model_in(path: Path) -> Model:
    """The model of a `model_file`."""
    if (development := develop.load(path)) is None:
        raise InputError("The model is no longer there. Develop it again.")
    return development.model


def no_model(study: ui.Study, promise: str, symbol: str) -> Component:
    """What stands on a page that needs the model, and `promise`s something of it."""
    link = ui.link_button("Go to Develop a model", ui.page_address(study, "develop"))
    if study.results(develop.name).latest(code_version()):
        text = "The data or the model's settings have changed since it was made."
        return ui.empty_state("Develop the model again", text, link, symbol=symbol)
    return ui.empty_state("Develop a model first", promise, link, symbol=symbol)
