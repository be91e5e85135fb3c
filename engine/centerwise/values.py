"""Bases of the immutable values that cross every interface: specifications and results."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

Floats = Annotated[
    NDArray[np.float64],
    PlainValidator(lambda values: np.asarray(values, dtype=np.float64)),
    PlainSerializer(np.ndarray.tolist, return_type=Any, when_used="json"),
]
Integers = Annotated[
    NDArray[np.int64],
    PlainValidator(lambda values: np.asarray(values, dtype=np.int64)),
    PlainSerializer(np.ndarray.tolist, return_type=Any, when_used="json"),
]
Interval = tuple[float, float]

Z95 = 1.959963984540054
"""Half the width of a 95% normal interval, in standard deviations."""


def wilson(share: Any, size: Any) -> NDArray[np.float64]:
    """A share and the ends of Wilson's interval, which has width at 0 and at 1 too. Works elementwise."""
    k = Z95**2 / size
    half = np.sqrt(k * share * (1 - share) + k**2 / 4)
    return np.array([share, *np.clip((share + k / 2 + np.array([-half, half])) / (1 + k), 0, 1)])


class Spec(BaseModel):
    """What the user asks for. Hashable, and stored with a study as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Result(BaseModel):
    """What was computed. It survives `model_dump_json` and `model_validate_json` unchanged."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants", defer_build=True)


class Estimate(Result):
    """A value with its 95% interval."""

    value: float
    interval: Interval

    @classmethod
    def normal(cls, value: float, se: float) -> "Estimate":
        """The Wald interval."""
        return cls(value=value, interval=(value - Z95 * se, value + Z95 * se))

    @classmethod
    def from_log(cls, log_value: float, se: float) -> "Estimate":
        """A ratio whose logarithm has a Wald interval."""
        low, value, high = np.exp(np.clip(log_value + np.array([-Z95, 0, Z95]) * se, -700, 700))
        return cls(value=value, interval=(low, high))
