"""Random-effects pooling of a measure over centers: y ~ N(mean, v + tau²) on a suitable scale."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import chdtrc, expit, stdtrit

from centerwise.kernels.cox import Array
from centerwise.kernels.mixture import mixture_quantile
from centerwise.kernels.pooling import reml_variance
from centerwise.values import Z95, Estimate, Interval, Result

Scale = Literal["identity", "log", "logit"]

PRIOR_MEAN = 0.5
"""Of the exponential prior on tau². A half-normal prior on tau gave intervals too short for small centers."""

FEWEST_FOR_PREDICTION = 3


class Pooled(Result):
    """A measure over centers. `mean`, `se` and `tau` are on `scale`, the rest on the measure's own.

    Attributes
    ----------
    tau
        The standard deviation of the true values between centers, by REML.
    prediction
        Where the true value at a new center lies, with probability 95%. None below three centers.
    q, p
        Cochran's test that all centers share one true value, on `centers` - 1 degrees of freedom.
    """

    centers: int
    scale: Scale
    estimate: Estimate
    prediction: Interval | None
    mean: float
    se: float
    tau: float
    i_squared: float
    q: float
    p: float


def untransformed(values: Array, scale: Scale) -> Array:
    """From the scale of pooling back to the measure's own."""
    if scale == "identity":
        return values
    return expit(values) if scale == "logit" else np.exp(np.minimum(values, 700))


@dataclass(frozen=True)
class RandomEffects:
    """The REML fit to at least two centers' values `y` and sampling variances `v`."""

    y: Array
    v: Array
    mean: float
    se: float
    tau2: float

    @classmethod
    def fit(cls, y: Array, v: Array) -> "RandomEffects":
        """As `metafor::rma(method = "REML")`."""
        tau2 = reml_variance(y, v)
        w = 1 / (v + tau2)
        return cls(y, v, w @ y / w.sum(), w.sum() ** -0.5, tau2)

    @classmethod
    def iterate(cls, linearize: Callable[[Array], tuple[Array, Array]], start: Array) -> "RandomEffects":
        """Penalized quasi-likelihood: `linearize` gives working values and variances at the centers' effects.

        A center's weight then follows its shrunken effect and not its own noisy estimate.
        """
        effects = start
        for _ in range(12):
            fit = cls.fit(*linearize(effects))
            step = np.clip(fit.shrunken - effects, -1, 1)
            if np.abs(step).max() < 0.02 * fit.se + 0.02 * np.sqrt(fit.tau2):
                break
            effects = effects + step
        return fit

    @property
    def shrunken(self) -> Array:
        """Each center's best linear unbiased prediction."""
        return self.mean + self.tau2 / (self.tau2 + self.v) * (self.y - self.mean)

    def plug_in(self, scale: Scale) -> Pooled:
        """The textbook intervals, which take tau as known: Wald's, and t on k - 2 for a new center."""
        sides = np.array([-1.0, 1.0])
        reach = stdtrit(max(len(self.y) - 2, 1), 0.975) * np.sqrt(self.tau2 + self.se**2)
        return self._pooled(scale, self.mean + sides * Z95 * self.se, self.mean + sides * reach)

    @cached_property
    def _posterior(self) -> tuple[Array, Array, Array, Array]:
        """A grid of tau², its posterior mass, and at each point the mean and the mean's variance."""
        low, high = 0.0, 3 + 3 * np.sqrt(self.tau2)
        for _ in range(3):  # each round narrows the grid to where the posterior lies
            step = (high - low) / 32
            tau = low + step * (np.arange(32) + 0.5)
            w = 1 / (self.v + tau[:, None] ** 2)
            total = w.sum(axis=1)
            mean = w @ self.y / total
            misfit = (w * (self.y - mean[:, None]) ** 2 - np.log(w)).sum(axis=1)
            log_density = np.log(tau) - tau**2 / PRIOR_MEAN - (misfit + np.log(total)) / 2
            kept = tau[log_density > log_density.max() - 12]
            low, high = max(kept[0] - step, 0), kept[-1] + step
        mass = np.exp(log_density - log_density.max())
        return tau**2, mass / mass.sum(), mean, 1 / total

    def averaged(self, scale: Scale) -> Pooled:
        """Intervals that average over the posterior of tau, so that a tau of zero is not taken as fact."""
        tau2, mass, mean, variance = self._posterior
        return self._pooled(scale, _central(mass, mean, variance), _central(mass, mean, tau2 + variance))

    @cached_property
    def center_posterior(self) -> tuple[Array, Array]:
        """The mean and standard deviation of each center's true value, averaged over tau."""
        tau2, mass, mean, variance = self._posterior
        own = tau2[:, None] / (tau2[:, None] + self.v)
        values = own * self.y + (1 - own) * mean[:, None]
        average = mass @ values
        spread = own * self.v + (1 - own) ** 2 * variance[:, None] + (values - average) ** 2
        return average, np.sqrt(mass @ spread)

    def _pooled(self, scale: Scale, interval: Array, prediction: Array) -> Pooled:
        centers, w = len(self.y), 1 / self.v
        typical = (centers - 1) / (w.sum() - w @ w / w.sum())
        q = w @ (self.y - w @ self.y / w.sum()) ** 2
        value, *ends = untransformed(np.array([self.mean, *interval, *prediction]), scale)
        return Pooled(
            centers=centers,
            scale=scale,
            estimate=Estimate(value=value, interval=(ends[0], ends[1])),
            prediction=(ends[2], ends[3]) if centers >= FEWEST_FOR_PREDICTION else None,
            mean=self.mean,
            se=self.se,
            tau=np.sqrt(self.tau2),
            i_squared=self.tau2 / (self.tau2 + typical),
            q=q,
            p=chdtrc(centers - 1, q),
        )


def _central(mass: Array, mean: Array, variance: Array) -> Array:
    """The central 95% of a mixture of normal distributions."""
    sd = np.sqrt(variance)
    return np.array([mixture_quantile(mass, mean, sd, share) for share in (0.025, 0.975)])
