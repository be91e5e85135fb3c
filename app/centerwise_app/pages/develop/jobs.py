"""The page's queued work, and how other pages find its results."""

import pandas as pd

from centerwise.analysis.development import plan_development, run_development, without_index
from centerwise.analysis.external import external_validation
from centerwise.analysis.outline import Outline, outline
from centerwise.analysis.specification import Specification
from centerwise.data.reading import read
from centerwise.data.specification import CohortSpec
from centerwise.development.external import External
from centerwise.development.results import Development, Plan
from centerwise.errors import InputError
from centerwise.progress import Progress, Update
from centerwise_app import ui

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


def developed(study: ui.Study) -> Development | None:
    """The study's model, if it has been developed with the current settings."""
    return develop.cached(study, patients_of(study))


def _within_another(study: ui.Study, request: CohortSpec | None, progress: Progress) -> Development:
    """A partial model is no partial result of the outer job."""
    return develop.result(study, request, lambda update: progress(Update(update.fraction, update.message)))


def _second_table(study: ui.Study) -> pd.DataFrame:
    if (path := study.attachment(SECOND_FILE)) is None:
        raise InputError("The second file has been removed.")
    return read(path)


@ui.job("development-second", attachments=(SECOND_FILE,))
def second_file(study: ui.Study, request: None, progress: Progress) -> Outline:
    return outline(_second_table(study))


@ui.job("development-external", uses=("development", "external"), attachments=(SECOND_FILE,))
def external(study: ui.Study, request: CohortSpec | None, progress: Progress) -> External:
    if study.specification.external is None:
        raise InputError("Say which columns of the second file hold the time and the event.")
    model = _within_another(study, request, progress).model
    return external_validation(model, _second_table(study), study.specification.external)


def validated_externally(study: ui.Study) -> External | None:
    """The model's performance on the second file, if that is up to date."""
    return external.cached(study, patients_of(study))
