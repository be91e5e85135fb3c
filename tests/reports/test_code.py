"""The code in a report gives the report's results, and coded centers are named nowhere."""

import ast
import re

import numpy as np
import pytest

import centerwise as cw
from centerwise.analysis.cohorts import with_score_as_index
from centerwise.analysis.findings import gather
from centerwise.analysis.provenance import Origin
from centerwise.analysis.report_keywords import whole_specification
from centerwise.data.specification import Condition
from centerwise.development.specification import ExternalSpec, SourceSpec
from centerwise.report.document import script_of
from centerwise.report.script import script, simulation_script
from centerwise.simulation.specification import Design, SimulationSpec
from tests.reports.exports import COLUMNS, HOSPITALS, every_export, named_trial, run

OUTCOME = {"time": "years", "event": "died"}
NAMES = re.compile("zwolle|isala|quimper|uppsala|olav|bingen|wroc|ljubljana|aarhus", re.IGNORECASE)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reproduced(table, specification, parts, file="trial.csv", **others):
    """The findings and their code, which has given the same results from the file."""
    table.to_csv("trial.csv", index=False)
    origin = Origin(title=file, file=file)
    findings = gather(cw.read("trial.csv"), specification, parts, origin, **others)
    variables, printed = run(code := script_of(findings))
    for part in findings.parts:
        assert variables[part].model_dump_json() == getattr(findings, part).model_dump_json(), part
    assert "Patients analyzed" in printed
    return findings, code


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        (
            COLUMNS | {"cutpoints": [2, 4], "reference": 1, "ties": "breslow", "covariates": "age", "threshold": 1.5}
            | {"where": ["age >= 45", "stage = I | II"], "missing": {"age": [50]}, "recode": {"score": {"5": 4}}}
            | {"group_rates": [0.6, 0.4, 0.2], "horizon": 2, "censor_at": 4.5, "smallest_group": 0.2, "seed": 3},
            ["groups", "scan", "centers", "performance"],
        ),
        (
            OUTCOME | {"score": ["stage = III", "2 * score > 2", "-0.5 * log(age)"], "score_name": "Mine"}
            | {"higher_is_worse": False, "score_constant": 1, "center": "site", "cutpoints": 0},
            ["groups", "sensitivity"],
        ),
        (
            OUTCOME | {"center": "site", "predictors": ["score", "stage"], "knots": {"age": [50, 60, 70]}}
            | {"references": {"stage": "II"}, "keep": "score", "interactions": "score:stage", "select": "p"}
            | {"alpha": 0.2, "bootstrap": 8, "folds": 3, "by_center": True, "shrink": True, "seed": 5},
            ["development"],
        ),
    ],
)  # fmt: skip
def test_keyword_calls_reproduce_every_result(options, parts):
    table = named_trial()
    _, code = reproduced(table, whole_specification(table, options), parts)
    assert "Specification" not in code


def test_a_developed_score_and_a_second_file_are_reproduced():
    table = named_trial()
    spec = whole_specification(
        table, OUTCOME | {"predictors": ["score", "stage"], "splines": "age", "bootstrap": 0}
    )
    second = named_trial(300).rename(columns={"age": "months"}).assign(months=lambda rows: 12 * rows.months)
    second.to_csv("second.csv", index=False)
    external = ExternalSpec(
        cohort=spec.cohort, sources=[SourceSpec(column="age", source="months", factor=1 / 12)]
    )
    spec = with_score_as_index(spec, cw.develop(table, spec).model).model_copy(update={"external": external})
    findings, _ = reproduced(table, spec, ["groups", "external"], second=cw.read("second.csv"))
    assert "developed on these same patients" in every_export(findings)["report"]


def test_a_second_file_that_was_an_example_needs_no_file():
    table = cw.example("rotterdam")
    spec = whole_specification(table, {"time": "dtime", "event": "death", "predictors": ["age"]})
    cohort = whole_specification(cw.example("gbsg"), {"time": "rfstime", "event": "status"}).cohort
    spec = spec.model_copy(update={"external": ExternalSpec(cohort=cohort)})
    chosen, uploaded = (Origin(second_example="gbsg", second_file=name) for name in ("", "mine.csv"))
    assert 'second = cw.example("gbsg")' in script(["external"], spec, chosen)
    assert 'second = cw.read("mine.csv")' in script(["external"], spec, uploaded)


def test_users_text_is_only_ever_a_literal():
    index, level = 'x"); print("ran") #\\', "I|II\u2028'''"
    table = named_trial().rename(columns={"score": index}).replace({"stage": {"I": level}})
    spec = whole_specification(table, COLUMNS | {"index": index, "cutpoints": 3})
    filters = (Condition(column="stage", operator="!=", values=(level,)),)
    spec = spec.model_copy(update={"cohort": spec.cohort.model_copy(update={"filters": filters})})
    findings, code = reproduced(table, spec, ["groups"])
    literals = {node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)}
    assert {index, level} <= literals
    assert "ran" not in literals
    assert findings.groups.flow.patients == (table.stage != level).sum()


def test_a_simulation_is_reproduced():
    spec = SimulationSpec(design=Design(center_sizes=(30,) * 14, log_hr=0.5), replicates=2, seed=9)
    variables, printed = run(simulation_script(spec))
    assert variables["simulation"].options == spec
    assert printed


def with_names_everywhere():
    table = named_trial()
    table.loc[table.index[table.site == "Zwolle Isala"][:9], "site"] = "Isala Klinieken"
    rng = np.random.default_rng(1)
    return table.assign(
        town=table.site.str.upper().replace({"ISALA KLINIEKEN": "ZWOLLE ISALA"}),
        region=table.site.where(table.site == "Quimper", "North"),
        referred_by=rng.choice([f"GP near {name}" for name in HOSPITALS[1:4]], len(table)),
        km_to_uppsala=rng.uniform(1, 90, len(table)).round(),
    )


def test_coded_centers_are_named_in_no_export():
    table = with_names_everywhere()
    options = COLUMNS | {
        **{"cutpoints": 3, "covariates": ["referred_by", "km_to_uppsala"], "strata": "region"},
        **{
            "where": ["site != aarhus", "town != WROCŁAW"],
            "recode": {"site": {"Isala Klinieken": "Zwolle Isala"}},
        },
        **{"missing": {"site": "Ljubljana"}, "predictors": ["score", "referred_by"], "frailty": "gamma"},
        **{"references": {"referred_by": "GP near Uppsala"}, "bootstrap": 0, "by_center": True},
    }
    parts = ["groups", "scan", "centers", "sensitivity", "performance", "development"]
    named = gather(table, whole_specification(table, options), ["centers", "development"], Origin())
    spec = whole_specification(table, options | {"code_centers": True})
    coded, _ = reproduced(table, spec, parts, file="Quimper and Uppsala.csv")

    assert all(NAMES.search(text) for text in every_export(named).values())
    for name, text in every_export(coded).items():
        assert not NAMES.findall(text), name
    assert coded.centers.new_center[0].hr_interval == pytest.approx(
        named.centers.new_center[0].hr_interval, rel=1e-5
    )
    assert coded.development.loglik == pytest.approx(named.development.loglik)
    on_the_page = cw.validate(table, spec)
    assert coded.centers.center_labels == on_the_page.center_labels
    assert coded.centers.fit.effects == pytest.approx(on_the_page.fit.effects, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"covariates": "age", "predictors": ["score", "site"], "references": {"site": "C02"}},
        {"predictors": ["score", "site"], "references": {"site": "Uppsala"}},
        {"index": None, "score": ["site = Quimper | Aarhus", "score > 2"], "score_name": "Quimper index"},
    ],
)
def test_each_use_of_the_center_column_is_coded(options):
    table = named_trial()
    spec = whole_specification(
        table, COLUMNS | {"cutpoints": 1, "code_centers": True, "bootstrap": 0} | options
    )
    findings, _ = reproduced(table, spec, ["development" if "predictors" in options else "groups"])
    assert not NAMES.findall(repr(every_export(findings)))


def test_a_range_of_numbered_centers_becomes_their_codes():
    table = cw.example("lung")
    options = {"time": "time", "event": "status", "event_values": 2, "center": "inst", "where": "inst < 12"}
    findings, code = reproduced(table, whole_specification(table, options | {"code_centers": True}), [])
    assert findings.patients.description.flow.patients == (table.inst < 12).sum()
    assert "inst < 12" not in code


def test_one_name_in_another_column_is_coded_but_a_catch_all_is_not():
    table = named_trial().replace({"site": {"Aarhus": "Other"}})
    table["source"] = np.tile(["Uppsala", "Other", "Self"], 160)
    findings = cw.write_report(table, None, **COLUMNS, cutpoints=3, code_centers=True, parts=[])
    exports = every_export(findings)
    assert not NAMES.findall(repr(exports))
    assert "source: Other" in exports["report"]


def test_centers_called_by_letters_leave_the_arms_alone():
    table = named_trial().assign(arm=np.tile(["A", "B"], 240))
    table["site"] = table.site.map(dict(zip(HOSPITALS, "ABCDEFGH", strict=True)))
    findings = cw.write_report(table, None, **COLUMNS | {"index": "arm"}, code_centers=True, parts=["groups"])
    assert [group.label for group in findings.groups.groups] == ["A", "B"]
