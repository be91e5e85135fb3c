import json
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from centerwise.development.fitted import Estimates
from centerwise.development.imputation import Imputer
from centerwise.development.inference import Inference
from centerwise.development.missingness import describe_missing, little_test
from centerwise.errors import FitError
from centerwise.report.blocks import Chart
from centerwise.report.missingness import missingness_sections
from tests.development.incomplete import (
    PREDICTORS,
    bias_and_coverage,
    cohort_with,
    impute,
    incomplete_trial,
    pbc,
    pooled_fit,
    trial_estimates,
)

MICE = json.loads((Path(__file__).parents[1] / "reference" / "imputation.json").read_text())


def small_cohort(seed=0, rows=600, **columns):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"time": rng.exponential(size=rows), "event": rng.integers(2, size=rows)} | columns)
    names = [name for name in columns if name != "center"]
    return cohort_with(table, names, center="center" if "center" in columns else None), names


def test_imputation_removes_the_bias_of_complete_cases_and_covers_the_truth():
    trials = [incomplete_trial(seed)[1] for seed in range(80)]
    bias, coverage = bias_and_coverage([trial_estimates(t, 5, seed) for seed, t in enumerate(trials)])
    # With 80 trials the Monte Carlo error is at most 0.025 in a bias, and 1.1 points in the mean coverage.
    assert np.abs(bias).max() < 0.06
    assert 0.92 < coverage.mean() < 0.98
    assert bias_and_coverage([trial_estimates(t.dropna(), 1, 0) for t in trials[:20]])[0][0] < -0.25


def test_agrees_with_mice_on_pbc():
    table, cohort = pbc()
    names = list(table.columns[2:])

    def design(values):
        v = dict(zip(names, values.T, strict=True))
        v |= {name: np.log(v[name]) for name in ("bili", "protime", "copper", "ast", "chol")}
        return np.column_stack([*(v[name] for name in MICE["terms"][:10]), v["stage"] == 2, v["stage"] == 3])

    pooled = pooled_fit(cohort, names, design, imputations=200, seed=1).pooled
    assert np.abs((pooled.coefficients - MICE["coefficients"]) / MICE["se"]).max() < 0.4
    assert_allclose(pooled.se, MICE["se"], rtol=0.1)


def test_rubins_rules_match_mice():
    five = MICE["five"]
    fits = zip(np.array(five["coefficients"]), np.array(five["covariances"]), strict=True)
    inference = Inference([Estimates(*fit, loglik=0.0) for fit in fits])
    pooled = inference.pooled
    assert_allclose(pooled.se, five["se"], rtol=1e-7)
    assert_allclose(inference.contrasts(np.eye(12))[1], five["lower"], rtol=1e-5)
    assert_allclose([pooled.p_value([j]) for j in range(12)], five["p"], rtol=1e-4, atol=1e-12)
    assert_allclose(pooled.p_value(five["joint_terms"]), five["joint_p"], rtol=1e-6)


def test_a_seed_fixes_the_draws_and_observed_values_stay():
    cohort = cohort_with(incomplete_trial(1)[1], PREDICTORS, center="center")
    first, second = impute(cohort, PREDICTORS, 2, seed=3)
    pd.testing.assert_frame_equal(first, impute(cohort, PREDICTORS, 1, seed=3)[0])
    assert not first.equals(second)
    pd.testing.assert_frame_equal(first.where(cohort.columns.notna()), cohort.columns)
    assert all(first[name].isin(cohort.columns[name].dropna()).all() for name in PREDICTORS)


def test_units_and_skewness_change_nothing():
    table = incomplete_trial(2)[1]
    plain, skewed = (
        impute(cohort_with(each, PREDICTORS), PREDICTORS, 1)[0]
        for each in (table, table.assign(number=1e6 * np.exp(table.number)))
    )
    assert_allclose(np.log(skewed.number / 1e6), plain.number, atol=1e-9)


def test_rows_outside_the_sample_are_filled_but_give_nothing():
    cohort = cohort_with(incomplete_trial(3)[1], PREDICTORS)
    imputer, weight = Imputer(cohort, PREDICTORS), np.arange(600) % 3
    drawn, gaps = imputer.draw(np.random.default_rng(0), weight)[:, 1], np.isnan(imputer.values[:, 1])
    assert np.isin(drawn[gaps], imputer.values[(weight > 0) & ~gaps, 1]).all()
    with pytest.raises(FitError, match="“number” has no observed value"):
        imputer.draw(np.random.default_rng(0), gaps)


def test_imputed_values_follow_the_center():
    rng = np.random.default_rng(4)
    center = np.arange(600) % 12
    level = rng.normal(0, 3, 12)[center]
    gaps = (rng.random(600) < 0.3) | (center == 0)
    cohort, names = small_cohort(center=center, x=np.where(gaps, np.nan, level + rng.normal(size=600)))
    filled, seen = impute(cohort, names, 1)[0].x.to_numpy(), gaps & (center > 0)
    assert np.corrcoef(filled[seen], level[seen])[0, 1] > 0.85
    assert describe_missing(cohort, names).gaps[0].centers_without == 1


def test_categories_need_no_order():
    rng = np.random.default_rng(5)
    u, v = rng.normal(size=(2, 3000))
    utility = 2 * np.column_stack((u + v, u - v, v - u, -u - v))
    kind = np.array(list("dacb"))[(utility + rng.gumbel(size=(3000, 4))).argmax(axis=1)]
    gaps = rng.random(3000) < 0.4
    cohort, names = small_cohort(rows=3000, u=u, v=v, kind=pd.Series(kind).mask(gaps))
    # A draw from the true distribution agrees with the hidden level this often.
    ideal = (softmax(utility[gaps], axis=1) ** 2).sum(axis=1).mean()
    assert (impute(cohort, names, 1)[0].kind[gaps] == kind[gaps]).mean() == pytest.approx(ideal, abs=0.04)


def test_copies_constants_and_a_single_donor_are_survived():
    x = np.where(np.arange(30) % 4, np.arange(30.0), np.nan)
    lone = np.where(np.arange(30) == 7, 2.5, np.nan)
    cohort, names = small_cohort(
        rows=30, x=x, copy=x, constant=x * 0 + 1, lone=lone, word=pd.Series(["a", None] * 15)
    )
    filled = impute(cohort, names, 1)[0]
    assert filled.notna().all(axis=None)
    assert_array_equal(filled.lone, 2.5)


def test_littles_statistic_with_one_incomplete_column_is_an_analysis_of_variance():
    rng = np.random.default_rng(6)
    x = rng.normal(size=200)
    gaps = rng.random(200) < np.where(x > 0, 0.5, 0.2)
    test = little_test(np.column_stack((x, np.where(gaps, np.nan, x + rng.normal(size=200)))))
    between = sum(group.sum() * (x[group].mean() - x.mean()) ** 2 for group in (gaps, ~gaps))
    assert test.df == 1
    assert test.statistic == pytest.approx(between / x.var(), rel=1e-5)


def test_littles_test_holds_its_level_when_values_are_missing_completely_at_random():
    rng, p = np.random.default_rng(7), []
    for _ in range(200):
        values = rng.normal(size=(200, 3)) + rng.normal(size=(200, 1))
        p.append(little_test(np.where(rng.random((200, 3)) < 0.2, np.nan, values)).p)
    assert 0.015 <= np.mean(np.array(p) < 0.05) <= 0.09
    assert np.mean(p) == pytest.approx(0.5, abs=0.06)


def test_littles_test_declines_collinear_columns():
    x = np.random.default_rng(8).normal(size=(50, 2))
    assert (
        little_test(np.column_stack((x[:, 0], 2 * x[:, 0], np.where(x[:, 1] > 0, np.nan, x[:, 1])))) is None
    )


def test_patterns_of_pbc():
    table, cohort = pbc()
    result = describe_missing(cohort, table.columns[2:])
    assert (result.complete, result.complete_events) == (len(table.dropna()), table.dropna().event.sum())
    assert {gap.name: gap.missing for gap in result.gaps} == table.isna().sum().loc[lambda n: n > 0].to_dict()
    assert [pattern.patients for pattern in result.patterns] == table.isna().value_counts().tolist()
    blocks = missingness_sections(result)[0].blocks
    assert "142 of 418 patients" in blocks[0].text
    assert all(go.Figure(block.figure).data for block in blocks if isinstance(block, Chart))
    assert missingness_sections(describe_missing(cohort, ["age", "sex"])) == ()
