"""A Specification from the flat keywords of the Python API and the command line."""

from typing import Any, get_args

import pandas as pd

from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.specification import Specification
from centerwise.data.groups import GroupSpec, Preset, index_of, preset_cutpoints
from centerwise.data.keywords import checked, cohort_spec
from centerwise.errors import InputError
from centerwise.options import several, stated, take
from centerwise.posterior.specification import CentersSpec


def specification_from(
    table: pd.DataFrame, specification: Specification | None, options: dict[str, Any]
) -> Specification:
    """The specification given, or one built from the options. An option that is None keeps its default."""
    given = stated(options)
    if specification is not None:
        if given:
            raise InputError(
                f"Give either a specification or options such as “{next(iter(given))}”, not both."
            )
        return specification
    groups, centers = take(given, GroupSpec.model_fields), take(given, CentersSpec.model_fields)
    built = Specification(cohort=cohort_spec(**given), centers=checked(CentersSpec, **centers))
    cutpoints = groups.get("cutpoints", ())
    if isinstance(cutpoints, str):
        if (cutpoints := cutpoints.lower()) not in get_args(Preset):
            raise InputError(
                f"Cutpoints are numbers, or one of {', '.join(get_args(Preset))}; not “{cutpoints}”."
            )
        cutpoints = preset_cutpoints(index_of(cohort_of(table, built)).values, cutpoints)  # type: ignore[arg-type]
    groups["cutpoints"] = several(cutpoints)
    if "levels" in groups:
        groups["levels"] = [several(members) for members in groups["levels"]]
    return built.model_copy(update={"groups": checked(GroupSpec, **groups)})
