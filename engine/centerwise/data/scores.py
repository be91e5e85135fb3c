"""Conditions on a column, and the scores that are built from them."""

import operator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from centerwise.data.checks import check_missing_codes
from centerwise.data.columns import Columns
from centerwise.data.numerals import typed_number
from centerwise.data.problems import DataProblem, listed, quoted
from centerwise.data.specification import Coefficient, Condition, IndexSpec, Points
from centerwise.data.variables import Variable
from centerwise.formatting import counted

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def measured(variable: Variable, may_be_levels: bool = False) -> NDArray[np.float64]:
    """A column's numbers, with no stray text and no likely code for "missing" among them."""
    values = variable.numbers(may_be_levels)
    check_missing_codes(
        variable if variable.levels is None else replace(variable, values=values, levels=None)
    )
    return values


def holds(columns: Columns, condition: Condition, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each of the rows, 1 where the condition holds, 0 where it does not, and NaN where none can tell."""
    whole = columns[condition.column]
    variable = whole.take(rows)
    if condition.operator in _COMPARE:
        if (limit := typed_number(condition.values[0])) is None:
            raise DataProblem(f"The condition {quoted(str(condition))} needs a number to compare with.")
        values = measured(variable)
        return np.where(np.isnan(values), np.nan, _COMPARE[condition.operator](values, limit))
    matches = np.zeros(len(whole.values), dtype=bool)
    for value in condition.values:
        found = whole.equals(value)
        # A number may happen not to occur, but a word that never does is a slip.
        if not found.any() and (whole.levels is not None or typed_number(value) is None):
            some = listed(map(quoted, whole.factor().labels[:200]), 12) or "none"
            raise DataProblem(
                f"No row of column {quoted(whole.name)} is {quoted(value)}. Its values are {some}."
            )
        matches |= found
    return np.where(variable.missing, np.nan, matches[rows] == (condition.operator == "="))


def score(columns: Columns, index: IndexSpec, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """The score of each of the rows, NaN where any of its columns is missing."""
    with np.errstate(over="ignore", invalid="ignore"):
        total = sum((_term(columns, term, rows) for term in index.terms), np.full(len(rows), index.constant))
        # Rounded so that 0.1 + 0.7 points reach a cutpoint of 0.8.
        total = np.round(total, 12)
    if np.isinf(total).any():
        raise DataProblem("The score is too large to compute. Check its coefficients.")
    return total if index.cap is None else np.minimum(total, index.cap)


def _term(columns: Columns, term: Points | Coefficient, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    variable = columns[term.column].take(rows)
    if isinstance(term, Points):
        met = holds(columns, term.condition, rows)
        if term.condition.operator not in _COMPARE:
            # An unknown stage must not score as a known one that earns no points.
            check_missing_codes(variable, among=met == (term.condition.operator == "!="))
        return term.points * met
    values = measured(variable)
    if term.log and (undefined := int((values <= 0).sum())):
        raise DataProblem(
            f"Column {quoted(variable.name)} is zero or negative in {counted(undefined, 'row')}, "
            "which has no logarithm."
        )
    return term.coefficient * (np.log(values) if term.log else values)
