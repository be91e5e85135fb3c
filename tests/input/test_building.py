"""From any table to a cohort, or to a message that names the cause."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import centerwise as cw
from centerwise.data.building import build_cohort
from centerwise.data.covariates import covariate_matrix
from centerwise.data.keywords import cohort_spec
from centerwise.data.specification import CohortSpec
from centerwise.models.cox import cohort_risk_sets, fit_cox
from tests.shared import reference, shared_file


def build(columns, required=(), optional=(), **keywords):
    size = len(next(iter(columns.values())))
    table = pd.DataFrame({"t": np.arange(1.0, size + 1), "e": 1 - np.arange(size) % 2} | columns)
    defaults = {"time": None if "start" in keywords else "t", "event": "e"}
    return build_cohort(table, cohort_spec(**defaults | keywords), required=required, optional=optional)


def refused(message, columns, **keywords):
    with pytest.raises(cw.InputError, match=message):
        build(columns, **keywords)


@pytest.mark.parametrize(
    "values",
    [
        [1, 0, 1],
        [True, False, True],
        ["yes", "No", "YES "],
        ["Dead", "alive", "dead"],
        pd.array([1, 0, 1], "Int8"),
        pd.Categorical(["Event", "Censored", "Event"]),
        np.array([1, "0", 1.0], dtype=object),
    ],
)
def test_event_codings_with_one_reading(values):
    assert build({"e": values}).status.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("status", [1, 2, 2]),
        ("status", [0, 1, 2]),
        ("status", ["Alive", "Relapse", "Dead"]),
        ("censored", [0, 1, 1]),
        ("isCensored", [True, False, False]),
        ("os_cens", ["yes", "no", "no"]),
        ("CNSR", [0, 1, 1]),
        ("alive", [0, 1, 1]),
        ("event_free", [0, 1, 1]),
    ],
)
def test_other_codings_are_refused_with_values_counts_and_the_option(name, values):
    refused(r"\(1 row\).*--event-value \(event_values= in Python\)", {name: values}, event=name)


def test_named_event_values():
    columns = {"e": ["relapse", "Death", "well", "transplant", None]}
    cohort = build(columns, event_values=["Relapse", "death"], competing_values="transplant")
    assert cohort.status.tolist() == [1, 1, 0, 2]
    assert "“well” (1 row) as censored" in cohort.notes[0]
    assert build({"censored": [0, 1]}, event="censored", event_values=0).status.tolist() == [1, 0]
    assert build({"uncens": [0, 1]}, event="uncens").status.tolist() == [0, 1]
    refused("No row has the event value “deth”", columns, event_values=["relapse", "deth"])
    refused("both the event and a competing", columns, event_values="death", competing_values="death")
    refused("“9” .* code for a missing", {"e": [0, 1, 9]}, event_values=1)
    refused("“Unknown” .* code for a missing", {"e": ["Dead", "Alive", "Unknown"]}, event_values="Dead")


def test_a_subgroup_does_not_change_the_coding():
    refused("either can be the event", {"e": [1, 1, 2], "x": [0, 0, 1]}, where="x = 0")


def test_adam_needs_one_parameter():
    columns = {"USUBJID": list("aabb"), "PARAMCD": ["OS", "PFS"] * 2, "CNSR": [0, 1, 2, 0]}
    refused("several endpoints.*“OS” .2 rows.*--parameter", columns, event="CNSR")
    cohort = build(columns, event="CNSR", parameter="os")
    assert (cohort.time.tolist(), cohort.status.tolist()) == ([1, 3], [1, 0])


def test_zero_times_are_kept_and_rounding_errors_tied():
    cohort = build({"t": [0, 0.3, 0.1 + 0.2, 0.3001, 1e-12]})
    assert cohort.time.tolist() == [0, 0.3, 0.3, 0.3001, 1e-12]


def test_negative_times_are_listed():
    refused(r"2 rows: row 2 \(-3\) and row 3 \(-0.5\).*--drop-negative-times", {"t": [1, -3, -0.5]})
    flow = build({"t": [1, -3, -0.5]}, drop_negative_times=True).flow
    assert [(part.reason, part.rows) for part in flow.exclusions] == [("Negative time", 2)]


def test_the_order_of_dates_is_asked_unless_the_data_settle_it():
    dates = {"a": ["01/02/2020", "01/01/2020"], "b": ["03/02/2020", "01/03/2020"]}
    refused("“01/02/2020” can be read day first or month first.*--date-order", dates, start="a", end="b")
    assert build(dates, start="a", end="b", date_order="day-first").time.tolist() == [2, 60]
    assert build(dates, start="a", end="b", date_order="month-first").time.tolist() == [60, 2]
    dates["b"][1] = "01/15/2020"
    assert build(dates, start="a", end="b", unit="weeks").time.tolist() == [60 / 7, 2]
    refused("in day-first order, but has “01/15/2020”", dates, start="a", end="b", date_order="day-first")


@pytest.mark.parametrize("bad", ["31/02/2020", "ongoing", "9999-12-31", "now", "2020"])
def test_what_is_no_date_is_named(bad):
    refused(
        f"should hold dates.*“{bad}”", {"a": ["2020-01-01"] * 2, "b": ["2020-02-01", bad]}, start="a", end="b"
    )


def test_dates_half_converted_by_a_spreadsheet_are_refused():
    ends = [f"2021-0{month}-03" for month in range(1, 7)] + ["25/03/2021"]
    refused("swapped day and month", {"a": ["2020-01-01"] * 7, "b": ends}, start="a", end="b")


def test_dates_and_durations_of_pandas():
    start = pd.to_datetime(["2020-01-01 18:00", "2020-01-01 06:00"])
    assert build({"a": start, "b": start + pd.Timedelta(hours=36)}, start="a", end="b").time.tolist() == [
        1.5,
        1.5,
    ]
    assert build({"a": start, "b": [datetime.date(2020, 1, 1)] * 2}, start="a", end="b").time.tolist() == [
        0,
        0,
    ]
    cohort = build({"t": pd.to_timedelta([12, 48], unit="h")})
    assert (cohort.time.tolist(), cohort.unit) == ([0.5, 2], "days")
    refused("holds dates, not durations", {"t": start})


def test_delayed_entry_and_a_horizon():
    cohort = build({"t": [5, 9, 2, 9, 4], "e": [1] * 5, "in": [0, 1, 2, 6, None]}, entry="in", censor_at=5)
    assert (cohort.entry.tolist(), cohort.time.tolist(), cohort.status.tolist()) == ([0, 1], [5, 5], [1, 0])
    assert [part.rows for part in cohort.flow.exclusions] == [1, 1, 1]
    dates = {"a": ["2020-01-01"], "b": ["2020-01-31"], "in": ["2020-01-11"]}
    assert build(dates, start="a", end="b", entry="in").entry.tolist() == [10]


def test_the_flow_adds_up_and_counts_each_row_once():
    columns = {
        "t": [1, None, None, 4, 5, 6, 7, 8],
        "c": ["A", "A", None, None, "B", "B", "A", "A"],
        "age": [70, 70, 70, 70, 70, 50, None, 80],
        "size": [1, 1, 1, 1, None, 1, 1, 1],
        "lab": [None, 1, 1, 1, 1, 1, 1, 2],
    }
    cohort = build(columns, center="c", where="age >= 65", required=["size"], optional=["lab"])
    assert [(part.reason, part.rows) for part in cohort.flow.exclusions] == [
        ("Outside the filter: age ≥ 65", 1),
        ("Missing age, which a filter needs", 1),
        ("Missing time (t)", 2),
        ("Missing center (c)", 1),
        ("Missing size", 1),
    ]
    assert (cohort.flow.rows, cohort.flow.patients, cohort.rows.tolist()) == (8, 2, [0, 7])
    assert cohort.incomplete == {"A": 1, "B": 1}
    assert cohort.columns["lab"].isna().tolist() == [True, False]


def test_text_among_numbers_is_refused_until_settled():
    columns = {"crp": ["12", "<5", "7.5", "n/a"]}
    refused("“<5” .1 row.*--missing 'crp=<5'.*--recode", columns, index="crp")
    assert build(columns, index="crp", recode={"crp": {"<5": 2.5}}).index.values.tolist() == [12, 2.5, 7.5]
    assert build(columns, index="crp", missing={"crp": "<5"}).index.values.tolist() == [12, 7.5]
    assert build(columns, index="crp", categorical="crp").index.levels == ("<5", "7.5", "12")
    refused("“inf”", {"x": [1, np.inf]}, index="x")


@pytest.mark.parametrize("values", [[50, 70, 999], [0, 1, 9], [50, 70, -1], [-2, 3, -99], [1, 3, 88]])
def test_likely_missing_codes_are_refused_until_settled(values):
    code = values[-1]
    refused(f"“{code}” .1 row.*--missing x={code}", {"x": values}, index="x")
    assert build({"x": values}, index="x", missing={"x": code}).flow.patients == 2
    assert build({"x": values}, index="x", recode={"x": {code: code}}).flow.patients == 3


@pytest.mark.parametrize("values", [[40, 90, 99], [-1, 0, 1], [0, 6, 9], [3, 999, 1200], [-9, -4, 5]])
def test_real_values_are_not_taken_for_codes(values):
    assert build({"x": values}, index="x").index.values.tolist() == values


def test_repeated_ids():
    columns = {"Patient ID": [1, 2, 1], "c": ["A", "A", "B"]}
    refused("rows 1 and 3.*one row for each patient", columns)
    refused("rows 1 and 3", {"code": list("xyx")}, patient="code")
    assert build(columns, center="c").flow.patients == 3
    assert build(columns, allow_repeated_ids=True).flow.patients == 3


def test_centers_are_joined_and_ordered_whatever_the_row_order():
    names = ["Site 10", "site  2", "Site 2", "SITE 2 ", "Site 2", "Århus", "Basel"]
    for order in (names, names[::-1]):
        cohort = build({"c": order}, center="c")
        assert cohort.center.labels == ("Århus", "Basel", "Site 2", "Site 10")
        assert "differ only by case or spaces" in cohort.notes[0]


def test_too_many_centers():
    refused("looks like a patient id", {"c": np.arange(50)}, center="c")
    refused("limit is 2,000 centers", {"c": np.arange(6003) // 3}, center="c")
    assert len(build({"c": np.arange(6000) // 3}, center="c").center.labels) == 2000


def test_coded_centers_are_named_nowhere():
    columns = {"c": ["Paris", "Lyon", "Lyon", "Nice", "lyon", "Lutetia", "Lyon"]}
    keywords = {"where": "c != Nice", "recode": {"c": {"Lutetia": "Paris"}}, "strata": "c", "optional": ["c"]}
    cohort = build(columns, center="c", code_centers=True, **keywords)
    assert [cohort.center.labels[code] for code in cohort.center.codes] == [
        "C02",
        "C01",
        "C01",
        "C01",
        "C02",
        "C01",
    ]
    assert not any(name.lower() in repr(cohort).lower() for name in columns["c"])


def test_scores():
    columns = {"stage": ["Ta", "T1", "T2", None], "age": [50, 60, 70, 80], "bili": [1, np.e, 1, 1]}
    terms = ["2 * stage = t1 | T2", "0.5 * age", "-1 * log(bili)", "age ≥ 70"]
    cohort = build(columns, score=terms, score_constant=-25, score_cap=12)
    assert cohort.index.values.tolist() == [0, 6, 12]
    refused("No row of column “stage” is “T3”", columns, score="stage = T3")
    refused("should hold numbers", columns, score="stage > 1")
    refused("no logarithm", {"x": [0, 1]}, score="1 * log(x)")
    refused("code for a missing", {"grade": [1, 2, 9]}, score="grade = 2")
    refused("no column “__import__", columns, score="__import__('os').getcwd()")


def test_allard_index_matches_r():
    table, expected = cw.read(shared_file("data/bladder.csv")), reference("multicentre_bladder_allard")
    terms = ["NOTUM > 0", "TUM3CM = 1", "TLOCC = 1", "GLOCAL = 1 | 2"]
    cohort = build_cohort(table, cohort_spec(time="surtime", event="status", event_values=1, score=terms))
    poor = (cohort.index.values >= 1).astype(float)
    assert (poor.sum(), cohort.event.sum()) == (expected["counts"]["x1"], expected["counts"]["events"])
    fit = fit_cox(cohort_risk_sets(cohort)[0], poor[:, None], ("x",))
    assert fit.coefficients[0] == pytest.approx(expected["coxph"]["efron"]["coef"]["x"], abs=1e-6)


def test_an_index_that_runs_the_other_way_is_pointed_out_and_not_flipped():
    rng = np.random.default_rng(1)
    fitness = rng.normal(size=200)
    columns = {"x": fitness, "t": rng.exponential(np.exp(fitness))}
    cohort = build(columns, index="x")
    assert "declared to be worse, but here it goes with fewer events" in cohort.notes[0]
    assert np.array_equal(cohort.index.values, fitness)
    assert not build(columns, index="x", higher_is_worse=False).notes
    assert not build(columns, index="x", role="treatment").notes


def test_any_dataframe():
    table = pd.DataFrame(
        {0: [Decimal("1.5"), Decimal(2)], "E": [1, 0], "x": np.float32([2.1, 3]), "notes": [[1], [2]]},
        index=["b", "b"],
    )
    before = table.copy()
    cohort = build_cohort(table, cohort_spec(time="0", event="e", index="x", censor_at=1.7))
    assert (cohort.time.tolist(), cohort.index.values.tolist()) == ([1.5, 1.7], [2.1, 3])
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("message", "columns", "keywords"),
    [
        ("no column “centre”. Did you mean “center”", {"center": [1]}, {"center": "centre"}),
        ("no rows", {"x": []}, {}),
        ("None of the 2 patients had the event", {"e": [0, 0]}, {}),
        ("No patient is left.*Missing index", {"x": [np.nan]}, {"index": "x"}),
        ("No patient is left.*x > 5", {"x": [1]}, {"where": "x > 5"}),
        ("both the event and the index", {"x": [1]}, {"index": "e"}),
        ("cannot say who had the event", {"e": np.arange(40)}, {}),
        ("lists or records", {"x": [[1], [2]]}, {"index": "x"}),
        ("101 categories", {"x": [f"a{n}" for n in range(101)]}, {"covariates": "x"}),
        ("either a time column, or a start", {"x": [1]}, {"time": None}),
        ("Option “censor_at”.*greater than 0", {"x": [1]}, {"censor_at": 0}),
        ("no option “centre”", {"x": [1]}, {"centre": "x"}),
        ("is no condition", {"x": [1]}, {"where": "x"}),
    ],
)
def test_plain_messages(message, columns, keywords):
    refused(message, columns, **keywords)


def test_covariates_and_subsets():
    columns = {"arm": ["b", "a", "c", "a"], "age": [50, 60, 70, 80], "c": [3, 1, 2, 2]}
    cohort = build(columns, covariates=["arm", "age"], center="c", index="arm")
    matrix, names = covariate_matrix(cohort)
    assert names == ("arm: b vs a", "arm: c vs a", "age")
    assert matrix.tolist() == [[1, 0, 50], [0, 0, 60], [0, 1, 70], [0, 0, 80]] and matrix.flags.c_contiguous
    part = cohort.subset([True, False, True, False])
    assert (part.center.labels, part.center.codes.tolist(), part.index.levels) == (
        ("2", "3"),
        [1, 0],
        ("b", "c"),
    )
    assert covariate_matrix(part)[1] == ("arm: c vs b", "age")
    assert (part.rows.tolist(), part.flow.patients, part.flow.exclusions[-1].rows) == ([0, 2], 2, 2)


def test_a_specification_survives_json():
    spec = cohort_spec(time="t", event="e", score=["a > 1", "2 * b"], where="c = x | y", missing={"a": 9})
    assert CohortSpec.model_validate_json(spec.model_dump_json()) == spec


@pytest.mark.parametrize(("term", "coefficient"), [("−0.5 * age", -0.5), ("0,035 * age", 0.035)])
def test_a_coefficient_as_a_paper_prints_it(term, coefficient):
    assert cohort_spec(time="t", event="e", score=term).index.terms[0].coefficient == coefficient
