"""What stands in for a study's pages while a worker reads its upload."""

from centerwise.data.problems import DataProblem
from centerwise.data.reading import read_file
from centerwise.errors import InputError
from centerwise.progress import Progress, Update
from centerwise.values import Result
from centerwise_app.callbacks import reload_page
from centerwise_app.components.controls import skeleton
from centerwise_app.components.panels import JobPanel
from centerwise_app.jobs.job import job
from centerwise_app.store.study import Study


class Done(Result):
    """The outcome of reading is kept in the study itself."""


@job("read")
def read_upload(study: Study, request: int, progress: Progress) -> Done:
    """Turn the upload into the study's table. The request tells one reading from the next."""
    progress(Update(0.0, "Reading the file"))
    if study.unread and (original := study.original()):
        try:
            table, read_as = read_file(original, study.record.reading)
        except InputError as error:
            cause = error.cause if isinstance(error, DataProblem) else str(error)
            study.store_problem(cause.replace(original.name, study.record.filename))
        else:
            study.store_table(table, read_as=read_as)
    return Done()


def _ask(study: Study) -> int:
    if study.unread:
        study.require_owner()
    else:
        reload_page()
    return study.record.rereads


READING = JobPanel(read_upload, lambda done: [skeleton()], ask=_ask)
