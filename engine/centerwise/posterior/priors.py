"""Priors on the variance of a center effect."""

from dataclasses import dataclass

import numpy as np

from centerwise.kernels.cox import Array
from centerwise.models.frailty import LogPrior

FEWEST_FOR_FLAT = 10
"""With G informative centers the flat posterior's tail falls like θ^(-(G-1)/2): no skewness below this."""


@dataclass(frozen=True)
class Prior:
    """A named log density, which is None for the paper's flat prior."""

    name: str
    log_density: LogPrior | None

    def __call__(self, variances: Array) -> Array:
        """The log density of each variance, up to a constant."""
        return self.log_density(variances) if self.log_density else np.zeros_like(variances)


def exponential(mean: float) -> Prior:
    """Flat near zero like the paper's prior, and always proper."""
    return Prior(f"exponential with mean {mean:g} on each variance", lambda variances: -variances / mean)


FLAT = Prior("flat on each variance", None)
EXPONENTIAL = exponential(0.5)
HALF_NORMAL = Prior(
    "half-normal with scale 0.5 on each standard deviation",
    lambda variances: -2 * variances - np.log(variances) / 2,
)
"""Infinite at zero, so it has no mode: for the new-center range only."""


def choose_prior(choice: str, informative_centers: int) -> Prior:
    """The prior of the paper's model for `CentersSpec.prior`."""
    return (
        FLAT
        if choice == "flat" or (choice == "auto" and informative_centers >= FEWEST_FOR_FLAT)
        else EXPONENTIAL
    )
