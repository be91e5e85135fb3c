"""Where a result came from: the data, and the software that analyzed them."""

import hashlib
import json
import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

import numpy as np
import pandas as pd

from centerwise import __version__
from centerwise.analysis.cohorts import score_in_use
from centerwise.analysis.specification import Specification
from centerwise.data.columns import Columns
from centerwise.data.examples import EXAMPLES
from centerwise.data.formats.options import ReadOptions
from centerwise.values import Result, Spec

_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "plotly")


class Origin(Spec):
    """What is known of a table beyond its cells.

    Attributes
    ----------
    example, second_example
        The shipped example that the table is, or the second table is. They are credited in every export.
    coded_by
        The column that `code_centers` must be given before the specification fits the table.
    """

    title: str = ""
    file: str = ""
    reading: ReadOptions = ReadOptions()
    example: str | None = None
    simulated: bool = False
    second_file: str = ""
    second_example: str | None = None
    coded_by: str | None = None


class Provenance(Result):
    """The fingerprint is of `columns`, in a table of `rows` rows."""

    fingerprint: str
    rows: int
    columns: tuple[str, ...]
    second_fingerprint: str | None = None
    created: datetime
    versions: dict[str, str]


def columns_read(specification: Specification) -> tuple[str, ...]:
    """The columns that any analysis of the specification reads."""
    cohort, score, development = specification.cohort, score_in_use(specification), specification.development
    names = (
        *(name for name in (cohort.columns if cohort else ()) if not (score and name == score.name)),
        *(score.terms.columns if score else ()),
        *(specification.performance.risk, specification.performance.compare),
        *(*development.columns, development.strata),
    )
    return tuple(dict.fromkeys(name for name in names if name))


def fingerprint(table: pd.DataFrame, columns: Iterable[str] | None = None) -> str:
    """The SHA-256 of these columns' names and values, whatever the file's format and its other columns."""
    source, hashed = Columns(table), hashlib.sha256()
    for name in sorted({source.resolve(name) for name in (source.names if columns is None else columns)}):
        variable = source[name]
        factor = None if variable.levels is None else variable.factor()
        hashed.update(json.dumps([name, factor and factor.labels]).encode())
        # NaN has many bit patterns, and zero two.
        values = factor.codes if factor else np.where(variable.missing, np.nan, variable.values + 0.0)
        hashed.update(values.astype("<f8").tobytes())
    return hashed.hexdigest()


@cache
def _example_tables() -> dict[str, pd.DataFrame]:
    return {key: example.table() for key, example in EXAMPLES.items()}


def example_of(table: pd.DataFrame) -> str | None:
    """The shipped example whose numbers a table holds, be it with columns added or dropped."""
    for key, example in _example_tables().items():
        if len(example) == len(table):
            shared = [name for name in example.select_dtypes("number") if name in table]
            if len(shared) > 1 and fingerprint(example, shared) == fingerprint(table, shared):
                return key
    return None


def provenance_of(
    table: pd.DataFrame, specification: Specification, second: pd.DataFrame | None
) -> Provenance:
    """The record of an analysis made now."""
    source = Columns(table)
    columns = tuple(dict.fromkeys(filter(None, map(source.find, columns_read(specification)))))
    return Provenance(
        fingerprint=fingerprint(table, columns),
        rows=len(table),
        columns=columns,
        second_fingerprint=None if second is None else fingerprint(second),
        created=datetime.now(UTC),
        versions={"Centerwise": __version__, "Python": platform.python_version(), **_library_versions()},
    )


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}
