"""One column of any DataFrame, as numbers or as levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from centerwise.data import numerals
from centerwise.data.cohort import Factor
from centerwise.data.level_order import level_order
from centerwise.data.problems import DataProblem, Remedy, listed, option, quoted, recode_option, with_counts
from centerwise.data.specification import Recode
from centerwise.data.text import clean, label_key, label_of, merge_spellings
from centerwise.errors import InputError

_LARGEST = 1e100  # Past any measurement, and safe to square. Stata writes 9e307 for "missing".
_TRUTH = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Variable:
    """A column's numbers or, where it has `levels`, each row's position among them. NaN is missing.

    Attributes
    ----------
    declared
        The levels and their order come from value labels or a categorical type.
    label_numbers
        The number behind each value label of an SPSS or Stata file.
    mark
        The decimal mark of text that does not show its own.
    confirmed
        Values that the user has said are real, though they look like codes for "missing".
    respelled
        How many spellings were joined to another that differs only by case or spaces.
    """

    name: str
    values: NDArray[np.float64]
    levels: Sequence[str] | None = None
    declared: bool = False
    label_numbers: Mapping[str, float] = field(default_factory=dict)
    mark: numerals.Mark | None = None
    confirmed: frozenset[str] = frozenset()
    respelled: int = 0

    @classmethod
    def of(cls, name: str, column: pd.Series) -> "Variable":
        """Read a column of any type. A duration becomes days, and a date its ISO text."""
        kind = column.dtype.kind
        if kind == "m":
            return cls(name, (column / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan))
        if kind in "biuf":
            if isinstance(column.dtype, np.dtype):
                values = column.to_numpy().astype(np.float64)
            else:
                values = column.to_numpy(np.float64, copy=True, na_value=np.nan)
            if column.dtype == np.float32:
                values = _as_written(values)
            # Whole numbers past 2**53 are ids, which a float would confuse.
            if kind not in "iu" or not np.nanmax(np.abs(values), initial=0) > 2**53:
                return cls(name, values)
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        try:
            codes, found = (column.array.codes, column.array.categories) if declared else column.factorize()
        except (TypeError, pa.ArrowException):
            raise InputError(f"Column {quoted(name)} holds lists or records, not single values.") from None
        spellings = [cell if isinstance(cell, str) else label_of(cell) for cell in found.tolist()]
        counts = np.bincount(codes[codes >= 0], minlength=len(spellings))
        positions, levels = merge_spellings(spellings, counts.tolist())
        values = np.append(np.where(positions < 0, np.nan, positions), np.nan)[codes]
        respelled = int((positions >= 0).sum()) - len(levels)
        return cls(name, values, levels, declared, respelled=respelled)

    @property
    def missing(self) -> NDArray[np.bool_]:
        """Which rows have no value."""
        return np.isnan(self.values)

    def take(self, rows: NDArray[np.int64]) -> "Variable":
        """Some of the rows, given in rising order."""
        return self if len(rows) == len(self.values) else replace(self, values=self.values[rows])

    def as_levels(self) -> "Variable":
        """The same column with a level for each number."""
        if self.levels is not None:
            return self
        codes, found = pd.factorize(self.values, sort=True)
        levels = [label_of(number) for number in found.tolist()]
        return replace(self, values=np.where(codes < 0, np.nan, codes), levels=levels, declared=True)

    def counts(self) -> NDArray[np.int64]:
        """The rows at each level."""
        return np.bincount(self.values[~self.missing].astype(np.int64), minlength=len(self.levels or ()))

    def distinct(self) -> int:
        """How many different values occur."""
        return len(pd.unique(self.values[~self.missing]))

    def factor(self) -> Factor:
        """The levels that occur, in their declared or natural order. A missing value has code -1."""
        variable = self.as_levels()
        levels = variable.levels or ()
        order = np.flatnonzero(variable.counts()).tolist()
        if not variable.declared:
            order = [order[at] for at in level_order([levels[position] for position in order])]
        rank = np.full(len(levels) + 1, -1, dtype=np.int64)
        rank[order] = np.arange(len(order))
        return Factor(rank[variable.positions], tuple(levels[position] for position in order))

    def tally(self) -> dict[str, int]:
        """The rows at each level that occurs, in the order of `factor`."""
        factor = self.factor()
        return dict(zip(factor.labels, np.bincount(factor.codes + 1)[1:].tolist(), strict=True))

    @property
    def positions(self) -> NDArray[np.int64]:
        """Each row's position among the levels, or -1."""
        return np.where(self.missing, -1, self.values).astype(np.int64)

    def equals(self, text: str) -> NDArray[np.bool_]:
        """Which rows hold a value that the user named by its label or, failing that, by its number."""
        text = clean(text)
        number = _TRUTH.get(text.casefold(), numerals.typed_number(text))
        if self.levels is None:
            if text.casefold() in ("inf", "-inf"):
                number = float(text)
            return np.zeros(len(self.values), bool) if number is None else self.values == number
        key = label_key(text)
        named = np.array([label_key(level) == key for level in self.levels], dtype=bool)
        if not named.any() and number is not None:
            named = self._level_numbers == number
        return np.append(named, False)[self.positions]

    def recoded(self, recodes: Sequence[Recode]) -> "Variable":
        """The column after the user's recodes, each of which reads the original values."""
        to_text = any(part.to is not None and numerals.typed_number(part.to) is None for part in recodes)
        source = self.as_levels() if to_text else self
        values, levels = source.values.copy(), None if source.levels is None else list(source.levels)
        for recode in recodes:
            rows = self.equals(recode.value)
            if recode.to is None or levels is None:
                values[rows] = np.nan if recode.to is None else numerals.typed_number(recode.to)
                continue
            keys, key = [label_key(level) for level in levels], label_key(clean(recode.to))
            if key not in keys:
                levels.append(clean(recode.to))
            values[rows] = [*keys, key].index(key)
        confirmed = frozenset(clean(recode.to).casefold() for recode in recodes if recode.to is not None)
        return replace(source, values=values, levels=levels, confirmed=confirmed)

    @property
    def looks_numeric(self) -> bool:
        """Whether this is a column of numbers, be it with stray text such as "<5" among them."""
        if self.levels is None or self.declared:
            return self.levels is None
        used = (self.counts() > 0) & ~numerals.says_no_number(self._texts)
        numbers = ~np.isnan(self._level_numbers[used])
        return bool(numbers.any() and numbers.mean() >= 0.5) and not numerals.has_codes(self._texts)

    def numbers(self, may_be_levels: bool = False) -> NDArray[np.float64]:
        """The column as finite numbers or NaN. Text that is no number is refused, never dropped."""
        values = self.values
        if self.levels is not None:
            if self._mark is None and (text := numerals.reads_either_way(self._texts)):
                raise DataProblem(
                    f"In column {quoted(self.name)}, the mark in {quoted(text)} may stand for decimals or "
                    "for thousands. Read the file again, and say which decimal mark it has.",
                    f"Use {option('decimal')} for that.",
                )
            if stray := self.stray_text():
                raise self._text_problem(stray, may_be_levels)
            values = np.append(self._level_numbers, np.nan)[self.positions]
        if (infinite := np.abs(values) > _LARGEST).any():
            labels, counts = np.unique(values[infinite].astype(str), return_counts=True)
            raise self._text_problem(dict(zip(labels.tolist(), counts.tolist(), strict=True)), False)
        return values

    def stray_text(self) -> dict[str, int]:
        """The rows at each level that is no number."""
        if self.levels is None:
            return {}
        counts = self.counts()
        stray = (counts > 0) & np.isnan(self._level_numbers) & ~numerals.says_no_number(self._texts)
        return {self.levels[position]: int(counts[position]) for position in np.flatnonzero(stray).tolist()}

    @cached_property
    def _texts(self) -> pa.Array:
        return pa.array(self.levels, pa.string())

    @cached_property
    def _mark(self) -> numerals.Mark | None:
        shown = numerals.marks_shown(self._texts)
        return next(iter(shown)) if len(shown) == 1 else self.mark or ("." if shown else None)

    @cached_property
    def _level_numbers(self) -> NDArray[np.float64]:
        numbers = numerals.parse_numbers(self._texts, self._mark or ".")
        for position, level in enumerate(self.levels or ()):
            if level in self.label_numbers or level.casefold() in _TRUTH:
                numbers[position] = self.label_numbers.get(level, _TRUTH.get(level.casefold()))
        return numbers

    def _text_problem(self, stray: Mapping[str, int], may_be_levels: bool) -> DataProblem:
        found = with_counts(stray, stray.values(), 6)
        cause = f"Column {quoted(self.name)} should hold numbers, but has {found}."
        if sum(stray.values()) == (~self.missing).sum():
            return DataProblem(cause + " Choose another column.")
        value = next(iter(stray))
        advice = (
            f"Correct the file, read a value as missing with {recode_option(self.name, value)}, "
            f"or as a number with {recode_option(self.name, value, 'NUMBER')}."
        )
        recodes = tuple(Recode(column=self.name, value=value) for value in stray)
        remedies = [Remedy(f"Read {listed(map(quoted, stray), 3)} as missing", {"recodes": recodes})]
        if may_be_levels:
            advice += f" If the values are categories, set {option('categorical')}."
            remedies.append(Remedy("The values are categories", {"categorical": (self.name,)}))
        return DataProblem(cause, advice, remedies)


def _as_written(values: NDArray[np.float64]) -> NDArray[np.float64]:
    # A single-precision 2.1 is 2.0999999, which would fall below a cutpoint of 2.1.
    shortest = pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64())
    return shortest.to_numpy(zero_copy_only=False, writable=True)
