"""--report, --tables and `centerwise run`."""

import json
from pathlib import Path

import pytest

import centerwise as cw
from centerwise_app.cli import main
from tests.reports.exports import COLUMNS, Report, named_trial, unzipped

OUTCOME = ["trial.csv", "--time", "years", "--event", "died", "--center", "site"]
VALIDATE = ["validate", *OUTCOME, "--index", "score", "--cutpoints", "3"]


@pytest.fixture(autouse=True)
def trial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    named_trial().to_csv("trial.csv", index=False)


@pytest.fixture
def centerwise(capsys):
    def call(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(list(arguments))
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed

    return call


@pytest.mark.parametrize(
    ("arguments", "part", "key"),
    [
        ([*VALIDATE, "--code-centers", "--where", "site != Aarhus"], "centers", "new_center"),
        (["scan", *OUTCOME, "--index", "score", "--seed", "4", "--separator", "comma"], "scan", "best"),
        (["performance", *OUTCOME, "--index", "score", "--horizon", "2"], "performance", "overall"),
        (["develop", *OUTCOME, "--predictors", "age,score", "--bootstrap", "5"], "development", "validation"),
    ],
)
def test_the_specification_in_a_report_runs_to_the_same_numbers(centerwise, arguments, part, key):
    first = json.loads(centerwise(*arguments, "--json", "--report", "a.html", "--tables", "a.zip").out)
    report = Report(Path("a.html").read_bytes())
    Path("saved.json").write_text(report.code[-1], "utf-8")
    again = json.loads(centerwise("run", "saved.json", "trial.csv", "--json", "--report", "b.html").out)
    assert again[part][key] == first[key]
    assert again["same_data"]
    assert Report(Path("b.html").read_bytes()).tables == report.tables
    assert any(part in name for name in unzipped(Path("a.zip").read_bytes()))


def test_a_second_file_is_reported_and_asked_for(centerwise):
    named_trial(200).rename(columns={"age": "Alter"}).to_csv("other.csv", index=False)
    model = ["develop", *OUTCOME, "--predictors", "age,score", "--bootstrap", "0", "--report", "a.html"]
    first = json.loads(
        centerwise(*model, "--external", "other.csv", "--external-column", "age=Alter", "--json").out
    )
    Path("saved.json").write_text(Report(Path("a.html").read_bytes()).code[-1], "utf-8")
    assert "--external" in centerwise("run", "saved.json", "trial.csv", status=2).err
    again = json.loads(centerwise("run", "saved.json", "trial.csv", "--external", "other.csv", "--json").out)
    assert again["external"] == first["external"]


def test_the_first_format_still_runs_and_other_data_are_noticed(centerwise):
    saved = str(Path(__file__).parents[1] / "reference" / "specification-version-1.json")
    expected = cw.validate(named_trial(), **COLUMNS, cutpoints=3)
    printed = centerwise("run", saved, "trial.csv")
    assert f"{expected.new_center[0].hr_interval[1]:.2f}" in printed.out
    assert printed.err == ""
    assert cw.validate(named_trial(), cw.load_specification(saved)).summary() == expected.summary()
    named_trial(300).to_csv("trial.csv", index=False)
    assert "these data differ" in centerwise("run", saved, "trial.csv").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2, "specification": {}}', "newer Centerwise"),
        ("site,years", "not a specification"),
        ("[]", "not a specification"),
        ('{"format": 1, "specification": {"centers": {"ties": "exact"}}}', "ties"),
        ('{"format": 1, "specification": {}}', "needs an outcome"),
    ],
)
def test_a_bad_specification_is_refused(centerwise, text, message):
    Path("saved.json").write_text(text)
    assert message in centerwise("run", "saved.json", "trial.csv", status=2).err


@pytest.mark.parametrize(
    ("option", "path", "message"),
    [
        ("--report", "trial.csv", "would be destroyed"),
        ("--report", "link.html", "would be destroyed"),
        ("--tables", "./folder.html/../trial.csv", "would be destroyed"),
        ("--tables", "data.xlsx", "left alone"),
        ("--report", "absent/out.html", "cannot be written"),
        ("--report", "folder.html", "cannot be written"),
        ("--report", "out.pdf", "must end in .html"),
    ],
)
def test_a_bad_path_fails_before_the_work_and_harms_nothing(centerwise, option, path, message):
    Path("link.html").symlink_to("trial.csv")
    Path("folder.html").mkdir()
    named_trial(20).to_excel("data.xlsx")
    before = {file: file.read_bytes() for file in Path().iterdir() if file.is_file()}
    # The work would fail on its unknown column, were it begun.
    assert message in centerwise(*VALIDATE, "--strata", "absent", option, path, status=2).err
    assert {file: file.read_bytes() for file in Path().iterdir() if file.is_file()} == before


@pytest.mark.parametrize("tables", ["out.xlsx", "out.zip"])
def test_an_earlier_export_is_replaced(tables):
    for title in ("First", "Second"):
        cw.write_report(named_trial(), "out.html", tables=tables, **COLUMNS, parts=[], title=title)
    assert "<title>Second</title>" in Path("out.html").read_text("utf-8")
    assert {path.name for path in Path().iterdir()} == {"trial.csv", "out.html", tables}
