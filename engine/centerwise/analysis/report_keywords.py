"""One specification from the keywords of several analyses at once."""

from typing import Any

import pandas as pd

from centerwise.analysis.development_keywords import development_specification
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.specification import Specification
from centerwise.data.groups import GroupSpec
from centerwise.data.keywords import COHORT_KEYWORDS, checked
from centerwise.models.specification import ScanSpec
from centerwise.options import stated
from centerwise.performance.specification import PerformanceSpec
from centerwise.posterior.specification import CentersSpec


def whole_specification(table: pd.DataFrame, options: dict[str, Any]) -> Specification:
    """A keyword that several analyses take, such as `horizon`, `ties` or `seed`, goes to each of them."""
    given = stated(options)

    def among(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names if name in given}

    validating = among(*COHORT_KEYWORDS, *GroupSpec.model_fields, *CentersSpec.model_fields)
    assessing, scanning = among(*PerformanceSpec.model_fields), among(*ScanSpec.model_fields)
    fields = {"performance": checked(PerformanceSpec, **assessing), "scan": checked(ScanSpec, **scanning)}
    if rest := given.keys() - {*validating, *assessing, *scanning}:
        developing = among(*COHORT_KEYWORDS, *rest, "horizon", "ties", "seed")
        fields["development"] = development_specification(developing).development
    return specification_from(table, None, validating).model_copy(update=fields)
