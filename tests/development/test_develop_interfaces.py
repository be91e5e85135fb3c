"""Messages, the report and `centerwise develop`."""

import json
import re

import numpy as np
import plotly.graph_objects as go
import pytest

import centerwise as cw
from centerwise.report.blocks import Chart, Table
from centerwise.report.development import development_sections
from centerwise.report.development_external import external_sections
from centerwise.report.development_methods import development_methods
from centerwise.report.development_plan import plan_sections
from centerwise_app.cli import main

PBC = {"time": "time", "event": "status", "event_values": 2, "bootstrap": 0}


@pytest.fixture(scope="module")
def pbc():
    table = cw.example("pbc")
    return table.assign(
        months=table.age * 12,
        order=-table.time.rank(),
        early=1 * ((table.time < 1000) & (table.status == 2)),
        ward=np.where((table.status == 0) & (table.id % 40 == 0), "a few", np.where(table.id % 2, "b", "c")),
        same=3,
        site=table.id // 30,
        noise=table.id * 37 % 11,
        code=[f"p{each}" for each in table.id],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictors": ["age", "months"]}, "effect of “months” cannot be estimated"),
        ({"predictors": ["age", "early"]}, "“early” is infinite or zero"),
        ({"predictors": ["age", "order"]}, "“order” is infinite or zero"),
        ({"predictors": ["age", "ward"]}, "level “a few” of “ward” has no event"),
        ({"predictors": ["age", "same"]}, "“same” does not vary"),
        ({"predictors": ["code"]}, "“code” has 418 levels"),
        ({"predictors": ["age", "status"]}, "“status” is part of the outcome"),
        ({"predictors": ["agee"]}, "no column “agee”"),
        ({"predictors": []}, "at least one predictor"),
        ({"splines": ["edema"]}, "“edema” has too few distinct values"),
        ({"splines": ["sex"]}, "“sex” holds categories"),
        ({"knots": {"age": [1, 2, 3]}}, "inner knots of “age”"),
        ({"splines": "age", "logs": "age"}, "“age” is given two forms"),
        ({"references": {"sex": "x"}}, "“sex” has no level “x”"),
        ({"predictors": "age", "interactions": "age:bili"}, "“bili” is in an interaction"),
        ({"predictors": "age", "treatment": "bili"}, "treatment “bili” must have two values"),
        ({"predictors": "sex", "strata": "sex"}, "both a predictor and the strata"),
        ({"predictors": "age", "frailty": "normal"}, "needs a center column"),
        ({"predictors": "age", "frailty": "gamma", "log_time": "age"}, "but not both"),
        ({"predictors": "age", "by_center": True}, "needs a center column"),
        ({"predictors": "age", "folds": 1}, "at least 2 folds"),
        ({"predictors": "chol", "impute": 1}, "at least 2 imputations"),
        ({"predictors": "age", "select": "lasso"}, "“lasso” is no way to select"),
        ({"predictors": "age", "horizon": 9000}, "beyond follow-up"),
        ({"predictors": "age", "bootstrap": -1}, "bootstrap"),
        ({"components": ["age", "sex"]}, "“sex” cannot enter a principal component"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_messages_name_the_term(pbc, options, message):
    with pytest.raises(cw.CenterwiseError, match=message.replace("“agee”", ".agee.")):
        cw.develop(pbc, **PBC | options)


@pytest.mark.parametrize(
    "options",
    [
        {
            "predictors": ["sex", "trt", "chol"],
            "splines": "age",
            "fp2": "bili",
            "treatment": "trt",
            "interactions": ["age:sex"],
            "impute": 2,
            "select": "aic",
            "shrink": True,
            "folds": 3,
            "holdout": 0.3,
        },
        {
            "predictors": ["age", "sex"],
            "center": "site",
            "frailty": "normal",
            "by_center": True,
            "select": "stepdown",
        },
        {
            "predictors": "age",
            "log_time": "age",
            "strata": "sex",
            "components": ["ast", "bili"],
            "competing_values": 1,
            "folds": 3,
        },
        {"predictors": "sex", "bootstrap": 0, "shrink": True},
        {"predictors": "noise", "select": "bic", "folds": 3, "holdout": 0.3},
        {"predictors": "noise", "select": "bic", "center": "site", "frailty": "normal", "by_center": True},
        {"predictors": "noise", "select": "bic", "center": "site", "frailty": "gamma"},
    ],
    ids=["everything", "frailty", "log time", "unvalidated", "empty", "empty normal", "empty gamma"],
)
def test_every_kind_of_model_is_stored_and_reported(pbc, options):
    result = cw.develop(pbc, **PBC | {"bootstrap": 4} | options)
    stored = type(result).model_validate_json(result.model_dump_json())
    assert stored.model_dump_json() == result.model_dump_json()
    sections = development_sections(stored) + plan_sections(stored.plan)
    if result.selected:
        sections += external_sections(
            cw.validate_model(stored.model, pbc, time="time", event="status", event_values=2)
        )
    blocks = [block for section in sections for block in section.blocks]
    keys = [block.key for block in blocks if isinstance(block, Chart | Table)]
    assert len(keys) == len(set(keys))
    for block in blocks:
        if isinstance(block, Chart):
            go.Figure(block.figure)
        else:
            assert not re.search(r"\b(nan|inf)\b", repr(block))


def test_units_and_the_order_of_rows_change_nothing(pbc):
    options = PBC | {"splines": "age", "fp2": "bili", "predictors": ["albumin", "sex"], "select": "aic"}
    other = pbc.sample(frac=1, random_state=0).assign(
        age=lambda d: d.age * 1e6, bili=lambda d: d.bili * 17.1, albumin=lambda d: d.albumin / 1e6 + 1
    )
    ours, theirs = cw.develop(pbc, **options), cw.develop(other, **options)
    assert (theirs.selected, theirs.aic) == (ours.selected, pytest.approx(ours.aic, abs=1e-6))


def test_a_second_file_in_other_names_codes_and_units_gives_the_same_answer(pbc):
    model = cw.develop(pbc, predictors=["age", "sex"], logs="bili", unit="days", **PBC).model
    outcome = {"event": "status", "event_values": 2}
    plain = cw.validate_model(model, pbc, time="time", **outcome).tested
    other = pbc.assign(years=pbc.time / 365.25, female=1 * (pbc.sex == "f"), bili=pbc.bili * 20)
    columns = {"age": {"source": "months", "factor": 1 / 12}, "bili": {"factor": 0.05}}
    columns["sex"] = {"source": "female", "recode": {0: "m", 1: "f"}}
    mapped = cw.validate_model(model, other, time="years", unit="years", columns=columns, **outcome)
    assert not mapped.cautions
    assert mapped.tested.c_index.value == pytest.approx(plain.c_index.value)
    assert mapped.tested.calibration.ratio.value == pytest.approx(plain.calibration.ratio.value)
    assert (
        "“bili” is outside the model's range"
        in cw.validate_model(model, other, time="time", **outcome).cautions[0]
    )
    with pytest.raises(cw.InputError, match="“female” in the second file has the value “1”"):
        cw.validate_model(model, other, time="time", columns={"sex": "female"}, **outcome)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["develop", *map(str, arguments)])
    return stop.value.code, capsys.readouterr()


def test_the_command_gives_the_numbers_of_the_api(tmp_path, capsys):
    for name in ("rotterdam", "gbsg"):
        cw.example(name).to_csv(tmp_path / f"{name}.csv", index=False)
    arguments = [
        tmp_path / "rotterdam.csv",
        "--time",
        "rtime",
        "--event",
        "recur",
        "--predictors",
        "age,size,er",
    ]
    arguments += [
        "--splines",
        "age",
        "--select",
        "aic",
        "--bootstrap",
        10,
        "--seed",
        5,
        "--save",
        tmp_path / "model.json",
    ]
    arguments += [
        "--external",
        tmp_path / "gbsg.csv",
        "--external-time",
        "rfstime",
        "--external-event",
        "status",
    ]
    arguments += ["--external-cut", "size=<=20,20.5,20-50,50.5,>50"]
    code, output = run(capsys, *arguments, "--json")
    printed = json.loads(output.out, parse_constant=pytest.fail)
    result = cw.develop(
        cw.example("rotterdam"),
        time="rtime",
        event="recur",
        predictors=["age", "size", "er"],
        splines=["age"],
        select="aic",
        bootstrap=10,
        seed=5,
    )
    assert code == 0
    for key in ("patients", "events", "coefficients", "loglik", "aic"):
        assert printed[key] == getattr(result, key)
    assert printed["selected"] == list(result.selected)
    for key in ("c_index", "slope"):
        assert printed["validation"][key] == dict(getattr(result.validation, key))
    tested = cw.validate_model(
        cw.load_model(tmp_path / "model.json"), cw.example("gbsg"), time="rfstime", event="status"
    ).tested
    assert printed["external"]["tested"]["c_index"]["value"] == pytest.approx(tested.c_index.value)

    code, output = run(capsys, *arguments, "--details")
    assert f"{result.validation.c_index.corrected:.3f}" in output.out
    assert "In 686 other patients" in output.out
    code, output = run(capsys, *arguments, "--knots", "age=2")
    assert code == 2
    assert "knots" in output.err


def test_a_second_file_in_days_is_not_quietly_read_in_the_models_years():
    pbc, outcome = cw.example("pbc"), {"time": "time", "event": "status", "event_values": 2}
    model = cw.develop(pbc.assign(time=pbc.time / 365.25), predictors=["age"], bootstrap=0, **outcome).model
    assert "Check the unit of time" in cw.validate_model(model, pbc, **outcome).cautions[0]


def test_the_order_of_the_rows_changes_nothing_where_no_times_are_tied():
    table = cw.example("pbc").assign(time=lambda d: d.time + d.id / 1000)
    options = {
        "time": "time",
        "event": "status",
        "event_values": 2,
        "predictors": ["age", "chol"],
        "impute": 2,
    }
    first, second = (cw.develop(each, bootstrap=5, **options) for each in (table, table[::-1]))
    assert first.validation == second.validation
    assert [each.row for each in first.checks.influential] == [
        419 - each.row for each in second.checks.influential
    ]


def test_the_methods_say_when_ties_cost_a_spline_its_knots():
    result = cw.develop(
        cw.example("rotterdam"), time="rtime", event="recur", splines=["age", "nodes"], bootstrap=0
    )
    sentences = [each for each in development_methods(result)["Model development"] if "Tied" in each]
    assert sentences == ["Tied values left “nodes” with 3 knots."]
