"""What a form must know of a table to offer its columns as predictors, or as the source of a model's."""

from collections.abc import Sequence

import pandas as pd

from centerwise.data.columns import Columns
from centerwise.data.events import propose_coding
from centerwise.data.profiles import Suggestions, profile_table, suggest_columns
from centerwise.data.specification import Recode
from centerwise.development.intervals import spelled_intervals
from centerwise.development.options import MOST_LEVELS
from centerwise.errors import InputError
from centerwise.values import Result

FEW_NUMBERS = 12


class Offered(Result):
    """A column of numbers or of categories. `values` lists a category's levels, or numbers that are few."""

    numeric: bool
    values: tuple[str, ...]


class Outline(Result):
    """`events` holds, for each column that reads as an event column in only one way, the values that mean it."""

    rows: int
    columns: dict[str, Offered]
    suggested: Suggestions
    events: dict[str, tuple[str, ...]]


def outline(table: pd.DataFrame, recodes: Sequence[Recode] = (), categorical: Sequence[str] = ()) -> Outline:
    """The columns that vary, but for dates and free text."""
    profiles, columns = profile_table(table), Columns(table, recodes)
    offered, events = {}, {}
    for profile in profiles:
        if profile.kind not in ("number", "category") or profile.distinct < 2:
            continue
        name, variable = profile.name, columns[profile.name]
        numeric = variable.looks_numeric and name not in categorical
        few = variable.distinct() <= (FEW_NUMBERS if numeric else MOST_LEVELS)
        values = tuple(variable.tally()) if few else ()
        spelled = spelled_intervals(values)
        offered[name] = Offered(numeric=numeric, values=spelled.levels if spelled else values)
        try:
            coding = propose_coding(columns, name) if few else None
        except InputError:
            continue
        if coding and not coding.doubt:
            events[name] = coding.events
    return Outline(rows=len(table), columns=offered, suggested=suggest_columns(profiles), events=events)
