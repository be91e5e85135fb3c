"""Validation repeats the whole procedure, and its figures come true in simulated trials."""

import numpy as np
import pandas as pd
import pytest

import centerwise as cw
from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.development_keywords import development_specification
from centerwise.development.optimism import Bootstrap
from centerwise.development.prediction import Horizon
from centerwise.development.procedure import Procedure
from centerwise.kernels.concordance import concordance
from centerwise.kernels.resampling import calibration_gaps, calibration_slope
from centerwise.models.cox import fit_cox
from centerwise.models.curves import kaplan_meier
from centerwise.performance.discrimination import Ranking
from centerwise.performance.follow_up import FollowUp
from tests.development import frozen

PBC = {"time": "time", "event": "status", "event_values": 2, "allow_repeated_ids": True}
SIMULATED = {"time": "t", "event": "e"}


def simulated(seed, patients, effects, centers=1, center_sd=0.0):
    """Normal predictors with these log hazard ratios, and about a third censored."""
    rng = np.random.default_rng(seed)
    x, center = rng.normal(size=(patients, len(effects))), np.arange(patients) % centers
    event = rng.exponential(np.exp(-x @ effects - center_sd * rng.normal(size=centers)[center]))
    end = rng.exponential(2, patients)
    table = pd.DataFrame(x).add_prefix("x")
    return table.assign(t=np.minimum(event, end), e=event < end, c=center), list(table.columns)


def bootstrap_of(table, setting="patients", horizon=1826, **options):
    specification = development_specification(options)
    spec = specification.development
    cohort_spec = specification.cohort.model_copy(update={"strata": spec.strata})
    cohort = cohort_of(table, cw.Specification(cohort=cohort_spec), optional=spec.columns)
    return Bootstrap(Horizon(Procedure(cohort, spec), horizon), setting)


@pytest.mark.parametrize(
    "options",
    [
        {"select": "aic"},
        {"select": "aic", "test": "wald"},
        {"select": "p", "direction": "stepwise", "interactions": ["age:edema"]},
        {"select": "stepdown"},
        {"fp1": ["bili", "copper"], "select": "bic"},
        {"log_time": "edema", "select": "aic"},
    ],
    ids=str,
)
def test_a_resample_gets_the_model_that_its_rows_would_get_as_a_file(options):
    table = cw.example("pbc").dropna().reset_index(drop=True)
    options = PBC | options | {"predictors": ["age", "bili", "albumin", "edema", "copper", "ast", "platelet"]}
    bootstrap, rng = bootstrap_of(table, **options), np.random.default_rng(0)
    procedure = bootstrap.procedure
    for _ in range(8):
        sample = bootstrap.draw(rng)
        built = procedure.resampled(sample, rng)
        alone = cw.develop(table.loc[table.index.repeat(sample.weight)], bootstrap=0, **options)
        assert tuple(built.layout.terms.terms[j].label for j in sorted(built.kept)) == alone.selected
        assert built.loglik == pytest.approx(alone.loglik, abs=0.01)
        if "log_time" not in options:
            score = built.score(procedure.pools[0])
            assert np.std(score - alone.model.score(table)) < 0.005


@pytest.mark.parametrize(
    "options", [{"strata": "sex"}, {"log_time": "bili"}, {"frailty": "normal"}, {"frailty": "gamma"}], ids=str
)
def test_the_risks_that_are_calibrated_are_the_saved_models(options):
    table = cw.example("pbc").assign(site=lambda d: d.id // 40)
    options = (
        PBC | options | {"predictors": ["age", "bili"], "logs": "bili", "center": "site", "horizon": 1826}
    )
    saved = cw.develop(table, bootstrap=0, **options).model.risk(table, 1826).risk
    np.testing.assert_allclose(
        bootstrap_of(table, **options).risk, saved, atol=2e-3 if "log_time" in options else 1e-9
    )


def test_grouped_risks_are_kaplan_meiers_with_ties_weights_and_late_entry():
    table, names = simulated(1, 300, [1.0])
    table = table.assign(t=np.ceil(10 * table.t), entry=lambda d: np.floor(d.t * (d.index % 3) / 4))
    bootstrap = bootstrap_of(table, horizon=8, entry="entry", predictors=names, **SIMULATED)
    weight = bootstrap.draw(np.random.default_rng(0)).weight
    drawn = table.assign(risk=bootstrap.risk).loc[table.index.repeat(weight)]
    expected = [
        1 - kaplan_meier(group.t.to_numpy(), group.e, group.entry.to_numpy()).step(8) - group.risk.mean()
        for _, group in drawn.groupby(np.searchsorted(bootstrap.edges, drawn.risk))
    ]
    assert calibration_gaps(bootstrap.walk, bootstrap.risk, weight, bootstrap.edges) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("scale", [1.0, 0.3, -4.0])
def test_a_resamples_c_and_slope_are_those_of_its_rows_with_strata_ties_and_late_entry(scale):
    table, names = simulated(2, 9000, [1.0], centers=2)
    table = table.assign(t=np.ceil(50 * table.t), entry=lambda d: np.floor(d.t * (d.index % 3) / 4))
    bootstrap = bootstrap_of(table, horizon=8, entry="entry", strata="c", predictors=names, **SIMULATED)
    sample, score = bootstrap.draw(np.random.default_rng(0)), scale * table.x0.round(4).to_numpy()
    drawn = table.assign(score=score).loc[table.index.repeat(sample.weight)]
    ranking = Ranking(FollowUp.of(drawn.t, drawn.e, drawn.entry).within(drawn.c.to_numpy()), drawn.score)
    rank = np.asarray(table.assign(s=score).groupby("c").s.rank(method="dense") - 1, dtype=np.int64)
    assert concordance(bootstrap.pairs, rank, sample.weight) == pytest.approx(
        ranking.harrell().value, rel=1e-12
    )
    fit = fit_cox(sample.sets, score[sample.rows], ("score",))
    slope, loglik = calibration_slope(sample.sets, score[sample.rows])
    assert abs(slope - fit.coefficients[0]) < 0.02 * fit.se[0]
    assert loglik == pytest.approx(fit.loglik, abs=0.02)


def test_selection_among_noise_is_mostly_corrected_away():
    results = []
    for seed in range(5):
        table, names = simulated(seed, 200, np.zeros(30))
        results.append(cw.develop(table, predictors=names, select="aic", bootstrap=30, **SIMULATED))
    apparent, corrected = (
        np.mean([getattr(r.validation.c_index, key) for r in results]) for key in ("apparent", "corrected")
    )
    assert apparent > 0.59
    assert abs(corrected - 0.5) < (apparent - 0.5) / 2
    assert all(result.validation.same_terms < 0.2 for result in results)


def test_corrected_figures_foretell_those_in_new_patients():
    effects = np.array([0.5, -0.4, 0.3, *[0.0] * 9])
    fresh, names = simulated(99, 3000, effects)

    def c_index(table, score):
        return Ranking(FollowUp.of(table.t, table.e), score).harrell().value

    gaps, best = [], c_index(fresh, fresh[names] @ effects)
    for seed in range(12):
        table = simulated(seed, 200, effects)[0]
        result = cw.develop(table, predictors=names, bootstrap=40, folds=10, **SIMULATED)
        truth, ours = cw.validate_model(result.model, fresh, **SIMULATED).tested, result.validation
        # The true score's C tells how lucky the sample was, which no validation can know.
        target = truth.c_index.value + c_index(table, table[names] @ effects) - best
        estimates = (ours.c_index.apparent, ours.c_index.corrected, result.cross_validation.c_index.value)
        gaps.append([*(np.array(estimates) - target), ours.slope.corrected - truth.slope.value])
    (apparent, *rest), errors = np.mean(gaps, axis=0), np.std(gaps, axis=0, ddof=1) / np.sqrt(len(gaps))
    assert apparent > 3 * errors[0]
    assert (np.abs(rest) < 3 * errors[1:]).all()


def test_shrinkage_multiplies_the_saved_model_and_tames_its_calibration():
    table, names = simulated(3, 150, [0.6, *[0.0] * 14])
    result = cw.develop(table, predictors=names, shrink=True, **SIMULATED)
    slope = result.validation.slope.corrected
    assert slope < 0.8
    assert result.model.event.coefficients == pytest.approx(
        round(slope, 3) * np.array([*result.coefficients.values()])
    )
    lowest, *_, highest = result.validation.calibration
    assert lowest.corrected.value > lowest.observed
    assert highest.corrected.value < highest.observed


def test_results_depend_on_the_seed_and_not_on_the_threads():
    options = PBC | {"predictors": ["age", "copper", "chol"], "impute": 2, "select": "aic", "bootstrap": 8}
    first, again, other = (
        bootstrap_of(cw.example("pbc"), seed=seed, **options).run(lambda done: None, workers)
        for seed, workers in ((1, 1), (1, 4), (2, 4))
    )
    assert first == again
    assert first.c_index.corrected != other.c_index.corrected


def test_each_resample_imputes_for_itself_from_its_own_patients():
    table = cw.example("pbc")
    bootstrap, rng = (
        bootstrap_of(table, predictors=["chol", "age"], impute=2, **PBC),
        np.random.default_rng(0),
    )
    procedure, sample = bootstrap.procedure, bootstrap.draw(rng)
    center = procedure.candidates.options[0][0].center
    donors = set(table.chol[sample.weight > 0])
    assert not set((procedure.pools[0][table.chol.isna(), 0] + center).round(6)) <= donors
    for pool in procedure.resampled(sample, rng).pools:
        assert set((pool[table.chol.isna(), 0] + center).round(6)) <= donors


def test_complete_cases_stand_beside_the_imputed_fit():
    options = PBC | {"predictors": ["age", "copper", "chol"], "bootstrap": 0}
    imputed, alone = (cw.develop(cw.example("pbc"), impute=count, **options) for count in (5, 0))
    assert (imputed.patients, imputed.complete_cases.patients, alone.patients) == (418, 282, 282)
    assert sum(each.rows for each in alone.plan.flow.exclusions) == 418 - 282
    beside = {each.name: each.estimate.value for each in imputed.complete_cases.coefficients}
    assert beside == pytest.approx(alone.coefficients)


def test_resamples_that_fail_are_counted():
    table, names = simulated(4, 120, [0.5])
    table["rare"] = 1 * table.index.isin(table[table.e].sort_values("t").index[[30, 50]])
    result = cw.develop(table, predictors=[*names, "rare"], bootstrap=400, **SIMULATED)
    failures = result.validation.failures
    assert all("“rare”" in message for message in failures)
    # Neither of its two patients is drawn in exp(-2) of the resamples.
    assert sum(failures.values()) / 400 == pytest.approx(np.exp(-2), abs=0.05)
    assert "The level “1” of “rare” is rare" in result.plan.cautions[0]


@pytest.mark.parametrize("frailty", ["normal", "gamma"])
def test_a_frailty_model_does_better_at_known_centers_than_at_new_ones(frailty):
    table, names = simulated(5, 6000, [0.5, 0.0], centers=20, center_sd=0.7)
    options = {"predictors": names, "center": "c", "frailty": frailty, "select": "aic", "bootstrap": 24}
    result = cw.develop(table.head(600), **options, **SIMULATED)
    new, known = result.validation, result.known_centers
    # The same centers' later patients tell the truth for known centers.
    later = table.tail(5400).assign(without=lambda d: result.model.score(d))
    later["with"] = later.without + result.frailty.effects[later.c]
    truth = [
        cw.assess(later, index=index, **SIMULATED).overall.harrell.value for index in ("without", "with")
    ]
    assert [new.c_index.corrected, known.c_index.corrected] == pytest.approx(truth, abs=0.03)
    assert known.c_index.corrected > new.c_index.corrected + 0.03
    low, high = new.frailty_variance.interval
    assert low < result.frailty.variance < high


def test_each_group_of_centers_is_tested_on_a_model_made_without_it():
    table, names = simulated(6, 600, [0.7, 0.3], centers=6)
    table.loc[:23, "c"] = 6 + np.arange(24) % 4
    options = {"predictors": names, "center": "c", "bootstrap": 0, "horizon": 1, **SIMULATED}
    result = cw.develop(table, by_center=True, **options).by_center
    centers = result.assessment.centers
    assert sorted(len(names) for names in result.members) == [1, 1, 1, 1, 1, 5]
    assert centers.events.min() >= 20
    for position, members in enumerate(result.members):
        held = table.c.astype(str).isin(members)
        tested = cw.validate_model(cw.develop(table[~held], **options).model, table[held], **SIMULATED).tested
        assert centers.concordance.own[0, position] == pytest.approx(tested.c_index.value, abs=1e-3)
        assert centers.ratio.own[0, position] == pytest.approx(tested.calibration.ratio.value, abs=1e-3)


def test_a_split_holds_out_its_share_of_patients_and_of_events():
    table, names = simulated(7, 400, [0.8])
    split = cw.develop(table, predictors=names, bootstrap=0, holdout=0.25, **SIMULATED).split_sample
    assert split.patients == 100
    assert abs(split.events - table.e.sum() / 4) <= 1
    assert split.slope.interval[0] < 1 < split.slope.interval[1]


def test_the_model_comes_first_and_validation_can_be_cancelled():
    updates = []

    def cancel(update):
        updates.append(update)
        if update.message.startswith("Resample"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cw.develop(cw.example("pbc"), predictors=["age"], bootstrap=3000, progress=cancel, **PBC)
    assert updates[-2].partial.selected == ("age",)
    assert updates[-2].partial.validation is None


COMPETING = {"time": "time", "event": "status", "event_values": 1, "competing_values": 2}


def test_validation_with_competing_events_checks_the_calculators_risk():
    table = frozen.simulated(4, 3000, competing=0.25)[0]
    options = COMPETING | {"predictors": ["x", "arm"], "center": "center", "horizon": 5}
    result = cw.develop(table, bootstrap=10, folds=3, by_center=True, least_events=200, **options)
    truth = frozen.true_risk(5, table.x, table.arm == "drug", competing=0.25).mean()
    assert frozen.true_risk(5, table.x, table.arm == "drug").mean() > truth + 0.1
    groups = result.validation.calibration
    sizes = [group.patients for group in groups]
    for figure in (
        np.average([group.predicted for group in groups], weights=sizes),
        np.average([group.corrected.value for group in groups], weights=sizes),
        result.cross_validation.calibration.expected,
        result.cross_validation.calibration.observed.value,
        result.by_center.assessment.calibration.expected,
        result.by_center.assessment.calibration.observed.value,
    ):
        assert figure == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize("options", [{}, {"strata": "arm"}, {"log_time": "x"}, {"frailty": "normal"}])
def test_resampled_incidences_are_the_models_and_aalen_johansens(options):
    table = frozen.simulated(5, 800, spread=0.4, competing=0.25)[0]
    table["entry"] = table.time * (table.index % 3 == 0) / 3
    options = options | COMPETING | {"predictors": ["x"], "center": "center", "entry": "entry"}
    bootstrap = bootstrap_of(table, horizon=4, **options)
    model = cw.develop(table, bootstrap=0, horizon=4, **options).model
    assert bootstrap.risk == pytest.approx(model.risk(table, 4).risk.to_numpy(), abs=0.01)

    weight = bootstrap.draw(np.random.default_rng(0)).weight
    drawn = table.assign(risk=bootstrap.risk).iloc[np.repeat(table.index, weight.astype(int))]
    expected = [
        1 - kaplan_meier(g.time.to_numpy(), g.status, g.entry.to_numpy()).step(4) - g.risk.mean()
        for _, g in drawn.groupby(np.searchsorted(bootstrap.edges, drawn.risk))
    ]
    assert bootstrap.incidence.gaps(bootstrap.risk, weight, bootstrap.edges) == pytest.approx(expected)


def test_a_second_file_may_spell_levels_in_another_case_and_must_mark_competing_events():
    table = frozen.simulated(6, 400, competing=0.25)[0]
    model = cw.develop(table, predictors=["x", "arm"], bootstrap=0, **COMPETING).model
    same = cw.validate_model(model, table, **COMPETING)
    assert cw.validate_model(model, table.assign(arm=table.arm.str.upper()), **COMPETING).tested.c_index == (
        same.tested.c_index
    )
    unmarked = cw.validate_model(model, table, time="time", event="status", event_values=1)
    assert not same.cautions and "marks none" in unmarked.cautions[0]
