"""The interpolated surface and the quadratures against brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, softmax
from scipy.stats import chi2, qmc

from centerwise.errors import FitError
from centerwise.models.frailty import diagonal_factor
from centerwise.posterior.comparison import boundary_p
from centerwise.posterior.moments import CREDIBLE, summarize
from centerwise.posterior.predictive import CorrelatedPosterior
from centerwise.posterior.priors import EXPONENTIAL, FLAT, choose_prior
from centerwise.posterior.surface import Surface
from tests.trials import SHARED_TRIALS, model_of, shared_trial, simulated_trial


def skewed_trial():
    """An index like bilirubin, acting linearly: a few patients carry most of the risk set's hazard."""
    rng = np.random.RandomState(0)
    center, x = rng.randint(15, size=600), rng.lognormal(0, 2, 600)
    onset = rng.exponential(size=600) / (0.1 * np.exp(rng.normal(0, 0.3, 15)[center] + 0.03 * x))
    return pd.DataFrame(
        {"time": np.minimum(onset, 7), "event": onset < 7, "center": center, "x": (x - x.mean()) / x.std()}
    )


SIMULATED = {
    "a skewed index": skewed_trial,
    "usual": lambda: simulated_trial(1, 2500, 63, 0.84),
    "no heterogeneity": lambda: simulated_trial(2, deviations=(0, 0)),
    "three centers": lambda: simulated_trial(3, 300, 3),
    "great heterogeneity": lambda: simulated_trial(4, 900, 20, 0.84, (1.5, 1.2), 2.0),
    "yearly times": lambda: simulated_trial(5, 900, 40).round({"time": 0}),
}


def surface_of(model):
    prior = choose_prior("auto", model.informative_centers)
    return Surface(model, model.mode(log_prior=prior.log_density).variances, prior)


def exact_log_density(surface, variances):
    point = surface.model.at(diagonal_factor(variances), 1e-14, exact=True)
    return point.criterion() + surface.prior(np.asarray(variances)).sum()


@pytest.mark.parametrize("name", [*SIMULATED, *SHARED_TRIALS])
def test_the_surface_is_within_a_hundredth_of_exact_evaluation(name):
    surface = surface_of(model_of(SIMULATED[name]() if name in SIMULATED else shared_trial(name)))
    peak, shares = exact_log_density(surface, surface.mode), (0.001, 0.37, 0.999)
    for first in shares:
        for second in shares:
            variances = np.array([surface.quantile(0, first), surface.quantile(1, second)])
            s = surface.model.to_coordinates(variances)
            interpolated = surface.log_density(0, 1, s[:1], s[1:])[0, 0]
            assert interpolated == pytest.approx(exact_log_density(surface, variances) - peak, abs=0.01)


def brute_force(model, nodes, top):
    """The posterior masses on a midpoint grid in the standard deviations, under the flat prior."""
    deviations = (np.arange(nodes) + 0.5) * top / nodes
    logs = np.empty((nodes,) * len(model.knee))
    for at in np.ndindex(logs.shape):
        logs[at] = model.at(np.diag(deviations[list(at)])).criterion() + np.log(deviations[list(at)]).sum()
    mass = np.exp(logs - logs.max())
    return deviations**2, mass / mass.sum()


def moments(values, mass):
    mean = mass @ values
    sd = np.sqrt(mass @ (values - mean) ** 2)
    return mean, sd, mass @ (values - mean) ** 3 / sd**3


def test_moments_intervals_and_contours():
    model = model_of(simulated_trial(6, 1200, 30))
    posterior, (values, mass) = summarize(surface_of(model)), brute_force(model, 90, 1.2)
    for axis, marginal in enumerate(posterior.marginals):
        along = mass.sum(axis=1 - axis)
        for found, tolerance in ((marginal, 5e-3), (marginal.gauss_hermite, 3e-2)):
            assert (found.mean, found.sd, found.skewness) == pytest.approx(
                moments(values, along), rel=tolerance
            )
        below = np.interp(
            np.sqrt([*marginal.interval, *marginal.shortest]), np.linspace(0, 1.2, 91), [0, *along.cumsum()]
        )
        assert [below[0], below[1], below[3] - below[2]] == pytest.approx([0.025, 0.975, 0.95], abs=2e-3)
        assert np.trapezoid(marginal.density, marginal.variance) == pytest.approx(1, abs=0.01)
    joint = posterior.joint
    assert joint.density.shape == (200, 200)
    held = [
        np.trapezoid(np.trapezoid(joint.density * (joint.density >= level), joint.first), joint.second)
        for level in joint.levels
    ]
    assert held == pytest.approx(CREDIBLE, abs=0.01)


def test_the_range_of_the_picture_changes_no_number():
    surface = surface_of(model_of(simulated_trial(6)))
    whole, cropped = summarize(surface), summarize(surface, limits=(0.02, 0.03))
    assert (cropped.joint.first[-1], cropped.joint.second[-1]) == (0.02, 0.03)
    assert [m.model_dump_json() for m in cropped.marginals] == [m.model_dump_json() for m in whole.marginals]


def test_three_variances_are_integrated_and_not_held_at_the_mode():
    table = simulated_trial(7, 1200, 25, 0.67)
    upper = np.random.RandomState(0).binomial(1, 0.5, 1200)
    model = model_of(table.assign(x=table.x * upper, y=table.x * (1 - upper)), slopes=(0, 1))
    posterior, (values, mass) = summarize(surface_of(model), (1, 2)), brute_force(model, 22, 1.3)
    for axis, marginal in enumerate(posterior.marginals):
        along = mass.sum(axis=tuple({0, 1, 2} - {axis}))
        assert (marginal.mean, marginal.sd) == pytest.approx(moments(values, along)[:2], rel=0.03)


def test_the_flat_prior_claims_only_the_moments_that_exist():
    model = model_of(simulated_trial(8, 600, 7))
    marginal = summarize(Surface(model, model.mode().variances, FLAT)).center_variance
    assert (marginal.mean is None, marginal.sd is None, marginal.skewness is None) == (False, True, True)
    assert (choose_prior("auto", 9), choose_prior("auto", 10)) == (EXPONENTIAL, FLAT)
    few = model_of(simulated_trial(8, 600, 3))
    with pytest.raises(FitError, match="no proper posterior with 3 informative centers"):
        Surface(few, few.mode().variances, FLAT)


@pytest.mark.parametrize(("centers", "share"), [(12, 0.84), (3, 0.5)])
def test_the_new_center_range_equals_an_average_over_draws_from_the_prior(centers, share):
    model, rng = model_of(simulated_trial(9, 300, centers, share)), np.random.RandomState(0)
    predictive = CorrelatedPosterior(model)
    found = predictive.fine(predictive.coarse(), with_centers=True)
    deviations, correlations = np.sqrt(rng.exponential(0.5, (12000, 2))), rng.uniform(-1, 1, 12000)
    draws = []
    for (baseline, slope), rho in zip(deviations, correlations, strict=True):
        log = model.at(
            np.array([[baseline, 0], [rho * slope, slope * np.sqrt(1 - rho**2)]]), 1e-4
        ).criterion()
        beta = model.coefficients[0]
        draws.append(
            (
                log,
                beta,
                model.coefficient_variance(0) + slope**2,
                beta + model.effects[0, 1],
                model.effect_variances()[0, 1],
            )
        )
    logs, beta, variance, own, own_variance = np.array(draws).T
    weights = np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()
    for ends, mean, spread in (
        (np.log(found.new_center().ratio().interval), beta, variance),
        (found.center_quantiles()[::2, 0, 1], own, own_variance),
    ):
        assert [weights @ ndtr((end - mean) / np.sqrt(spread)) for end in ends] == pytest.approx(
            [0.025, 0.975], abs=2e-3
        )


@pytest.mark.parametrize("seed", range(4))
def test_the_range_is_accurate_where_two_centers_of_many_hold_most_patients(seed):
    table = simulated_trial(seed, 1300, 160)
    model = model_of(table.assign(center=np.where(table.center < 14, table.center, 14 + table.center % 2)))
    ends = np.log(CorrelatedPosterior(model).predictive().new_center().ratio().interval)
    uniform = qmc.Sobol(3, seed=0).random(2**14)
    (baseline, slope), rho = np.sqrt(-0.5 * np.log(uniform[:, :2].T)), 2 * uniform[:, 2] - 1
    factors = np.array([[baseline, 0 * rho], [rho * slope, slope * np.sqrt(1 - rho**2)]]).transpose(2, 0, 1)
    logs, beta, variance = model.at_each(factors, 1e-4)
    shares = [softmax(logs) @ ndtr((end - beta) / np.sqrt(variance + slope**2)) for end in ends]
    assert shares == pytest.approx([0.025, 0.975], abs=1e-3)


def test_boundary_tests_are_mixtures_of_chi_squares():
    assert boundary_p(1.0, 1) == pytest.approx(chi2.sf(2, 1) / 2)
    assert boundary_p(1.0, 1, 1) == pytest.approx((chi2.sf(2, 1) + chi2.sf(2, 2)) / 2)
    assert boundary_p(0.0, 1) == 1
