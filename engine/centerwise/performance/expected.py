"""What a published model predicts for each patient, from whichever form it was published in."""

from dataclasses import dataclass

import numpy as np

from centerwise.data.cohort import Cohort, Factor
from centerwise.data.groups import index_of
from centerwise.errors import InputError
from centerwise.formatting import counted, percent, plain
from centerwise.kernels.cox import Array
from centerwise.performance.hazard import risk_of
from centerwise.performance.specification import PerformanceSpec


@dataclass(frozen=True)
class Expected:
    """Risks at the horizon, or only a predicted log hazard ratio, or neither. `source` says where from."""

    source: str = ""
    risk: Array | None = None
    predictor: Array | None = None


def numbers_of(cohort: Cohort, name: str) -> Array:
    """One of the cohort's extra columns, which must be numeric."""
    if cohort.columns[name].dtype != np.float64:
        raise InputError(f"“{name}” holds categories, and numbers are needed here. Choose another column.")
    return cohort.columns[name].to_numpy()


def expected_of(cohort: Cohort, spec: PerformanceSpec, groups: Factor | None) -> Expected:
    """The predictions that the specification describes. Published rates need the risk `groups`."""
    formula = spec.baseline_survival is not None or spec.coefficient is not None
    if (spec.risk is not None) + formula + bool(spec.group_rates) > 1:
        raise InputError(
            "Expected risks can come from one source only: a column of predicted risks, a baseline survival "
            "with its coefficient, or published rates by group."
        )
    if spec.horizon is None and (spec.risk or spec.group_rates or spec.baseline_survival is not None):
        raise InputError(
            "State the horizon: the time that the expected risks refer to, in the unit of the time column."
        )
    if spec.risk is not None:
        return _from_column(cohort, spec.risk, spec)
    if spec.group_rates and groups:
        return _from_groups(groups, spec)
    return _from_formula(cohort, spec) if formula else Expected()


def _from_column(cohort: Cohort, name: str, spec: PerformanceSpec) -> Expected:
    values, top = numbers_of(cohort, name), 100 if spec.risk_scale.endswith("percent") else 1
    if values.min() < 0 or values.max() > top:
        in_percent = values.min() >= 0 and values.max() <= 100
        raise InputError(
            f"A prediction must lie between 0 and {top}, but “{name}” runs from {plain(values.min())} to "
            f"{plain(values.max())}. "
            + (
                "If these are percentages, set the risk scale to percent."
                if in_percent
                else "Check the column."
            )
        )
    if spec.risk_scale.startswith("survival"):
        return Expected(f"one minus the predicted survival in “{name}”", 1 - values / top)
    return Expected(f"the predicted risks in “{name}”", values / top)


def _from_groups(groups: Factor, spec: PerformanceSpec) -> Expected:
    if spec.group_labels not in ((), groups.labels):
        raise InputError(
            f"The published rates were given for the groups {'; '.join(spec.group_labels)}, but the groups are now "
            f"{'; '.join(groups.labels)}. Give rates for these, or put the cutpoints back."
        )
    for given, noun in ((spec.group_rates, "published rate"), (spec.group_sizes, "published group size")):
        if given and len(given) != len(groups.labels):
            raise InputError(
                f"The index has {len(groups.labels)} risk groups ({'; '.join(groups.labels)}) but "
                f"{counted(len(given), noun)}. Give one for each group, or change the cutpoints."
            )
    rates = np.array(spec.group_rates)
    if rates.min() < 0 or rates.max() > 1:
        raise InputError("A published event-free rate is a share between 0 and 1: write 85.6% as 0.856.")
    if min(spec.group_sizes, default=1) < 1:
        raise InputError("A published group holds at least one patient.")
    return Expected("the published event-free rate of each risk group", 1 - rates[groups.codes])


def _from_formula(cohort: Cohort, spec: PerformanceSpec) -> Expected:
    index, survival = index_of(cohort), spec.baseline_survival
    if index.levels is not None:
        raise InputError(
            f"“{index.name}” holds categories, so it has no coefficient. Use published rates by group."
        )
    if spec.coefficient == 0:
        raise InputError("A coefficient of zero predicts the same for everyone. Give the published one.")
    coefficient = spec.coefficient or (1.0 if index.higher_is_worse else -1.0)
    predictor = coefficient * (index.values - spec.baseline_index)
    slope = f"a log hazard ratio of {plain(coefficient)} for each unit of “{index.name}”"
    if survival is None:
        return Expected(slope, predictor=predictor)
    if not 0 < survival < 1:
        raise InputError("The baseline survival is a share between 0 and 1: write 80% as 0.8.")
    risk = risk_of(np.log(-np.log(survival)) + predictor)
    if not 1e-6 < np.median(risk) < 1 - 1e-6:
        raise InputError(
            f"These settings give most patients a risk of {percent(round(np.median(risk)))}. Check the "
            f"coefficient, and the value of “{index.name}” that the baseline survival was published for."
        )
    return Expected(
        f"a baseline survival of {plain(survival)} at an index of {plain(spec.baseline_index)}, with {slope}",
        risk,
    )
