"""A kind of queued work, and where its results are found."""

import copy
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import TypeAdapter

import centerwise
from centerwise import __version__
from centerwise.analysis.specification import Specification
from centerwise.progress import Progress, silent
from centerwise.values import Result
from centerwise_app.jobs.queue import Lane
from centerwise_app.store.files import digest
from centerwise_app.store.study import COHORT_FIELDS, Study

Outcome = TypeVar("Outcome", bound=Result)
Compute = Callable[[Study, Any, Progress], Outcome]

JOBS: dict[str, "Job[Any]"] = {}


@cache
def code_version() -> str:
    """A hash of the source, so that a result does not outlive the code that computed it."""
    roots = (Path(centerwise.__file__).parent, Path(__file__).parents[1])
    return digest(*(path.read_text("utf-8") for root in roots for path in sorted(root.rglob("*.py"))))[:8]


class Job(Generic[Outcome]):
    """Made by `job`. A result is known by all that it depends on: code, data, specification and request."""

    def __init__(
        self,
        name: str,
        compute: Compute[Outcome],
        uses: Sequence[str],
        attachments: Sequence[str],
        lane: Lane,
    ) -> None:
        self.name, self.lane = name, lane
        self._compute, self._attachments = compute, attachments
        self._uses = {*uses, *(COHORT_FIELDS if "cohort" in uses else ())}

    @cached_property
    def _types(self) -> tuple[TypeAdapter[Any], type[Outcome]]:
        hints = get_type_hints(self._compute)
        return TypeAdapter(hints["request"]), hints["return"]

    def inputs(self, study: Study, request: Any) -> tuple[str, str]:
        """The part of the specification that is used, and the request, each as JSON."""
        return study.specification.model_dump_json(include=self._uses), self._types[0].dump_json(
            request
        ).decode()

    def key(self, study: Study, request: Any = None) -> str:
        """The name of the result."""
        files = [
            study.record.table or study.record.original,
            *map(study.record.attachments.get, self._attachments),
        ]
        names = (file.stored if file else "" for file in files)
        return f"{code_version()}-{digest(__version__, *names, *self.inputs(study, request))}"

    def restore(self, study: Study, specification: str, request: str) -> tuple[Study, Any]:
        """Undo `inputs`. The job sees no field that it did not declare, and no later change."""
        narrowed = copy.copy(study)
        narrowed.specification = Specification.model_validate_json(specification)
        return narrowed, self._types[0].validate_json(request)

    def load(self, path: Path | None) -> Outcome | None:
        """The result in a file, if it is still there."""
        try:
            return self._types[1].model_validate_json(path.read_bytes()) if path else None
        except FileNotFoundError:
            return None

    def cached(self, study: Study, request: Any = None) -> Outcome | None:
        """The result, if it has been computed."""
        return self.load(study.results(self.name).find(self.key(study, request)))

    def result(self, study: Study, request: Any = None, progress: Progress = silent) -> Outcome:
        """The result, computed here and now if need be. For use inside another job or a download."""
        return self.cached(study, request) or self.run(study, request, progress, self.key(study, request))

    def run(self, study: Study, request: Any, progress: Progress, key: str) -> Outcome:
        """Compute the result and keep it under its key."""
        outcome = self._compute(*self.restore(study, *self.inputs(study, request)), progress)
        study.results(self.name).save(key, outcome.model_dump_json().encode())
        return outcome


def job(
    name: str, *, uses: Sequence[str] = (), attachments: Sequence[str] = (), lane: Lane = "short"
) -> Callable[[Compute[Outcome]], Job[Outcome]]:
    """Declare `compute(study, request, progress) -> Result`. The request and the result must be annotated.

    Parameters
    ----------
    uses, attachments
        The fields of the study's specification, and the attachments, on which the result depends.
    lane
        "long" for work of more than a few seconds, so that short work never waits behind it.
    """

    def declare(compute: Compute[Outcome]) -> Job[Outcome]:
        JOBS[name] = Job(name, compute, uses, attachments, lane)
        return JOBS[name]

    return declare
