"""Cohorts with missing values, for the tests and the benchmark of imputation."""

import numpy as np
import pandas as pd
from scipy.special import expit

import centerwise as cw
from centerwise.data.building import build_cohort
from centerwise.data.specification import CohortSpec, OutcomeSpec
from centerwise.development.imputation import Imputer
from centerwise.development.inference import Inference
from centerwise.models.cox import cohort_risk_sets, fit_cox

PREDICTORS = ("complete", "number", "binary", "category")
TRUTH = {"complete": 0.4, "number": 0.4, "binary": 0.5, "category=b": 0.5, "category=c": -0.4}


def cohort_with(table, names, **roles):
    """The cohort of a table with columns time and event, keeping the gaps in the named columns."""
    spec = CohortSpec(outcome=OutcomeSpec(time="time", event="event"), **roles)
    return build_cohort(table, spec, optional=list(names))


def impute(cohort, names, imputations, seed=0):
    """Completed copies of the named columns."""
    imputer = Imputer(cohort, names)
    return [imputer.table(rng) for rng in np.random.default_rng(seed).spawn(imputations)]


def pbc():
    """The pbc table with time, event and its 17 predictors, and their cohort."""
    table = cw.example("pbc").drop(columns="id").rename(columns={"status": "event"})
    table["event"] = (table.event == 2).astype(int)
    return table, cohort_with(table, table.columns[2:], categorical=("stage",))


def incomplete_trial(seed, patients=600, centers=20):
    """A simulated trial whose Cox model is TRUTH, and the same with values missing at random.

    About a quarter of each of three predictors is missing, the more often in patients who have the event and
    a high value of the complete predictor, and at some centers. So the complete cases mislead.
    """
    rng = np.random.default_rng(seed)
    center, complete = rng.integers(centers, size=patients), rng.normal(size=patients)
    number = 0.4 * complete + rng.normal(0, 0.5, centers)[center] + rng.normal(0, 0.8, patients)
    binary = rng.random(patients) < expit(0.6 * number)
    utility = np.column_stack((0 * number, 0.6 * complete, -0.6 * number)) + rng.gumbel(size=(patients, 3))
    category = utility.argmax(axis=1)
    design = np.column_stack((complete, number, binary, category == 1, category == 2))
    onset = rng.exponential(size=patients) / (0.06 * np.exp(design @ list(TRUTH.values())))
    end = rng.uniform(2, 12, patients)
    full = pd.DataFrame(
        {"time": np.minimum(onset, end), "event": (onset <= end) * 1, "center": center, "complete": complete}
        | {"number": number, "binary": binary * 1.0, "category": np.array(list("abc"))[category]}
    )
    chance = expit(-1.4 + full.event * (0.3 + 0.9 * complete) + rng.normal(0, 0.5, centers)[center])
    gaps = {name: full[name].mask(rng.random(patients) < chance) for name in PREDICTORS[1:]}
    return full, full.assign(**gaps)


def pooled_fit(cohort, names, design, imputations, seed):
    """The Cox model on `design(completed values)`, pooled over the imputations."""
    sets, imputer, rng = cohort_risk_sets(cohort)[0], Imputer(cohort, names), np.random.default_rng(seed)
    designs = [design(imputer.draw(rng)) for _ in range(imputations)]
    fits = [fit_cox(sets, x, [str(j) for j in range(x.shape[1])]) for x in designs]
    return Inference(fits)


def trial_estimates(table, imputations, seed):
    """Rows of estimate, lower and upper limit, with a column for each entry of TRUTH."""

    def design(values):
        return np.column_stack((values[:, :3], values[:, 3] == 1, values[:, 3] == 2))

    pooled = pooled_fit(
        cohort_with(table, PREDICTORS, center="center"), PREDICTORS, design, imputations, seed
    )
    return pooled.contrasts(np.eye(len(TRUTH)))


def bias_and_coverage(estimates):
    """Of `trial_estimates` from many trials."""
    value, low, high = np.moveaxis(np.array(estimates), 1, 0)
    truth = np.array(list(TRUTH.values()))
    return value.mean(axis=0) - truth, ((low <= truth) & (truth <= high)).mean(axis=0)
