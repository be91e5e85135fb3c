"""All of a study's results together, with their provenance: what a report is made from."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from centerwise.analysis.api import check_sensitivity, compare_groups, validate
from centerwise.analysis.center_coding import without_names
from centerwise.analysis.centers import Validation
from centerwise.analysis.development import develop
from centerwise.analysis.external import external_validation
from centerwise.analysis.groups import RiskGroups
from centerwise.analysis.parts import TITLES, Part, checked_parts, narrowed
from centerwise.analysis.patients import Patients, describe_patients
from centerwise.analysis.performance import Performance, assess
from centerwise.analysis.provenance import Origin, Provenance, example_of, provenance_of
from centerwise.analysis.scan import Scan, scan_cutpoints
from centerwise.analysis.sensitivity import Sensitivity
from centerwise.analysis.specification import Specification
from centerwise.data.examples import EXAMPLES
from centerwise.development.external import External
from centerwise.development.results import Development
from centerwise.errors import CenterwiseError, InputError
from centerwise.progress import Progress, Update, silent
from centerwise.values import Result

Source = Callable[[Progress], Any]

_SLOW: dict[Part, Callable[..., Result]] = {
    "scan": scan_cutpoints,
    "centers": validate,
    "sensitivity": check_sensitivity,
    "performance": assess,
    "development": develop,
}


class Findings(Result):
    """A part is None where it was not asked for, or where `failures` says why it has no result.

    `specification` and `origin` are fit for export: they name no center that is to be coded.
    """

    specification: Specification
    origin: Origin
    provenance: Provenance
    failures: dict[Part, str]
    patients: Patients
    groups: RiskGroups | None = None
    scan: Scan | None = None
    centers: Validation | None = None
    sensitivity: Sensitivity | None = None
    performance: Performance | None = None
    development: Development | None = None
    external: External | None = None

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that have a result."""
        return tuple(part for part in TITLES if getattr(self, part) is not None)

    @property
    def coded(self) -> bool:
        """Whether centers go by codes."""
        cohort = self.specification.cohort
        return bool(self.origin.coded_by or (cohort and cohort.center and cohort.code_centers))


def gather(
    table: pd.DataFrame,
    specification: Specification,
    parts: Iterable[str],
    origin: Origin,
    *,
    second: pd.DataFrame | None = None,
    sources: Mapping[Part, Source] | None = None,
    tolerant: bool = False,
    progress: Progress = silent,
) -> Findings:
    """Run each part.

    Parameters
    ----------
    second
        The table of the external validation.
    sources
        Other ways to get some parts' results, such as a cache. They are passed over if they could name a center.
    tolerant
        Record why a part has no result and go on, where otherwise its error is raised.
    """
    chosen = checked_parts(parts, specification)
    second = second if "external" in chosen else None
    if "external" in chosen and second is None:
        raise InputError("The validation on a second file needs that file.")
    given, origin = table, _credited(origin, table, second)
    table, spec, origin = without_names(table, narrowed(specification, chosen), origin)
    sources = (sources or {}) if table is given else {}
    found: dict[str, Any] = {}
    failures: dict[Part, str] = {}

    def compute(part: Part, progress: Progress) -> Result:
        if part in sources:
            return sources[part](progress)
        if part in _SLOW:
            return _SLOW[part](table, spec, progress=progress)
        if part != "external":
            return (describe_patients if part == "patients" else compare_groups)(table, spec)
        if "development" in failures:
            raise InputError("There is no model to validate.")
        assert spec.external is not None
        return external_validation(found["development"].model, second, spec.external)

    for position, part in enumerate(chosen):

        def report(update: Update, part: Part = part, position: int = position) -> None:
            message = ": ".join(filter(None, (TITLES[part], update.message)))
            progress(Update((position + update.fraction) / len(chosen), message))

        report(Update(0, ""))
        try:
            found[part] = compute(part, report)
        except CenterwiseError as error:
            if not tolerant or part == "patients":
                raise
            failures[part] = getattr(error, "cause", str(error))
    provenance = provenance_of(table, spec, second)
    return Findings(specification=spec, origin=origin, provenance=provenance, failures=failures, **found)


def _credited(origin: Origin, table: pd.DataFrame, second: pd.DataFrame | None) -> Origin:
    keys = {
        "example": origin.example or example_of(table),
        "second_example": None if second is None else example_of(second),
    }
    simulated = origin.simulated or any(EXAMPLES[key].simulated for key in keys.values() if key)
    return origin.model_copy(update=keys | {"simulated": simulated})
