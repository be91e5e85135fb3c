"""Fitting given columns, with whatever the model has beside them, and pooling over imputations."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from centerwise.development.fitted import Estimates, Frailty
from centerwise.development.rubin import rubin
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.cox import fit_cox
from centerwise.models.frailty import FrailtyModel
from centerwise.models.gamma import fit_gamma_frailty


def estimate(
    sets: RiskSets, design: Array, names: Sequence[str], frailty: str, center: NDArray[np.int64] | None
) -> Estimates:
    """The Cox model, or with a `frailty` other than "none" the frailty model at its best variance."""
    if frailty == "none" or center is None:
        fit = fit_cox(sets, design, names)
        return Estimates(fit.coefficients, fit.covariance, fit.loglik)
    if frailty == "gamma":
        gamma = fit_gamma_frailty(sets, center, design, names)
        centers = Frailty(
            distribution="gamma",
            variance=gamma.variance,
            effects=gamma.effects,
            effect_variances=gamma.effect_se**2,
        )
        return Estimates(gamma.coefficients, gamma.covariance, gamma.loglik_marginal, centers)
    normal = FrailtyModel(sets, center, design, names).mode()
    centers = Frailty(
        distribution="normal",
        variance=normal.center_variance,
        effects=normal.effects[:, 0],
        effect_variances=normal.effect_se[:, 0] ** 2,
    )
    return Estimates(normal.coefficients, normal.covariance, normal.loglik_integrated, centers)


def pool(fits: Sequence[Estimates]) -> Estimates:
    """Rubin's rules. The log-likelihood and a frailty's variance are means."""
    if len(fits) == 1:
        return fits[0]
    pooled = rubin([fit.coefficients for fit in fits], [fit.covariance for fit in fits])
    frailties, frailty = [fit.frailty for fit in fits if fit.frailty], None
    if frailties:
        effects = rubin(
            [each.effects for each in frailties], [np.diag(each.effect_variances) for each in frailties]
        )
        frailty = Frailty(
            distribution=frailties[0].distribution,
            variance=float(np.mean([each.variance for each in frailties])),
            effects=effects.coefficients,
            effect_variances=effects.se**2,
        )
    loglik = float(np.mean([fit.loglik for fit in fits]))
    return Estimates(pooled.coefficients, pooled.covariance, loglik, frailty)
