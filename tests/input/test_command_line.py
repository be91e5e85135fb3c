"""The shared options, through `centerwise validate`."""

import io
import json
import math
import shutil
from pathlib import Path

import pytest

from centerwise_app.cli import main
from tests.shared import shared_file

FILES = Path(__file__).parent / "files"
DAYS = ["--time", "days"]
ROLES = ["--event", "event", "--center", "center", "--index", "score", "--cutpoints", "2"]


@pytest.fixture
def validate(capsys):
    def run(path, *options, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(["validate", str(path), *options, "--json"])
        printed = capsys.readouterr()
        assert (stopped.value.code or 0) == status, printed.err
        return " ".join(printed.err.split()) if status else json.loads(printed.out)

    return run


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clean.csv", DAYS),
        ("european.csv", DAYS),
        ("status_1_2.csv", [*DAYS, "--event-value", "2"]),
        (
            "typed_by_hand.csv",
            [*DAYS, "--event-value", "Died of disease", "--event-value", "Died, other cause"],
        ),
        ("dates_day_first.csv", ["--start", "randomized", "--end", "last_seen"]),
        ("missing_codes.sav", DAYS),
        ("title_rows.xlsx", DAYS),
    ],
)
def test_one_trial_saved_seven_ways(validate, name, options):
    result = validate(FILES / name, *ROLES, *options)
    assert (result["patients"], result["events"], result["centers"]) == (60, 34, 4)
    assert result["cox"]["log_hr"] == [pytest.approx(1.1388133, abs=1e-7)]


def test_cdisc_pilot(validate):
    roles = ["--time", "AVAL", "--event", "CNSR", "--center", "SITEID", "--parameter", "TTDE"]
    result = validate(shared_file("formats/adtte.xpt"), *roles, "--score", "TRTA != Placebo", "--treatment")
    assert result["events"] == 152
    assert math.exp(result["cox"]["log_hr"][0]) == pytest.approx(4.523, abs=5e-4)


def test_an_ambiguous_coding_exits_with_the_values_and_the_option(validate):
    message = validate(FILES / "status_1_2.csv", *DAYS, *ROLES, status=2)
    assert "“1” (26 rows) and “2” (34 rows)" in message and "--event-value" in message


def test_missing_codes_recodes_and_filters(validate):
    options = ["--missing", "id=1", "--recode", "center=Liège=Zürich", "--where", "id <= 50"]
    result = validate(FILES / "clean.csv", *DAYS, *ROLES, *options)
    assert (result["patients"], result["centers"]) == (49, 3)
    assert "--missing COLUMN=VALUE" in validate(
        FILES / "clean.csv", *DAYS, *ROLES, "--missing", "999", status=2
    )


def test_a_command_without_its_columns_suggests_them(validate):
    message = validate(FILES / "dates_day_first.csv", "--center", "center", status=2)
    assert "with --time, --event and --index." in message
    assert message.endswith("Perhaps: --start randomized --end last_seen --event event --index score")


def test_a_cap_on_an_index_column_is_refused_and_not_ignored(validate):
    assert "belongs to a score" in validate(FILES / "clean.csv", *DAYS, *ROLES, "--score-cap", "2", status=2)


def test_a_saved_model_never_replaces_the_data(tmp_path, capsys):
    trial = shutil.copy(FILES / "clean.csv", tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(["develop", trial, *DAYS, "--event", "event", "--predictors", "age", "--save", trial])
    assert ".json" in capsys.readouterr().err
    assert Path(trial).read_bytes() == (FILES / "clean.csv").read_bytes()


def test_a_pipe_in_a_narrow_code_page_gets_every_sign(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit, match="0"):
        main(["validate", str(FILES / "clean.csv"), *DAYS, *ROLES])
    assert "≥ 2" in pipe.getvalue().decode()
