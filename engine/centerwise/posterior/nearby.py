"""The new-center distribution of nearly the same data, such as a trial without one of its centers.

The two log-likelihoods differ by a small and smooth function of the covariance. It is evaluated at 27 points
and interpolated to the hundreds of nodes of the known posterior, which are then weighed again.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermevander3d

from centerwise.models.frailty import FrailtyModel
from centerwise.posterior.mixture import Mixture
from centerwise.posterior.predictive import FEW_CENTERS, TOLERANCE, CorrelatedPosterior, Predictive
from centerwise.posterior.quadrature import standard_rule

_DEGREES = [2, 2, 2]
_LARGEST_CHANGE = 0.3
"""In the log-likelihood, as a posterior standard deviation."""


class Nearby:
    """Around `known`, which came from `posterior`. Every model has the index as its last column.

    `model` is a fresh one of the known data. It bins time as the nearby ones will, so that error cancels.
    """

    def __init__(self, posterior: CorrelatedPosterior, known: Predictive, model: FrailtyModel) -> None:
        rule, nodes = known.rule, standard_rule(3, 3)[0]
        root = np.linalg.cholesky(rule.covariance)
        standardized = np.linalg.solve(root, (rule.points - rule.mean).T)
        basis, at_nodes = (hermevander3d(x, y, z, _DEGREES) for x, y, z in (standardized, nodes.T))
        self._known, self._interpolation = known, basis @ np.linalg.inv(at_nodes)
        self._factors = posterior.covariances(rule.mean + nodes @ root.T)[0]
        self._base = self._evaluate(model)

    def _evaluate(self, model: FrailtyModel) -> np.ndarray:
        criteria, log_hr, variance = model.at_each(self._factors, TOLERANCE)
        return np.column_stack((criteria, log_hr, np.log(variance)))

    def new_center(self, model: FrailtyModel) -> Mixture:
        """The log hazard ratio at a new center under `model`, computed in full where the posterior has moved."""
        lost_one_of_few = model.informative_centers < self._known.informative_centers <= FEW_CENTERS
        interpolated = None if lost_one_of_few else self._interpolated(model)
        return interpolated or CorrelatedPosterior(model).predictive().new_center()

    def _interpolated(self, model: FrailtyModel) -> Mixture | None:
        known, weights = self._known, self._known.rule.weights
        gain, shift, widening = (self._interpolation @ (self._evaluate(model) - self._base)).T
        gain -= weights @ gain
        if weights @ gain**2 > _LARGEST_CHANGE**2:
            return None
        weights = weights * np.exp(gain)
        variance = known.log_hr_variance * np.exp(widening) + known.covariance[:, 1, 1]
        return Mixture(weights=weights / weights.sum(), means=known.log_hr + shift, sds=np.sqrt(variance))
