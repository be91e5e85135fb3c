"""The description of a study's patients, as one result."""

from contextlib import suppress
from typing import Any

import pandas as pd

from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.description import Baseline, Description, describe, describe_baseline
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.specification import Specification
from centerwise.data.groups import assign_groups
from centerwise.errors import InputError
from centerwise.values import Result


class Patients(Result):
    """`baseline` is None where there are no risk groups to compare."""

    description: Description
    baseline: Baseline | None


def describe_patients(
    table: pd.DataFrame, specification: Specification | None = None, **options: Any
) -> Patients:
    """The flow of patients, each center's counts, and the characteristics of each group. Options as for `validate`."""
    spec = specification_from(table, specification, options)
    cohort, baseline = cohort_of(table, spec), None
    if spec.cohort and cohort.index:
        with suppress(InputError):
            baseline = describe_baseline(table, spec.cohort, cohort, assign_groups(cohort.index, spec.groups))
    return Patients(description=describe(cohort, spec.groups), baseline=baseline)
