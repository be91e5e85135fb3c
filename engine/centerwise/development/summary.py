"""From the procedure's final fit to the result that describes it, before any validation."""

from functools import partial

import numpy as np

from centerwise.development.checks import check
from centerwise.development.effects import curves, summarize
from centerwise.development.estimation import estimate
from centerwise.development.fitted import Fitted
from centerwise.development.inference import Inference
from centerwise.development.log_time import fit_log_time
from centerwise.development.model import Model
from centerwise.development.modifiers import screen
from centerwise.development.procedure import Procedure
from centerwise.development.results import CompleteCases, Development, Plan, Step
from centerwise.errors import FitError
from centerwise.models.cox import reweighted


def describe_model(
    procedure: Procedure, plan: Plan, fitted: Fitted, model: Model, c_index: float
) -> Development:
    """The estimates, effects and checks. `c_index` is the apparent one."""
    built, estimates, spec = procedure.original, fitted.estimates, procedure.spec
    inference, labels = Inference(built.fits), [term.label for term in built.layout.terms.terms]
    nothing = np.empty((len(fitted.cohort.time), 0))
    null = estimate(fitted.sets, nothing, (), spec.frailty, built.sample.center).loglik
    statistic = 2 * (built.full.loglik - null)
    return Development(
        patients=plan.size.patients,
        events=plan.size.events,
        coefficients=dict(zip(fitted.names, estimates.coefficients.tolist(), strict=True)),
        loglik=estimates.loglik,
        aic=2 * (len(fitted.names) + bool(estimates.frailty)) - 2 * estimates.loglik,
        selected=tuple(term.label for term in fitted.terms.terms),
        plan=plan,
        table=inference.coefficients(fitted.names),
        terms=summarize(fitted, inference),
        curves=curves(fitted, inference),
        frailty=estimates.frailty,
        forms=built.trials,
        steps=tuple(
            Step(label=labels[term], added=added, df=built.layout.df[term], statistic=value)
            for term, added, value in built.moves
        ),
        dropped=tuple(label for j, label in enumerate(labels) if j not in built.kept),
        heuristic_shrinkage=1 - plan.size.parameters / max(statistic, plan.size.parameters),
        c_index=c_index,
        complete_cases=_complete_cases(procedure, fitted) if procedure.imputer else None,
        modifiers=screen(procedure),
        checks=check(fitted),
        model=model,
    )


def _complete_cases(procedure: Procedure, fitted: Fitted) -> CompleteCases:
    complete = fitted.cohort.columns[list(procedure.spec.columns)].notna().all(axis=1).to_numpy()
    counts = partial(CompleteCases, patients=complete.sum(), events=fitted.cohort.event[complete].sum())
    sets, design, names = reweighted(fitted.sets, complete), fitted.completed[0].design, fitted.terms.names
    try:
        if clock := fitted.log_time:
            fit = fit_log_time(sets, clock.at(fitted.times), design, names, clock.positions)
        else:
            fit = estimate(sets, design, names, procedure.spec.frailty, procedure.original.sample.center)
    except FitError as error:
        return counts(coefficients=(), failure=str(error))
    return counts(coefficients=Inference([fit]).coefficients(fitted.names))
