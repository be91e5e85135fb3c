"""The analyses that a report can hold, and which of them a specification allows."""

from collections.abc import Iterable
from typing import Literal

from centerwise.analysis.cohorts import score_in_use
from centerwise.analysis.specification import Specification
from centerwise.errors import InputError
from centerwise.options import several

Part = Literal[
    "patients", "groups", "scan", "centers", "sensitivity", "performance", "development", "external"
]

TITLES: dict[Part, str] = {
    "patients": "Patients",
    "groups": "Risk groups",
    "scan": "Cutpoint scan",
    "centers": "Across centers",
    "sensitivity": "Sensitivity",
    "performance": "Performance",
    "development": "The developed model",
    "external": "External validation",
}

_FIELDS: dict[Part, tuple[str, ...]] = {
    "patients": ("groups",),
    "groups": ("groups", "centers", "scan"),
    "scan": ("scan", "centers"),
    "centers": ("groups", "centers", "scan"),
    "sensitivity": ("groups", "centers"),
    "performance": ("groups", "centers", "performance"),
    "development": ("development",),
    "external": ("development", "external"),
}


def lacking(part: Part, specification: Specification) -> str | None:
    """What the specification lacks for this part, if anything."""
    cohort = specification.cohort
    if cohort is None:
        return "an outcome"
    if part in ("development", "external"):
        if not specification.development.columns:
            return "candidate predictors"
        return "a second file" if part == "external" and not specification.external else None
    if part != "patients" and cohort.index is None:
        return "an index"
    return "a column of centers" if part in ("centers", "sensitivity") and cohort.center is None else None


def usual_parts(specification: Specification) -> tuple[Part, ...]:
    """Every part that the specification allows, but for the sensitivity checks and a scan that chose nothing."""
    skipped = {"sensitivity"} | (set() if specification.groups.data_driven else {"scan"})
    return tuple(part for part in TITLES if part not in skipped and not lacking(part, specification))


def checked_parts(parts: Iterable[str], specification: Specification) -> tuple[Part, ...]:
    """The parts in a report's order. Every report has its patients, and an external validation its model."""
    asked = {"patients", *several(parts)}
    if unknown := sorted(asked - set(TITLES)):
        raise InputError(f"There is no part “{unknown[0]}”. The parts are {', '.join(TITLES)}.")
    chosen = tuple(
        part for part in TITLES if part in asked or (part == "development" and "external" in asked)
    )
    for part in chosen:
        if needed := lacking(part, specification):
            raise InputError(f"The part “{part}” needs {needed}.")
    return chosen


def narrowed(specification: Specification, parts: Iterable[Part]) -> Specification:
    """The specification without the settings that none of these parts reads."""
    fields = {field: getattr(specification, field) for part in parts for field in _FIELDS[part]}
    return Specification(cohort=specification.cohort, score=score_in_use(specification), **fields)
