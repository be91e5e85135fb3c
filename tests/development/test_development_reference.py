"""Against rms and survival on pbc, rotterdam and gbsg: ../shared/reference/development_*.json."""

import numpy as np
import pandas as pd
import pytest

import centerwise as cw
from tests.shared import reference


def pbc():
    table = cw.example("pbc").assign(event=lambda d: 1 * (d.status == 2), male=lambda d: 1 * (d.sex == "m"))
    splines = ["age", "bili", "albumin", "protime"]
    return table, splines, [*splines, "edema", "male", "platelet", "stage"]


def rotterdam(table=None):
    table = cw.example("rotterdam").query("nodes > 0") if table is None else table
    table = table.assign(
        time=np.where(table.recur == 1, table.rtime, table.dtime),
        event=np.maximum(table.recur, table.death),
        grade3=1 * (table.grade == 3),
    )
    splines = ["age", "nodes", "pgr"]
    return table, splines, [*splines, "er", "meno", "hormon", "size", "grade3"]


def developer(table, splines, predictors):
    defaults = {
        "time": "time",
        "event": "event",
        "unit": "days",
        "predictors": predictors,
        "splines": splines,
    }
    return lambda **options: cw.develop(table, **defaults | {"bootstrap": 0} | options)


@pytest.fixture(params=["pbc", "rotterdam_gbsg"])
def case(request):
    data = pbc() if request.param == "pbc" else rotterdam()
    return developer(*data), reference(f"development_{request.param}")


@pytest.mark.parametrize(
    ("key", "options"), [("cph", {}), ("cph_breslow", {"ties": "breslow"}), ("cph_linear", {"splines": []})]
)
def test_knots_coefficients_and_aic(case, key, options):
    develop, answers = case
    result, expected = develop(**options), answers[key]
    assert (result.patients, result.events) == (answers["counts"]["n"], answers["counts"]["events"])
    assert result.coefficients == pytest.approx(expected["coef"], abs=1e-6)
    assert {each.name: each.se for each in result.table} == pytest.approx(expected["se"], rel=1e-6)
    assert (result.loglik, result.aic) == pytest.approx((expected["loglik"], expected["aic"]), abs=1e-6)
    knots = {term.label: term.knots for term in result.model.terms.terms if term.form == "spline"}
    assert knots == {
        name: pytest.approx(places, abs=1e-6) for name, places in dict(expected["knots"]).items()
    }
    statistic, df = expected["stats"]["Model L.R."], expected["stats"]["d.f."]
    assert result.heuristic_shrinkage == pytest.approx((statistic - df) / statistic)


def test_wald_tests_proportional_hazards_and_c(case):
    develop, answers = case
    result = develop()
    ours = [test.statistic for term in result.terms for test in (term.test, term.nonlinear) if test]
    theirs = [row["chisq"] for row in answers["anova"]["table"] if not row["term"].startswith("TOTAL")]
    assert ours == pytest.approx(theirs, abs=1e-6)
    hazards = result.checks.hazards
    tests = {term.name: term.test.statistic for term in hazards.terms} | {"GLOBAL": hazards.overall.statistic}
    expected = {name: row["chisq"] for name, row in answers["cox_zph"]["km"]["table"].items()}
    assert tests == pytest.approx(expected, rel=1e-6)
    assert result.c_index == pytest.approx(answers["harrell"]["c"], abs=1e-9)


def test_absolute_risks(case):
    develop, answers = case
    expected = pd.DataFrame(answers["absolute_risk"]["log-log"]["table"])
    risks = develop().model.risk(pd.DataFrame(answers["patients"]), expected.time.unique())
    np.testing.assert_allclose(
        risks[["risk", "lower", "upper"]], expected[["risk", "risk_lower", "risk_upper"]], atol=1e-6
    )


def test_selections(case):
    develop, answers = case
    exact = develop(select="aic")
    assert list(exact.selected) == answers["step_aic"]["kept"]
    assert exact.aic == pytest.approx(answers["step_aic"]["aic"], abs=1e-6)
    for criterion, key in (("aic", "aic"), ("p", "p05")):
        fast, expected = develop(select=criterion, test="wald"), answers["fastbw"][key]
        assert list(fast.selected) == expected["kept"]
        assert [(step.label, step.statistic) for step in fast.steps] == [
            (row["term"], pytest.approx(row["chisq"], abs=1e-6)) for row in expected["deleted"]
        ]


@pytest.mark.parametrize(
    ("key", "options"), [("validate", {}), ("validate_backward", {"select": "aic", "test": "wald"})]
)
def test_bootstrap_within_monte_carlo_error(case, key, options):
    develop, answers = case
    ours, table = develop(bootstrap=400, **options).validation, answers[key]["table"]
    assert not ours.failures
    for measure, name in ((ours.dxy, "Dxy"), (ours.slope, "Slope"), (ours.r_squared, "R2")):
        # After selection, rms orders two of rotterdam's million pairs otherwise than survival does.
        assert measure.apparent == pytest.approx(abs(table[name]["index.orig"]), abs=5e-6)
        # R's 200 resamples have twice the variance of our 400.
        error = measure.error * np.sqrt(3)
        assert measure.corrected == pytest.approx(abs(table[name]["index.corrected"]), abs=3 * error)


def test_external_validation_cuts_size_as_the_levels_spell():
    expected = reference("development_rotterdam_gbsg")["external"]
    model = developer(*rotterdam())(horizon=1826).model
    grade = {"source": "grade", "cutpoints": [3], "levels": [0, 1]}
    result = cw.validate_model(
        model, cw.example("gbsg"), time="rfstime", event="status", columns={"grade3": grade}
    )
    tested = result.tested
    assert (tested.patients, tested.events, result.horizon) == (expected["n"], expected["events"], 1826)
    assert (tested.slope.value, tested.slope.se) == pytest.approx(
        (expected["slope"]["coef"]["lp"], expected["slope"]["se"]["lp"]), abs=1e-6
    )
    assert (tested.c_index.value, tested.c_index.se, tested.uno.value) == pytest.approx(
        (expected["harrell"]["c"], expected["harrell"]["se"], expected["uno_5_years"]["c"]), abs=1e-6
    )
    assert (tested.calibration.observed.value, tested.calibration.expected) == pytest.approx(
        (expected["risk_5_years"]["observed"], expected["risk_5_years"]["expected"]), abs=1e-6
    )


def test_the_stratos_model_with_given_knots():
    expected = reference("development_rotterdam_gbsg_stratos")
    raw = cw.example("rotterdam")
    cap = np.quantile(raw.nodes, 0.99, method="inverted_cdf")
    days = np.where((raw.recur == 0) & (raw.death == 1), raw.dtime, raw.rtime)
    table = rotterdam(raw)[0].assign(years=days / 365.25, nodes=raw.nodes.clip(upper=cap))
    result = cw.develop(
        table,
        time="years",
        event="event",
        censor_at=5,
        predictors=["size", "nodes", "grade3"],
        knots={"nodes": [0, 1, 9]},
        bootstrap=0,
    )
    assert list(result.coefficients.values()) == pytest.approx(
        list(expected["coxph"]["coef"].values()), abs=1e-6
    )
    assert result.aic == pytest.approx(expected["coxph"]["aic"], abs=1e-6)
    other = cw.example("gbsg").assign(
        years=lambda d: d.rfstime / 365.25,
        nodes=lambda d: d.nodes.clip(upper=cap),
        grade3=lambda d: 1 * (d.grade == 3),
    )
    tested = cw.validate_model(result.model, other, time="years", event="status", censor_at=5).tested
    assert (tested.slope.value, tested.c_index.value, tested.uno.value) == pytest.approx(
        (expected["slope"]["coef"]["lp"], expected["harrell"]["c"], expected["uno"]["c"]), abs=1e-6
    )
