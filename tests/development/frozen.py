"""Frozen models for the tests of absolute risk, the model file and the calculator."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import centerwise as cw
from centerwise.data.building import build_cohort
from centerwise.data.specification import CohortSpec
from centerwise.data.timeline import default_horizon
from centerwise.development.freezing import freeze
from centerwise.development.procedure import Procedure
from centerwise.development.specification import DevelopmentSpec

DEATH = {"time": "time", "event": "status", "event_values": ("2",), "unit": "days"}
SIMULATED = {"time": "time", "event": "status", "event_values": ("1",), "unit": "years"}


def fit(table, outcome, forms, *, center=None, strata=None, **options):
    """The fit of the predictors in `forms`, which gives each its form."""
    spec = DevelopmentSpec(
        predictors=[{"column": name, "form": form} for name, form in forms.items()], **options
    )
    kept = {"optional" if spec.imputations else "required": spec.columns}
    cohort = build_cohort(table, CohortSpec(outcome=outcome, center=center, strata=strata), **kept)
    return Procedure(cohort, spec).fitted(spec.horizon or default_horizon(cohort))


def frozen(table, outcome, forms, *, shrinkage=1.0, **options):
    fitted = replace(fit(table, outcome, forms, **options), shrinkage=shrinkage)
    return freeze(fitted, outcome="death", strata=options.get("strata") or "")


def simulated(seed, patients=1500, centers=25, spread=0.0, competing=0.0):
    """A simulated trial in which the hazard is 0.1 exp(0.5 x - 0.5 treated + center effect).

    A competing event (status 2) has the hazard `competing` exp(0.4 x). Returns the table and center effects.
    """
    rng = np.random.default_rng(seed)
    x, treated, center = (
        rng.normal(size=patients),
        rng.integers(2, size=patients),
        rng.integers(centers, size=patients),
    )
    effects = rng.normal(0, spread, centers)
    onset = rng.exponential(size=patients) / (0.1 * np.exp(0.5 * x - 0.5 * treated + effects[center]))
    other = rng.exponential(size=patients) / (max(competing, 1e-12) * np.exp(0.4 * x))
    times = np.array([rng.uniform(3, 10, patients), onset, other])
    columns = {"x": x, "arm": np.array(["control", "drug"])[treated], "center": [f"C{c}" for c in center]}
    return pd.DataFrame({"time": times.min(axis=0), "status": times.argmin(axis=0)} | columns), effects


def true_risk(time, x, treated, effect=0.0, competing=0.0):
    """The risk in a `simulated` trial."""
    own, other = 0.1 * np.exp(0.5 * x - 0.5 * treated + effect), competing * np.exp(0.4 * x)
    return own / (own + other) * -np.expm1(-(own + other) * time)


def trial_model(table, **options):
    """The true form of model for a `simulated` trial."""
    outcome = SIMULATED | ({"competing_values": ("2",)} if (table.status == 2).any() else {})
    return frozen(
        table, outcome, {"x": "linear", "arm": "linear"}, center="center", treatment="arm", **options
    )


@cache
def example_model(kind):
    """Between them, these have every kind of term and every kind of baseline."""
    pbc, simple = cw.example("pbc"), {"age": "linear", "bili": "log", "sex": "linear"}
    match kind:
        case "terms":
            forms = {"age": "spline", "bili": "fp2", "sex": "linear", "stage": "categorical", "trt": "linear"}
            components = [{"columns": ("albumin", "protime", "platelet"), "count": 2}]
            interactions = [("age", "trt"), ("bili", "sex")]
            return frozen(
                pbc,
                DEATH,
                forms,
                components=components,
                interactions=interactions,
                treatment="trt",
                imputations=3,
            )
        case "strata":
            return frozen(pbc, DEATH, simple, strata="edema")
        case "log time":
            return frozen(pbc, DEATH, simple, log_time="bili")
        case "competing":
            return frozen(pbc, DEATH | {"competing_values": ("1",)}, simple)
        case "competing and log time":
            return frozen(pbc, DEATH | {"competing_values": ("1",)}, simple, log_time="bili")
        case "gamma":
            return trial_model(simulated(1, spread=0.6)[0], frailty="gamma")
        case "competing and normal":
            return trial_model(simulated(2, spread=0.5, competing=0.1)[0], frailty="normal")


KINDS = [
    "terms",
    "strata",
    "log time",
    "competing",
    "competing and log time",
    "gamma",
    "competing and normal",
]
