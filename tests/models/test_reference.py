"""The models against R's survival and coxme, on public trials."""

import numpy as np
import pytest

from centerwise.models.cox import fit_cox, risk_sets
from centerwise.models.frailty import diagonal_factor
from centerwise.models.gamma import fit_gamma_frailty
from tests.shared import reference
from tests.trials import SHARED_TRIALS, model_of, shared_trial

EXACT = {"abs": 1e-6}
pytestmark = pytest.mark.parametrize("ties", ["efron", "breslow"])
every_trial = pytest.mark.parametrize("name", SHARED_TRIALS)
all_but_the_largest = pytest.mark.parametrize("name", [name for name in SHARED_TRIALS if name != "ist"])


def values(named):
    return list(named.values())


def by_center(named):
    return [named[code] for code in sorted(named, key=float)]


@every_trial
@pytest.mark.parametrize("key", ["coxph", "coxph_stratified"])
def test_cox(name, ties, key):
    table, expected = shared_trial(name), reference(f"multicentre_{name}")[key][ties]
    strata = table.center.to_numpy() if key == "coxph_stratified" else None
    sets, _ = risk_sets(table.time.to_numpy(), table.event, ties=ties, strata=strata)
    fit = fit_cox(sets, table[list(expected["coef"])], list(expected["coef"]))
    assert fit.coefficients == pytest.approx(values(expected["coef"]), **EXACT)
    assert fit.se == pytest.approx(values(expected["se"]), **EXACT)
    for quantity in ("loglik", "loglik_null", "aic"):
        assert getattr(fit, quantity) == pytest.approx(expected[quantity], **EXACT)


@every_trial
def test_fixed_variances(name, ties):
    model, cases = (
        model_of(shared_trial(name), ties),
        reference(f"multicentre_{name}")["coxme_fixed_variances"],
    )
    if ties not in cases:
        pytest.skip("R has no answer for this trial with these ties")
    for expected in cases[ties]:
        fit = model.fit_at(diagonal_factor([expected["var_centre"], expected["var_index"]]))
        assert fit.coefficients == pytest.approx(values(expected["beta"]), **EXACT)
        assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(values(expected["se"]), **EXACT)
        assert fit.effects[:, 0] == pytest.approx(by_center(expected["b0"]), **EXACT)
        assert fit.effects[:, 1] == pytest.approx(by_center(expected["b1"]), **EXACT)
        assert fit.loglik_integrated == pytest.approx(expected["loglik_integrated"], **EXACT)
        assert fit.loglik - fit.penalty == pytest.approx(expected["loglik_penalized"], **EXACT)
        assert fit.penalty == pytest.approx(expected["penalty"], **EXACT)


@all_but_the_largest
def test_the_papers_mode(name, ties):
    fit = model_of(shared_trial(name), ties).mode()
    expected = reference(f"multicentre_{name}")["beta_integrated"][ties]
    assert fit.variances == pytest.approx([expected["var_centre"], expected["var_index"]], abs=1e-3)
    assert (fit.variances == 0).tolist() == expected["at_zero"]
    assert fit.criterion > expected["criterion"] - 1e-5
    assert fit.coefficients == pytest.approx(values(expected["beta"]), abs=1e-4)


@all_but_the_largest
def test_coxmes_criterion_is_at_least_as_high_as_coxme_finds(name, ties):
    model, fits = model_of(shared_trial(name), ties), reference(f"multicentre_{name}")["coxme"]
    independent = model.mode(integrate_coefficients=False)
    ours = {
        "centre_only": model.mode(integrate_coefficients=False, free=1),
        "independent": independent,
        "correlated": model.correlated_mode(independent, integrate_coefficients=False),
    }
    for structure, fit in ours.items():
        expected = fits[structure][ties].get("dense_tight") or fits[structure][ties]["dense"]
        if "error" not in expected:
            assert -1e-4 < fit.loglik_integrated - expected["loglik_integrated"] < 0.2, structure


@every_trial
def test_gamma_frailty(name, ties):
    table, expected = shared_trial(name), reference(f"multicentre_{name}")["gamma_frailty"][ties]["tight"]
    sets, _ = risk_sets(table.time.to_numpy(), table.event, ties=ties)
    names = list(expected["beta"])
    fit = fit_gamma_frailty(sets, np.unique(table.center, return_inverse=True)[1], table[names], names)
    assert fit.variance == pytest.approx(expected["theta"], abs=1e-3)
    assert fit.loglik_marginal == pytest.approx(expected["loglik_marginal"], abs=1e-4)
    assert fit.coefficients == pytest.approx(values(expected["beta"]), abs=1e-4)
    assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(values(expected["se"]), abs=1e-4)
    assert fit.effects == pytest.approx(by_center(expected["log_frailty"]), abs=1e-3)
