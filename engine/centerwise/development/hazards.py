"""The hazards that a finished model holds: each cause's baselines and coefficients, and the centers' effects."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import digamma

from centerwise.errors import InputError
from centerwise.kernels.cox import Array
from centerwise.values import Floats, Result

_LARGEST_SCORE = 200.0  # keeps hazards and their squares finite


class Baseline(Result):
    """One stratum's hazard at a score of zero, in each interval up to the model's times.

    It ends with the stratum's follow-up, so it may have fewer entries than there are times.

    Attributes
    ----------
    hazard, variance
        The cumulative hazard gained in the interval, and its variance if the coefficients were known.
    gradient
        (intervals, coefficients): how `hazard` changes with the coefficients.
    log_time
        The mean of log(time / origin) over the interval's hazard. Zero unless there is a term in log time.
    """

    hazard: Floats
    variance: Floats
    gradient: Floats
    log_time: Floats


class Cause(Result):
    """The Cox model for one kind of event, with a baseline for each stratum."""

    coefficients: Floats
    covariance: Floats
    baselines: tuple[Baseline, ...]

    def has_shape(self, coefficients: int, intervals: Sequence[int]) -> bool:
        """Whether its arrays suit this many coefficients, and in each stratum this many intervals."""
        return (
            self.coefficients.shape == (coefficients,)
            and self.covariance.size == coefficients**2
            and len(self.baselines) == len(intervals)
            and all(
                each.hazard.shape == each.variance.shape == each.log_time.shape == (count,)
                and each.gradient.size == count * coefficients
                and (each.hazard >= 0).all()
                and (each.variance >= 0).all()
                for each, count in zip(self.baselines, intervals, strict=True)
            )
        )


class Centers(Result):
    """The frailty, and the effect on the log hazard of each center that was large enough to be saved.

    `effect_variances` and `new_variance`, that of a new center's effect, allow for the error in `variance`.
    """

    distribution: Literal["normal", "gamma"]
    variance: float = Field(ge=0)
    new_variance: float = Field(ge=0)
    count: int
    labels: tuple[str, ...]
    effects: Floats
    effect_variances: Floats

    def effect(self, center: str | None) -> tuple[float, float]:
        """The mean and variance of a center's effect. None stands for a new center."""
        if center is None:
            skewed = self.distribution == "gamma" and self.variance > 1e-8
            return digamma(1 / self.variance) + np.log(self.variance) if skewed else 0.0, self.new_variance
        if center not in self.labels:
            raise InputError(
                f"The model has no effect for center “{center}”: it was not in the study, or was too small "
                "to be saved. Leave the center out to get the risk at a new center."
            )
        position = self.labels.index(center)
        return self.effects[position], self.effect_variances[position]


class Hazards:
    """One cause's hazard for each row of a design in each interval, and how it depends on the estimates."""

    def __init__(self, cause: Cause, stratum: int, design: Array, timed: list[int], shares: Array) -> None:
        self.cause, self.baseline = cause, cause.baselines[stratum]
        self.design, self.timed = design, design[:, timed]
        fixed, changing = np.split(cause.coefficients, [design.shape[1]])
        predictor = (design @ fixed)[:, None]
        if timed:
            predictor = predictor + np.outer(self.timed @ changing, self.baseline.log_time)
        self.relative = np.exp(np.clip(predictor, -_LARGEST_SCORE, _LARGEST_SCORE)) * shares
        self.hazard = self.relative * self.baseline.hazard

    def loadings(self, derivative: Array) -> Array:
        """The delta method for a quantity with this `derivative` by `hazard`, as `Risks.loadings`."""
        baseline, p = self.baseline, len(self.cause.coefficients)
        by_baseline, by_predictor = derivative * self.relative, derivative * self.hazard
        direct = (
            self.design * by_predictor.sum(axis=1, keepdims=True),
            self.timed * (by_predictor @ baseline.log_time)[:, None],
        )
        by_coefficients = np.hstack(direct) + by_baseline @ baseline.gradient.reshape(len(baseline.hazard), p)
        # Predictors' units can differ by many powers of ten, so it is the correlations that are factored.
        covariance = self.cause.covariance.reshape(p, p)
        se = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
        values, vectors = np.linalg.eigh(covariance / np.outer(se, se))
        root = se[:, None] * vectors * np.sqrt(np.maximum(values, 0))
        return np.hstack((by_baseline * np.sqrt(baseline.variance), by_coefficients @ root))
