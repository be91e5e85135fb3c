"""Each verdict in plain words follows from what a simulated trial was made to hold."""

import numpy as np
import pandas as pd
import pytest

import centerwise as cw
from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.groups import center_curves
from centerwise.analysis.keywords import specification_from
from centerwise.data.level_order import level_order
from centerwise.development.bedside import Case, outlook
from centerwise.report.centers import centers_sections
from centerwise.report.groups import groups_sections
from centerwise.report.own_center import own_center_blocks
from centerwise.report.performance import performance_sections
from centerwise.report.sensitivity import sensitivity_sections

COLUMNS = {"time": "time", "event": "event", "center": "center"}


def trial(log_hazard, patients=1200):
    """The log hazard is a function of a standard normal x, the same at each of 20 centers."""
    rng = np.random.default_rng(1)
    x, center = rng.normal(size=patients), np.arange(patients) % 20
    time = rng.exponential(np.exp(-log_hazard(x) - rng.normal(0, 0.3, 20)[center]))
    return pd.DataFrame({"time": np.minimum(time, 1), "event": time < 1, "center": center, "x": x})


def opening(table, **options):
    """The answer across centers, and the cautions below it."""
    answer, *notes = centers_sections(cw.validate(table, **COLUMNS, **options))[0].blocks
    return answer, " ".join(note.text for note in notes)


def at_one_center(table, **options):
    specification = specification_from(table, None, COLUMNS | options)
    curves = center_curves(cohort_of(table, specification), specification.groups, 3)
    return own_center_blocks(cw.validate(table, specification), curves)[0]


def pooled(table, **options):
    return groups_sections(cw.compare_groups(table, **COLUMNS, **options))[0].blocks[0]


@pytest.mark.parametrize("reference", [0, 1, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_index_whose_middle_group_fares_worst_does_not_hold(reference, sign):
    table = trial(lambda x: np.array([0, 2, 1.2])[np.digitize(sign * x, [-0.5, 0.5])])
    options = {"index": "x", "cutpoints": [-0.5, 0.5], "reference": reference, "higher_is_worse": sign > 0}
    assert "not in the order" in pooled(table, **options).headline
    answer, _ = opening(table, **options)
    assert answer.tone != "good" and any("The group" in detail for detail in answer.details)
    assert at_one_center(table, **options).tone != "good"


def test_a_skewed_index_or_a_mistyped_value_is_not_summed_up_by_one_ratio():
    table = trial(lambda x: 0.6 * x)
    answer, notes = opening(table, index="x")
    assert answer.tone == "good" and not notes
    answer, notes = opening(table.assign(x=np.exp(1.5 * table.x)), index="x")
    assert "does not describe" in answer.headline and "logarithm" in notes and "over time" not in notes
    assert at_one_center(table, index="x").tone == "good"
    assert at_one_center(table.assign(x=np.exp(1.5 * table.x)), index="x").tone == "caution"
    table.loc[table.time.idxmax(), "x"] = 4321
    answer, notes = opening(table, index="x")
    assert answer.tone == "caution" and "One patient's value" in notes
    assert "The groups differ" in pooled(table, index="x").headline


def test_hazards_that_change_over_time_in_several_groups_get_one_warning():
    table = trial(lambda x: 0 * x)
    table["time"] = table.time ** np.where(table.x < -0.5, 0.5, 2)
    _, notes = opening(table, index="x", cutpoints=[-0.5, 0.5])
    assert (
        notes.count("over time") == 1
        and "“-0.5 to < 0.5 vs < -0.5”" in notes
        and "“≥ 0.5 vs < -0.5”" in notes
    )


def test_a_doubt_that_stands_under_every_change_is_not_shown_as_good_news():
    def answer(log_hr):
        table = trial(lambda x: log_hr * (x > 0))
        return sensitivity_sections(cw.check_sensitivity(table, **COLUMNS, index="x", cutpoints=[0]))[
            0
        ].blocks[0]

    assert answer(1.5).tone == "good"
    assert answer(0).tone == answer(-1.5).tone == "neutral" and "doubt" in answer(0).headline


def test_a_center_that_cannot_be_spared_is_not_said_to_change_the_range():
    table = trial(lambda x: 0.3 * (x > 0)).eval("center = center % 2")
    result = cw.check_sensitivity(table, **COLUMNS, index="x", cutpoints=[0])
    words = " ".join(sensitivity_sections(result)[0].blocks[0].details)
    assert "not without" not in words and "Without center 0 or center 1, too little is left" in words


def test_ranking_is_said_to_be_within_a_center_where_the_overall_c_tells_another_story():
    table = trial(lambda x: 0.6 * x)
    table["sicker"] = table.groupby("center").event.transform("mean") * 30 + table.index // 20 % 2
    plain, confounded = (
        performance_sections(cw.assess(table, **COLUMNS, index=index))[0].blocks[0]
        for index in ("x", "sicker")
    )
    assert "within a center" not in plain.headline
    assert "not shown to rank patients within a center" in confounded.headline


def test_an_index_of_the_centers_themselves_is_named_as_the_cause():
    with pytest.raises(cw.FitError, match="same for all patients of a center"):
        opening(trial(lambda x: x).eval("large = center % 2"), index="large")


@pytest.mark.parametrize(
    "levels",
    [
        ("Low", "Intermediate", "High"),
        ("very low risk", "low risk", "high risk", "very high risk"),
        ("favorable", "intermediate", "adverse"),
        ("none", "mild", "moderate", "severe"),
        ("<=20", "20-50", ">50"),
        ("< 5 cm", "5 to 10 cm", "≥ 10 cm"),
        ("Placebo", "Aspirin", "Heparin"),
        ("Standard care", "Intensive care"),
        ("Site 2", "Site 10"),
        ("1a", "1b", "2a", "10"),
    ],
)
def test_levels_come_in_the_order_that_their_words_imply(levels):
    for given in (sorted(levels), levels[::-1]):
        assert tuple(given[position] for position in level_order(given)) == levels


def test_worded_risk_groups_rank_rightly_and_a_drug_is_compared_with_its_placebo():
    table = trial(lambda x: 0.6 * x)
    table["risk"] = np.array(["low", "intermediate", "high"])[np.digitize(table.x, [-0.5, 0.5])]
    assert cw.assess(table, **COLUMNS, index="risk").overall.harrell.value > 0.6
    table["arm"] = np.where(table.x < 0, "active", "placebo")
    model = cw.develop(table, **COLUMNS, predictors=["arm"], treatment="arm", bootstrap=0).model
    benefit = outlook(model, Case()).benefit
    assert benefit.control.level == "placebo" and benefit.absolute.interval[0] > 0
