"""What a report says, and what it must never hold."""

import csv
import io
import json
import re

import pandas as pd
import pytest

import centerwise as cw
from centerwise.report.document import Document
from centerwise.report.methods import methods
from centerwise.report.sheets import csv_archive, workbook
from centerwise.report.tripod import checklist
from centerwise.report.webpage import webpage
from tests.reports.exports import COLUMNS, Report, every_export, named_trial, unzipped

PARTS = ["groups", "scan", "centers", "sensitivity", "performance", "development"]


@pytest.fixture(scope="module")
def table():
    table = named_trial()
    table.loc[:2, "score"] = None
    table.loc[5:11, "age"] = None
    table.loc[20, "site"] = "Lone"
    return table


@pytest.fixture(scope="module")
def findings(table):
    return cw.write_report(
        table, None, **COLUMNS, parts=PARTS, unit="years", cutpoints=3, data_driven=True, ties="breslow",
        covariates="stage", predictors=["score", "stage"], splines="age", select="bic", bootstrap=10, seed=42,
    )  # fmt: skip


@pytest.fixture(scope="module")
def report(findings):
    return Report(webpage(Document.of(findings)))


def test_it_opens_with_the_answer_of_the_analysis(table, report):
    new = cw.validate(table, **COLUMNS, cutpoints=3, ties="breslow", covariates="stage").new_center[0]
    summary = report.text[: report.text.index("Contents")]
    assert f"expect {new.hr_interval[0]:.2f} to {new.hr_interval[1]:.2f}" in summary
    assert "data-driven" in summary
    assert "imulated" not in report.text


def test_each_flow_of_patients_is_counted(report):
    text = " ".join(report.text.split())
    assert "480 rows in the file 3 left out. Missing index (score) 477 patients analyzed" in text
    assert "7 left out. Missing age 470 patients analyzed" in text


def test_the_methods_follow_the_specification(table, findings):
    text = " ".join(methods(findings).values())
    for phrase in (
        *("Breslow's method", "adjusted for “stage”", "cut at 3", "data-driven", "seed was 42", "on BIC"),
        *(
            "“age” entered as a restricted cubic spline with 4 knots",
            "10 bootstrap resamples",
            "complete-case",
        ),
    ):
        assert phrase in text
    plain = " ".join(methods(cw.write_report(table, None, **COLUMNS, cutpoints=2, parts=["groups"])).values())
    assert "Efron's method" in plain
    assert not re.search("Breslow|data-driven|frailty|bootstrap", plain)


def test_the_checklist_claims_only_what_is_there(table, findings):
    full = {item.number: item.cover for item in checklist(findings)}
    bare = cw.write_report(table, None, time="years", event="died")
    claimed = {item.number for item in checklist(bare) if item.cover == "Covered"}
    assert {int(re.sub(r"\D", "", number)) for number in full} == set(range(1, 20))
    assert [full[number] for number in ("8c", "12b", "13a", "13b", "15")] == ["Covered"] * 5
    assert [full[number] for number in ("1", "7b", "11", "19")] == ["Yours to write"] * 4
    assert claimed == {"7d"}
    assert bare.parts == ("patients",)


def test_it_refers_to_nothing_outside_itself(report):
    addresses = [attrs[name] for _, attrs in report.elements for name in ("src", "href") if name in attrs]
    (policy,) = (attrs["content"] for _, attrs in report.elements if "http-equiv" in attrs)
    ids = {f"#{attrs['id']}" for _, attrs in report.elements if "id" in attrs}
    assert set(addresses) <= ids | {"data:,"}
    assert re.match(r"default-src 'none'; script-src( 'sha256-\S+'){2};", policy)


def test_no_export_points_to_a_patient(findings, report):
    assert "development-influence" in cw.tables_of(findings.development)
    for name, text in every_export(findings).items():
        assert not re.search(r"PT-\d|in row \d|Data row|most say", text), name
    by_center = next(rows for rows in report.tables if rows[1][0] == "All centers")
    (lone,) = (row for row in by_center if row[0] == "Lone")
    assert lone[3:6] == ["–"] * 3


def test_a_patient_with_undue_influence_goes_unnamed():
    table = named_trial(120)
    table.loc[table.years.idxmax(), "age"] = 160
    findings = cw.write_report(table, None, time="years", event="died", predictors=["age"], bootstrap=0)
    text = every_export(findings)["report"]
    assert "one patient moves" in text
    assert not re.search(r"row \d", text)


@pytest.mark.parametrize(("key", "words"), [("uneven", "Simulated data"), ("lung", "Loprinzi")])
def test_an_example_is_recognized_in_a_file(key, words, tmp_path):
    cw.example(key).to_csv(tmp_path / "copy.csv", index=False)
    outcome = {"time": "years", "event": "recurrence"}
    outcome = outcome if key == "uneven" else {"time": "time", "event": "status", "event_values": 2}
    exports = every_export(cw.write_report(cw.read(tmp_path / "copy.csv"), None, **outcome))
    assert all(words in exports[name] for name in ("report", "excel", "csv"))


def test_the_fingerprint_follows_the_values_and_not_the_format(table, tmp_path):
    def fingerprint(table):
        return cw.write_report(table, None, **COLUMNS, parts=[]).provenance.fingerprint

    table.to_csv(tmp_path / "trial.csv", sep=";", decimal=",", index=False)
    changed = table.assign(years=table.years.mask(table.index == 100, 0.123))
    assert fingerprint(table) == fingerprint(cw.read(tmp_path / "trial.csv").drop(columns="age"))
    assert fingerprint(table) != fingerprint(changed)


def test_spreadsheets_hold_numbers_at_full_precision(findings):
    document, fit = Document.of(findings), findings.centers.fit
    sheets = pd.read_excel(io.BytesIO(workbook(document)), sheet_name=None, header=None, engine="calamine")
    contents = sheets["Contents"]
    sheet = contents[0][contents[2] == "The paper's model at its mode"].item()
    files = unzipped(csv_archive(document))
    frame = pd.read_csv(io.StringIO(files[f"table-{int(sheet.split()[1]):02}-centers.csv"]))
    assert sheets[sheet].iloc[3:, 1].tolist() == pytest.approx(fit.coefficients, rel=1e-14)
    assert frame["Log hazard ratio"].tolist() == pytest.approx(fit.coefficients, rel=1e-14)
    assert " to " in frame.iloc[0, -1]


def test_users_text_stays_text():
    names = [
        "=1+1",
        "+SUM(A1)",
        "-2+3",
        "@A1",
        "</script><b>x",
        "{{ 7*7 }}",
        "http://example.invalid",
        "{=A1}",
    ]
    table = named_trial().rename(columns={"score": "=<i>score"})
    table["site"] = table.site.map(dict(zip(table.site.unique(), names, strict=True)))
    options = COLUMNS | {"index": "=<i>score", "cutpoints": 3, "title": "=<i>title"}
    document = Document.of(cw.write_report(table, None, **options, parts=["centers"]))

    report = Report(webpage(document))
    assert all(name in report.text for name in [*names, "=<i>title"])
    assert "i" not in {tag for tag, _ in report.elements}
    assert len(report.scripts) == 3
    assert json.loads(report.scripts[0])["figures"]

    parts = unzipped(workbook(document))
    assert "<t>=1+1</t>" in parts["xl/sharedStrings.xml"]
    assert not any(re.search("<f[ >]|TargetMode", text) for text in parts.values())
    cells = [
        cell
        for text in unzipped(csv_archive(document)).values()
        for row in csv.reader(io.StringIO(text.lstrip("\ufeff")), quoting=csv.QUOTE_NONNUMERIC)
        for cell in row
    ]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if isinstance(cell, str) and cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("part", PARTS)
def test_a_notebook_gets_figures_and_frames(findings, part):
    result = getattr(findings, part)
    assert all(figure.data and figure.layout.title.text for figure in cw.figures_of(result).values())
    assert cw.figures_of(result)
    assert any(len(frame.select_dtypes("number").columns) for frame in cw.tables_of(result).values())


def test_what_cannot_be_reported_is_refused(table):
    with pytest.raises(cw.InputError, match="needs a column of centers"):
        cw.write_report(table, None, time="years", event="died", index="score", parts=["centers"])
    with pytest.raises(cw.InputError, match="no part “center”"):
        cw.write_report(table, None, **COLUMNS, parts=["center"])
    with pytest.raises(cw.InputError, match="no option “cutpoint”"):
        cw.write_report(table, None, **COLUMNS, cutpoint=3)
    with pytest.raises(cw.InputError, match="no figures or tables"):
        cw.tables_of(table)
