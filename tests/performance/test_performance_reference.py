"""Performance against R's survival and metafor, and against the STRATOS worked example."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import centerwise as cw
from centerwise.kernels.concordance import CONCORDANT, DISCORDANT, TIED
from centerwise.models.splines import spline_basis
from centerwise.performance.discrimination import Ranking
from centerwise.performance.follow_up import FollowUp
from tests.shared import reference, shared_file
from tests.trials import SHARED_TRIALS, shared_trial

R = json.loads((Path(__file__).parents[1] / "reference" / "performance.json").read_text())
SCORES = {
    "ist": ("ist", lambda raw: raw.EXPD6),
    "ist_italy": ("ist", lambda raw: raw.EXPD6),
    "bladder_allard": (
        "bladder",
        lambda r: ((r.NOTUM > 0) + r.TUM3CM + r.TLOCC + (r.GLOCAL > 0)).clip(upper=3),
    ),
}


def pair(measure):
    return [measure.value, measure.se]


@pytest.mark.parametrize(
    ("name", "key"),
    [
        *((name, "discrimination") for name in SHARED_TRIALS),
        *((name, "discrimination_score") for name in SCORES),
    ],
)
def test_discrimination_and_textbook_pooling_match_r(name, key):
    table, theirs = shared_trial(name), reference(f"multicentre_{name}")[key]
    if key == "discrimination_score":
        file, score = SCORES[name]
        table["x"] = score(pd.read_csv(shared_file(f"data/{file}.csv")))
    horizon = np.quantile(table.time[table.event == 1], 0.9, method="inverted_cdf")
    columns = {"time": "time", "event": "event", "center": "center", "index": "x", "horizon": horizon}
    result = cw.assess(table, **columns, pooling="reml")
    ranking = Ranking(FollowUp.of(table.time, table.event), table.x)

    for ours, field in (
        (result.overall.harrell, "harrell"),
        (ranking.uno().measure, "uno"),
        (result.overall.uno, "uno_truncated"),
        (result.within.harrell, "harrell_within_centre"),
    ):
        assert pair(ours) == approx([theirs[field]["c"], theirs[field]["se"]], rel=1e-9)
    counts = [theirs["harrell"]["counts"][kind] for kind in ("concordant", "discordant", "tied.x")]
    assert (ranking.counts[:, [CONCORDANT, DISCORDANT, TIED]].sum(axis=0) / 2).tolist() == counts

    centers = pd.DataFrame(theirs["per_centre"]).set_index("centre").loc[list(result.centers.labels)]
    values = result.centers.concordance
    np.testing.assert_allclose([values.own[0], values.se], centers[["c", "se"]].astype(float).T, atol=1e-10)
    assert values.used.tolist() == centers.pooled.tolist()
    untransformed = cw.assess(table, **columns, pooling="reml-untransformed").centers.concordance
    for pooled, field in ((values.pooled, "pooled_logit"), (untransformed.pooled, "pooled_identity")):
        rma = theirs[field]
        assert (pooled.centers, pooled.q) == (rma["k"], approx(rma["Q"]))
        # metafor stops at the first step below 1e-5, a few steps short. The lung test has it converged.
        assert pooled.tau**2 == approx(rma["tau2"], abs=5e-5)
        assert [pooled.estimate.value, *pooled.estimate.interval] == approx([rma["c"], *rma["ci"]], abs=1e-4)
        assert pooled.prediction == approx(rma["pi_t_k_minus_2"], abs=5e-4)


def test_the_stratos_example_is_reproduced():
    """The published Rotterdam model, with its baseline survival of 0.804, in the German trial."""
    table = cw.example("gbsg")
    nodes = spline_basis(table.nodes.clip(upper=19).to_numpy(float), (0, 1, 9))
    sizes = 0.3418423 * table["size"].between(21, 50) + 0.5735549 * (table["size"] > 50)
    table["lp"] = sizes + nodes @ (0.3039651, -0.8111669) + 0.3617101 * (table.grade == 3)
    table["years"] = table.rfstime / 365.25
    result = cw.assess(
        table,
        time="years",
        event="status",
        index="lp",
        censor_at=5,
        horizon=5,
        baseline_survival=0.8038055765,
    )
    calibration = result.calibration

    def printed(measure):
        return [measure.value, *measure.interval]

    assert printed(result.slope) == approx([1.056204, 0.8158872, 1.2965207], abs=2e-6)
    assert printed(calibration.ratio_poisson) == approx([1.0173902, 0.9058717, 1.1426372], abs=1e-5)
    assert calibration.ratio.value == approx(1.017, abs=0.0005)
    assert printed(result.overall.harrell) == approx([0.65, 0.62, 0.69], abs=0.005)
    assert printed(result.overall.uno) == approx([0.64, 0.60, 0.67], abs=0.005)
    # STRATOS takes the AUC at 4.99 years.
    earlier = cw.assess(table, time="years", event="status", index="lp", horizon=4.99)
    assert printed(earlier.overall.auc) == approx([0.68, 0.62, 0.73], abs=0.005)
    assert printed(calibration.brier) == approx([0.22, 0.21, 0.24], abs=0.005)
    assert printed(calibration.scaled_brier) == approx([0.10, 0.04, 0.17], abs=0.005)


def pbc(**options):
    table = cw.example("pbc").eval("risk = 1 - 0.8 ** (bili ** 0.9)").eval("stop = age + time / 365.25")
    return cw.assess(
        table, **{"time": "time", "event": "status", "event_values": 2, "index": "bili"} | options
    )


def test_roystons_d_and_the_paired_comparison_match_r():
    result = pbc(compare="age")
    assert pair(result.overall.royston) == approx(R["royston"])
    assert pair(result.contrasts[0].difference) == approx(R["paired"])


def test_delayed_entry_matches_r():
    result = pbc(time="stop", entry="age", center="edema")
    assert pair(result.overall.harrell) == approx(R["delayed"])
    assert pair(result.within.harrell) == approx(R["delayed_within"])
    assert (result.overall.uno, result.overall.auc) == (None, None)


def test_the_slope_the_recalibration_and_the_smooth_curve_match_r():
    result = pbc(risk="risk", horizon=1826)
    curve = result.calibration.curve
    assert pair(result.slope) == approx(R["slope"])
    assert result.recalibration.intercept == approx(R["intercept"])
    assert [curve.observed[0], curve.low[0], curve.high[0]] == approx(R["curve_start"], rel=1e-4)
    assert curve.mean_error == approx(R["mean_error"])


def test_competing_events_match_r():
    result = pbc(risk="risk", horizon=3000, competing_values=1)
    assert pair(result.overall.harrell) == approx(R["wolbers"])
    assert result.calibration.observed.value == approx(R["incidence"])
    # The censoring weights after a competing event are cut into 16 pieces.
    assert pair(result.slope) == approx(R["fine_gray"], rel=2e-4)


def test_slopes_and_ratios_by_center_match_r():
    table = cw.example("lung").dropna(subset="inst")
    options = {"time": "time", "event": "status", "event_values": 2, "index": "age", "horizon": 365}
    model = {"baseline_survival": 0.4, "baseline_index": 62, "coefficient": 0.02}
    result = cw.assess(table, center="inst", pooling="reml", **options, **model)
    slope, ratio = result.centers.slope, result.centers.ratio
    theirs = np.array(R["centers"], dtype=float).T
    assert pair(result.within_slope) == approx(R["within_slope"])
    np.testing.assert_allclose([slope.own[0], slope.se, ratio.own[0]], theirs[:3], rtol=1e-5)
    np.testing.assert_allclose(ratio.se[ratio.used], theirs[3, ratio.used], rtol=1e-5)
    for pooled, field in ((slope.pooled, "pooled_slope"), (ratio.pooled, "pooled_ratio")):
        assert [pooled.centers, pooled.mean, pooled.se, pooled.tau**2] == approx(R[field], rel=1e-5, abs=1e-8)
    assert pair(cw.assess(table, center="sex", **options).within.uno) == approx(R["within_uno"])
