"""The Laplace approximation of a Cox frailty model's marginal likelihood, at any covariance."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, lapack

from centerwise.errors import FitError, InputError
from centerwise.kernels import frailty as kernel
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.cox import fit_cox
from centerwise.models.information import exact_information
from centerwise.models.layout import initial_state, layout_of, merged_rows

_BINS = (32, 128)
_MOST_STRATA = 200  # each adds to the border, whose factoring grows with its cube
_LARGEST_EXACT = 6000  # effects; the exact matrix grows with their square, and its factoring with their cube
_ROWS_A_CALL = 300_000  # rows times covariances in one kernel call, which cannot be cancelled
_NO_CONVERGENCE = (
    "The frailty model did not converge. The usual cause is an extreme value in a continuous index or "
    "covariate: correct it, take the logarithm, or cut the index into groups. Otherwise use fewer terms."
)


class Point(NamedTuple):
    """The pieces of equation 8 at one covariance."""

    penalized: float
    penalty: float
    half_log_det_effects: float
    half_log_det_coefficients: float

    def criterion(self, integrate_coefficients: bool = True) -> float:
        """The log marginal likelihood: the paper's, or without the coefficients integrated, coxme's."""
        return (
            self.penalized
            - self.half_log_det_effects
            - integrate_coefficients * self.half_log_det_coefficients
        )


class Laplace:
    """A random intercept for each center, and a random slope on the columns `slopes` of `x`.

    It remembers its last point as a warm start, so one thread at a time may use it. `cox` is the plain
    Cox fit; its failures, which name the term, are this model's too. Rows of weight zero are left out.
    """

    def __init__(
        self,
        sets: RiskSets,
        center: NDArray[np.int64],
        x: ArrayLike,
        names: Sequence[str],
        slopes: Sequence[int] = (),
    ) -> None:
        if (strata := int(sets.opens.sum())) > _MOST_STRATA:
            raise InputError(
                f"A model with center effects takes at most {_MOST_STRATA} strata, not {strata:,}."
            )
        self.slopes = tuple(slopes)
        self.centers = int(center.max()) + 1
        self._rows = rows = merged_rows(
            sets, center, np.reshape(x, (len(center), len(names))).astype(np.float64)
        )
        self.sets = rows.sets
        self.cox = fit_cox(self.sets, rows.x, names)
        self.means = self.sets.weight @ rows.x / self.sets.weight.sum()
        self._accuracy, self._certified = 0, False
        self._lay_out()
        self.null_information, self.null_score = self._state.block.copy(), self._state.score_b.copy()

    def _bins(self) -> int:
        """How many to aim for. Strata need more; beside the exact matrix they only guide the steps."""
        if self._accuracy == len(_BINS):
            return _BINS[0]
        return int(_BINS[self._accuracy] * np.clip(self.sets.opens.sum() / 8, 1, 8))

    def _lay_out(self) -> None:
        self._layout = layout_of(self._rows, self.means, self.slopes, self.cox, self._bins())
        self._state = initial_state(self._layout, self.centers)
        kernel.measure(self.sets, self._layout, self._state)

    @property
    def coefficients(self) -> Array:
        """β at the last point."""
        return self._state.beta.copy()

    @property
    def effects(self) -> Array:
        """The centers' effects (centers, 1 + slopes) at the last point."""
        return self._state.b.copy()

    @cached_property
    def informative_centers(self) -> int:
        """The centers with events at two values of a random slope; of several slopes, the fewest."""
        layout = self._layout
        center, z = layout.center[layout.observed > 0], layout.z[layout.observed > 0]
        starts = np.flatnonzero(np.diff(center.astype(np.int64), prepend=-1))
        varied = np.maximum.reduceat(z[:, 1:], starts) > np.minimum.reduceat(z[:, 1:], starts)
        return int(varied.sum(axis=0).min(initial=len(starts)))

    def at(self, factor: Array, tolerance: float = 1e-7, *, exact: bool = False) -> Point:
        """Evaluate at the covariance `factor @ factor.T`, with `factor` lower triangular.

        The criterion is good to about the square root of `tolerance`, apart from the binning of the
        determinant, which `exact` avoids and `certify` keeps small.
        """
        values = kernel.settle(self.sets, self._layout, self._state, factor, tolerance)
        if values[0] != values[0]:
            # A long jump can leave a quadratic model with no maximum, and a few patients at extreme risk can
            # make the binned steps crawl. Start again from plain Cox, with exact steps.
            self._lay_out()
            self._settle_exactly(factor)
            values = kernel.settle(self.sets, self._layout, self._state, factor, tolerance)
            if values[0] != values[0]:
                raise FitError(_NO_CONVERGENCE)
        self._binned = point = Point(*values)
        p = len(self.means)
        self._exact, self._factor = None, factor
        if (exact or self._accuracy == len(_BINS)) and self._state.b.size <= _LARGEST_EXACT:
            self._exact = self._exact_factor(factor, self.information(self._state.beta, self._state.b)[2])
            logs = np.log(np.diag(self._exact))
            point = Point(
                point.penalized, point.penalty, logs[: len(logs) - p].sum(), logs[len(logs) - p :].sum()
            )
        return point

    def at_each(
        self,
        factors: Array,
        tolerance: float = 1e-7,
        *,
        integrate_coefficients: bool = True,
        tick: Callable[[], None] = lambda: None,
    ) -> tuple[Array, Array, Array]:
        """The criterion, the last coefficient and its variance at each factor. Neighbors should lie close."""
        factors, found, done = np.ascontiguousarray(factors), np.empty((len(factors), 6)), 0
        step = max(_ROWS_A_CALL // len(self.sets.weight), 1)
        while done < len(factors):
            tick()
            end = min(done + step, len(factors))
            if self._accuracy < len(_BINS):
                self._exact = None
                done += kernel.settle_each(
                    self.sets, self._layout, self._state, factors[done:end], tolerance, found[done:end]
                )
            if done < end:
                point = self.at(factors[done], tolerance)
                found[done] = *point, self._state.beta[-1], self.coefficient_variance(len(self.means) - 1)
                done += 1
        return np.asarray(Point(*found[:, :4].T).criterion(integrate_coefficients)), found[:, 4], found[:, 5]

    def certify(self, factor: Array, tolerance: float = 0.005) -> tuple[Point, bool]:
        """Evaluate exactly, and say whether binning cost the log marginal likelihood less than `tolerance`.

        If it cost more, later evaluations use finer bins or, after those, the exact matrix. What matters
        is how the cost varies over the posterior, which narrows with the root of the number of centers,
        so past 100 centers the tolerance widens at that rate.
        """
        point = self.at(factor, 1e-16, exact=True)
        cost = point.criterion() - self._binned.criterion()
        self._certified = self._accuracy == len(_BINS) or cost < tolerance * max(1, self.centers / 100) ** 0.5
        if self._certified:
            return point, True
        self._accuracy += 1
        if self._bins() > max(self._state.b.size, len(self.sets.weight) / 100):
            self._accuracy = len(_BINS)  # so wide a border would cost more than the exact matrix
        self._lay_out()
        return point, False

    def require_accuracy(self, factor: Array) -> None:
        """Refine until `certify` passes at `factor`, unless it has already passed somewhere."""
        while not self._certified:
            self.certify(factor)

    def information(self, beta: Array, effects: Array) -> tuple[float, Array, Array]:
        """The log-likelihood, and its exact score and information in (effects by center, then β)."""
        return exact_information(self.sets, self._layout, beta, effects)

    def _exact_factor(self, factor: Array, information: Array) -> Array:
        """The Cholesky factor of the penalized information in (u, β), from that of the likelihood in (b, β)."""
        size, (centers, q) = self._state.b.size, self._state.b.shape
        for _ in range(2):
            information[:size] = (factor.T @ information[:size].reshape(centers, q, -1)).reshape(size, -1)
            information = np.ascontiguousarray(information.T)
        information[np.arange(size), np.arange(size)] += 1
        root, failed = lapack.dpotrf(information.T, lower=True, overwrite_a=True)
        if failed:
            raise FitError(_NO_CONVERGENCE)
        return root

    def _settle_exactly(self, factor: Array) -> None:
        """Move the state from plain Cox to the mode, by Newton's method on the exact information."""
        state, size = self._state, self._state.b.size
        point, best = np.concatenate((np.zeros(size), state.beta)), -np.inf
        step = np.zeros(len(point))
        for _ in range(100 if size <= _LARGEST_EXACT else 0):
            u = point[:size].reshape(state.b.shape)
            state.beta[:], state.b[:] = point[size:], u @ factor.T
            loglik, score, information = self.information(state.beta, state.b)
            if not (objective := loglik - (u**2).sum() / 2) >= best - 1e-11 * abs(best):
                step /= 2
                point = point - step
                continue
            score[:size] = (score[:size].reshape(u.shape) @ factor - u).ravel()
            step = lapack.dpotrs(self._exact_factor(factor, information), score, lower=True)[0]
            if score @ step < 1e-19:
                break
            point, best = point + step, objective
        kernel.measure(self.sets, self._layout, state)

    def coefficient_covariance(self) -> Array:
        """The covariance of β at the last point, with the center effects integrated out."""
        root, p = self._state.schur if self._exact is None else self._exact, len(self.means)
        if not p:
            return np.zeros((0, 0))
        inverse = lapack.dtrtri(np.tril(root[-p:, -p:]), lower=True)[0]
        return inverse.T @ inverse

    def coefficient_variance(self, column: int) -> float:
        """One diagonal entry of `coefficient_covariance`, which for the last column costs nothing."""
        if column < len(self.means) - 1:
            return self.coefficient_covariance()[column, column]
        return (self._state.schur if self._exact is None else self._exact)[-1, -1] ** -2

    def effect_variances(self) -> Array:
        """At the last point, the variance of each center's intercept and of its whole slopes, β + b."""
        state = self._state
        centers, q, border = state.edge.shape
        if self._exact is not None and self._accuracy == len(_BINS):
            loadings = np.zeros((len(self._exact), centers, q))
            loadings[: centers * q] = np.kron(np.eye(centers), self._factor.T).reshape(-1, centers, q)
            for term, column in enumerate(self.slopes, start=1):
                loadings[centers * q + column, :, term] = 1
            whitened = blas.dtrsm(1.0, self._exact, loadings.reshape(len(loadings), -1), lower=True)
            return np.einsum("ij,ij->j", whitened, whitened).reshape(centers, q)
        reach = state.whitening.transpose(0, 2, 1) @ state.whitened_edge.reshape(centers, q, border)
        for term, column in enumerate(self.slopes, start=1):
            reach[:, term, border - len(self.means) + column] -= 1
        whitened = blas.dtrsm(1.0, state.schur, reach.reshape(-1, border).T, lower=True, overwrite_b=True)
        return (state.whitening**2).sum(axis=1) + np.einsum("ij,ij->j", whitened, whitened).reshape(
            centers, q
        )

    def effective_parameters(self) -> float:
        """The trace of the penalized information's inverse times the information, at the last point."""
        state = self._state
        size, p = state.b.size, len(self.means)
        inverse = np.linalg.inv(state.root)
        reach = inverse.transpose(0, 2, 1) @ state.whitened_edge.reshape(state.edge.shape)
        whitened = blas.dtrsm(1.0, state.schur, reach.reshape(size, -1).T, lower=True)
        return size + p - float((inverse**2).sum() + (whitened**2).sum())
