"""Curves, tests and the wider frailty models against R, on a simulated trial (tests/reference/frailty.R)."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import centerwise as cw
from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.trial import Trial
from centerwise.models.cox import fit_cox, risk_sets
from centerwise.models.curves import at_risk, kaplan_meier, log_rank
from centerwise.models.frailty import diagonal_factor
from centerwise.models.hazards import proportional_hazards

FOLDER = Path(__file__).parents[1] / "reference"
R = json.loads((FOLDER / "frailty.json").read_text())
TABLE = pd.read_csv(FOLDER / "frailty_trial.csv")
TIME, ENTRY, EVENT = TABLE.time.to_numpy(), TABLE.entry.to_numpy(), (TABLE.status == 1).to_numpy()
COLUMNS = {"time": "time", "event": "status", "center": "center", "index": "score"}
CODING = COLUMNS | {"event_values": 1, "competing_values": 2}
MODELS = {
    "contrasts": {"cutpoints": [4, 6]},
    "trend": {"cutpoints": [4, 6], "coding": "trend"},
    "continuous": {},
    "late": {"cutpoints": [5], "covariates": ["age"], "entry": "entry"},
    "stratified": {"cutpoints": [5], "covariates": ["age"], "strata": "trial"},
}


@pytest.mark.parametrize(("key", "entry"), [("kaplan_meier", None), ("kaplan_meier_late", ENTRY)])
def test_kaplan_meier(key, entry):
    curve, expected = kaplan_meier(TIME, EVENT, entry), R[key]
    rates = [curve.at(time) for time in R["times"]]
    assert [rate.value for rate in rates] == pytest.approx(expected["value"], abs=1e-9)
    assert [rate.interval[0] for rate in rates] == pytest.approx(expected["low"], abs=1e-9)
    assert [rate.interval[1] for rate in rates] == pytest.approx(expected["high"], abs=1e-9)
    assert at_risk(TIME, R["times"], entry).tolist() == expected["at_risk"]
    assert curve.median == expected["median"]
    assert curve.at(TIME.max() + 1) is None


def test_competing_events_give_aalen_johansen():
    curve = kaplan_meier(TIME, TABLE.status)
    assert 1 - curve.step(R["times"]) == pytest.approx(R["incidence"]["value"], abs=1e-9)
    steps = np.searchsorted(curve.time, R["times"], side="right") - 1
    assert curve.se[steps] == pytest.approx(R["incidence"]["se"], abs=1e-9)
    late = kaplan_meier(TIME, TABLE.status, ENTRY)
    assert 1 - late.step(R["times"]) == pytest.approx(R["incidence_late"]["value"], abs=1e-9)


@pytest.mark.parametrize(
    ("key", "strata"), [("log_rank", None), ("log_rank_stratified", TABLE.trial.to_numpy())]
)
def test_log_rank(key, strata):
    test = log_rank(
        risk_sets(TIME, EVENT, strata=strata)[0], np.searchsorted([4, 6], TABLE.score, side="right")
    )
    assert (test.statistic, test.df) == (pytest.approx(R[key], abs=1e-7), 2)


def test_cox_and_its_check_with_late_entry_and_strata():
    sets, _ = risk_sets(TIME, EVENT, entry=ENTRY, strata=TABLE.trial.to_numpy())
    x, expected = np.column_stack((TABLE.score >= 5, TABLE.age)).astype(float), R["cox_late_stratified"]
    fit = fit_cox(sets, x, ["x", "age"])
    assert [*fit.coefficients, *fit.se, fit.loglik] == pytest.approx(
        [*expected["beta"], *expected["se"], expected["loglik"]], abs=1e-6
    )
    check = proportional_hazards(sets, TIME, x, fit.coefficients, {"x": [0], "age": [1]}, entry=ENTRY)
    statistics = [*(term.test.statistic for term in check.terms), check.overall.statistic]
    assert statistics == pytest.approx(expected["zph"], abs=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_fixed_variances_against_coxme(name):
    spec, expected = specification_from(TABLE, None, CODING | MODELS[name]), R["fixed"][name]
    fit = Trial(cohort_of(TABLE, spec), spec.groups).model.fit_at(diagonal_factor(expected["variances"]))
    assert fit.coefficients == pytest.approx(expected["beta"], abs=1e-6)
    assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(expected["se"], abs=1e-6)
    assert fit.loglik_integrated == pytest.approx(expected["integrated"], abs=1e-6)


@pytest.mark.parametrize("name", R["mode"])
def test_mode_against_mgcv(name):
    fit = cw.fit_frailty(TABLE, **CODING, **MODELS[name], ties="breslow")
    assert fit.variances == pytest.approx(R["mode"][name]["variances"], abs=1e-3)
    assert fit.coefficients == pytest.approx(R["mode"][name]["beta"], abs=1e-3)
