"""The scan of cutpoints: against R, against the page that it previews, and on trials with a known truth."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy.special import ndtr

import centerwise as cw
from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.scan import Scan, corrected_for_scan, search_of
from centerwise.models.candidates import candidate_cutpoints
from centerwise.models.maxstat import maxstat
from centerwise.models.search import p_of_maximum
from centerwise.report.blocks import Chart
from centerwise.report.scan import scan_sections
from centerwise_app.cli import main
from tests.lab.trials import scored_trial
from tests.shared import reference, shared_file

POOLED = {"time": "time", "event": "event", "index": "x"}
COLUMNS = POOLED | {"center": "center"}
R = json.loads((Path(__file__).parents[1] / "reference" / "scan.json").read_text())
ADJUSTED = COLUMNS | {"entry": "entry", "strata": "trial", "covariates": ["age"]}


def prepared(table, **options):
    specification = specification_from(table, None, options)
    return cohort_of(table, specification), specification


@pytest.mark.parametrize(
    ("name", "column"),
    [("pbc", "bili"), ("pbc", "age"), ("rotterdam_gbsg", "age"), ("rotterdam_gbsg", "pgr")],
)
def test_the_classic_test_equals_maxstat(name, column):
    expected = reference(f"development_{name}")
    raw = pd.read_csv(shared_file(f"data/{expected['file']}"))
    if name == "pbc":
        raw = raw.dropna(subset=["protime", "platelet", "stage"])
        time, event = raw.time, raw.status == 2
    else:
        raw = raw[raw.nodes > 0]
        time, event = raw.rtime.where(raw.recur == 1, raw.dtime), raw.recur + raw.death > 0
    found = maxstat(time.to_numpy(float), event.to_numpy(), raw[column].to_numpy(float))
    old, new = (expected["maxstat"][column][method] for method in ("Lau92", "Lau94"))
    assert (found.highest_below, found.statistic) == pytest.approx((old["cutpoint"], old["statistic"]))
    assert found.cutpoint == raw[column][raw[column] > found.highest_below].min()
    assert found.p_1992 == pytest.approx(old["p"], rel=1e-8, abs=0)
    # R takes one term as 1 - pnorm(b), which is zero once it falls under the rounding of 1.
    lost = 2 * ndtr(-found.statistic) * (found.statistic > 8.3)
    assert found.p_1994 - lost == pytest.approx(new["p"], rel=1e-8, abs=0)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_scores_and_hazard_ratios_equal_coxph_with_strata_covariates_and_entry(ties):
    scan = cw.scan_cutpoints(pd.DataFrame(R["table"]), **ADJUSTED, ties=ties)
    assert [each.cutpoint for each in scan.candidates] == [1, 2, 3]
    found = [[each.statistic**2, each.hazard_ratio.value] for each in scan.candidates]
    np.testing.assert_allclose(found, R[ties], rtol=1e-6)


def test_a_candidate_has_the_numbers_of_the_full_analysis_and_of_the_correction():
    table = pd.DataFrame(R["table"])
    scan = cw.scan_cutpoints(table, **ADJUSTED)
    (full,) = cw.validate(table, **ADJUSTED, cutpoints=[2]).new_center
    assert scan.candidates[1].new_center.hr_interval == pytest.approx(full.hr_interval, rel=1e-3)
    assert scan.candidates[1].new_center.average.value == pytest.approx(full.average.value, rel=1e-3)
    assert corrected_for_scan(*prepared(table, **ADJUSTED, cutpoints=[scan.best.cutpoint])) == scan.best


@pytest.mark.parametrize("statistic", [1.0, 2.5, 7.0])
def test_the_maximum_of_independent_and_of_identical_statistics(statistic):
    single, rng = 2 * ndtr(-statistic), np.random.default_rng(1)
    independent = -np.expm1(10 * np.log1p(-single))
    assert p_of_maximum(statistic, np.eye(10), rng) == pytest.approx(independent, rel=0.03, abs=0)
    assert p_of_maximum(statistic, np.ones((10, 10)), rng) == pytest.approx(single, rel=1e-3, abs=0)


@pytest.mark.parametrize("tied", [False, True])
def test_a_useless_index_is_called_significant_in_about_one_trial_in_twenty(tied):
    """Even where sicker centers have higher scores, which makes the pooled test reject most of the time."""
    rejected = []
    for seed in range(400):
        cohort, _ = prepared(scored_trial(seed, 400, 10, tied=tied, confounded=True), **COLUMNS)
        search = search_of(cohort, candidate_cutpoints(cohort.index.values, 0.1))
        largest = np.abs(search.statistics).max()
        rejected.append(largest > 1.96 and search.corrected_p(largest, seed) < 0.05)
    assert abs(np.mean(rejected) - 0.05) < 2.6 * np.sqrt(0.05 * 0.95 / 400)


def test_the_bootstrap_removes_most_of_the_optimism_of_a_useless_index():
    found = [cw.scan_cutpoints(scored_trial(seed, 300), **POOLED, resamples=50).best for seed in range(20)]
    apparent = np.abs(np.log([each.hazard_ratio.value for each in found])).mean()
    assert np.abs(np.log([each.corrected_hazard_ratio for each in found])).mean() < apparent / 2


def test_nothing_is_corrected_where_there_was_no_choice():
    table = scored_trial(1, 300, log_hr=1.0)
    best = cw.scan_cutpoints(table.assign(x=table.x > 0), **POOLED).best
    assert (best.corrected_p, best.corrected_hazard_ratio) == pytest.approx((best.p, best.hazard_ratio.value))


def test_candidates_are_distinct_round_splits_with_enough_on_each_side():
    values = np.random.default_rng(0).lognormal(3, 1, 2000)
    cutpoints = candidate_cutpoints(values, 0.1)
    above = [int((values >= cutpoint).sum()) for cutpoint in cutpoints]
    assert len(set(above)) == 50 and min(above) >= 200 and max(above) <= 1800
    assert all(float(f"{cutpoint:.3g}") == cutpoint for cutpoint in cutpoints)
    assert candidate_cutpoints(np.array([0, 0.7 + 0.1, 0.8, 15]), 0.1) == [0.8, 15]


def test_a_covariate_of_the_center_changes_no_test():
    table = scored_trial(2, 300, tied=True).assign(country=lambda table: table.center % 2)
    plain, adjusted = (
        corrected_for_scan(*prepared(table, **COLUMNS, cutpoints=[1], covariates=names))
        for names in ([], ["country"])
    )
    assert adjusted.corrected_p == plain.corrected_p


@pytest.mark.parametrize("tied", [False, True])
def test_every_streamed_result_can_be_stored_and_drawn(tied):
    updates = []
    table = scored_trial(3, 200, 8, log_hr=0.9, tied=tied)
    scan = cw.scan_cutpoints(table, **COLUMNS, smallest_group=0.1 if tied else 0.45, progress=updates.append)
    partials = [update.partial for update in updates if update.partial]
    assert [sum(bool(each.new_center) for each in p.candidates) for p in partials] == [
        *range(len(scan.candidates) + 1)
    ]
    for result in (*partials[:2], scan, cw.scan_cutpoints(table, **POOLED)):
        sections = scan_sections(Scan.model_validate_json(result.model_dump_json()))
        assert all(go.Figure(block.figure).data for block in sections[1].blocks if isinstance(block, Chart))


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (lambda table: np.where(table.x > 0, "high", "low"), "holds categories"),
        (lambda table: (table.index < 5) * 1.0, "leaves 10% of the patients"),
        (lambda table: table.center, "among patients of the same center"),
    ],
)
def test_an_index_that_cannot_be_scanned(index, message):
    with pytest.raises(cw.CenterwiseError, match=message):
        cw.scan_cutpoints(scored_trial(1, 200).assign(x=index), **COLUMNS)


def test_command_line_finds_a_true_step(tmp_path, capsys):
    scored_trial(1, 800, log_hr=1.2, tied=True).to_csv(tmp_path / "trial.csv", index=False)
    with pytest.raises(SystemExit):
        main(
            [
                "scan",
                str(tmp_path / "trial.csv"),
                *(f"--{name}={value}" for name, value in COLUMNS.items()),
                "--json",
            ]
        )
    best = json.loads(capsys.readouterr().out)["best"]
    assert best["cutpoint"] == 1 and best["corrected_p"] < 0.001
    assert np.log(best["corrected_hazard_ratio"]) == pytest.approx(1.2, abs=0.25)
