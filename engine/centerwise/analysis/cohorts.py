"""From a study's specification to its cohort: the one way in for every interface."""

from collections.abc import Sequence

import pandas as pd

from centerwise.analysis.specification import Specification
from centerwise.data.building import build_cohort
from centerwise.data.cohort import Cohort
from centerwise.errors import InputError


def cohort_of(
    table: pd.DataFrame,
    specification: Specification,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> Cohort:
    """The patients that the specification picks, with the `required` and `optional` columns beside them."""
    if specification.cohort is None:
        raise InputError("Choose the columns that hold the time and the event first.")
    return build_cohort(table, specification.cohort, required=required, optional=optional)
