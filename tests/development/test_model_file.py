import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import centerwise as cw
from centerwise.development.bedside import Case, outlook
from centerwise.development.disclosure import FEWEST, histogram, released
from centerwise.development.model import Model
from centerwise.development.model_file import seal
from centerwise.errors import InputError
from centerwise.report.calculator import patient_sections, provenance
from centerwise.report.calculator_model import model_sections
from tests.development.frozen import KINDS, example_model, simulated, trial_model

REFERENCE = Path(__file__).parents[1] / "reference"
VERSION_1 = (REFERENCE / "model-version-1.json").read_text()


def numbers_in(content):
    if isinstance(content, dict | list):
        return [
            n
            for part in (content.values() if isinstance(content, dict) else content)
            for n in numbers_in(part)
        ]
    try:
        return [float(content)]
    except (TypeError, ValueError):
        return []


def test_a_version_1_file_still_gives_survfits_risks():
    survfit = json.loads((REFERENCE / "absolute_risk.json").read_text())
    risks = cw.load_model(REFERENCE / "model-version-1.json").risk(
        pd.DataFrame(survfit["patients"]), survfit["times"]
    )
    assert_allclose(risks[["risk", "lower", "upper"]], pd.DataFrame(survfit["strata"]), atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_survives_its_file(kind):
    text = example_model(kind).to_json()
    assert Model.from_json(text).to_json() == text


def test_a_file_may_be_laid_out_again():
    again = json.dumps(json.loads(VERSION_1), indent=2, sort_keys=True).replace("365.0,", "365,")
    assert Model.from_json(again.encode("utf-8-sig")).to_json() == Model.from_json(VERSION_1).to_json()


def resealed(change):
    content = json.loads(VERSION_1)["model"]
    change(content)
    return seal(content)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "not valid JSON"),
        ("time,status\n1,0", "not a Centerwise model file"),
        (b"\x89PNG\xff", "not a Centerwise model file"),
        ("[" * 100_000, "not a Centerwise model file"),
        ("[1]", "not a Centerwise model file"),
        (VERSION_1[:-500], "cut short"),
        (VERSION_1.replace('"version":1', '"version":2'), "newer Centerwise, in format 2"),
        (VERSION_1.replace('"version":1', '"version":"1"'), "no version number"),
        (VERSION_1.replace('"coefficients":[0.0', '"coefficients":[0.1'), "changed since it was saved"),
        (resealed(lambda model: model.pop("times")), "do not fit together"),
        (resealed(lambda model: model["event"]["coefficients"].pop()), "do not fit together"),
        (resealed(lambda model: model["event"]["baselines"][0]["hazard"].append(1)), "do not fit together"),
        (resealed(lambda model: model["predictors"].pop()), "do not fit together"),
        (resealed(lambda model: model["terms"]["terms"][0].update(powers=[1, 2])), "do not fit together"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_wrong_or_damaged_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Model.from_json(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.json” cannot be read"):
        cw.load_model(tmp_path / "absent.json")


def test_the_file_holds_no_patients_value_and_does_not_grow_with_the_patients():
    table = simulated(6, competing=0.1)[0]
    table.loc[0, ["x", "center"]] = 7.77, "Lonely"
    model = trial_model(table, frailty="normal")
    saved = numbers_in(json.loads(model.to_json()))
    assert not np.isin(np.concatenate((table.time, table.x, model.score(table))), saved).any()
    assert model.predictors[0].range[1] < 4
    assert model.score_edges[-1] < model.score(table).max()
    assert "Lonely" not in model.to_json()
    larger = trial_model(simulated(6, 15_000, competing=0.1)[0], frailty="normal")
    assert len(larger.to_json()) < 1.3 * len(model.to_json())


def test_no_step_of_a_saved_hazard_stands_for_one_or_two_events():
    model = example_model("strata")
    for baseline in model.event.baselines:
        steps = baseline.hazard > 0
        # For k steps, the square of their sum over the sum of their squares is at most k.
        assert (baseline.hazard[steps] ** 2 / baseline.variance[steps] > 2).all()


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 40), max_size=30))
def test_released_counts_are_close_ordered_and_apart(counts):
    counts = np.array(counts, dtype=np.int64)
    moved = released(counts)
    assert (np.abs(moved - counts) < FEWEST).all()
    steps = np.diff(moved[np.argsort(counts)], prepend=0)
    assert ((steps == 0) | (steps >= FEWEST)).all()


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-20, 20), min_size=FEWEST, max_size=80))
def test_a_histogram_counts_everyone_and_no_one_alone(scores):
    _, counts = histogram(np.array(scores))
    assert counts.sum() == len(scores)
    assert ((counts == 0) | (counts >= FEWEST)).all()


def test_a_model_of_simulated_patients_says_so_from_its_file():
    bladder = {"time": "years", "event": "recurrence", "predictors": ["adverse_characteristics"]}
    lung = {"time": "time", "event": "status", "event_values": 2, "predictors": ["age"]}
    for example, options, made_up in (
        ("bladder", bladder, True),
        ("lung", lung, False),
        ("lung", lung | {"simulated": True}, True),
    ):
        model = Model.from_json(cw.develop(cw.example(example), bootstrap=2, **options).model.to_json())
        assert ("simulated patients" in provenance(model)) == made_up
        for sections in (patient_sections(model, outlook(model, Case())), model_sections(model)):
            assert ("simulated data" in getattr(sections[0].blocks[0], "text", "")) == made_up
