"""What a finished model asks of a patient, and how the answers are read."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from centerwise.data.columns import Columns
from centerwise.data.numerals import typed_number
from centerwise.data.problems import listed, quoted
from centerwise.data.text import label_of
from centerwise.errors import InputError
from centerwise.formatting import counted
from centerwise.kernels.cox import Array
from centerwise.values import Integers, Result


class Predictor(Result):
    """A column that a patient must have.

    A category has `levels`. A number has the range in which the model was developed, and also `levels`
    if it took only a few values. `typical` is the median or the commonest level, as text.
    """

    name: str
    levels: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    typical: str

    def value(self, given: float | str) -> float | str:
        """What someone typed or chose, as a number or as a level."""
        text = given if isinstance(given, str) else label_of(given)
        if self.range is None:
            return text
        number = typed_number(text) if isinstance(given, str) else float(given)
        if number is None or not np.isfinite(number):
            raise InputError(f"“{self.name}” must be a number, written without a mark between thousands.")
        return number

    def covers(self, values: ArrayLike) -> NDArray[np.bool_]:
        """Which values lie within the range."""
        low, high = self.range or (-np.inf, np.inf)
        return (np.asarray(values) >= low) & (np.asarray(values) <= high)

    def read(self, columns: Columns) -> Array | Integers:
        """A table's numbers, or each patient's position among the levels."""
        variable = columns[self.name]
        values = variable.numbers() if self.range else variable.values
        if lacking := int(np.isnan(values).sum()):
            raise InputError(
                f"“{self.name}” is missing for {counted(lacking, 'patient')}. A risk needs every predictor: "
                "fill it in, or leave those rows out."
            )
        if self.range:
            return values
        codes = np.full(len(values), -1)
        for code, level in enumerate(self.levels):
            codes[variable.equals(level)] = code
        if (codes < 0).any():
            unknown = variable.take(np.flatnonzero(codes < 0)).factor().labels[0]
            raise InputError(
                f"The model knows no level “{unknown}” of “{self.name}”. It has "
                f"{listed(map(quoted, self.levels), 12)}."
            )
        return codes
