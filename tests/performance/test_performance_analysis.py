"""The assessment as a user meets it: options, refusals, words and the command line."""

import json
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from pytest import approx

import centerwise as cw
from centerwise.analysis.performance import Performance
from centerwise.report.blocks import Chart, Table, cell_text
from centerwise.report.performance import performance_sections
from centerwise_app.cli import main

COLUMNS = {"time": "years", "event": "recurrence", "center": "center", "unit": "years"}
ALLARD = {"cutpoints": [1, 2, 3], "horizon": 2, "group_rates": [0.685, 0.554, 0.317, 0.191]}


@pytest.fixture(scope="module")
def table():
    return cw.example("bladder").eval("risk = 1 - 0.75 ** (1.3 ** adverse_characteristics)")


def assess(table, **options):
    return cw.assess(table, **COLUMNS | {"index": "adverse_characteristics"} | options)


def blocks(result):
    return [block for section in performance_sections(result) for block in section.blocks]


def words(result):
    parts = []
    for block in blocks(result):
        if isinstance(block, Table):
            parts += [block.note, *(cell_text(cell) for row in block.rows for cell in row)]
        elif not isinstance(block, Chart):
            parts.append(repr(block))
    return " ".join(parts)


def test_each_source_of_expected_risks_gives_the_same_calibration(table):
    rates = 0.75 ** (1.3 ** np.arange(5))
    column, *others = (
        assess(table.eval("free = 100 * (1 - risk)"), horizon=2, **source)
        for source in (
            {"risk": "risk"},
            {"risk": "free", "risk_scale": "survival-percent"},
            {"baseline_survival": rates[2], "baseline_index": 2, "coefficient": np.log(1.3)},
            {"group_rates": rates, "cutpoints": "values"},
        )
    )
    for other in others:
        assert other.calibration.ratio.value == approx(column.calibration.ratio.value)
        assert other.slope.value == approx(column.slope.value)
        assert other.centers.ratio.pooled.prediction == approx(column.centers.ratio.pooled.prediction)


def test_published_rates_stand_beside_this_cohorts(table):
    result = assess(table, **ALLARD, group_sizes=[64, 97, 104, 68])
    published = next(
        block for block in blocks(result) if getattr(block, "key", "") == "performance-published"
    )
    lowest = table[table.adverse_characteristics == 0]
    free = 1 - (lowest.recurrence * (lowest.years <= 2)).mean()  # nobody is censored before two years
    assert [cell_text(cell) for cell in published.rows[0][:3]] == ["< 1", "64 (19.2%)", "68.5%"]
    assert published.rows[0][4].value == approx(free)
    assert "too high and too extreme" in blocks(result)[0].headline


def test_a_bent_calibration_curve_is_not_hidden_by_a_good_slope_and_level():
    model = {"horizon": 1826, "baseline_survival": 0.6, "coefficient": 0.06}
    result = cw.assess(cw.example("gbsg"), time="rfstime", event="status", index="nodes", **model)
    assert [result.slope.value, result.calibration.ratio.value] == approx([1, 1], abs=0.05)
    assert "off for some patients" in blocks(result)[0].headline


def test_without_expected_risks_it_says_what_cannot_be_assessed(table):
    nothing, slope_only = assess(table), assess(table, coefficient=0.25)
    assert nothing.calibration is None and "nor can the calibration slope" in words(nothing)
    per_unit = nothing.slope.value / table.adverse_characteristics.std()
    assert slope_only.slope.value == approx(per_unit / 0.25)
    assert slope_only.calibration is None and "cannot be assessed" in words(slope_only)


def test_direction_order_of_rows_and_units_change_nothing(table):
    turned = table.eval("adverse_characteristics = 7 - 1000 * adverse_characteristics").sample(
        frac=1, random_state=0
    )
    first, second = assess(table), assess(turned, higher_is_worse=False)
    assert second.centers.concordance.pooled.prediction == approx(first.centers.concordance.pooled.prediction)
    assert second.centers.slope.pooled.prediction == approx(first.centers.slope.pooled.prediction)
    assert "wrong way round" in blocks(assess(turned))[0].headline
    rival = table.eval("other = -adverse_characteristics")
    assert "“other” runs the wrong way round" in words(assess(rival, compare="other"))
    assert assess(rival, compare="other", compare_higher_is_worse=False).contrasts[0].difference.value == 0


def test_a_categorical_index_is_ranked_in_the_order_of_its_groups(table):
    named = table.assign(grade=pd.cut(table.adverse_characteristics, [-1, 0, 2, 4], labels=False))
    named["grade"] = named.grade.map({0: "low", 1: "middle", 2: "high"})
    ordered = assess(named, index="grade", levels=["low", "middle", "high"])
    assert ordered.overall == assess(table, cutpoints=[1, 3], grouped=True).overall


def test_centers_that_cannot_be_assessed_are_listed_with_the_reason(table):
    table = table.copy()
    table.loc[table.center == "Center 01", "recurrence"] = 0
    table.loc[table.center == "Center 02", ["years", "recurrence"]] = (1.0, 0)
    result = assess(table, risk="risk", horizon=2)
    listed = [(row[0], row[3], row[4]) for row in blocks(result)[-1].rows]
    assert ("Center 01", "Harrell's C", "no events") in listed
    assert ("Center 02", "Observed over expected", "its follow-up ends before the horizon") in listed
    by_center = result.centers.table()
    assert by_center.ratio["Center 01"] == 0 and by_center.ratio_left_out["Center 01"] == ""


def test_patients_without_a_prediction_are_counted(table):
    result = assess(table.assign(risk=table.risk.mask(table.index < 7)), risk="risk", horizon=2)
    assert result.patients == len(table) - 7 and "Missing risk: 7" in words(result)


def test_a_thinly_followed_horizon_is_flagged(table):
    assert "are still followed at 9.8 years" in words(assess(table, horizon=9.8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 730}, "beyond follow-up"),
        ({"horizon": -1}, "No event occurs by the horizon"),
        ({"risk": "risk"}, "State the horizon"),
        ({"risk": "age", "horizon": 2}, "If these are percentages"),
        ({"risk": "treatment", "horizon": 2}, "holds categories"),
        ({"risk": "risk", **ALLARD}, "one source only"),
        ({**ALLARD, "cutpoints": [1]}, "2 risk groups .* but 4 published rates"),
        ({**ALLARD, "group_rates": [68, 55, 32, 19]}, "between 0 and 1"),
        ({**ALLARD, "group_labels": ["a", "b", "c", "d"]}, "were given for the groups a; b"),
        ({"baseline_survival": 80, "horizon": 2}, "between 0 and 1"),
        ({"baseline_survival": 0.8, "horizon": 2, "index": "age"}, "most patients a risk of 100%"),
        ({"pooling": "fixed"}, "pooling"),
    ],
)
def test_bad_options_are_refused_with_the_cause(table, options, message):
    with pytest.raises(cw.InputError, match=message):
        assess(table, **options)


def test_the_page_survives_json_and_its_figures_are_valid_and_inert(table):
    marked = table[table.center < "Center 12"].assign(center=lambda rows: "<a href='x'>" + rows.center)
    for result in (assess(table, risk="risk", horizon=2, compare="age"), assess(marked, **ALLARD)):
        assert repr(blocks(Performance.model_validate_json(result.model_dump_json()))) == repr(blocks(result))
        charts = [block for block in blocks(result) if isinstance(block, Chart)]
        assert len({chart.key for chart in charts}) == 9
        assert all("<a " not in json.dumps(chart.figure) and go.Figure(chart.figure).data for chart in charts)


def awkward_trial(seed):
    """A few patients with ties, extreme predictions and tiny centers, and options to go with them."""
    rng = np.random.RandomState(seed)
    count = rng.choice([2, 3, 5, 12, 40, 90])
    time = rng.randint(0, rng.choice([2, 5, 50]), count)
    risk = (
        rng.choice([[0, 1], [0.3, 0.3], [0, 0.5], [1e-9, 1e-7]][seed % 7], count)
        if seed % 7 < 4
        else rng.rand(count)
    )
    table = pd.DataFrame(
        {
            "t": time,
            "e": rng.choice(3, count, p=rng.dirichlet([1, 3, 1])),
            "c": rng.randint(rng.choice([1, 2, 3, 12]), size=count),
            "x": -time if seed % 5 == 0 else rng.randint(rng.choice([2, 30]), size=count),
            "p": risk,
            "start": time * rng.rand(count),
        }
    )
    options = {
        "pooling": ("stabilized", "stabilized", "reml", "reml-untransformed")[rng.randint(4)],
        "compare": "p",
    }
    for extra in ({"risk": "p", "horizon": rng.choice(time)}, {"competing_values": 2}, {"entry": "start"}):
        options |= extra if rng.rand() < (0.25 if "entry" in extra else 0.7) else {}
    return table, options


def test_awkward_trials_give_a_clean_page_or_a_refusal():
    pages = 0
    for seed in range(250):
        table, options = awkward_trial(seed)
        try:
            result = cw.assess(table, time="t", event="e", event_values=1, center="c", index="x", **options)
        except cw.CenterwiseError:
            continue
        pages += 1
        assert not re.search(r"\b(nan|inf)\b", words(result)), seed
        json.dumps([block.figure for block in blocks(result) if isinstance(block, Chart)], allow_nan=False)
    assert pages > 120


def test_the_command_line_gives_the_numbers_of_python(table, tmp_path, capsys):
    table.to_csv(tmp_path / "trial.csv", index=False)
    command = ["performance", str(tmp_path / "trial.csv"), "--index", "adverse_characteristics"]
    command += [part for name, value in COLUMNS.items() for part in (f"--{name}", value)]
    published = ["--cutpoints", "1,2,3", "--horizon", "2", "--group-rates", "0.685,0.554,0.317,0.191"]

    def run(*options):
        with pytest.raises(SystemExit) as stop:
            main([*command, *options])
        return stop.value.code, capsys.readouterr()

    result = assess(table, **ALLARD)
    status, output = run(*published, "--json")
    printed = json.loads(output.out, parse_constant=pytest.fail)
    assert (status, printed["c_index"]) == (0, result.overall.harrell.value)
    assert printed["centers"]["ratio"]["pooled"]["prediction"] == list(result.centers.ratio.pooled.prediction)
    assert blocks(result)[0].headline in run(*published)[1].out
    status, output = run("--horizon", "99")
    assert status == 2 and "beyond follow-up" in output.err
