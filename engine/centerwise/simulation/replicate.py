"""Drawing one trial and fitting the paper's model to it."""

from typing import NamedTuple

import numpy as np

from centerwise.errors import FitError
from centerwise.models.cox import risk_sets
from centerwise.models.frailty import FrailtyModel
from centerwise.posterior.comparison import boundary_p
from centerwise.posterior.moments import grid_moments
from centerwise.posterior.priors import FLAT, choose_prior
from centerwise.posterior.surface import Surface
from centerwise.simulation.generator import generate
from centerwise.simulation.specification import Design

_LOOSENESS = 20  # moments to 1%: their Monte Carlo error is no smaller


class Replicate(NamedTuple):
    """What one trial gave. Whatever could not be fitted, or was not asked for, is NaN.

    The standard deviations are the model's own: of β from the full Hessian, and of each variance from its
    posterior. `p` is the likelihood ratio test of an index variance, against a center effect alone.
    """

    log_hr: float = np.nan
    center_variance: float = np.nan
    index_variance: float = np.nan
    log_hr_sd: float = np.nan
    center_variance_sd: float = np.nan
    index_variance_sd: float = np.nan
    p: float = np.nan


def replicate(design: Design, seed: np.random.SeedSequence, *, moments: bool, test: bool) -> Replicate:
    """The mode and, as asked, the posterior's moments and the test."""
    trial = generate(design, seed)
    try:
        model = FrailtyModel(risk_sets(trial.time, trial.event)[0], trial.center, trial.x, ["index"], [0])
        if model.informative_centers < 2:
            return Replicate()
        fit = model.mode()
        p = (
            boundary_p(fit.criterion - model.mode(free=1, start=fit.variances).criterion, 1)
            if test
            else np.nan
        )
        sds = _posterior_sds(model, fit.variances) if moments else (np.nan, np.nan)
    except FitError:
        return Replicate()
    return Replicate(fit.log_hr[0], fit.center_variance, fit.index_variance[0], fit.se[0], *sds, p)


def _posterior_sds(model: FrailtyModel, mode: np.ndarray) -> tuple[float, float]:
    prior = choose_prior("auto", model.informative_centers)
    if prior is not FLAT:
        mode = model.mode(log_prior=prior).variances
    surface = Surface(model, mode, prior, looseness=_LOOSENESS)
    center, index = (grid_moments(surface, axis).sd or np.nan for axis in range(2))
    return center, index
