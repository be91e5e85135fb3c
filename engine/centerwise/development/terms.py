"""A model's terms, frozen with all that was learned about them, and the design matrix that they make.

Every column of the design is centered, and an interaction multiplies centered columns. So a main effect
is the effect at the center of the other predictor, and a score of zero is a typical patient's.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise.kernels.cox import Array
from centerwise.models.splines import spline_basis
from centerwise.values import Result


def as_level(value: str | float) -> str:
    """A value as the level of a category: text as it is, and a number spelled out."""
    return value if isinstance(value, str) else plain(value)


class Numeric(Result):
    """A function of one numeric column x, less `center`, which has one entry for each design column.

    With `knots` it is a restricted cubic spline (see `spline_basis`). Otherwise it is
    ((x + shift) / scale) to each of the `powers`, where 0 stands for the logarithm and a repeated power
    multiplies the column before it by the logarithm. A straight line has the one power 1.
    """

    kind: Literal["numeric"] = "numeric"
    column: str
    powers: tuple[float, ...] = (1.0,)
    shift: float = 0.0
    scale: float = 1.0
    knots: tuple[float, ...] = ()
    center: tuple[float, ...] = (0.0,)

    @property
    def label(self) -> str:
        return self.column

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def linear(self) -> bool:
        """Whether the term is a straight line."""
        return not self.knots and self.powers == (1.0,)

    @property
    def form(self) -> str:
        if self.knots or self.linear:
            return "spline" if self.knots else "linear"
        return "log" if self.powers == (0.0,) else f"FP({', '.join(map(plain, self.powers))})"

    @property
    def names(self) -> tuple[str, ...]:
        if self.knots:
            return tuple(self.column + "'" * order for order in range(len(self.knots) - 1))
        inner = f"{self.column} {'+' if self.shift > 0 else '-'} {plain(abs(self.shift))}"
        inner = inner if self.shift else self.column
        if self.scale != 1:
            inner = f"({inner})/{plain(self.scale)}" if self.shift else f"{inner}/{plain(self.scale)}"
        base = inner if inner == self.column else f"({inner})"
        names = [
            f"log({inner})" if power == 0 else base if power == 1 else f"{base}^{plain(power)}"
            for power in self.powers
        ]
        if len(names) == 2 and self.powers[0] == self.powers[1]:
            names[1] = f"{names[0]} log({inner})"
        return tuple(names)

    def basis(self, x: Array) -> Array:
        """The columns at the values `x`, before centering."""
        if self.knots:
            return spline_basis(x, self.knots)
        z = (x + self.shift) / self.scale
        if self.linear:
            return z[:, None]
        if (z <= 0).any():
            raise InputError(
                f"“{self.column}” must be above {plain(-self.shift)}, because the model takes its logarithm "
                "or a power of it."
            )
        columns = [np.log(z) if power == 0 else z**power for power in self.powers]
        if len(columns) == 2 and self.powers[0] == self.powers[1]:
            columns[1] = columns[0] * np.log(z)
        return np.column_stack(columns)

    def design(self, frame: pd.DataFrame) -> Array:
        return self.basis(frame[self.column].to_numpy(dtype=np.float64)) - self.center


class Categorical(Result):
    """An indicator for each level but the first, less 1 / levels: two levels are coded -0.5 and 0.5."""

    kind: Literal["categorical"] = "categorical"
    column: str
    levels: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.column

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.column}={level}" for level in self.levels[1:])

    @property
    def form(self) -> str:
        return self.kind

    @property
    def center(self) -> tuple[float, ...]:
        return (1 / len(self.levels),) * (len(self.levels) - 1)

    def codes(self, values: pd.Series) -> NDArray[np.int64]:
        """Each value's position among the levels. A number matches the level that spells it."""
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        labels = [as_level(value) for value in distinct]
        for label in labels:
            if label not in self.levels:
                known = ", ".join(f"“{level}”" for level in self.levels)
                raise InputError(f"The model knows no level “{label}” of “{self.column}”. It has {known}.")
        return np.array([self.levels.index(label) for label in labels], dtype=np.int64)[codes]

    def design(self, frame: pd.DataFrame) -> Array:
        return (np.eye(len(self.levels))[:, 1:] - self.center)[self.codes(frame[self.column])]


class Component(Result):
    """A principal component: the sum over `columns` of weight times (value less mean).

    The weights are the loadings over the standard deviations. `explained` is its share of the variance.
    """

    kind: Literal["component"] = "component"
    label: str
    columns: tuple[str, ...]
    means: tuple[float, ...]
    weights: tuple[float, ...]
    explained: float

    @property
    def form(self) -> str:
        return self.kind

    @property
    def names(self) -> tuple[str, ...]:
        return (self.label,)

    def design(self, frame: pd.DataFrame) -> Array:
        values = np.column_stack([frame[column].to_numpy(dtype=np.float64) for column in self.columns])
        return ((values - self.means) @ np.array(self.weights))[:, None]


MainEffect = Annotated[Numeric | Categorical, Field(discriminator="kind")]


class Interaction(Result):
    """The product of each centered column of `left` with each of `right`, the latter running fastest."""

    kind: Literal["interaction"] = "interaction"
    left: MainEffect
    right: MainEffect

    @property
    def form(self) -> str:
        return self.kind

    @property
    def label(self) -> str:
        return f"{self.left.label} × {self.right.label}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.left.columns + self.right.columns

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{left} × {right}" for left in self.left.names for right in self.right.names)

    def design(self, frame: pd.DataFrame) -> Array:
        left, right = self.left.design(frame), self.right.design(frame)
        return (left[:, :, None] * right[:, None, :]).reshape(len(frame), -1)


Term = Annotated[Numeric | Categorical | Component | Interaction, Field(discriminator="kind")]


class Terms(Result):
    """A model's terms, in the order of its coefficients. There may be none."""

    terms: tuple[Term, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """One name for each column of the design."""
        return tuple(name for term in self.terms for name in term.names)

    @property
    def columns(self) -> tuple[str, ...]:
        """The predictors that a patient must have."""
        return tuple(dict.fromkeys(column for term in self.terms for column in term.columns))

    def spans(self) -> Iterator[tuple[Term, slice]]:
        """Each term with its columns of the design."""
        start = 0
        for term in self.terms:
            yield term, slice(start, start + len(term.names))
            start += len(term.names)

    def design(self, frame: pd.DataFrame) -> Array:
        """The design matrix (rows, names) of predictors that have no missing value."""
        return np.hstack([np.empty((len(frame), 0)), *(term.design(frame) for term in self.terms)])


class LogTime(Result):
    """Design columns whose coefficients change with time: each gains a coefficient times `at(t)`.

    Those coefficients follow the design's own. The score is the linear predictor at the time `origin`.
    """

    label: str
    positions: tuple[int, ...]
    origin: float
    floor: float

    def at(self, times: Array) -> Array:
        """log(t / origin). A time below `floor`, such as zero, counts as `floor`."""
        return np.log(np.maximum(times, self.floor) / self.origin)


def coefficient_names(terms: Terms, log_time: LogTime | None) -> tuple[str, ...]:
    """The design's columns, then those that change with log time."""
    names = terms.names
    return names + tuple(
        f"{names[position]} × log(time)" for position in (log_time.positions if log_time else ())
    )
