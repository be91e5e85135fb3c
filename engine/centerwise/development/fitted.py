"""A fitted model that still holds its patients: what checks, validation and the saved model start from."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from centerwise.data.cohort import Cohort
from centerwise.development.terms import LogTime, Terms, coefficient_names
from centerwise.kernels.cox import Array, RiskSets
from centerwise.values import Floats, Result


class Frailty(Result):
    """The centers' effects on the log hazard, in the order of the cohort's center labels.

    `variance` is that of the effect where it is normal (mean 0), and of exp(effect) where that is gamma
    (mean 1). `effect_variances` are each effect's conditional variance.
    """

    distribution: Literal["normal", "gamma"]
    variance: float
    effects: Floats
    effect_variances: Floats


@dataclass(frozen=True)
class Estimates:
    """Coefficients of the design's columns, then of any term in log time.

    `loglik` is the log partial likelihood, with any frailty integrated out.
    """

    coefficients: Array
    covariance: Array
    loglik: float
    frailty: Frailty | None = None


@dataclass(frozen=True)
class Completed:
    """One data set with no missing value, in the cohort's order, and the model fitted to it alone."""

    frame: pd.DataFrame
    design: Array
    estimates: Estimates


@dataclass(frozen=True)
class Fitted:
    """The final model.

    Attributes
    ----------
    sets, times
        The cohort's risk sets, and each slot's time.
    completed
        One for each imputation, or the cohort's own predictors alone.
    estimates
        Pooled by Rubin's rules, and not shrunken.
    shrinkage
        What the saved model multiplies every coefficient by, before its baseline is estimated again.
    """

    cohort: Cohort
    sets: RiskSets
    times: Array
    terms: Terms
    log_time: LogTime | None
    completed: tuple[Completed, ...]
    estimates: Estimates
    treatment: str | None
    horizon: float
    shrinkage: float = 1.0

    @property
    def names(self) -> tuple[str, ...]:
        """One name for each coefficient."""
        return coefficient_names(self.terms, self.log_time)
