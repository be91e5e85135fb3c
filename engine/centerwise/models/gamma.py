"""The shared gamma frailty model, by penalized likelihood (Therneau, Grambsch and Pankratz, 2003)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize_scalar

from centerwise.errors import FitError
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.frailty import LARGEST_VARIANCE
from centerwise.models.laplace import Laplace
from centerwise.values import Floats, Result


class GammaFit(Result):
    """Each center multiplies the hazard by a gamma variable with mean 1 and variance `variance`.

    `effects` are the logarithms of the predicted multipliers. `loglik_marginal` is exact, and equals
    `loglik_cox` at a variance of zero.
    """

    names: tuple[str, ...]
    coefficients: Floats
    covariance: Floats
    variance: float
    effects: Floats
    effect_se: Floats
    loglik_marginal: float
    loglik_cox: float


def fit_gamma_frailty(
    sets: RiskSets, center: NDArray[np.int64], x: ArrayLike, names: Sequence[str]
) -> GammaFit:
    """The fit at the variance that maximizes the marginal likelihood, which may be exactly zero."""
    model = Laplace(sets, center, x, names)
    centers, cox = model.centers, model.cox
    events = np.bincount(center, sets.weight * sets.event, centers).astype(np.int64)
    # How many centers have more than j events, for j = 0, 1, ...
    exceeding = centers - np.cumsum(np.bincount(events))[:-1]
    point = np.concatenate((np.zeros(centers), cox.coefficients))
    measured = model.information(point[centers:], point[:centers, None])

    def settle(variance: float) -> tuple[float, tuple[Array, bool]]:
        """Move `point` to the mode. Returns the marginal log-likelihood and the factored information."""
        nonlocal point, measured

        def penalty(at: Array) -> float:
            return float((np.expm1(at[:centers]) - at[:centers]).sum() / variance)

        for _ in range(200):
            loglik, score, information = measured[0], measured[1].copy(), measured[2].copy()
            score[:centers] -= np.expm1(point[:centers]) / variance
            information[np.arange(centers), np.arange(centers)] += np.exp(point[:centers]) / variance
            factor = cho_factor(information, overwrite_a=True, check_finite=False)
            step = cho_solve(factor, score, check_finite=False)
            if score @ step < 1e-11:
                integral = exceeding @ np.log1p(np.arange(len(exceeding)) * variance) + events.sum()
                integral -= (1 / variance + events) @ np.log1p(events * variance)
                return loglik - penalty(point) + integral, factor
            point = point + step / max(1.0, np.abs(step[:centers]).max())
            measured = model.information(point[centers:], point[:centers, None])
        raise FitError("The gamma frailty model did not converge.")

    knee = centers / events.sum()
    found = minimize_scalar(
        lambda s: -settle(knee * np.expm1(s))[0],
        bounds=(1e-6, np.log1p(LARGEST_VARIANCE / knee)),
        method="bounded",
        options={"xatol": 1e-5},
    )
    if -found.fun <= cox.loglik:
        variance, marginal, covariance = 0.0, cox.loglik, np.zeros((len(point),) * 2)
        point, covariance[centers:, centers:] = (
            np.concatenate((np.zeros(centers), cox.coefficients)),
            cox.covariance,
        )
    else:
        variance = knee * np.expm1(found.x)
        marginal, factor = settle(variance)
        covariance = cho_solve(factor, np.eye(len(point)))
    return GammaFit(
        names=cox.names,
        coefficients=point[centers:],
        covariance=covariance[centers:, centers:],
        variance=variance,
        effects=point[:centers],
        effect_se=np.sqrt(np.diag(covariance)[:centers]),
        loglik_marginal=marginal,
        loglik_cox=cox.loglik,
    )
