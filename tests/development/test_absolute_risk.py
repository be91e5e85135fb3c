import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad

import centerwise as cw
from centerwise.development.absolute_risk import cloglog, incidence
from centerwise.development.fitted import Estimates
from centerwise.development.freezing import freeze
from centerwise.development.terms import Terms
from centerwise.errors import InputError
from centerwise.models.curves import kaplan_meier
from tests.development.frozen import (
    DEATH,
    SIMULATED,
    example_model,
    fit,
    frozen,
    simulated,
    trial_model,
    true_risk,
)
from tests.shared import reference

SURVFIT = json.loads((Path(__file__).parents[1] / "reference" / "absolute_risk.json").read_text())
PATIENTS, TIMES = pd.DataFrame(SURVFIT["patients"]), SURVFIT["times"]
SIMPLE = {"age": "linear", "bili": "log", "sex": "linear"}
ONE = pd.DataFrame({"x": [0.8], "arm": ["drug"]})


def assert_matches(model, expected, tolerance):
    risks = model.risk(PATIENTS, TIMES)
    for column, values in expected.items():
        assert_allclose(risks[column], values, atol=tolerance, rtol=0, err_msg=column)


def pbc_reference():
    table = cw.example("pbc").eval("event = status == 2").eval("male = sex == 'm'")
    return table, ("age", "bili", "albumin", "protime"), ("edema", "male", "platelet", "stage")


def rotterdam_reference():
    table = cw.example("rotterdam").query("nodes > 0").eval("grade3 = grade == 3")
    table = table.assign(
        time=table.rtime.where(table.recur == 1, table.dtime), event=table.recur | table.death
    )
    return table, ("age", "nodes", "pgr"), ("er", "meno", "hormon", "size", "grade3")


@pytest.mark.parametrize("unit", ["days", None])
@pytest.mark.parametrize("name, prepare", [("pbc", pbc_reference), ("rotterdam_gbsg", rotterdam_reference)])
def test_a_saved_model_meets_the_shared_reference(name, prepare, unit, tmp_path):
    answers = reference(f"development_{name}")
    expected = pd.DataFrame(answers["absolute_risk"]["log-log"]["table"])
    table, splines, others = prepare()
    forms = dict.fromkeys(splines, "spline") | dict.fromkeys(others, "linear")
    frozen(table, {"time": "time", "event": "event", "unit": unit}, forms).save(tmp_path / "model.json")
    risks = cw.load_model(tmp_path / "model.json").risk(
        pd.DataFrame(answers["patients"]), expected.time.unique()
    )
    assert_allclose(
        risks[["risk", "lower", "upper"]], expected[["risk", "risk_lower", "risk_upper"]], atol=1e-6, rtol=0
    )


def test_plain_stratified_delayed_and_shrunken_risks_match_survfit():
    pbc = cw.example("pbc")
    pbc["entry"] = np.floor(pbc.time * (pbc.id % 4) / 10)
    assert_matches(frozen(pbc, DEATH, SIMPLE), SURVFIT["plain"], 1e-6)
    assert_matches(example_model("strata"), SURVFIT["strata"], 1e-6)
    assert_matches(frozen(pbc, DEATH | {"entry": "entry"}, SIMPLE, ties="breslow"), SURVFIT["entry"], 1e-6)
    assert_matches(frozen(pbc, DEATH, SIMPLE, shrinkage=0.8), SURVFIT["shrunken"], 1e-6)


def test_log_time_matches_r_on_split_rows():
    # Within an interval of the saved baseline, log time takes its mean.
    assert_matches(example_model("log time"), SURVFIT["log_time"], 1e-4)


def test_competing_events_match_survfit_and_lower_the_risk():
    # R has no prior on the coefficients of the 25 transplants, and keeps every event time.
    assert_matches(example_model("competing"), SURVFIT["competing"], 0.01)
    assert (
        SURVFIT["plain"]["risk"][-1] - example_model("competing").risk(PATIENTS, TIMES).risk.iloc[-1] > 0.015
    )


def test_with_no_predictor_the_risk_is_aalen_johansens():
    table = simulated(3, competing=0.2)[0]
    fitted = fit(table, SIMULATED | {"competing_values": ("2",)}, {"x": "linear"})
    nothing = Estimates(np.zeros(0), np.zeros((0, 0)), 0.0)
    completed = replace(fitted.completed[0], design=np.zeros((len(table), 0)), estimates=nothing)
    model = freeze(replace(fitted, terms=Terms(terms=()), completed=(completed,), estimates=nothing))
    risk = type(model).from_json(model.to_json()).risk(ONE, 5).iloc[0]
    curve = kaplan_meier(table.time.to_numpy(), table.status).at(5)
    assert_allclose(
        [1 - risk.risk, 1 - risk.upper, 1 - risk.lower], [curve.value, *curve.interval], atol=1e-3
    )


def test_derivatives_of_the_competing_risk():
    hazards = np.random.default_rng(0).exponential(0.2, (2, 1, 6)) * [1, 0, 1, 1, 3, 1]
    hazards[1, 0, 2] = 0
    value, *derivatives = cloglog(*hazards)
    assert value == pytest.approx(np.log(-np.log(1 - incidence(*hazards))))
    for cause, interval in np.ndindex(2, 6):
        moved = hazards.copy()
        moved[cause, 0, interval] += 1e-7
        assert (cloglog(*moved)[0] - value) / 1e-7 == pytest.approx(derivatives[cause][0, interval], abs=1e-5)


def test_intervals_cover_the_true_risk_with_competing_events():
    truth = true_risk(5, 0.8, 1, competing=0.2)
    risks = pd.concat(trial_model(simulated(seed, 500, competing=0.2)[0]).risk(ONE, 5) for seed in range(100))
    assert risks.risk.mean() == pytest.approx(truth, abs=0.01)
    assert 0.89 <= ((risks.lower < truth) & (truth < risks.upper)).mean() < 1


def test_a_new_gamma_center_has_the_closed_form():
    model = example_model("gamma")
    hazard = -np.log1p(-model.risk(ONE, 5, center="C0").risk[0]) / np.exp(model.centers.effect("C0")[0])
    variance = model.centers.variance
    assert model.risk(ONE, 5).risk[0] == pytest.approx(
        1 - (1 + variance * hazard) ** (-1 / variance), abs=1e-7
    )


def test_known_and_new_centers_under_a_normal_frailty():
    covered, errors = [], []
    for seed in range(12):
        table, effects = simulated(seed, 1500, 25, spread=0.5)
        model = trial_model(table, frailty="normal")
        known = pd.concat(model.risk(ONE, 5, center=f"C{c}") for c in range(25))
        truth, new = true_risk(5, 0.8, 1, effects), model.risk(ONE, 5).iloc[0]
        covered.append([((each.lower < truth) & (truth < each.upper)).mean() for each in (known, new)])
        errors.append(new.risk - truth.mean())
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.035)
    assert abs(np.mean(errors)) < 0.015
    hazard = -np.log1p(-known.risk.iloc[0]) / np.exp(model.centers.effect("C0")[0])
    sd = np.sqrt(model.centers.variance)
    average = quad(lambda z: -np.expm1(-hazard * np.exp(sd * z)) * np.exp(-z * z / 2), -9, 9)[0]
    assert new.risk == pytest.approx(average / np.sqrt(2 * np.pi), abs=1e-7)


def test_a_variance_estimated_as_zero_does_not_promise_every_center_the_same_risk():
    table = simulated(8, 300, 1)[0]
    table = pd.concat([table.assign(center=name) for name in "ABCD"], ignore_index=True)
    model = trial_model(table, frailty="normal")
    new, alike = model.risk(ONE, 5).iloc[0], trial_model(table).risk(ONE, 5).iloc[0]
    assert model.centers.variance < 1e-6
    assert new.risk == pytest.approx(alike.risk, abs=1e-5)
    assert new.upper - new.lower > 2 * (alike.upper - alike.lower)


def test_imputation_keeps_the_risk_right_where_complete_cases_do_not():
    table = simulated(5, 4000)[0]
    table["x"] = table.x.mask(np.random.default_rng(0).random(4000) < 0.1 + 0.4 * table.status)
    truth = true_risk(5, 0.8, 1)
    imputed = trial_model(table, imputations=5).risk(ONE, 5).iloc[0]
    assert imputed.lower < truth < imputed.upper
    assert trial_model(table).risk(ONE, 5).upper[0] < truth


def test_at_any_time_the_hazard_is_within_two_events_of_the_saved_times_around_it():
    pbc = cw.example("pbc")
    model, days = frozen(pbc, DEATH, SIMPLE, ties="breslow"), np.arange(1, 3652, 13)
    deaths, risk = np.sort(pbc.time[pbc.status == 2]), np.exp(model.score(pbc))
    exact = np.cumsum([0, *(1 / risk[pbc.time >= day].sum() for day in deaths)])
    edges = np.concatenate(([0], model.times))
    before, after = (
        np.searchsorted(deaths, edges[np.searchsorted(edges, days) - k], "right") for k in (1, 0)
    )
    saved = -np.log1p(-model.risk(pbc[:1].assign(bili=1), days).risk) / np.exp(
        model.score(pbc[:1].assign(bili=1))
    )
    assert np.diff(edges).max() <= 92 and saved.is_monotonic_increasing
    assert (saved > exact[np.maximum(before - 2, 0)] - 1e-9).all() and (saved < exact[after + 2] + 1e-9).all()


def test_patients_may_be_written_as_people_write_them():
    model = example_model("strata")
    untidy = pd.DataFrame(
        {"Age": ["45", "62"], "bili": ["1,0", "5,0"], "SEX": [" F", "m"], "edema": ["0.0", "0.0"]}
    )
    pd.testing.assert_frame_equal(model.risk(untidy, TIMES), model.risk(PATIENTS, TIMES))
    assert model.risk(PATIENTS.assign(age=[45, 999])).extrapolated.tolist() == [False, True]
    assert model.risk(PATIENTS[:0]).empty


@pytest.mark.parametrize(
    "changes, options, message",
    [
        ({}, {"times": 9000}, "no risk past .* days where “edema” is “0”"),
        ({"edema": 1}, {"times": 3652}, "where “edema” is “1”"),
        ({}, {"times": -1}, "zero or more"),
        ({}, {"times": np.nan}, "zero or more"),
        ({}, {"times": "soon"}, "zero or more"),
        ({}, {"center": "A"}, "no center frailty"),
        ({"age": [50, None]}, {}, "“age” is missing for 1 patient"),
        ({"age": "old"}, {}, "should hold numbers"),
        ({"bili": 0}, {}, "“bili” must be above 0"),
        ({"sex": "x"}, {}, "no level “x” of “sex”"),
    ],
)
def test_what_the_model_cannot_answer_is_refused(changes, options, message):
    with pytest.raises(InputError, match=message):
        example_model("strata").risk(PATIENTS.assign(**changes), **options)


def test_a_value_that_overflows_a_power_is_refused():
    model = example_model("terms")
    patient = {each.name: each.value(each.typical) for each in model.inputs} | {"bili": 1e-200}
    with pytest.raises(InputError, match="“bili” is too extreme"):
        model.score(pd.DataFrame([patient]))


def test_an_unknown_center_is_not_taken_for_a_new_one():
    with pytest.raises(InputError, match="no effect for center “Leeds”"):
        example_model("gamma").risk(ONE, center="Leeds")
