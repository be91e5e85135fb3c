"""The simulation lab: against the generator's truth, brute force and the printed Table 4."""

import json

import numpy as np
import plotly.graph_objects as go
import pytest

import centerwise as cw
from centerwise.analysis.simulation import Simulation
from centerwise.models.frailty import diagonal_factor
from centerwise.report.blocks import Chart
from centerwise.report.simulation import simulation_sections
from centerwise.simulation.generator import generate
from centerwise.simulation.paper import PAPER_DESIGNS, printed
from centerwise.simulation.replicate import replicate
from centerwise.simulation.sizes import format_sizes, parse_sizes
from centerwise.simulation.specification import Design
from centerwise.simulation.summaries import PARAMETERS, STATISTICS, summarize_estimates
from centerwise_app.cli import main
from tests.trials import model_of

SMALL = {"center_sizes": "12 x 40", "replicates": 8}


def test_the_generator_has_the_papers_event_free_rates_and_the_asked_covariance():
    trial = generate(Design(center_sizes=(50_000,) * 2, center_variance=0, index_variance=0), 1)
    assert [(trial.time[trial.x == x] > 5).mean() for x in (0, 1)] == pytest.approx([0.616, 0.363], abs=0.007)
    design = Design(center_sizes=(1,) * 20_000, center_variance=0.25, index_variance=0.16, correlation=-0.8)
    np.testing.assert_allclose(
        np.cov(generate(design, 1).effects.T), [[0.25, -0.16], [-0.16, 0.16]], atol=0.008
    )


@pytest.mark.parametrize("setting", [2, 14, 18])
def test_model_sds_are_within_one_percent_of_a_plain_grid(setting):
    design, seed = PAPER_DESIGNS[setting], np.random.SeedSequence(5)
    model = model_of(generate(design, seed).table())
    roots = [
        (np.arange(40) + 0.5) / 40 * (0.9 if v else 0.5)
        for v in (design.center_variance, design.index_variance)
    ]
    logs = np.array(
        [[model.at(diagonal_factor([a * a, b * b])).criterion() for b in roots[1]] for a in roots[0]]
    )
    mass = np.exp(logs - logs.max()) * np.outer(*roots)
    sds = [np.sqrt(np.cov(roots[axis] ** 2, aweights=mass.sum(axis=1 - axis), ddof=0)) for axis in (0, 1)]
    found = replicate(design, seed, moments=True, test=False)
    assert [found.center_variance_sd, found.index_variance_sd] == pytest.approx(sds, rel=0.01)


def test_a_block_of_table_4_is_reproduced():
    design = PAPER_DESIGNS[15]
    fits = np.array(
        [replicate(design, np.random.SeedSequence(seed), moments=True, test=False) for seed in range(100)]
    )
    for column, parameter in enumerate(PARAMETERS):
        values, errors = summarize_estimates(fits[:, column], fits[:, column + 3], getattr(design, parameter))
        for name, cell in printed(design, parameter).items():
            assert abs(getattr(values, name) - cell) < 3 * getattr(errors, name) * np.sqrt(1 + 100 / 250)


def test_monte_carlo_errors_match_the_spread_between_studies():
    rng = np.random.default_rng(0)
    studies = [summarize_estimates(rng.gamma(2, size=250), rng.gamma(5, size=250), 2) for _ in range(500)]
    for name in STATISTICS:
        values, errors = ([getattr(study[part], name) for study in studies] for part in (0, 1))
        assert np.mean(errors) == pytest.approx(np.std(values), rel=0.12)


def test_results_depend_on_the_seed_and_not_on_the_workers():
    one, three, other = (
        cw.simulate(**SMALL, seed=seed, workers=workers).model_dump_json(exclude={"options"})
        for seed, workers in ((4, 1), (4, 3), (5, 1))
    )
    assert one == three != other


def test_a_partial_result_is_the_shorter_study_and_raising_cancels():
    def cancel(update):
        if update.partial:
            raise InterruptedError(update.partial)

    with pytest.raises(InterruptedError) as stop:
        cw.simulate(center_sizes="12 x 40", replicates=5000, progress=cancel)
    (partial,) = stop.value.args
    assert partial.settings == cw.simulate(center_sizes="12 x 40", replicates=partial.replicates).settings


def test_detection_rises_from_the_tests_level_to_near_certainty():
    result = cw.simulate(center_sizes="20 x 30", index_variance=0.02, replicates=40)
    assert result.power[0].index_variance == 0 and result.power[0].detected.interval[0] < 0.05
    assert result.power[-1].detected.value > 0.9 and result.detectable > 0.1
    assert simulation_sections(result)[0].blocks[0].headline.startswith("Probably not")
    early = simulation_sections(result.model_copy(update={"replicates": 5}))[0].blocks[0]
    assert early.headline.startswith("So far") and early.tone == "neutral"


def test_a_design_is_recovered_from_its_own_trial_whatever_the_unit_and_direction():
    truth = Design(center_sizes=(1000, 3000, 4000), share_poor=0.3, center_variance=0, index_variance=0)
    table = generate(truth, 1).table().assign(time=lambda t: t.time * 12, x=lambda t: 1 - t.x)
    columns = {"time": "time", "event": "event", "center": "center", "index": "x"}
    design = cw.simulate(table, **columns, unit="months", higher_is_worse=False, replicates=2).options.design
    assert design.center_sizes == truth.center_sizes
    for name in ("share_poor", "log_hr", "event_rate", "accrual", "follow_up"):
        assert getattr(design, name) == pytest.approx(getattr(truth, name), rel=0.08)


def test_trials_that_cannot_be_fitted_are_counted():
    result = cw.simulate(center_sizes="4 x 6", event_rate=0.03, replicates=20)
    (setting,) = result.settings
    assert setting.failed > 0 and setting.fitted + setting.failed == 20
    assert (
        f"{setting.failed} of 20 trials had too few events" in simulation_sections(result)[0].blocks[1].text
    )


@pytest.mark.parametrize("options", [SMALL, {"paper": True, "replicates": 2}, SMALL | {"index_variance": 0}])
def test_results_can_be_stored_and_drawn(options):
    sections = simulation_sections(Simulation.model_validate_json(cw.simulate(**options).model_dump_json()))
    charts = [block for block in sections[0].blocks if isinstance(block, Chart)]
    assert len(charts) >= 3 and all(go.Figure(chart.figure).data for chart in charts)


def test_center_sizes_as_typed():
    assert parse_sizes("120; 85\n3 × 40,2*7") == (120, 85, 40, 40, 40, 7, 7)
    assert format_sizes((120, 40, 40)) == "120, 2 x 40"


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["simulate", *arguments])
    return stop.value.code, capsys.readouterr()


def test_the_papers_study_on_the_command_line(capsys):
    status, output = run(capsys, "--paper", "--replicates", "2", "--seed", "3", "--json")
    settings = json.loads(output.out)["settings"]
    assert (
        status == 0
        and len({(s["share_poor"], s["center_variance"], s["index_variance"]) for s in settings}) == 21
    )
    assert all(
        np.isfinite(s["estimates"][p][name]) for s in settings for p in PARAMETERS for name in STATISTICS
    )
    assert settings[0]["estimates"]["log_hr"]["printed"]["model_sd"] == 0.0579


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--paper --share-poor=0.3", "not both"),
        ("--share-poor=30", "share_poor"),
        ("--hazard-ratio=0", "hazard ratio must lie"),
        ("--center-sizes=1,050", "is not a center size"),
        ("--center-sizes=999999999x999999999", "at most 100,000 patients"),
        ("--replicates=1", "replicates"),
        ("--event-rate=1e-9 --replicates=3", "Next to none"),
    ],
)
def test_bad_designs_are_refused_by_name(capsys, arguments, message):
    status, output = run(capsys, *arguments.split())
    assert status == 2 and message in output.err
