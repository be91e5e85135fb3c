"""Summaries of the posterior of the variances: the paper's Table 3 and Figures 2 and 3."""

import numpy as np

from centerwise.errors import InputError
from centerwise.kernels.cox import Array
from centerwise.posterior.quadrature import gauss_hermite
from centerwise.posterior.surface import Surface
from centerwise.values import Floats, Interval, Result

GRID = 200
CREDIBLE = (0.5, 0.8, 0.95)


class Moments(Result):
    """A moment is None where it does not exist, as under a flat prior with few centers."""

    mean: float | None
    sd: float | None
    skewness: float | None


class Marginal(Moments):
    """One variance's posterior. Its own moments come from the grid (equations 14 to 17).

    Attributes
    ----------
    interval, shortest
        95% credible intervals: with equal tails, which can never reach zero; and of highest density.
    gauss_hermite
        The moments by iterated quadrature (equations 11 to 13).
    """

    median: float
    interval: Interval
    shortest: Interval
    gauss_hermite: Moments
    variance: Floats
    density: Floats

    @property
    def gram_charlier(self) -> Array | None:
        """The third-order series (equation 10) at `variance`. It can be negative, so it is only drawn."""
        mean, sd, skewness = self.gauss_hermite.mean, self.gauss_hermite.sd, self.gauss_hermite.skewness
        if mean is None or sd is None or skewness is None:
            return None
        z = (self.variance - mean) / sd
        return np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi)) * (1 + skewness / 6 * (z**3 - 3 * z))


class Joint(Result):
    """The density of two variances: `density[j, i]` is at `first[i]` and `second[j]`.

    `levels` are the heights whose contours hold the shares CREDIBLE of the mass.
    """

    pair: tuple[int, int]
    first: Floats
    second: Floats
    density: Floats
    levels: tuple[float, ...]


class Posterior(Result):
    """The posterior of the paper's model. `marginals` has the center variance, then the index variances."""

    prior: str
    mode: tuple[float, ...]
    marginals: tuple[Marginal, ...]
    joint: Joint

    @property
    def center_variance(self) -> Marginal:
        """The paper's σ0²."""
        return self.marginals[0]

    @property
    def index_variance(self) -> tuple[Marginal, ...]:
        """The paper's σ1², for each index term."""
        return self.marginals[1:]


def _moments(surface: Surface, values: Array, weights: Array) -> Moments:
    mean = weights @ values
    sd = np.sqrt(weights @ (values - mean) ** 2)
    found = (mean, sd, weights @ (values - mean) ** 3 / sd**3)
    # The flat posterior's tail falls like θ^(-(G-1)/2), which leaves moment k only where G > 2k + 3.
    centers = np.inf if surface.prior.log_density else surface.model.informative_centers
    kept = [float(value) if centers > 2 * k + 3 else None for k, value in enumerate(found, start=1)]
    return Moments(mean=kept[0], sd=kept[1], skewness=kept[2])


def grid_moments(surface: Surface, axis: int) -> Moments:
    """A variance's moments over the whole of its posterior."""
    return _moments(surface, surface.variance(axis, surface.nodes[axis]), surface.masses[axis])


def _quadrature_moments(surface: Surface, axis: int) -> Moments:
    """In the logarithms of the variance and of one other, starting from a guess that owes nothing to the grid."""
    a, b = pair = (axis, 0 if axis else 1)

    def log_density(logs: Array) -> Array:
        first, second = (surface.coordinate(each, np.exp(logs[:, at])) for at, each in enumerate(pair))
        return surface.log_density(a, b, first, second, paired=True) + logs.sum(axis=1)

    mean = np.log(surface.mode + surface.model.knee * surface.model.width)[[a, b]]
    covariance = np.diag(surface.model.width[[a, b]] ** 2)
    for order in (8, 8, 12, 20, 32):
        rule = gauss_hermite(log_density, mean, covariance, order)
        mean, covariance = rule.mean, rule.covariance + 0.01 * covariance
    return _moments(surface, np.exp(rule.points[:, 0]), rule.weights)


def _shown(surface: Surface, axis: int, limit: float | None = None) -> Array:
    """Where to draw a variance: from zero, unless the mass is far from it, to past most of the mass."""
    low, high = surface.quantile(axis, np.array([0.0002, 0.995]))
    return np.linspace(0 if limit or low < 0.4 * high else low, limit or 1.1 * high, GRID)


def _marginal(surface: Surface, axis: int) -> Marginal:
    shares = np.linspace(0, 0.05, 101)
    lows, highs = surface.quantile(axis, shares), surface.quantile(axis, shares + 0.95)
    best, shown = (highs - lows).argmin(), _shown(surface, axis)
    log_density = np.log(surface.masses[axis] / surface.measure(axis) + 1e-300)
    return Marginal(
        **grid_moments(surface, axis).model_dump(),
        median=float(surface.quantile(axis, 0.5)),
        interval=(lows[50], highs[50]),
        shortest=(lows[best], highs[best]),
        gauss_hermite=_quadrature_moments(surface, axis),
        variance=shown,
        density=np.exp(np.interp(surface.coordinate(axis, shown), surface.nodes[axis], log_density)),
    )


def _joint(surface: Surface, pair: tuple[int, int], limits: tuple[float | None, float | None]) -> Joint:
    a, b = pair
    if a == b or not {a, b} <= set(range(surface.size)):
        raise InputError(f"The joint figure needs two different variances, numbered 0 to {surface.size - 1}.")
    logs = surface.log_density(a, b, surface.nodes[a], surface.nodes[b])
    height = np.exp(logs - logs.max()).ravel()
    mass = height * np.outer(surface.measure(a), surface.measure(b)).ravel()
    order = np.argsort(-height)
    levels = np.interp(CREDIBLE, np.cumsum(mass[order]) / mass.sum(), height[order]) / mass.sum()
    first, second = _shown(surface, a, limits[0]), _shown(surface, b, limits[1])
    shown = surface.log_density(a, b, surface.coordinate(a, first), surface.coordinate(b, second))
    density = np.exp(shown - logs.max()).T / mass.sum()
    # Six digits are more than the interpolation holds, and keep a stored result small.
    density = density.round(5 - int(np.log10(levels[0])))
    return Joint(pair=pair, first=first, second=second, density=density, levels=tuple(levels))


def summarize(
    surface: Surface, pair: tuple[int, int] = (0, 1), limits: tuple[float | None, float | None] = (None, None)
) -> Posterior:
    """Every marginal, and the joint density of one `pair`, drawn up to `limits` where they are given."""
    return Posterior(
        prior=surface.prior.name,
        mode=tuple(surface.mode),
        marginals=tuple(_marginal(surface, axis) for axis in range(surface.size)),
        joint=_joint(surface, pair, limits),
    )
