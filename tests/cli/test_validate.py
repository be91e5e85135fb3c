"""`centerwise validate`."""

import json

import pytest

from centerwise_app.cli import main
from tests.shared import reference, shared_file
from tests.trials import simulated_trial

COLUMNS = ["--time", "time", "--event", "event", "--center", "center", "--index", "x"]


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["validate", *map(str, arguments)])
    return stop.value.code, capsys.readouterr()


@pytest.fixture
def trial(tmp_path):
    table = simulated_trial(1, 400, 6)
    table.assign(x=table.x + table.index % 3).to_csv(tmp_path / "trial.csv", index=False)
    return tmp_path / "trial.csv"


def test_json_holds_the_published_keys_and_rs_values(capsys):
    columns = ["--time", "y", "--event", "uncens", "--center", "center", "--index", "trt"]
    status, output = run(capsys, shared_file("data/eortc.csv"), *columns, "--ties", "breslow", "--json")
    found, expected = json.loads(output.out), reference("multicentre_eortc")
    mode = expected["beta_integrated"]["breslow"]
    assert (status, found["patients"], found["events"], found["centers"]) == (0, 2323, 1463, 37)
    fit = found["fit"]
    assert [*fit["log_hr"], *fit["se"], fit["center_variance"], *fit["index_variance"]] == pytest.approx(
        [mode["beta"]["x"], mode["se"]["x"], mode["var_centre"], mode["var_index"]], abs=1e-4
    )
    for marginal in (found["posterior"]["center_variance"], *found["posterior"]["index_variance"]):
        assert marginal["interval"][0] < marginal["mean"] < marginal["interval"][1]
        assert marginal["sd"] > 0 and marginal["skewness"] > 0
    assert 1 < found["new_center"][0]["hr_interval"][0] < 2
    assert list(found["performance"].values()) == pytest.approx(
        [expected["discrimination"][kind]["c"] for kind in ("harrell", "harrell_within_centre")]
    )


def test_a_preset_gives_one_entry_a_contrast(capsys, trial):
    found = json.loads(run(capsys, trial, *COLUMNS, "--cutpoints", "tertiles", "--json")[1].out)
    assert len(found["groups"]) == 3
    assert (
        len(found["fit"]["log_hr"])
        == len(found["new_center"])
        == len(found["posterior"]["index_variance"])
        == 2
    )


def test_the_text_opens_with_the_answer(capsys, trial):
    status, output = run(capsys, trial, *COLUMNS, "--cutpoints", "2", "--sensitivity", "--details")
    assert status == 0 and "index" in output.out.splitlines()[0]
    for phrase in (
        "“≥ 2 vs < 2”",
        "only 6 centers",
        "Gauss-Hermite",
        "Marginal AIC",
        "Patients analyzed",
    ):
        assert phrase in output.out


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--cutpoints", "halves", "halves"),
        ("--cutpoints", "1,x", "cutpoints"),
        ("--ties", "exact", "efron"),
        ("--threshold", "0", "threshold"),
    ],
)
def test_a_bad_option_exits_with_2_and_its_cause(capsys, trial, option, value, cause):
    status, output = run(capsys, trial, *COLUMNS, option, value)
    assert status == 2 and cause in output.err and not output.out
