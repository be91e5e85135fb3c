"""The queued work of developing and validating a model, and how other pages find its results."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import pandas as pd
from dash.development.base_component import Component

from centerwise.analysis.development import plan_development, run_development, without_index
from centerwise.analysis.external import external_validation
from centerwise.analysis.outline import Outline, outline
from centerwise.analysis.specification import Specification
from centerwise.data.problems import DataProblem
from centerwise.data.reading import read
from centerwise.data.specification import CohortSpec
from centerwise.development.external import External
from centerwise.development.model import Model
from centerwise.development.results import Development, Plan
from centerwise.errors import InputError
from centerwise.progress import Progress, Update
from centerwise_app import ui
from centerwise_app.jobs.job import code_version

SECOND_FILE = "external"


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


def _within_another(study: ui.Study, request: CohortSpec | None, progress: Progress) -> Development:
    """A partial model is no partial result of the outer job."""
    return develop.result(study, request, lambda update: progress(Update(update.fraction, update.message)))


@contextmanager
def _second_table(study: ui.Study) -> Iterator[pd.DataFrame]:
    """The Data page's remedies are for the study's own file, and must not be offered for this one."""
    if (path := study.attachment(SECOND_FILE)) is None:
        raise InputError("The second file has been removed.")
    try:
        yield read(path)
    except DataProblem as error:
        advice = " Correct this in the second file, and then add it again." * bool(error.remedies)
        raise InputError(error.cause + advice) from None


@ui.job("development-second", attachments=(SECOND_FILE,))
def second_file(study: ui.Study, request: None, progress: Progress) -> Outline:
    with _second_table(study) as table:
        return outline(table)


@ui.job("development-external", uses=("development", "external"), attachments=(SECOND_FILE,))
def external(study: ui.Study, request: CohortSpec | None, progress: Progress) -> External:
    if study.specification.external is None:
        raise InputError("Say which columns of the second file hold the time and the event.")
    model = _within_another(study, request, progress).model
    with _second_table(study) as table:
        return external_validation(model, table, study.specification.external)
