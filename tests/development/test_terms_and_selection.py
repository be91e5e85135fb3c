"""Terms, forms, selection and checks, against R (tests/reference/development.R) and brute force."""

import json
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest

import centerwise as cw
from centerwise.development.knots import harrell_knots
from centerwise.development.log_time import separate
from centerwise.development.sample_size import sample_size
from centerwise.models.cox import fit_cox, risk_sets

R = json.loads((Path(__file__).parents[1] / "reference" / "development.json").read_text())
CANDIDATES = [
    "age",
    "sex",
    "edema",
    "bili",
    "albumin",
    "copper",
    "ast",
    "protime",
    "stage",
    "platelet",
    "chol",
]


@pytest.fixture(scope="module")
def breast():
    table = cw.example("rotterdam").iloc[::6].reset_index(drop=True)
    months = np.ceil(table.rtime / 30)
    return table.assign(months=months, entry=np.minimum(table.pid % 7, months - 1), third=table.pid % 3)


def develop(table, **options):
    return cw.develop(table, **{"time": "months", "event": "recur", "bootstrap": 0} | options)


def on_pbc(**options):
    table = cw.example("pbc").dropna()
    return develop(table, time="time", event="status", event_values=2, predictors=CANDIDATES, **options)


def test_knots_are_harrells(breast):
    columns = {"age": breast.age, "small": breast.age[:60], "pgr": breast.pgr, "nodes": breast.nodes}
    columns |= {"capped": breast.er.clip(upper=300), "few": breast.nodes.clip(upper=5)}
    for name, values in columns.items():
        for count, expected in enumerate(R["knots"][name], 3):
            assert harrell_knots(values.to_numpy(float), count) == pytest.approx(expected), (name, count)


@pytest.mark.parametrize(
    ("key", "timed", "options"),
    [
        ("number", 1, {"predictors": ["age", "nodes", "pgr"], "log_time": "pgr"}),
        (
            "levels",
            2,
            {
                "predictors": ["nodes", "size"],
                "log_time": "size",
                "entry": "entry",
                "strata": "meno",
                "ties": "breslow",
            },
        ),
    ],
)
def test_a_term_in_log_time(breast, key, timed, options):
    result, expected = develop(breast, **options), R["log_time"][key]
    ours = np.array(list(result.coefficients.values()))
    ours[-2 * timed : -timed] -= ours[-timed:] * np.log(result.model.log_time.origin)
    assert ours == pytest.approx(expected["coef"], rel=1e-7)
    assert [each.se for each in result.table[-timed:]] == pytest.approx(expected["se"][-timed:], rel=1e-7)
    assert result.loglik == pytest.approx(expected["loglik"], abs=1e-7)


def test_risks_separate_even_where_they_change_steeply():
    slopes, g = np.linspace(-6, 5, 40), np.linspace(-5, 3, 300)
    rows, slots = separate(slopes, g)
    np.testing.assert_allclose(rows @ slots.T, np.exp(np.outer(slopes, g)), rtol=1e-11)


def test_interactions_and_the_screen_use_centered_coding(breast):
    result = develop(
        breast, predictors=["age", "hormon", "nodes"], interactions="age:hormon", treatment="hormon"
    )
    assert list(result.coefficients.values()) == pytest.approx(R["interaction"]["coef"], rel=1e-7)
    rows = {row.name: row for row in result.modifiers.modifiers}
    ratios = [
        each.value for each in (rows["nodes"].effect, rows["nodes"].treatment, rows["nodes"].interaction)
    ]
    assert np.log(ratios) == pytest.approx(R["screen"]["coef"], rel=1e-7)
    first = result.modifiers.modifiers[0]
    assert first.adjusted_p == pytest.approx(min(2 * first.test.p, 1))

    age, arm, _, product = R["interaction"]["coef"]
    curve = result.curves[0]
    assert curve.labels == ("hormon = 0", "hormon = 1")
    expected = np.outer([age - product / 2, age + product / 2], curve.x - curve.reference)
    np.testing.assert_allclose(curve.lines[:, 0], expected, atol=1e-7)
    assert result.terms[1].comparisons[0].hazard_ratio.value == pytest.approx(np.exp(arm))


@pytest.mark.parametrize("pair", ["age:size", "size:age"])
def test_a_splines_tests_take_in_its_interactions(breast, pair):
    age = develop(breast, predictors=["age", "size"], splines="age", interactions=pair).terms[0]
    assert [age.test.statistic, age.nonlinear.statistic] == pytest.approx(R["bends"], rel=1e-6)


def test_principal_components(breast):
    result = develop(breast, predictors=["nodes"], components=["pgr", "er", "age"], component_count=2)
    assert np.abs(list(result.coefficients.values())) == pytest.approx(
        np.abs(R["components"]["coef"]), rel=1e-6
    )
    assert [term.explained for term in result.model.terms.terms[1:]] == pytest.approx(
        R["components"]["explained"]
    )


def test_influence_and_martingale_residuals(breast):
    found = develop(
        breast, predictors=["age", "nodes", "size"], entry="entry", strata="meno"
    ).checks.influential
    assert [each.row for each in found] == R["influence"]["row"]
    assert [each.change for each in found] == pytest.approx(R["influence"]["change"], abs=1e-7)
    residuals = develop(breast, predictors=["age", "third"]).checks.residuals[1]
    assert residuals.mean == pytest.approx(R["martingale"], abs=1e-8)


def test_the_score_test_for_a_bend(breast):
    bend = develop(breast, predictors=["nodes"]).checks.residuals[0].bend
    assert (bend.statistic, bend.df) == (pytest.approx(R["bend"], abs=1e-6), 1)


@pytest.mark.parametrize(
    ("rule", "direction"), [(rule, way) for rule in R["selection"] for way in R["selection"][rule]]
)
def test_selection_is_that_of_step(rule, direction):
    result = on_pbc(interactions=["age:sex", "bili:albumin"], select=rule, direction=direction)
    ours = {frozenset(label.split(" × ")) for label in result.selected}
    assert ours == {frozenset(label.split(":")) for label in R["selection"][rule][direction]}


def test_step_down_on_r_squared():
    result = on_pbc(select="stepdown")
    assert list(result.selected) == R["stepdown"]["kept"]
    assert result.steps[-1].statistic == pytest.approx(R["stepdown"]["r_squared"], abs=1e-6)


def test_kept_predictors_and_the_treatment_are_never_dropped():
    assert {"platelet", "chol"} <= set(on_pbc(select="bic").dropped)
    assert {"platelet", "chol"} <= set(on_pbc(select="bic", keep="platelet", log_time="chol").selected)
    assert "trt" in on_pbc(select="bic", direction="forward", treatment="trt").selected


def test_aicc_drops_a_term_that_aic_just_keeps():
    table = cw.example("pbc").dropna().head(40)
    options = {"time": "time", "event": "status", "event_values": 2, "predictors": CANDIDATES}
    result = develop(table, select="aicc", **options)

    def aicc(fit):
        k = len(fit.coefficients)
        return fit.aic + 2 * k * (k + 1) / (fit.events - k - 1)

    assert set(result.selected) < set(develop(table, select="aic", **options).selected)
    for name in result.selected:
        fewer = develop(table, **options | {"predictors": [each for each in result.selected if each != name]})
        assert aicc(fewer) > aicc(result)


def test_the_closed_test_against_every_fractional_polynomial():
    table = cw.example("gbsg")
    result = develop(table, time="rfstime", event="status", predictors=["hormon"], fp2=["age"])
    sets, z = risk_sets(table.rfstime.to_numpy(float), table.status)[0], table.age.to_numpy() / 10

    def deviance(powers):
        columns = [np.log(z) if power == 0 else z**power for power in powers]
        columns[-1] = columns[-1] * np.log(z) if len(set(powers)) < len(powers) else columns[-1]
        return -2 * fit_cox(sets, np.column_stack([table.hormon, *columns]), "abc"[: len(powers) + 1]).loglik

    powers = (-2, -1, -0.5, 0, 0.5, 1, 2, 3)
    best = [(1,), min(zip(powers), key=deviance), min(combinations_with_replacement(powers, 2), key=deviance)]
    trials = result.forms["age"]
    assert [trial.deviance for trial in trials] == pytest.approx(
        [deviance(each) - deviance(best[2]) for each in best], abs=1e-6
    )
    assert [(trial.df, trial.chosen) for trial in trials] == [(1, False), (2, False), (4, True)]
    assert result.model.terms.terms[1].powers == best[2]


def test_mfp_finds_the_published_model_of_the_german_trial():
    """Sauerbrei and Royston (1999): age (-2, -0.5), nodes (-2, -1), pgr 0.5, with Breslow's ties."""
    table = cw.example("gbsg").assign(graded=lambda d: 1 * (d.grade > 1))
    result = develop(
        table,
        time="rfstime",
        event="status",
        predictors=["graded", "hormon"],
        fp2=["age", "nodes", "pgr"],
        ties="breslow",
    )
    assert [term.powers for term in result.model.terms.terms[2:]] == [(-2, -0.5), (-2, -1), (0.5,)]


def test_the_form_with_the_least_aic_is_chosen(breast):
    for name in ("age", "nodes", "pgr"):
        fits = [
            develop(breast, predictors=[name, "size"], **form)
            for form in ({}, {"logs": name}, {"splines": name})
        ]
        chosen = develop(breast, predictors=[name, "size"], best_form=name)
        assert chosen.aic == pytest.approx(min(fit.aic for fit in fits))


def test_rileys_example():
    """Riley et al. (BMJ 2020), venous thromboembolism: 0.065 events a year over a mean of 2.07 years."""
    size = sample_size(100_000, 13_455, 30, 0.065 * 2, r_squared=0.051)
    assert (size.for_shrinkage, size.for_optimism, size.needed) == (5143, 1039, 5143)
    events = size.for_overall_risk * 0.13455
    risks = -np.expm1(-0.13 * (1 + np.array([-1.96, 0]) / np.sqrt(events)))
    assert risks[1] - risks[0] == pytest.approx(0.05, abs=3e-4)
