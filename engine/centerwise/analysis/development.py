"""Developing a prognostic model from a table, and validating it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.development_keywords import development_specification
from centerwise.analysis.provenance import example_of
from centerwise.analysis.specification import Specification
from centerwise.data.cohort import Cohort
from centerwise.data.columns import Columns
from centerwise.data.examples import EXAMPLES
from centerwise.data.specification import CohortSpec
from centerwise.data.timeline import default_horizon
from centerwise.development.candidates import check_names
from centerwise.development.fitted import Fitted
from centerwise.development.freezing import freeze
from centerwise.development.missingness import describe_missing
from centerwise.development.model import Model
from centerwise.development.optimism import Bootstrap, Optimism
from centerwise.development.prediction import Horizon
from centerwise.development.procedure import Procedure
from centerwise.development.results import Development, Plan
from centerwise.development.sample_size import sample_size
from centerwise.development.summary import describe_model
from centerwise.development.validation import validate_internally
from centerwise.errors import InputError
from centerwise.options import stated
from centerwise.performance.calibration import check_horizon
from centerwise.performance.follow_up import FollowUp
from centerwise.progress import Progress, Update, silent


def develop(
    table: pd.DataFrame,
    specification: Specification | None = None,
    *,
    simulated: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Development:
    """Fit a Cox model, check it, and correct its performance for over-fitting.

    Parameters
    ----------
    time, event
        Column names. Every keyword of `data.keywords.cohort_spec` is accepted, such as `center`.
    predictors
        The candidate columns. Numbers enter as straight lines, and text as categories.
    splines, logs, fp1, fp2, best_form
        Columns to enter as restricted cubic splines, as logarithms, as fractional polynomials up to that
        degree, or as whichever of line, logarithm and spline has the best AIC.
    knots, references
        How many knots each spline has, or ``{"age": [40, 55, 70]}``; and ``{"stage": "I"}``.
    interactions, treatment, log_time, frailty
        Pairs such as ``["age:arm"]``; the treatment; a predictor whose effect changes with log time;
        and "normal" or "gamma" for a center frailty.
    strata
        A column whose levels each have their own baseline hazard.
    components, component_count
        Columns to be replaced by their first principal components.
    impute
        The number of imputations. By default patients with a missing predictor are left out, and counted.
    select, direction, test, alpha, r_squared, keep
        "aic", "aicc", "bic", "p" or "stepdown"; the fields of `SelectionSpec`; columns never to drop.
    bootstrap, folds, holdout, by_center, least_events
        As in `ValidationSpec`.
    shrink, horizon, ties, seed
        As in `DevelopmentSpec`.
    simulated
        The patients are made up, which the model and its file then say. The simulated examples are recognized.

    Raises
    ------
    InputError, FitError
        Naming the column or term at fault.
    """
    if specification is not None and stated(options):
        raise InputError("Give either a specification or options, not both.")
    specification = specification or development_specification(options)
    return run_development(table, specification, progress, simulated=simulated)


def plan_development(table: pd.DataFrame, specification: Specification) -> Plan:
    """The sample size and the missing values, with nothing fitted."""
    eligible, cohort = development_cohorts(table, specification)
    spec = specification.development
    # Counting parameters needs no more than the fewest imputations.
    procedure = Procedure(cohort, spec.model_copy(update={"imputations": min(spec.imputations, 2)}))
    return _plan(eligible, procedure).model_copy(update={"spec": spec})


def run_development(
    table: pd.DataFrame, specification: Specification, progress: Progress = silent, *, simulated: bool = False
) -> Development:
    """Everything on the Develop a model page. The model is reported as a partial result before validation."""
    eligible, cohort = development_cohorts(table, specification)
    spec = specification.development
    procedure = Procedure(cohort, spec, partial(progress, Update(0.02, "Fitting the model")))
    plan = _plan(eligible, procedure)
    fitted, horizon = procedure.fitted(plan.horizon), Horizon(procedure, plan.horizon)
    bootstrap = Bootstrap(horizon, "patients" if spec.frailty == "none" else "new_centers")
    example = example_of(table)
    frozen = partial(_frozen, specification, simulated or bool(example and EXAMPLES[example].simulated))
    result = describe_model(procedure, plan, fitted, frozen(fitted), bootstrap.c_index)

    found = validate_internally(horizon, bootstrap, progress, result)
    optimism: Optimism | None = found.get("validation")
    if optimism or spec.shrink:
        shrinkage = optimism.shrinkage if optimism else result.heuristic_shrinkage
        fitted = replace(fitted, shrinkage=round(shrinkage, 3) if spec.shrink else 1.0)
        found["model"] = frozen(fitted, optimism.c_index.corrected if optimism else None)
    return result.model_copy(update=found)


def without_index(cohort: CohortSpec) -> CohortSpec:
    """The index, with its covariates and strata, is other pages' business, and must cost no patient here."""
    return cohort.model_copy(update={"index": None, "covariates": (), "strata": None})


def development_cohorts(table: pd.DataFrame, specification: Specification) -> tuple[Cohort, Cohort]:
    """The eligible patients, missing predictors and all, and those who are analyzed.

    The latter are in order of time, so that each of the many passes over them reads memory in order.
    """
    spec, chosen = specification.development, specification.cohort
    check_names(spec)
    if chosen is not None:
        outcome, find = chosen.outcome, Columns(table).find
        parts = {find(name) for name in (outcome.time, outcome.end, outcome.event) if name} - {None}
        for column in (column for column in spec.columns if find(column) in parts):
            raise InputError(f"“{column}” is part of the outcome, so it cannot be a predictor.")
        chosen = without_index(chosen).model_copy(update={"strata": spec.strata})
        specification = specification.model_copy(update={"cohort": chosen})
    cohort = eligible = cohort_of(table, specification, optional=spec.columns)
    if not spec.imputations and eligible.columns.isna().any(axis=None):
        cohort = cohort_of(table, specification, required=spec.columns)
    return eligible, cohort.subset(np.argsort(cohort.time, kind="stable"))


def _plan(eligible: Cohort, procedure: Procedure) -> Plan:
    cohort, spec = procedure.cohort, procedure.spec
    horizon, events = spec.horizon or default_horizon(cohort), int(cohort.event.sum())
    check_horizon(FollowUp.of(cohort.time, cohort.status, cohort.entry), horizon)
    exposure = (cohort.time - (0 if cohort.entry is None else cohort.entry)).sum()
    if not exposure:
        raise InputError("Every patient's time is zero. Check the time column.")
    return Plan(
        spec=spec,
        flow=cohort.flow,
        notes=cohort.notes,
        cautions=tuple(procedure.notes),
        unit=cohort.unit,
        horizon=horizon,
        competing=cohort.has_competing,
        size=sample_size(
            len(cohort.time), events, procedure.candidates.parameters, events / exposure * horizon
        ),
        missing=describe_missing(eligible, spec.columns),
    )


def _frozen(
    specification: Specification, simulated: bool, fitted: Fitted, c_index: float | None = None
) -> Model:
    assert specification.cohort is not None
    event, values = specification.cohort.outcome.event, specification.cohort.outcome.event_values
    outcome = event if values in ((), ("1",)) else f"{event} = {' or '.join(values)}"
    model = freeze(fitted, outcome=outcome, strata=specification.development.strata or "", c_index=c_index)
    return model.model_copy(update={"simulated": simulated})
