"""The variances that maximize a Cox frailty model's marginal likelihood."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from centerwise.kernels.cox import Array
from centerwise.models.laplace import Laplace, Point
from centerwise.values import Estimate, Floats, Result

LARGEST_VARIANCE = 25.0
"""Where the search stops. Only a likelihood that keeps rising, with next to no centers, gets there."""

LogPrior = Callable[[Array], Array]
"""The log density of one variance, up to a constant, applied elementwise."""


class FrailtyFit(Result):
    """A frailty model at given or estimated variances.

    Attributes
    ----------
    coefficients, covariance
        The log hazard ratios at an average center, the index terms first.
    effect_covariance
        Of one center's effects: its baseline, then its deviation on each index term.
    effects
        The predicted effects, one row a center.
    effect_se
        Of each center's baseline effect and of its whole log hazard ratios, at these variances.
    loglik, penalty
        The log partial likelihood at the predicted effects, and half their squared standardized length.
    loglik_integrated, criterion
        With the effects integrated out, as coxme reports; and with the coefficients too, as in the paper.
    """

    names: tuple[str, ...]
    coefficients: Floats
    covariance: Floats
    effect_covariance: Floats
    effects: Floats
    effect_se: Floats
    loglik: float
    penalty: float
    loglik_integrated: float
    criterion: float
    effective_parameters: float

    @property
    def variances(self) -> Array:
        """The center variance, then the index-by-center variances."""
        return np.diag(self.effect_covariance).copy()

    @property
    def center_variance(self) -> float:
        """The paper's σ0²."""
        return float(self.effect_covariance[0, 0])

    @property
    def index_variance(self) -> list[float]:
        """The paper's σ1², for each index term."""
        return self.variances[1:].tolist()

    @property
    def log_hr(self) -> list[float]:
        """The paper's β, for each index term."""
        return self.coefficients[: len(self.effect_covariance) - 1].tolist()

    @property
    def se(self) -> list[float]:
        """The standard errors of `log_hr`, from the full Hessian."""
        return np.sqrt(np.diag(self.covariance))[: len(self.effect_covariance) - 1].tolist()

    def hazard_ratio(self, term: int = 0) -> Estimate:
        """Any coefficient's hazard ratio at an average center."""
        return Estimate.from_log(self.coefficients[term], np.sqrt(self.covariance[term, term]))


def diagonal_factor(variances: Sequence[float] | Array) -> Array:
    """The Cholesky factor of independent effects."""
    return np.diag(np.sqrt(np.asarray(variances, dtype=np.float64)))


def climb(
    height: Callable[[Array], float], start: Array, bounds: list[tuple[float, float]], slope: float
) -> Array:
    """Maximize a function whose curvature is of order 1, until its gradient is under `slope`."""
    step = 1e-4

    def descent(point: Array) -> tuple[float, Array]:
        here = height(point)
        return -here, np.array([(here - height(point + shift)) / step for shift in step * np.eye(len(point))])

    return fmin_l_bfgs_b(descent, start, bounds=bounds, pgtol=slope, factr=10, maxiter=100, maxls=8)[0]


class FrailtyModel(Laplace):
    """Model (1) of Legrand et al., with any covariates and any number of random slopes.

    The marginal likelihood is close to quadratic in the coordinates s = log(1 + variance / `knee`),
    which are zero at zero. Searches and interpolation work in those.
    """

    @cached_property
    def knee(self) -> Array:
        """For each variance, the sampling variance of a typical patient's center: below it, little is seen."""
        information = np.einsum("cjj->cj", self.null_information)
        return information.sum(axis=0) / (information**2).sum(axis=0)

    @cached_property
    def width(self) -> Array:
        """A rough posterior standard deviation of each coordinate."""
        seen = np.einsum("cjj->cj", self.null_information) * self.knee
        return np.minimum(1 / np.sqrt(((seen / (1 + seen)) ** 2).sum(axis=0)), 2.0)

    @property
    def _flat(self) -> float:
        """The gradient at which a search stops. In a huge trial, rounding error hides a smaller one."""
        return max(2e-4, 1e-9 * abs(self.cox.loglik))

    def to_variances(self, coordinates: Array) -> Array:
        """The variances at the coordinates."""
        return self.knee * np.expm1(coordinates)

    def to_coordinates(self, variances: Array | float) -> Array:
        """The coordinates of the variances."""
        return np.log1p(variances / self.knee)

    def fit_at(self, factor: Array) -> FrailtyFit:
        """The exact fit at the covariance `factor @ factor.T`."""
        return self._fit(factor, self.at(factor, 1e-18, exact=True))

    def _fit(self, factor: Array, point: Point) -> FrailtyFit:
        return FrailtyFit(
            names=self.cox.names,
            coefficients=self.coefficients,
            covariance=self.coefficient_covariance(),
            effect_covariance=factor @ factor.T,
            effects=self.effects,
            effect_se=np.sqrt(self.effect_variances()),
            loglik=point.penalized + point.penalty,
            penalty=point.penalty,
            loglik_integrated=point.criterion(False),
            criterion=point.criterion(),
            effective_parameters=self.effective_parameters(),
        )

    def moment_estimate(self) -> Array:
        """Variances from the centers' scores under plain Cox, each slope taken within its center."""
        score, information = self.null_score.copy(), np.einsum("cjj->cj", self.null_information).copy()
        mean = self.null_information[:, 0, 1:] / np.maximum(information[:, :1], 1e-12)
        score[:, 1:] -= mean * score[:, :1]
        information[:, 1:] -= mean**2 * information[:, :1]
        weight = 1 / (1 + 0.05 * information) ** 2
        excess = (weight * (score**2 - information)).sum(axis=0)
        return np.clip(excess / np.maximum((weight * information**2).sum(axis=0), 1e-12), 0, 1)

    def mode(
        self,
        *,
        integrate_coefficients: bool = True,
        log_prior: LogPrior | None = None,
        free: int | None = None,
        start: Array | None = None,
    ) -> FrailtyFit:
        """The fit at the best independent variances, which are exactly zero where that is the maximum.

        Only the first `free` variances are estimated, and the rest are zero. The prior is flat by default.
        """
        width, scaled = self.width, np.zeros(len(self.knee))
        count = len(scaled) if free is None else free

        def variances(point: Array) -> Array:
            scaled[:count] = point
            return self.to_variances(scaled * width)

        def height(point: Array) -> float:
            theta = variances(point)
            value = self.at(diagonal_factor(theta), 1e-15).criterion(integrate_coefficients) - self.cox.loglik
            return value + float(log_prior(theta).sum()) if log_prior else value

        point = (self.to_coordinates(self.moment_estimate() if start is None else start) / width)[:count]
        bounds = [(0.0, top) for top in (self.to_coordinates(LARGEST_VARIANCE) / width)[:count]]
        while True:
            point = climb(height, point, bounds, self._flat) if count else point
            factor = diagonal_factor(variances(point))
            exact, close = self.certify(factor)
            if close:
                return self._fit(factor, exact)

    def correlated_mode(self, independent: FrailtyFit, *, integrate_coefficients: bool = True) -> FrailtyFit:
        """The fit at the best unrestricted covariance, which is never worse than the `independent` mode."""
        size = len(self.knee)
        lower = np.tril_indices(size)
        deviation = np.sqrt(independent.variances + self.knee)
        scale = (deviation * self.width)[lower[0]]

        def factor_at(point: Array) -> Array:
            factor = np.zeros((size, size))
            factor[lower] = point * scale
            return factor

        def height(point: Array) -> float:
            return self.at(factor_at(point), 1e-15).criterion(integrate_coefficients) - self.cox.loglik

        # A correlation near -1 and one near +1 can each be a local maximum.
        starts = [np.diag(deviation) for _ in range(2)]
        starts[0][1:, 0], starts[1][1:, 0] = -deviation[1:], deviation[1:]
        bounds = [(-top, top) for top in np.sqrt(LARGEST_VARIANCE) / scale]
        best = max((climb(height, start[lower] / scale, bounds, self._flat) for start in starts), key=height)
        fits = independent, self.fit_at(factor_at(best))
        return max(fits, key=lambda fit: fit.criterion if integrate_coefficients else fit.loglik_integrated)
