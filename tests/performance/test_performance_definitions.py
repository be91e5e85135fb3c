"""Each measure against its definition, worked out pair by pair or from a simulation's truth."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.pooling import Design, simulate
from centerwise.data.cohort import Factor
from centerwise.kernels.concordance import concordance
from centerwise.models.curves import kaplan_meier
from centerwise.performance.assessment import assess_score
from centerwise.performance.calibration import calibrate
from centerwise.performance.discrimination import Ranking
from centerwise.performance.follow_up import FollowUp
from centerwise.performance.hazard import log_hazard, risk_of

HORIZON = 6


def tied_patients(seed, count=60):
    """Ties in time and score, zero times and competing events."""
    rng = np.random.RandomState(seed)
    return (
        rng.randint(0, 10, count).astype(float),
        rng.choice([0, 1, 1, 2], count),
        rng.randint(1, 8, count) / 10,
    )


def uncensored(time, status, at):
    """G just before each time. At a tied time, events come before censoring."""
    steps = [
        (t, 1 - ((time == t) & (status == 0)).sum() / ((time > t) | ((time == t) & (status == 0))).sum())
        for t in np.unique(time[status == 0])
    ]
    return np.array([np.prod([step for t, step in steps if t < moment]) for moment in at])


def share(weights, score):
    return (weights * (1 + np.sign(score[:, None] - score)) / 2).sum() / weights.sum()


def outlives(time, status):
    """Whether the column's patient is known to be event-free when the row's has the event."""
    return (status == 1)[:, None] & ((time > time[:, None]) | ((time == time[:, None]) & (status != 1)))


@pytest.mark.parametrize("seed", range(8))
def test_weighted_c_within_groups_under_delayed_entry(seed):
    time, status, score = tied_patients(seed)
    rng = np.random.RandomState(seed + 100)
    entry, group, weight = time - rng.randint(1, 6, 60), np.arange(60) % 3, rng.poisson(1, 60).astype(float)
    follow_up = FollowUp.of(time, status == 1, entry).within(group)
    pairs = outlives(time, status) & (entry < time[:, None]) & (group == group[:, None])
    ranking = Ranking(follow_up, score)
    assert ranking.harrell().value == approx(share(pairs, score))
    assert concordance(follow_up.pairs, ranking.rank, weight) == approx(
        share(pairs * np.outer(weight, weight), score)
    )


@pytest.mark.parametrize("seed", range(8))
def test_measures_weighted_for_censoring_with_competing_events(seed):
    time, status, risk = tied_patients(seed)
    follow_up = FollowUp.of(time, status)
    ranking, calibration = Ranking(follow_up, risk), calibrate(follow_up, risk, HORIZON)
    inverse, case = 1 / uncensored(time, status, np.minimum(time, HORIZON)), (status == 1) & (time <= HORIZON)
    known = inverse * ((status > 0) | (time >= HORIZON))
    competed = (status == 1)[:, None] & (status == 2) & (time < time[:, None])

    assert ranking.harrell().value == approx(share(outlives(time, status) | competed, risk))
    uno = (case * inverse)[:, None] * (outlives(time, status) * inverse[:, None] + competed * inverse)
    assert ranking.uno(HORIZON).value == approx(share(uno, risk))
    assert ranking.auc(HORIZON).value == approx(share(np.outer(known * case, known * ~case), risk))
    assert calibration.brier.value == approx(np.mean(known * (case - risk) ** 2))
    assert np.mean(known * case) == approx(1 - kaplan_meier(time, status).at(HORIZON).value)
    at = calibration.decisions.thresholds.tolist().index(0.3)
    gain = known * np.where(case, 1, -3 / 7)
    assert calibration.decisions.model[at] == approx(np.mean(gain * (risk >= 0.3)))
    assert calibration.decisions.everyone[at] == approx(np.mean(gain))


def test_standard_errors_agree_with_the_jackknife():
    rng = np.random.RandomState(1)
    risk = rng.uniform(0.1, 0.9, 250)
    onset, end = HORIZON * rng.exponential(size=250) / -np.log1p(-risk), rng.uniform(0, 14, 250)
    time, event = np.minimum(onset, end), onset < end

    def measures(rows):
        follow_up = FollowUp.of(time[rows], event[rows])
        calibration = calibrate(follow_up, risk[rows], HORIZON)
        return (
            Ranking(follow_up, risk[rows]).auc(HORIZON).measure,
            calibration.brier,
            calibration.scaled_brier,
        )

    left_out = [[each.value for each in measures(np.arange(250) != row)] for row in range(250)]
    jackknife = np.sqrt(249 * np.var(left_out, axis=0))
    assert [each.se for each in measures(slice(None))] == approx(jackknife, rel=0.03)


def test_recalibration_recovers_each_centers_line():
    rng = np.random.RandomState(2)
    intercepts, slopes = np.array([-0.6, 0.0, 0.5, 0.1]), np.array([0.5, 1.0, 0.8, 1.3])
    center, predicted = np.arange(24_000) % 4, risk_of(rng.normal(-1, 0.8, 24_000))
    onset = rng.exponential(size=24_000) / np.exp(intercepts[center] + slopes[center] * log_hazard(predicted))
    end = rng.uniform(0.5, 3, 24_000)
    follow_up = FollowUp.of(np.minimum(onset, end), onset < end)
    line = assess_score(
        follow_up, predicted, 1, center=Factor(center, tuple("abcd")), risk=predicted
    ).recalibration
    assert line.center_intercepts == approx(intercepts, abs=0.1)
    assert line.center_slopes == approx(slopes, abs=0.1)


def test_tiny_centers_neither_bias_c_nor_manufacture_heterogeneity():
    alike = Design(centers=50, sizes=(12,))
    ours, textbook = simulate(alike, "stabilized", 100), simulate(alike, "reml-untransformed", 30)
    assert abs(ours["C"]["bias"]) < 0.01 < textbook["C"]["bias"]
    assert all(measure["heterogeneous"] <= 0.12 for measure in ours.values())
    assert textbook["C"]["heterogeneous"] > 0.5


def test_prediction_intervals_cover_new_centers():
    outcome = simulate(Design(centers=50, sizes=(12,), slope_sd=0.4, baseline_sd=0.4), "stabilized", 100)
    assert outcome["C"]["coverage"] == approx(0.95, abs=0.02)
    assert [outcome[name]["coverage"] for name in ("slope", "O/E")] == approx([0.95, 0.95], abs=0.04)
