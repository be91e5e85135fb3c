"""The analysis across centers, through the Python interface."""

import json
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import centerwise as cw
from benchmarks.coverage import shares_covered
from centerwise.analysis.centers import Validation
from centerwise.report.blocks import Answer, Chart, Note, Table, cell_text
from centerwise.report.centers import centers_sections
from centerwise.report.groups import groups_sections
from centerwise.report.sensitivity import sensitivity_sections
from centerwise.simulation.specification import Design
from tests.trials import simulated_trial

COLUMNS = {"time": "time", "event": "event", "center": "center", "index": "x"}
BLADDER = {"time": "years", "event": "recurrence", "center": "center", "index": "adverse_characteristics"}


def words(sections):
    """All the text, after checking that plotly accepts every figure."""
    texts = []
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Chart):
            go.Figure(block.figure)
            texts += [block.title, block.how_to_read]
        elif isinstance(block, Answer):
            texts += [
                block.headline,
                *block.details,
                *(f"{stat.label} {stat.value} {stat.note}" for stat in block.stats),
            ]
        elif isinstance(block, Table):
            texts += [block.note, *(cell_text(cell) for row in block.rows for cell in row)]
        elif isinstance(block, Note):
            texts.append(block.text)
    text = "\n".join(texts)
    assert not re.search(r"\b(nan|inf|None)\b", text)
    return text


def numbers(value):
    if isinstance(value, dict | list | tuple):
        return [
            number
            for part in (value.values() if isinstance(value, dict) else value)
            for number in numbers(part)
        ]
    return [value] if isinstance(value, int | float) else []


def test_row_order_center_labels_and_units_change_nothing():
    table = simulated_trial(1).assign(
        x=lambda t: (t.x + np.random.RandomState(0).normal(size=len(t))).round(1)
    )
    changed = table.sample(frac=1, random_state=1).assign(
        center=lambda t: [f"site {(7 * code) % 15}" for code in t.center],
        time=lambda t: t.time * 365.25,
        x=lambda t: 40 + 10 * t.x,
    )
    first, second = (numbers(cw.validate(each, **COLUMNS).summary()) for each in (table, changed))
    assert second == pytest.approx(first, rel=1e-5, abs=1e-7)


def test_the_range_covers_new_centers_where_the_papers_model_hides_the_heterogeneity():
    design = Design(share_poor=0.84, center_variance=0.25, index_variance=0.16, correlation=-0.8)
    headline, plug_in = np.mean([shares_covered(design, seed) for seed in range(50)], axis=0)
    assert headline > 0.9 and plug_in < 0.7


def test_rates_over_centers_and_their_overlap_recover_a_simulations_truth():
    result = cw.validate(
        simulated_trial(2, 40000, 400, deviations=(0.4, 0.3)), **COLUMNS, horizon=4, threshold=2
    )
    for spread, mean, sd in zip(result.details.spread, (0, 0.7), (0.4, 0.5), strict=True):
        hazards = 0.1 * np.exp(mean + 1.96 * sd * np.array([1, 0, -1]))
        rate = spread.event_free
        assert [rate.interval[0], rate.value, rate.interval[1]] == pytest.approx(
            np.exp(-4 * hazards), abs=0.025
        )
        assert spread.median_time[:2] == pytest.approx(np.log(2) / hazards[:2], rel=0.12)
    assert result.details.observed[0].overlap == pytest.approx(0.137, abs=0.02)  # Φ(-0.7 / √(0.4² + 0.5²))
    assert result.new_center[0].p_above_threshold == pytest.approx(0.51, abs=0.05)  # Φ((0.7 - log 2) / 0.3)


@pytest.mark.parametrize(
    ("example", "options", "said"),
    [
        ("bladder", {"cutpoints": 1}, "holds across centers, and should work at a new one"),
        ("bladder", {"cutpoints": 1, "reference": 1}, "chance that it is below 1"),
        ("bladder", {"cutpoints": 1, "higher_is_worse": False}, "runs the other way"),
        ("bladder", {"cutpoints": "values", "pair": (1, 3)}, "of its 4 comparisons"),
        ("bladder", {"cutpoints": [1, 2, 3], "coding": "trend", "covariates": ["age"]}, "Adjusted for age"),
        ("bladder", {"index": "treatment", "role": "treatment"}, "treatment effect"),
        ("bladder", {"index": "age"}, "do not show that the index works"),
        ("uneven", {"index": "risk_score", "cutpoints": 50}, "may not work at every center"),
        ("uneven", {"index": "risk_score", "cutpoints": 50, "data_driven": True}, "maximally selected"),
        ("uneven", {"index": "risk_score", "cutpoints": [40, 60], "data_driven": True}, "data-driven"),
    ],
)
def test_the_answer_in_words(example, options, said):
    table = cw.example(example)
    result = cw.validate(table, **BLADDER | options)
    text = words(centers_sections(result))
    assert said in text
    assert words(centers_sections(Validation.model_validate_json(result.model_dump_json()))) == text
    assert "Log-rank" in words(groups_sections(cw.compare_groups(table, **BLADDER | options)))


def test_competing_events_change_the_words_and_raise_the_event_free_rate():
    table = simulated_trial(3)
    table.loc[(table.event == 0) & (table.time < 7), "event"] = 2
    marked = cw.validate(table, **COLUMNS, event_values=1, competing_values=2, horizon=8)
    censored = cw.validate(table, **COLUMNS, event_values=1, horizon=8)
    assert "cause-specific hazard ratio" in words(centers_sections(marked))
    assert marked.new_center[0].hr_interval == censored.new_center[0].hr_interval
    assert marked.details.spread[0].event_free.value > censored.details.spread[0].event_free.value + 0.01


def test_hazards_that_cross_are_warned_of():
    table = simulated_trial(4, 1500)
    assert "changes over time" not in words(centers_sections(cw.validate(table, **COLUMNS)))
    table["time"] = np.where(table.x, 5 * (table.time / 5) ** 3, table.time)
    assert "clearly changes over time" in words(centers_sections(cw.validate(table, **COLUMNS)))


def test_a_coarse_result_streams_first_and_raising_cancels():
    table, updates = simulated_trial(5), []
    final = cw.validate(table, **COLUMNS, progress=updates.append)
    coarse = next(update.partial for update in updates if update.partial)
    assert coarse.details is None and "At a new center" in words(centers_sections(coarse))
    assert coarse.new_center[0].hr_interval == pytest.approx(final.new_center[0].hr_interval, rel=0.03)
    with pytest.raises(ZeroDivisionError):
        cw.validate(table, **COLUMNS, progress=lambda update: 1 / (update.partial is None))


def test_leaving_out_each_of_many_centers_equals_removing_its_rows():
    table = simulated_trial(7, 1200, 40)
    (term,) = cw.check_sensitivity(table, **COLUMNS).terms
    main = np.log(term.assumptions[0].new_center.interval)
    moves = [np.abs(np.log(each.new_center.interval) - main).max() for each in term.without]
    for center in np.argsort(moves)[[0, 20, 30, 36, 39]]:
        removed = cw.validate(table[table.center != center], **COLUMNS).new_center[0]
        assert term.without[center].new_center.interval == pytest.approx(removed.hr_interval, rel=0.003)
    assert sorted(moves)[30] > 0.01


def test_leaving_a_center_out_equals_removing_its_rows():
    table = simulated_trial(6, 500, 9)
    result = cw.check_sensitivity(table, **COLUMNS)
    (term,) = result.terms
    removed = cw.validate(table[table.center != 2], **COLUMNS).new_center[0]
    assert term.without[2].new_center.interval == pytest.approx(removed.hr_interval, rel=0.01)
    low, high = cw.validate(table, **COLUMNS, reference=1).new_center[0].hr_interval
    assert term.assumptions[-1].new_center.interval == pytest.approx((1 / high, 1 / low), rel=1e-3)
    none, *richer = result.models
    assert none.conditional_aic == pytest.approx(cw.compare_groups(table, **COLUMNS).cox.aic)
    assert [model.loglik for model in result.models] == sorted(model.loglik for model in (none, *richer))
    assert "Center only" in words(sensitivity_sections(result))


def _tiny_centers(table):
    extra = pd.DataFrame(
        {
            "time": [1, 2, 3, 4, 5.0],
            "event": [1, 0, 0, 1, 1],
            "center": [90, 91, 91, 92, 92],
            "x": [1, 0, 1, 1, 1],
        }
    )
    return pd.concat((table, extra), ignore_index=True)


HARD_BUT_ANSWERED = {
    "zero times": lambda t: t.assign(time=t.time.where(t.index % 9 > 0, 0)),
    "centers with one patient, no events or one group": _tiny_centers,
    "two centers": lambda t: t.assign(center=t.center % 2),
    "three centers": lambda t: t.assign(center=t.center % 3),
    "all times tied": lambda t: t.assign(time=1.0),
    "all times zero": lambda t: t.assign(time=0.0),
    "pairs as centers": lambda t: t.assign(center=t.index // 2),
    "few events": lambda t: t.assign(event=t.event * (t.index < 45), center=t.center % 3),
    "a center that reverses the index": lambda t: t.assign(
        center=t.center % 2, time=t.time * np.where((t.center % 2) == t.x, 1e-3, 1)
    ),
    "an overwhelming index": lambda t: t.assign(time=t.time * np.where(t.x, 0.04, 1)),
    "centers that share no risk set": lambda t: t.assign(
        time=t.time + 20 * (t.center % 4), center=t.center % 4
    ),
}
REFUSED = {
    "one center": (lambda t: t.assign(center=1), {}, "one center"),
    "no events": (lambda t: t.assign(event=0), {}, "event"),
    "no events in a group": (
        lambda t: t.assign(event=t.event * t.x),
        {},
        "No patient in the group “x = 0” had the event",
    ),
    "an empty group": (lambda t: t, {"cutpoints": 5}, "No patient is in the group “≥ 5”"),
    "one group a center": (lambda t: t.assign(x=t.center % 2), {}, "same for all patients of a center"),
    "a constant index": (lambda t: t.assign(x=1), {}, "same for every patient"),
    "negative times": (lambda t: t.assign(time=t.time - 0.5), {}, "negative"),
    "too many strata": (lambda t: t.assign(pair=t.index % 201), {"strata": "pair"}, "at most 200 strata"),
    "centers as strata": (lambda t: t.assign(site=t.center), {"strata": "site"}, "single center"),
    "groups that never overlap": (lambda t: t.assign(time=t.time + 20 * t.x), {}, "monotone"),
}


@pytest.mark.parametrize("name", HARD_BUT_ANSWERED)
def test_hard_data_gets_an_answer(name):
    table = HARD_BUT_ANSWERED[name](simulated_trial(7, 400))
    result = cw.validate(table, **COLUMNS)
    json.dumps(result.summary(), allow_nan=False)
    (new,) = result.new_center
    assert new.hr_interval[0] < new.average.interval[0] < new.average.interval[1] < new.hr_interval[1]
    assert result.patients == len(table)
    words((*centers_sections(result), *groups_sections(cw.compare_groups(table, **COLUMNS))))


@pytest.mark.parametrize("name", REFUSED)
def test_impossible_data_gets_its_reason(name):
    change, options, reason = REFUSED[name]
    with pytest.raises(cw.CenterwiseError, match=reason):
        cw.validate(change(simulated_trial(7, 400)), **COLUMNS, **options)


def test_a_value_equal_to_a_cutpoint_goes_to_the_higher_group():
    table = simulated_trial(8).assign(x=lambda t: np.where(t.x, 0.7 + 0.1, np.where(t.index % 2, 0.1, 0.2)))
    low, high = cw.compare_groups(table, **COLUMNS, cutpoints=0.8).groups
    assert (low.label, high.label, high.patients) == ("< 0.8", "≥ 0.8", (table.x > 0.5).sum())
