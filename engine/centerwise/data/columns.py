"""The columns of a table, found by name and read as a specification says."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from centerwise.data.problems import listed, quoted
from centerwise.data.specification import Recode
from centerwise.data.text import clean
from centerwise.data.variables import Variable
from centerwise.errors import InputError

LABEL_NUMBERS = "centerwise.label_numbers"
"""Key in `DataFrame.attrs`: for each column with value labels, the number behind each label."""

DECIMAL_MARK = "centerwise.decimal"
"""Key in `DataFrame.attrs`: the file's decimal mark, for numbers that stayed text beside a stray "<5"."""

READING_NOTES = "centerwise.notes"
"""Key in `DataFrame.attrs`: what the reader left out or changed. No note quotes a cell."""


class Columns:
    """Each column is read once. A name may differ from the table's by case, spaces and underscores."""

    def __init__(self, table: pd.DataFrame, recodes: Sequence[Recode] = ()) -> None:
        if not isinstance(table, pd.DataFrame):
            raise InputError("The table must be a pandas DataFrame. Read a file with centerwise.read(path).")
        self.table = table
        self._keys = table.columns.tolist()
        self.names = [str(key) for key in self._keys]
        self._recodes = [(self.resolve(recode.column), recode) for recode in recodes]
        self._read: dict[str, Variable] = {}

    def find(self, name: str) -> str | None:
        """The table's own spelling of a name, or None."""
        matches = [own for own in self.names if own == name]
        matches = matches or [own for own in self.names if _loosely(own) == _loosely(name)]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {quoted(name)}. Give each its own name.")
        return matches[0] if matches else None

    def resolve(self, name: str) -> str:
        """The table's own spelling of a name that must be there."""
        if (own := self.find(name)) is not None:
            return own
        close = difflib.get_close_matches(name, self.names, n=1)
        hint = f"Did you mean {quoted(close[0])}? " if close else ""
        raise InputError(
            f"There is no column {quoted(name)}. {hint}The columns are {listed(map(quoted, self.names), 30)}."
        )

    def series(self, name: str) -> pd.Series:
        """A column as it stands in the table."""
        return self.table[self._keys[self.names.index(self.resolve(name))]]

    def recodes(self, name: str) -> list[Recode]:
        """The recodes of one column."""
        return [recode for own, recode in self._recodes if own == self.resolve(name)]

    def was_respelled(self, name: str) -> bool:
        """Whether spellings were joined in a column that has been read."""
        variable = self._read.get(self.resolve(name))
        return variable is not None and variable.respelled > 0

    def __getitem__(self, name: str) -> Variable:
        own = self.resolve(name)
        if own not in self._read:
            variable, attrs = Variable.of(own, self.series(own)), self.table.attrs
            if variable.levels is not None and attrs:
                label_numbers = attrs.get(LABEL_NUMBERS, {}).get(own, {})
                variable = replace(variable, label_numbers=label_numbers, mark=attrs.get(DECIMAL_MARK))
            recodes = self.recodes(own)
            self._read[own] = variable.recoded(recodes) if recodes else variable
        return self._read[own]


def only_columns(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The table with nothing left of its other columns, not even their value labels."""
    kept = table[list(names)]
    if labelled := kept.attrs.get(LABEL_NUMBERS):
        kept.attrs[LABEL_NUMBERS] = {name: labelled[name] for name in names if name in labelled}
    return kept


def _loosely(name: str) -> str:
    return clean(name.replace("_", " ")).casefold()
