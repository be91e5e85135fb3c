"""The Python interface to the analysis across centers."""

from contextlib import suppress
from typing import Any

import pandas as pd

from centerwise.analysis.centers import Concordance, Validation, across_centers, paper_fit
from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.groups import RiskGroups, risk_groups
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.performance import overall_and_within_c
from centerwise.analysis.scan import corrected_for_scan
from centerwise.analysis.sensitivity import Sensitivity, sensitivity
from centerwise.analysis.specification import Specification
from centerwise.analysis.trial import Trial
from centerwise.analysis.wording import Wording
from centerwise.data.cohort import Cohort
from centerwise.errors import CenterwiseError
from centerwise.models.frailty import FrailtyFit
from centerwise.progress import Progress, silent


def _prepare(
    table: pd.DataFrame, specification: Specification | None, options: dict[str, Any]
) -> tuple[Cohort, Specification]:
    specification = specification_from(table, specification, options)
    return cohort_of(table, specification), specification


def compare_groups(
    table: pd.DataFrame, specification: Specification | None = None, **options: Any
) -> RiskGroups:
    """Curves, event-free rates, the log-rank test and the overall hazard ratio. Options as for `validate`."""
    return groups_of(*_prepare(table, specification, options))


def groups_of(cohort: Cohort, specification: Specification) -> RiskGroups:
    """`compare_groups` on a cohort."""
    result = risk_groups(cohort, specification.groups, specification.centers.ties)
    return result.model_copy(update={"wording": _corrected(result.wording, cohort, specification)})


def _corrected(wording: Wording, cohort: Cohort, specification: Specification) -> Wording:
    """With the correction for a data-driven cutpoint. Several cutpoints have none, and get a plain caution."""
    if wording.data_driven:
        with suppress(CenterwiseError):
            return wording.model_copy(update={"correction": corrected_for_scan(cohort, specification)})
    return wording


def fit_frailty(
    table: pd.DataFrame, specification: Specification | None = None, **options: Any
) -> FrailtyFit:
    """The paper's model at its mode, and nothing else. Options as for `validate`."""
    cohort, spec = _prepare(table, specification, options)
    return paper_fit(Trial(cohort, spec.groups, spec.centers.ties), spec.centers)


def validate(
    table: pd.DataFrame,
    specification: Specification | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Validation:
    """The mode, the posterior of the variances, and the hazard ratio at each center and at a new one.

    Parameters
    ----------
    table
        One row a patient.
    specification
        A saved one, in place of the options.
    **options
        The columns `time`, `event`, `center` and `index`; any other keyword of `data.keywords.cohort_spec`;
        and the fields of `GroupSpec` and `CentersSpec`. `cutpoints` may also name a preset: "median",
        "tertiles", "quartiles" or "values".

    Raises
    ------
    InputError, FitError
        With the cause and the remedy.
    """
    return validation_of(*_prepare(table, specification, options), progress)


def validation_of(cohort: Cohort, specification: Specification, progress: Progress = silent) -> Validation:
    """`validate` on a cohort."""
    result = across_centers(cohort, specification.groups, specification.centers, progress)
    overall, within = overall_and_within_c(cohort, specification.groups)
    performance = Concordance(c_index=overall, c_within_centers=within)
    wording = _corrected(result.wording, cohort, specification)
    return result.model_copy(update={"performance": performance, "wording": wording})


def check_sensitivity(
    table: pd.DataFrame,
    specification: Specification | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Sensitivity:
    """Model comparison, other priors, the other reference, and each center left out. Options as for `validate`."""
    cohort, spec = _prepare(table, specification, options)
    return sensitivity(cohort, spec.groups, spec.centers, progress)
