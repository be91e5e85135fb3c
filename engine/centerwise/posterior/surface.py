"""The posterior of the variances in the paper's model, as a function that is cheap to evaluate.

The log marginal likelihood is written as a sum: one curve for each variance with the others at the mode,
and one interaction for each pair. With two variances that is an identity. With more it leaves out
three-way interactions, and the cost grows with the number of pairs instead of exponentially.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations

import numpy as np

from centerwise.errors import FitError
from centerwise.kernels.cox import Array
from centerwise.models.frailty import FrailtyModel, diagonal_factor
from centerwise.posterior.chebyshev import Series, interpolate
from centerwise.posterior.priors import Prior
from centerwise.values import Interval

_DROP = 12.0  # how far the log density falls within the box
_LARGEST = 1e4  # no box reaches past this variance
_NODES = 200  # on each axis of the grid that gives the moments
_DRAWS = 1024  # over the variances outside a pair


class Surface:
    """The posterior around `mode`, in the model's coordinates s, on a box that follows its mass.

    `looseness` multiplies every tolerance: 20 leaves means and standard deviations good to 1%, at half
    the cost. `tick` is called between evaluations, and may raise to cancel.
    """

    def __init__(
        self,
        model: FrailtyModel,
        mode: Array,
        prior: Prior,
        *,
        integrate_coefficients: bool = True,
        looseness: float = 1.0,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        if prior.log_density is None and model.informative_centers <= 3:
            raise FitError(
                f"A flat prior gives no proper posterior with {model.informative_centers} informative "
                "centers; it needs at least 4. Use the exponential prior."
            )
        self.model, self.mode, self.prior = model, mode, prior
        self._integrate, self._looseness, self._tick = integrate_coefficients, looseness, tick
        self._anchor = model.to_coordinates(mode)
        self.size, self._peak = len(mode), 0.0
        self._peak = self._exact([], np.zeros((1, 0)))[0]
        self.box = [self._reach(axis) for axis in range(self.size)]
        while True:
            self._interpolate()
            if not self._widen():
                break
        far = np.array([self.quantile(axis, 0.999) for axis in range(self.size)])
        while not model.certify(diagonal_factor(far), 0.008 * looseness**0.5)[1]:
            self._peak += self._exact([], np.zeros((1, 0)))[0]
            self._interpolate()

    def _exact(self, axes: list[int], coordinates: Array) -> Array:
        """The log likelihood less its value at the mode, with the coordinates `axes` moved to each row."""
        points = np.tile(self._anchor, (len(coordinates), 1))
        points[:, axes] = coordinates
        factors = np.sqrt(self.model.to_variances(points))[:, :, None] * np.eye(self.size)
        found = self.model.at_each(
            factors, 1e-7 * self._looseness**2, integrate_coefficients=self._integrate, tick=self._tick
        )
        return found[0] - self._peak

    def variance(self, axis: int, coordinates: Array) -> Array:
        """The variances along one axis."""
        return self.model.knee[axis] * np.expm1(coordinates)

    def coordinate(self, axis: int, variances: Array) -> Array:
        """The coordinates along one axis."""
        return np.log1p(variances / self.model.knee[axis])

    def _top(self, axis: int) -> float:
        return float(self.coordinate(axis, np.array(_LARGEST)))

    def _reach(self, axis: int) -> Interval:
        """Walk out from the mode until the density, weighted for the third moment, has died out."""
        ends = []
        for direction, limit in ((-1, 0.0), (1, self._top(axis))):
            s, step, highest = self._anchor[axis], 2 * self.model.width[axis], -np.inf
            height = float(self.prior(self.mode[axis]))
            while s != limit and height > highest - _DROP:
                highest = max(highest, height)
                s = float(np.clip(s + direction * step, 0, self._top(axis)))
                height = self._exact([axis], np.array([[s]]))[0]
                height += float(self.prior(self.variance(axis, np.array(s))))
                height += (s - self._anchor[axis]) * (4 if direction > 0 else 1)
                step = self.model.width[axis] if height < highest - _DROP / 3 else 1.5 * step
            ends.append(s)
        return ends[0], ends[1]

    def _interpolate(self) -> None:
        def curve(axis: int) -> Series:
            degree = 16 if self._looseness < 10 else 8
            return interpolate(
                lambda s: self._exact([axis], s), [self.box[axis]], degree, 5e-4 * self._looseness
            )

        def interaction(a: int, b: int) -> Series:
            def remainder(s: Array) -> Array:
                return (
                    self._exact([a, b], s)
                    - self._curves[a].on_grid(s[:, 0])
                    - self._curves[b].on_grid(s[:, 1])
                )

            return interpolate(remainder, [self.box[a], self.box[b]], 8, 1.5e-3 * self._looseness)

        self._curves = [curve(axis) for axis in range(self.size)]
        self._interactions = {(a, b): interaction(a, b) for a, b in combinations(range(self.size), 2)}
        self.nodes = [np.linspace(low, high, _NODES) for low, high in self.box]
        self.__dict__.pop("_draws", None)
        self.masses = [self._mass(axis) for axis in range(self.size)]

    def _widen(self) -> bool:
        """Move out any side of the box that cuts off mass, as it can where the variances are correlated."""
        widened = False
        for axis, (mass, nodes) in enumerate(zip(self.masses, self.nodes, strict=True)):
            (low, high), tail = self.box[axis], mass * np.exp(3 * (nodes - nodes[-1]))
            self.box[axis] = (
                max(low - 0.3 * (high - low), 0) if mass[0] > 1e-4 * mass.max() else low,
                min(high + 0.3 * (high - low), self._top(axis)) if tail[-1] > 1e-4 * tail.max() else high,
            )
            widened |= self.box[axis] != (low, high)
        return widened

    def _own(self, axis: int, s: Array) -> Array:
        """The terms of the log density in one variance alone. Outside the box there is no mass."""
        low, high = self.box[axis]
        inside = np.clip(s, low, high)
        own = self._curves[axis].on_grid(inside) + self.prior(self.variance(axis, inside))
        return np.where((s >= low - 1e-9) & (s <= high + 1e-9), own - self.prior(self.mode[axis]), -np.inf)

    def _between(self, a: int, b: int, first: Array, second: Array, *, paired: bool = False) -> Array:
        if a > b:
            return self._between(b, a, second, first, paired=paired).T
        series = self._interactions[a, b]
        return series.on_pairs(first, second) if paired else series.on_grid(first, second)

    def measure(self, axis: int) -> Array:
        """The trapezoid weights that turn a density in the variance, at `nodes`, into masses."""
        nodes = self.nodes[axis]
        weights = self.model.knee[axis] * np.exp(nodes) * (nodes[1] - nodes[0])
        weights[[0, -1]] /= 2
        return weights

    @cached_property
    def _draws(self) -> tuple[list[Array], list[Array]]:
        """For each variance, evenly spread draws from about its marginal, and their log importance weights."""
        own = [self._own(axis, self.nodes[axis]) + np.log(self.measure(axis)) for axis in range(self.size)]
        draws, log_weights = [], []
        for axis, prime in zip(range(self.size), (2, 3, 5, 7, 11, 13, 17, 19), strict=False):
            proposal = np.exp(own[axis] - own[axis].max())
            for other in set(range(self.size)) - {axis}:
                between = self._between(axis, other, self.nodes[axis], self.nodes[other]) + own[other]
                proposal *= np.exp(between - between.max()).sum(axis=1)
            proposal = (proposal / proposal.max()) ** 0.8
            spread = (np.arange(0.5, _DRAWS) * np.sqrt(prime)) % 1
            chosen = np.searchsorted(np.cumsum(proposal) / proposal.sum(), spread)
            draws.append(self.nodes[axis][chosen])
            log_weights.append(own[axis][chosen] - np.log(proposal[chosen]))
        return draws, log_weights

    def log_density(self, a: int, b: int, first: Array, second: Array, *, paired: bool = False) -> Array:
        """The log posterior density of two variances, up to a constant, with any others integrated out.

        It is evaluated on the grid of the coordinates `first` and `second`, or if `paired` at their pairs.
        """
        along = self._own(a, first)
        logs = (along if paired else along[:, None]) + self._own(b, second)
        logs += self._between(a, b, first, second, paired=paired)
        others = [axis for axis in range(self.size) if axis not in (a, b)]
        if not others:
            return logs
        draws, log_weights = self._draws
        weight = sum(log_weights[axis] for axis in others) + np.zeros(_DRAWS)
        for c, d in combinations(others, 2):
            weight += self._between(c, d, draws[c], draws[d], paired=True)
        left = np.exp(
            sum(self._between(a, axis, first, draws[axis]) for axis in others) + weight - weight.max()
        )
        right = np.exp(sum(self._between(b, axis, second, draws[axis]) for axis in others) + np.zeros(1))
        return logs + np.log(((left * right).sum(axis=1) if paired else left @ right.T) + 1e-300)

    def _mass(self, axis: int) -> Array:
        other = 0 if axis else 1
        logs = self.log_density(axis, other, self.nodes[axis], self.nodes[other])
        mass = np.exp(logs - logs.max()) @ self.measure(other) * self.measure(axis)
        return mass / mass.sum()

    def cumulative(self, axis: int) -> Array:
        """The marginal distribution function at `nodes`."""
        height = self.masses[axis].copy()
        height[[0, -1]] *= 2
        return np.concatenate(([0], np.cumsum(height[1:] + height[:-1]) / 2))

    def quantile(self, axis: int, share: float | Array) -> Array:
        """The variance below which lies `share` of its marginal posterior."""
        return self.variance(axis, np.asarray(np.interp(share, self.cumulative(axis), self.nodes[axis])))
