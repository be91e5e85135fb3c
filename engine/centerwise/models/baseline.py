"""The baseline hazard that goes with fitted linear predictors."""

import numpy as np

from centerwise.kernels import cox as kernel
from centerwise.kernels.cox import Array, RiskSets


def hazard_steps(sets: RiskSets, predictor: Array) -> Array:
    """Each slot's step in the cumulative hazard at a linear predictor of zero: Breslow's, or Efron's."""
    shift = predictor.mean()
    return kernel.likelihood(sets, predictor - shift)[2][:, kernel.HAZARD] * np.exp(-shift)
