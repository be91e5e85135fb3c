"""The queued work of reading a second file, and of validating the model on it."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from centerwise.analysis.external import external_validation
from centerwise.analysis.outline import Outline, outline
from centerwise.data.columns import READING_NOTES, Columns, only_columns
from centerwise.data.problems import DataProblem, listed, quoted
from centerwise.data.profiles import DIRECT_IDENTIFIERS, profile_table
from centerwise.data.reading import read
from centerwise.data.specification import CohortSpec
from centerwise.development.external import External
from centerwise.development.results import Development
from centerwise.errors import InputError
from centerwise.progress import Progress, Update
from centerwise_app import ui
from centerwise_app.pages.develop.jobs import develop
from centerwise_app.store.record import SECOND_FILE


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


def _without_identifiers(study: ui.Study, table: pd.DataFrame) -> pd.DataFrame:
    """Delete the columns that name a patient outright, as the Data page does, unless the model uses them."""
    needed = set(map(Columns(table).find, study.specification.development.columns))
    named = [
        profile.name
        for profile in profile_table(table)
        if profile.identifier in DIRECT_IDENTIFIERS and profile.name not in needed
    ]
    if not named:
        return table
    kept = only_columns(table, [name for name in table if name not in named])
    note = f"Deleted from the second file, as they may identify a patient: {listed(map(quoted, named))}."
    kept.attrs[READING_NOTES] = [*kept.attrs.get(READING_NOTES, ()), note]
    if study.writable:
        study.reduce_attachment(SECOND_FILE, kept)
    return kept


@ui.job("development-second", uses=("development",), attachments=(SECOND_FILE,))
def second_file(study: ui.Study, request: None, progress: Progress) -> Outline:
    with _second_table(study) as table:
        return outline(_without_identifiers(study, table))


@ui.job("development-external", uses=("development", "external"), attachments=(SECOND_FILE,))
def external(study: ui.Study, request: CohortSpec | None, progress: Progress) -> External:
    if study.specification.external is None:
        raise InputError("Say which columns of the second file hold the time and the event.")
    model = _within_another(study, request, progress).model
    with _second_table(study) as table:
        return external_validation(model, table, study.specification.external)
