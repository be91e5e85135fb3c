"""What must hold by algebra."""

import numpy as np
import pytest

from centerwise.errors import FitError
from centerwise.models.cox import fit_cox, reweighted, risk_sets
from centerwise.models.curves import kaplan_meier
from centerwise.models.frailty import FrailtyModel, diagonal_factor
from centerwise.models.hazards import proportional_hazards
from tests.trials import model_of, simulated_trial


def test_cox_on_three_patients_solved_by_hand():
    # Events at times 1 (x = 1) and 2 (x = 0), then x = 1 censored: L = r / (2r + 1) / (r + 1), so 2r² = 1.
    sets, _ = risk_sets(np.array([2.0, 3, 1]), [1, 0, 1])
    assert fit_cox(sets, [0, 1, 1], ["x"]).coefficients == pytest.approx([-np.log(2) / 2], abs=1e-9)


def test_the_median_of_a_curve_that_rests_at_one_half_is_the_middle_of_the_rest():
    assert kaplan_meier(np.array([1.0, 2, 4, 8]), [1, 1, 1, 1]).median == 3


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_score_and_information_are_the_derivatives_of_the_likelihood(ties):
    rng, table = np.random.RandomState(1), simulated_trial(1, 150, 4)
    table = table.assign(time=np.ceil(table.time), age=rng.normal(size=150))
    model = model_of(
        table,
        ties,
        entry=table.time.to_numpy() * rng.uniform(size=150) - 0.5,
        strata=rng.randint(2, size=150),
    )
    point, step = rng.normal(0, 0.3, 10), 1e-5

    def at(values):
        return model.information(values[8:], values[:8].reshape(4, 2))

    _, score, information = at(point)
    moved = [(at(point + shift), at(point - shift)) for shift in step * np.eye(10)]
    assert score == pytest.approx([(up[0] - down[0]) / (2 * step) for up, down in moved], abs=1e-6)
    assert information == pytest.approx(
        np.array([(down[1] - up[1]) / (2 * step) for up, down in moved]), abs=1e-6
    )


def test_zero_variances_give_plain_cox():
    model = model_of(simulated_trial(2))
    fit = model.fit_at(diagonal_factor([0, 0]))
    assert fit.coefficients == pytest.approx(model.cox.coefficients, abs=1e-9)
    assert fit.covariance == pytest.approx(model.cox.covariance, abs=1e-9)
    assert (fit.loglik_integrated, fit.effective_parameters) == pytest.approx((model.cox.loglik, 1), abs=1e-8)
    assert not fit.effects.any()


def test_center_errors_and_effective_parameters_match_the_inverse_of_the_exact_information():
    model, variances = model_of(simulated_trial(3)), np.array([0.2, 0.1])
    fit = model.fit_at(diagonal_factor(variances))
    information = model.information(fit.coefficients, fit.effects)[2]
    covariance = np.linalg.inv(information + np.diag([*np.tile(1 / variances, 15), 0]))
    slopes = np.diag(covariance)[1:-1:2] + 2 * covariance[1:-1:2, -1] + covariance[-1, -1]
    assert fit.effect_se == pytest.approx(
        np.sqrt(np.column_stack((np.diag(covariance)[:-1:2], slopes))), rel=2e-3
    )
    assert fit.effective_parameters == pytest.approx(np.trace(covariance @ information), rel=2e-3)


def test_many_strata_fall_back_on_the_exact_matrix():
    table = simulated_trial(3, 900)
    model = model_of(table, strata=np.arange(900) % 40)
    fit = model.mode()
    information = model.information(fit.coefficients, fit.effects)[2]
    covariance = np.linalg.inv(information + np.diag([*np.tile(1 / fit.variances, 15), 0]))
    slopes = np.diag(covariance)[1:-1:2] + 2 * covariance[1:-1:2, -1] + covariance[-1, -1]
    assert fit.effect_se[:, 1] == pytest.approx(np.sqrt(slopes), rel=1e-7)


def test_binned_information_is_near_exact_with_late_entry_empty_strata_and_a_subset():
    rng, table = np.random.RandomState(2), simulated_trial(9, 900)
    strata, time = rng.randint(4, size=900), table.time.to_numpy()
    entry = time * rng.uniform(size=900) * rng.binomial(1, 0.3, 900)
    sets, _ = risk_sets(time, table.event * (strata > 0), entry=entry, strata=strata)
    model = FrailtyModel(reweighted(sets, time > 1), table.center.to_numpy(), table.x, ["x"], [0])
    factor = diagonal_factor([0.1, 0.1])
    assert 0 < model.at(factor, 1e-14, exact=True).criterion() - model.at(factor, 1e-14).criterion() < 0.01


def test_weights_stand_for_repeated_rows():
    table = simulated_trial(4, 200).round({"time": 0})
    counts = np.random.RandomState(0).poisson(1, 200)
    repeated = table.loc[table.index.repeat(counts)]
    weighted = fit_cox(reweighted(risk_sets(table.time.to_numpy(), table.event)[0], counts), table.x, ["x"])
    plain = fit_cox(risk_sets(repeated.time.to_numpy(), repeated.event)[0], repeated.x, ["x"])
    assert [*weighted.coefficients, weighted.loglik] == pytest.approx(
        [*plain.coefficients, plain.loglik], abs=1e-9
    )


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (lambda t: 1 - 2 * t.x, "cannot be estimated"),
        (lambda t: t.x * 0, "cannot be estimated"),
        (lambda t: 1 - t.event, "monotone"),
    ],
)
def test_a_term_with_no_estimate_is_named(second, message):
    table = simulated_trial(5)
    with pytest.raises(FitError, match=f"“second”.*{message}"):
        fit_cox(
            risk_sets(table.time.to_numpy(), table.event)[0],
            np.column_stack((table.x, second(table))),
            ["x", "second"],
        )


def test_scaled_residuals_follow_a_hazard_ratio_that_changes():
    # The log hazard ratio is 1 until time 1 and 0 after it.
    rng = np.random.RandomState(6)
    x, hazard = rng.binomial(1, 0.5, 20000).astype(float), rng.exponential(size=20000) / 0.3
    early = np.exp(x)
    time = np.where(hazard < early, hazard / early, 1 + hazard - early)
    sets, _ = risk_sets(np.minimum(time, 3), time < 3)
    fit = fit_cox(sets, x, ["x"])
    (term,) = proportional_hazards(sets, np.minimum(time, 3), x[:, None], fit.coefficients, {"x": [0]}).terms
    assert term.test.p < 1e-10
    assert term.residual[term.time < 0.9].mean() == pytest.approx(1, abs=0.1)
    assert term.residual[term.time > 1.1].mean() == pytest.approx(0, abs=0.1)
