"""The model with correlated effects, averaged over its coefficient, both variances and their correlation.

The quadrature runs in coordinates where the posterior is near normal. They describe a center's effect on
its *average* patient and its slope, since with an unbalanced index the model's own variances lie along a
thin curved ridge. Each of the two variances is mapped so that a posterior piled against zero becomes a
normal one, and their correlation by its probit.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erf, log_ndtr, ndtri_exp

from centerwise.kernels.cox import Array
from centerwise.kernels.mixture import mixture_quantile
from centerwise.models.frailty import FrailtyModel
from centerwise.posterior.mixture import Mixture
from centerwise.posterior.priors import EXPONENTIAL, Prior
from centerwise.posterior.quadrature import Quadrature, adapt, gauss_hermite

FEW_CENTERS = 10
"""Where no more centers than this hold the information, the posterior is far from normal in any coordinates."""

_COARSE, _FINE, _FINE_WITH_FEW_CENTERS = 5, 9, 32  # nodes on each axis
TOLERANCE = 1e-5
"""Of each evaluation of the model: see `Laplace.at`."""


@dataclass(frozen=True)
class Predictive:
    """The posterior at weighted nodes.

    Attributes
    ----------
    covariance
        (nodes, 2, 2), of a center's baseline effect and slope.
    log_hr, log_hr_variance
        (nodes,), the posterior of the index's coefficient at each node.
    effects, effect_variances
        (nodes, centers, 2), of each center's baseline effect and whole log hazard ratio, if asked for.
    """

    rule: Quadrature
    covariance: Array
    log_hr: Array
    log_hr_variance: Array
    effects: Array
    effect_variances: Array
    informative_centers: int

    def average_center(self) -> Mixture:
        """The log hazard ratio at a center whose own effect is zero."""
        return Mixture(weights=self.rule.weights, means=self.log_hr, sds=np.sqrt(self.log_hr_variance))

    def new_center(self) -> Mixture:
        """The log hazard ratio at a center not yet seen."""
        sds = np.sqrt(self.log_hr_variance + self.covariance[:, 1, 1])
        return Mixture(weights=self.rule.weights, means=self.log_hr, sds=sds)

    def center_quantiles(self) -> Array:
        """(3, centers, 2): the 2.5, 50 and 97.5% points of each center's baseline effect and log hazard ratio."""
        kept = self.rule.weights > 1e-5
        weights = self.rule.weights[kept] / self.rule.weights[kept].sum()
        means, variances = (
            values[kept].reshape(len(weights), -1).T.copy()
            for values in (self.effects, self.effect_variances)
        )
        found = [
            mixture_quantile(weights, mean, sd, share)
            for share in (0.025, 0.5, 0.975)
            for mean, sd in zip(means, np.sqrt(variances), strict=True)
        ]
        return np.reshape(found, (3, -1, 2))


class CorrelatedPosterior:
    """For a model with one random slope. The correlation's prior is uniform.

    `tick` is called between evaluations, and may raise to cancel.
    """

    def __init__(
        self, model: FrailtyModel, prior: Prior = EXPONENTIAL, tick: Callable[[], None] = lambda: None
    ) -> None:
        self._model, self._prior, self._tick = model, prior, tick
        (self._column,) = model.slopes
        information = model.null_information.sum(axis=0)
        self._average = information[0, 1] / information[0, 0]
        self._knee = model.knee[0] / np.array([1, information[1, 1] / information[0, 0] - self._average**2])
        self._width = model.width[0]
        # Kish's effective number: two large centers beside many tiny ones are little more than two.
        self._centers = min(model.informative_centers, information[0, 0] * model.knee[0])
        self._with_centers = False

    def covariances(self, points: Array) -> tuple[Array, Array]:
        """The Cholesky factors at the points, and the log prior density of the points."""
        tail = log_ndtr(-np.maximum(points[:, :2], -7))
        stretched = np.minimum(-self._width * tail, np.log1p(100 / self._knee))
        level, slope = np.sqrt(self._knee * np.expm1(stretched)).T
        correlation = erf(np.clip(points[:, 2], -6, 6) / np.sqrt(2))
        baseline = np.sqrt(
            level**2 - 2 * self._average * correlation * level * slope + (self._average * slope) ** 2
        )
        factors = np.zeros((len(points), 2, 2))
        factors[:, 0, 0] = baseline
        factors[:, 1, 0] = (correlation * level - self._average * slope) * slope / baseline
        factors[:, 1, 1] = level * slope * np.sqrt(1 - correlation**2) / baseline
        # The shear between the two covariance matrices keeps volume; the rest is the Jacobian of each side.
        jacobian = np.log(level / baseline) + (stretched - tail).sum(axis=1) - (points**2).sum(axis=1) / 2
        return factors, self._prior(baseline**2) + self._prior(slope**2) + jacobian

    def _log_density(self, points: Array) -> Array:
        model, column = self._model, self._column
        factors, logs = self.covariances(points)
        effects, variances = np.empty((2, len(points), model.centers if self._with_centers else 0, 2))
        if not self._with_centers and column == len(model.means) - 1:
            criteria, beta, variance = model.at_each(factors, TOLERANCE, tick=self._tick)
        else:
            criteria, beta, variance = np.empty((3, len(points)))
            for node, factor in enumerate(factors):
                self._tick()
                criteria[node] = model.at(factor, TOLERANCE).criterion()
                beta[node], variance[node] = model.coefficients[column], model.coefficient_variance(column)
                if self._with_centers:
                    effects[node], variances[node] = model.effects, model.effect_variances()
        effects[:, :, 1] += beta[:, None]
        self._last = (
            factors @ factors.transpose(0, 2, 1),
            beta,
            variance,
            effects,
            variances,
            model.informative_centers,
        )
        return logs + criteria

    def coarse(self) -> Predictive:
        """Find where the posterior is. The range that this gives is good to about 2%, or 10% with few centers."""
        self._with_centers = False
        baseline, slope = self._model.moment_estimate()
        stretched = np.log1p(np.array([baseline + self._average**2 * slope, slope]) / self._knee)
        mean = np.append(-ndtri_exp(-stretched / self._width - 0.7), 0)
        covariance = np.diag([*1 / (1 + mean[:2] ** 2), 1 / (1 + self._model.centers * stretched[1] / 20)])
        first = adapt(self._log_density, mean, covariance, 3)
        rule = adapt(self._log_density, first.mean, first.covariance + 0.05 * covariance, _COARSE)
        found = Predictive(rule, *self._last)
        self._model.require_accuracy(
            np.linalg.cholesky(np.tensordot(rule.weights, found.covariance, 1)).astype(np.float64)
        )
        return found

    def fine(self, coarse: Predictive, *, with_centers: bool = False) -> Predictive:
        """The final quadrature, if asked with the centers' own effects."""
        self._with_centers = with_centers
        order = _FINE if self._centers > FEW_CENTERS else _FINE_WITH_FEW_CENTERS
        rule = gauss_hermite(self._log_density, coarse.rule.mean, coarse.rule.covariance, order)
        return Predictive(rule, *self._last)

    def predictive(self) -> Predictive:
        """Both passes."""
        return self.fine(self.coarse())
