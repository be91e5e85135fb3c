"""The Laplace approximation of a Cox frailty model's marginal likelihood, at any covariance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, lapack

from centerwise.errors import FitError, InputError
from centerwise.kernels import cox as cox_kernel
from centerwise.kernels import frailty as kernel
from centerwise.kernels.cox import Array, RiskSets
from centerwise.models.cox import fit_cox, reweighted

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


@dataclass(frozen=True)
class _Rows:
    sets: RiskSets
    center: NDArray[np.int64]
    x: Array
    new_pattern: NDArray[np.bool_]


def _merge(sets: RiskSets, center: NDArray[np.int64], x: Array) -> _Rows:
    """Sort by center, x and time, adding up the rows that the likelihood cannot tell apart."""
    counted = np.flatnonzero(sets.weight)
    pattern = center[counted]
    for column in x[counted].T:
        values = np.unique(column)
        pattern = pattern * len(values) + np.searchsorted(values, column)
        if pattern.max() > 2**24:
            pattern = np.unique(pattern, return_inverse=True)[1]
    slots = len(sets.deaths)
    key = pattern * slots + sets.exit[counted]
    if sets.delayed:
        key = np.unique(key, return_inverse=True)[1] * slots + sets.entry[counted]
    key = 2 * key + sets.event[counted].astype(np.int64)
    order = np.argsort(key)
    first = np.flatnonzero(np.diff(key[order], prepend=-1))
    kept = counted[order[first]]
    merged = sets._replace(
        entry=sets.entry[kept],
        exit=sets.exit[kept],
        event=sets.event[kept],
        weight=np.add.reduceat(sets.weight[counted[order]], first),
    )
    return _Rows(merged, center[kept], x[kept], np.diff(pattern[order[first]], prepend=-1) != 0)


def _time_bins(sets: RiskSets, risk: Array, wanted: int) -> NDArray[np.uint32]:
    """Each slot's bin. Bins are even in a blend of events and of turnover in the risk set.

    Turnover is weighed by each row's relative `risk`: one patient at extreme risk changes every share.
    """
    slots = len(sets.deaths)

    def by_slot(ends: NDArray[np.uint32], power: int) -> Array:
        return np.bincount(ends, sets.weight * risk**power, slots).astype(np.float64)

    at_risk = np.maximum(np.cumsum((by_slot(sets.exit, 1) - by_slot(sets.entry, 1))[::-1])[::-1], risk.min())
    moved = by_slot(sets.exit, 2) + np.where(sets.opens, 0, by_slot(sets.entry, 2))
    turnover = np.minimum(np.sqrt(sets.deaths * np.roll(moved, 1)) / at_risk, 1)
    share = sets.deaths / sets.deaths.sum() + turnover / max(turnover.sum(), 1e-12)
    strata = np.cumsum(sets.opens)
    eventful = np.flatnonzero(sets.deaths)
    level = np.floor((np.cumsum(share) - share / 2)[eventful] * wanted / share.sum())
    starts = np.zeros(slots, dtype=np.uint32)
    starts[eventful[1:]] = (np.diff(level) > 0) | (np.diff(strata[eventful]) > 0)
    return np.cumsum(starts, dtype=np.uint32)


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
        self._rows = rows = _merge(sets, center, np.reshape(x, (len(center), len(names))).astype(np.float64))
        self.sets = reweighted(rows.sets, rows.sets.weight)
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
        rows, sets = self._rows, self.sets
        first = np.flatnonzero(rows.new_pattern)
        risk = np.exp(np.clip((rows.x - self.means) @ self.cox.coefficients, -30, 30))
        bins = _time_bins(sets, risk, self._bins())
        eventful = np.flatnonzero(sets.deaths)
        starts = np.flatnonzero(np.diff(bins[eventful].astype(np.int64), prepend=-1))
        self._layout = layout = kernel.Layout(
            x=np.ascontiguousarray(rows.x[first] - self.means),
            z=np.ascontiguousarray(np.column_stack((np.ones(len(first)), rows.x[first][:, self.slopes]))),
            center=rows.center[first].astype(np.uint32),
            first_row=np.append(first, len(rows.center)).astype(np.uint32),
            observed=np.add.reduceat(sets.weight * sets.event, first),
            bin=bins,
            exit_bin=bins[sets.exit],
            bin_slots=eventful[np.column_stack((starts, np.roll(starts, -1) - 1))].astype(np.uint32),
            bin_deaths=np.bincount(bins, sets.deaths).astype(np.float64),
            late_entries=bool(sets.entry.max() >= eventful[0]),
            cox_beta=self.cox.coefficients.copy(),
            cox_loglik=self.cox.loglik,
        )
        centers, p, q = self.centers, layout.x.shape[1], layout.z.shape[1]
        border = len(layout.bin_deaths) + p
        self._state = kernel.State(
            risk=np.empty(len(sets.weight)),
            steps=np.empty((len(bins), 3), order="F"),
            expected=np.empty(len(sets.weight)),
            beta=layout.cox_beta.copy(),
            b=np.zeros((centers, q)),
            score_beta=np.zeros(p),
            score_b=np.zeros((centers, q)),
            block=np.zeros((centers, q, q)),
            edge=np.zeros((centers, q, border)),
            corner=np.zeros((border, border)),
            root=np.zeros((centers, q, q)),
            whitening=np.zeros((centers, q, q)),
            whitened_edge=np.zeros((centers * q, border)),
            schur=np.zeros((border, border)),
        )
        kernel.measure(sets, layout, self._state)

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
        layout, sets = self._layout, self.sets
        pattern = np.cumsum(self._rows.new_pattern) - 1
        x, z, center = layout.x[pattern], layout.z[pattern], layout.center[pattern]
        predictor = layout.x @ beta + (layout.z * effects[layout.center]).sum(axis=1)
        loglik, risk, steps, expected = cox_kernel.likelihood(sets, predictor[pattern])
        ends = np.concatenate((sets.exit, sets.entry)) if sets.delayed else sets.exit
        moves = np.argsort(ends)[::-1].astype(np.uint32)
        half = kernel.center_information(sets, moves, center, risk[:, None] * z, steps, self.centers)

        def by_center(values: Array) -> Array:
            """Z' values, for values of shape (rows, columns)."""
            summed = np.add.reduceat(values, layout.first_row[:-1].astype(np.intp))
            total = np.zeros((self.centers, z.shape[1], values.shape[1]))
            np.add.at(total, layout.center, layout.z[:, :, None] * summed[:, None, :])
            return total

        size, (centers, q) = effects.size, effects.shape
        matrix = np.empty((size + len(beta),) * 2)
        np.add(half, half.T, out=matrix[:size, :size])
        matrix[:size, :size] *= -1
        cells = np.arange(size).reshape(centers, q)
        matrix[cells[:, :, None], cells[:, None, :]] += by_center(expected[:, None] * z)
        curved = cox_kernel.curvature(sets, risk, steps, expected, x)
        matrix[:size, size:] = by_center(curved).reshape(size, len(beta))
        matrix[size:, :size] = matrix[:size, size:].T
        matrix[size:, size:] = x.T @ curved
        residual = sets.weight * sets.event - expected
        return loglik, np.concatenate((by_center(residual[:, None]).ravel(), residual @ x)), matrix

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
