"""The shared options, through `centerwise validate`."""

import json
import math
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
