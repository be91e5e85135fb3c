"""Columns of text from a file, as numbers, dates or labels."""

import re
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from centerwise.data import numerals
from centerwise.data.formats.options import ReadOptions
from centerwise.data.numerals import Mark
from centerwise.data.problems import listed, quoted
from centerwise.data.text import merge_spellings, name_words
from centerwise.errors import InputError

MOST_LABELS = 10_000
"""A column with more values than this holds ids or free text, whose spellings are left alone."""

_SAMPLE = 5_000
_CENTER = re.compile(r"\b(cent(er|re|ro)|zentrum|site|hosp|inst|clinic)")


def trimmed(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Text without the spaces around it, and null where nothing is left."""
    texts = pc.utf8_trim(pc.utf8_trim_whitespace(column), "\x00\ufeff\u200b")
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def typed_table(
    columns: Mapping[str, pa.Array], options: ReadOptions, points_are_decimal: bool
) -> tuple[pd.DataFrame, Mark | None, list[str]]:
    """The table, its decimal mark, and notes.

    A column becomes numbers only if every cell is one or says "missing". One whose only marks could stand
    for thousands follows the other columns, and stays text if they do not settle it either.
    """
    if unknown := [name for name in options.text_columns if name not in columns]:
        raise InputError(f"There is no column {quoted(unknown[0])} to keep as text.")
    texts = {
        name: column
        for name, column in columns.items()
        if pa.types.is_string(column.type) and name not in options.text_columns
    }
    shown = {name: _marks(column) for name, column in texts.items() if not options.decimal}
    marks = set().union(*shown.values())
    file_mark = options.decimal or (next(iter(marks)) if len(marks) == 1 else None)
    table, respelled = {}, []
    for name, column in columns.items():
        if name not in texts:
            table[name] = column.to_pandas(date_as_object=False)
            continue
        own = shown.get(name, set())
        mark = next(iter(own)) if len(own) == 1 else file_mark
        values = _numbers(column, mark, points_are_decimal)
        if values is not None and _joins_centers(name, column, values):
            values = None
        values = _dates(column) if values is None else values
        if values is None:
            values, was_respelled = labels(column)
            respelled += [name] * was_respelled
        table[name] = values
    return pd.DataFrame(table, copy=False), file_mark, respelling_notes(respelled)


def labels(column: pa.Array) -> tuple[pd.Series, bool]:
    """Text with one spelling for each label, and whether any were joined."""
    encoded = column.dictionary_encode()
    if len(encoded.dictionary) > MOST_LABELS:
        return column.to_pandas(), False
    counts = np.bincount(encoded.indices.drop_null().to_numpy(), minlength=len(encoded.dictionary))
    positions, merged = merge_spellings(encoded.dictionary.to_pylist(), counts.tolist())
    spellings = pa.array([merged[position] if position >= 0 else None for position in positions], pa.string())
    return spellings.take(encoded.indices).to_pandas(), len(merged) < int((positions >= 0).sum())


def respelling_notes(names: list[str]) -> list[str]:
    """A note on the columns whose spellings were joined."""
    where = listed(map(quoted, names))
    return [f"Values that differ only by case or spaces were joined in {where}."] if names else []


def _marks(column: pa.Array) -> set[Mark]:
    """The marks shown by a column of numbers. Its first rows nearly always settle it."""
    sample = column.drop_null()[:_SAMPLE]
    if not _mostly_numbers(sample):
        return set()
    return numerals.marks_shown(sample) or numerals.marks_shown(column.unique().drop_null())


def _mostly_numbers(sample: pa.Array) -> bool:
    known = sample.filter(~numerals.says_no_number(sample))
    return (
        not len(known)
        or pc.mean(pc.match_substring_regex(known, r"^[-+−]?[.,]?\d[^a-df-zA-DF-Z]*$")).as_py() > 0.5
    )


def _numbers(column: pa.Array, mark: Mark | None, points_are_decimal: bool) -> pd.Series | None:
    if not _mostly_numbers(column.drop_null()[:_SAMPLE]):
        return None
    values = None
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            values = column.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    if values is None:
        encoded = column.dictionary_encode()
        texts = encoded.dictionary
        doubtful = None if mark else numerals.reads_either_way(texts)
        if doubtful and not (points_are_decimal and not pc.any(pc.match_substring(texts, ",")).as_py()):
            return None
        numbers = numerals.parse_numbers(texts, mark or ".")
        stray = np.isnan(numbers) & ~numerals.says_no_number(texts)
        if stray.any() or (len(texts) and np.isnan(numbers).all()):
            return None
        values = np.append(numbers, np.nan)[encoded.indices.fill_null(-1).to_numpy()]
    is_whole = np.isnan(values) | (values == np.floor(values))
    if is_whole.all() and numerals.has_codes(column.unique()):
        return None
    is_integer = is_whole.all() and np.abs(values).max() < 2**53
    return pd.Series(values.astype(np.int64) if is_integer else values, copy=False)


def _joins_centers(name: str, column: pa.Array, values: pd.Series) -> bool:
    """Whether reading numbers would make one center of two, such as 1.1 and 1.10."""
    if not _CENTER.search(" ".join(name_words(name))) or (values.dropna() % 1 == 0).all():
        return False
    return len(column.filter(values.notna().to_numpy()).unique()) > values.nunique()


def _dates(column: pa.Array) -> pd.Series | None:
    """Only ISO dates, which have one reading."""
    try:
        column[:100].cast(pa.timestamp("us"))  # A cast that fails does so slowly, cell by cell.
        return column.cast(pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None
