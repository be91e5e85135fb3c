import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from numpy.testing import assert_allclose

import centerwise as cw
from centerwise.analysis.cohorts import cohort_of, with_score_as_index
from centerwise.analysis.examples import example_specification
from centerwise.data.specification import IndexSpec
from centerwise.data.timeline import time_words
from centerwise.development.bedside import Case, outlook
from centerwise.development.equation import spreadsheet, written
from centerwise.development.nomogram import nomogram
from centerwise.errors import InputError
from centerwise.report.blocks import Answer, Chart, Note
from centerwise.report.calculator import patient_sections, provenance
from centerwise.report.calculator_model import model_sections
from tests.development.frozen import DEATH, KINDS, example_model, frozen, simulated, trial_model, true_risk

PATIENT = {"age": 63.5, "bili": 4.2, "sex": "m", "stage": "3", "trt": 2, "albumin": 3.1, "protime": 11.5}
PATIENT |= {"platelet": 180, "edema": "0.5", "x": 0.8, "arm": "drug"}
FUNCTIONS = {
    "EXP": np.exp,
    "LN": np.log,
    "MAX": max,
    "SUM": np.sum,
    "IF": lambda test, yes, no: yes if test else no,
}
FUNCTIONS["SUMPRODUCT"] = lambda *arrays: np.sum(np.prod(arrays, axis=0))


def case_for(model, **question):
    return Case({each.name: PATIENT[each.name] for each in model.inputs}, **question)


def calculated(text, changes=()):
    """Column B by the label in column A, worked out from the pasted text alone as a spreadsheet would."""
    rows = [line.split("\t") for line in text.split("\n")]
    for row in rows:
        if row[0] in changes and not row[1].startswith("="):
            row[1] = str(changes[row[0]])
    known = {}

    def cell(column, row):
        if (column, row) not in known:
            formula = (
                rows[row - 1]["ABCDE".index(column)].removeprefix("=").replace("^", "**").replace("=", "==")
            )
            formula = re.sub(r"([A-E])(\d+):\1(\d+)", r"cells('\1',\2,\3)", formula)
            formula = re.sub(r"\b([A-E])(\d+)", r"cell('\1',\2)", formula)
            known[column, row] = eval(formula, FUNCTIONS | {"cell": cell, "cells": cells})
        return known[column, row]

    def cells(column, first, last):
        return np.array([cell(column, row) for row in range(first, last + 1)])

    return {row[0]: cell("B", number) for number, row in enumerate(rows, 1) if row[1:] and row[1][0] == "="}


@pytest.mark.parametrize(
    "kind, center", [*((kind, None) for kind in KINDS), ("gamma", "C3"), ("competing and normal", "C3")]
)
def test_the_printed_spreadsheet_gives_the_calculators_risk(kind, center):
    model = example_model(kind)
    result = outlook(model, case_for(model, center=center))
    text, when = spreadsheet(model, result), time_words(result.time, model.unit)
    assert calculated(text)[when] == pytest.approx(result.course.risk.value, abs=1e-8)
    assert calculated(text)["Risk score"] == pytest.approx(result.score, abs=1e-7)

    typed, changed = (
        ({"x": -1, "arm": 1}, {"x": -1, "arm": "control"})
        if model.centers
        else ({"age": 35, "sex": 1}, {"age": 35, "sex": "f"})
    )
    other = outlook(model, Case(result.values | changed, result.time, center))
    assert calculated(text, typed)[when] == pytest.approx(other.course.risk.value, abs=1e-8)


def test_the_written_equation_gives_the_score():
    model = example_model("terms")
    formula = written(model).split("\n\n")[0].removeprefix("score =").replace("\n", "").replace("^", "**")
    formula = re.sub(r"\[(\w+) is (\w+)\]", r"(\1 == '\2')", formula)
    assert eval(formula, FUNCTIONS | PATIENT) == pytest.approx(
        outlook(model, case_for(model)).score, abs=1e-7
    )


def test_names_and_levels_stay_text():
    name = '=HYPERLINK("x")\t<b>'
    table = cw.example("pbc").assign(**{name: lambda t: t.sex.map({"f": "=1+1", "m": "<a href='x'>"})})
    model = frozen(table, DEATH, {name: "linear", "age": "linear"}, treatment=name)
    result = outlook(model, Case())
    formulas = [cell for cell in re.split("[\t\n]", spreadsheet(model, result)) if cell.startswith("=")]
    assert not any("HYPERLINK" in cell or "1+1" in cell for cell in formulas)
    figures = str(
        [b.figure for s in patient_sections(model, result) for b in s.blocks if isinstance(b, Chart)]
    )
    assert "<a" not in figures and "<b>" not in figures


def test_the_nomograms_points_add_up_to_the_score():
    model = example_model("terms")
    result = outlook(model, case_for(model))
    drawn = nomogram(model, result.values)
    marks = [scale.mark for scale in drawn.scales if scale.mark is not None]
    assert len(marks) == len(model.predictors)
    assert drawn.intercept + drawn.slope * sum(marks) == pytest.approx(result.score)
    assert max(scale.reach[1] for scale in drawn.scales) == pytest.approx(100)
    stage = next(scale for scale in drawn.scales if scale.name == "stage")
    assert stage.points[stage.labels.index("3")] == pytest.approx(stage.mark)


def test_the_benefit_of_treatment_covers_the_truth():
    without, given = true_risk(5, 0.8, 0), true_risk(5, 0.8, 1)
    benefits = [
        outlook(trial_model(simulated(seed, 500)[0]), Case({"x": 0.8}, 5)).benefit for seed in range(100)
    ]
    for measure, truth in (("absolute", without - given), ("relative", 1 - given / without)):
        estimates = [getattr(benefit, measure) for benefit in benefits]
        assert np.mean([each.value for each in estimates]) == pytest.approx(truth, rel=0.08)
        assert 0.89 <= np.mean([each.interval[0] < truth < each.interval[1] for each in estimates]) < 1


def test_the_words_and_the_icons_agree_with_the_risks():
    model = trial_model(simulated(7)[0])
    without, given = model.risk(pd.DataFrame({"x": 0.8, "arm": ["control", "drug"]}), 5).risk
    blocks = patient_sections(model, outlook(model, case_for(model, time=5)))[0].blocks
    assert blocks[0].headline == f"This patient’s risk of death by 5 years is {given:.0%} with arm = drug."
    assert {stat.label: stat.value for stat in blocks[1].stats} == {
        "Absolute risk reduction": f"{100 * (without - given):.1f} points",
        "Relative risk reduction": f"{1 - given / without:.0%}",
        "Number needed to treat": f"{np.ceil(1 / (without - given)):.0f}",
    }
    icons = [len(trace["x"]) for trace in blocks[2].figure["data"]]
    assert np.cumsum(icons).tolist() == [round(100 * given), round(100 * without), 100]
    reverse = patient_sections(model, outlook(model, case_for(model, time=5, control="drug")))[0].blocks[1]
    assert (reverse.stats[2].label, reverse.tone) == ("Number needed to harm", "bad")


def test_a_treatment_with_no_clear_effect_is_not_called_better():
    model = example_model("terms")
    benefit = patient_sections(model, outlook(model, Case()))[0].blocks[1]
    assert "does not show which is better" in benefit.details[0]


def test_extrapolation_and_values_not_entered_are_pointed_out():
    model = example_model("strata")
    answer, warning, *_ = patient_sections(model, outlook(model, Case({"age": "95", "bili": "1,5"})))[
        0
    ].blocks
    assert isinstance(answer, Answer) and isinstance(warning, Note)
    assert "taken as typical of the study: sex f, edema 0." in answer.details[0]
    assert "“age” is 95, outside the range" in warning.text and "bili" not in warning.text


@pytest.mark.parametrize(
    "values, message",
    [
        ({"age": "6o"}, "“age” must be a number"),
        ({"age": "1,500"}, "thousands"),
        ({"age": 6500}, "too extreme.*“age”"),
        ({"agee": 1}, "no predictor “agee”"),
    ],
)
def test_a_slip_of_the_finger_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        outlook(example_model("strata"), Case(values))


@pytest.mark.parametrize("kind", KINDS)
def test_every_figure_is_valid_and_no_text_is_nan(kind):
    model = example_model(kind)
    wild = [Case({model.inputs[0].name: value}) for value in (-12, 12)]
    for section in (
        *model_sections(model),
        *(s for case in wild for s in patient_sections(model, outlook(model, case))),
    ):
        for block in section.blocks:
            assert (
                go.Figure(block.figure).data
                if isinstance(block, Chart)
                else not re.search(r"\b(nan|inf)\b", str(block))
            )


def test_the_score_becomes_the_index_until_another_is_chosen():
    table, model = cw.example("pbc"), example_model("terms")
    chosen = with_score_as_index(example_specification("pbc"), model)
    reloaded = cw.Specification.model_validate_json(chosen.model_dump_json())
    assert hash(reloaded) == hash(chosen) and reloaded.groups.cutpoints == ()
    cohort, complete = cohort_of(table, reloaded), table.dropna(subset=model.terms.columns)
    assert cohort.index.developed_here
    assert_allclose(cohort.index.values, model.score(complete), atol=1e-11)
    assert sum(part.rows for part in cohort.flow.exclusions) == len(table) - len(complete)
    other = chosen.model_copy(
        update={"cohort": chosen.cohort.model_copy(update={"index": IndexSpec(column="age")})}
    )
    assert not cohort_of(table, other).index.developed_here and len(cohort_of(table, other).time) == 418


@pytest.mark.parametrize(
    "time, unit, words",
    [
        (1826, "days", "5 years"),
        (1825, "days", "5 years"),
        (365, "days", "1 year"),
        (183, "days", "6 months"),
        (30, "days", "30 days"),
        (90, "days", "90 days"),
        (0.5, "years", "6 months"),
        (1000, None, "time 1000"),
    ],
)
def test_times_in_words(time, unit, words):
    assert time_words(time, unit) == words


@pytest.mark.parametrize(
    ("outcome", "noun"),
    [("recur", "recurrence"), ("status = Dead", "death"), ("event", "the event"), ("death = 0", "the event")],
)
def test_the_event_gets_a_noun_only_where_its_coding_plainly_gives_one(outcome, noun):
    model = example_model("strata").model_copy(update={"outcome": outcome})
    assert f"risk of {noun} by" in patient_sections(model, outlook(model, Case()))[0].blocks[0].headline
    assert f"“{outcome}”" in provenance(model)


def test_long_follow_up_still_offers_the_risk_by_one_and_five_years():
    options = {"time": "rtime", "event": "recur", "unit": "days", "predictors": ["age"], "bootstrap": 0}
    model = cw.develop(cw.example("rotterdam"), **options).model
    assert model.landmarks[:7] == (365, 730, 1096, 1461, 1826, 2192, 2922)
    assert set(model.landmarks) <= set(model.times)
