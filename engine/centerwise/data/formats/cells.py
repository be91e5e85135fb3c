"""Columns of text from a file, as numbers, dates or labels."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from centerwise.data import numerals
from centerwise.data.formats.options import ReadOptions
from centerwise.data.numerals import Mark
from centerwise.data.problems import listed, quoted
from centerwise.data.text import merge_spellings, name_words
from centerwise.errors import InputError
from centerwise.progress import in_threads

MOST_LABELS = 10_000
"""A column with more values than this holds ids or free text, whose spellings are left alone."""

_SAMPLE = 5_000
_MANY_ROWS = 100_000
_UNSEEN = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\x00\ufeff\u200b"
_CENTER = re.compile(r"\b(cent(er|re|ro)|zentrum|site|hosp|inst|clinic)")


def trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text without the spaces around it, and null where nothing is left."""
    # Most columns have no space at all. As signed bytes, everything past ASCII is below a space too.
    if any(
        np.frombuffer(part.buffers()[2] or b"", np.int8).min(initial=127) <= ord(" ")
        for part in column.chunks
    ):
        column = pc.utf8_trim(column, _UNSEEN)
    is_empty = pc.equal(column, "")
    return pc.if_else(is_empty, None, column) if pc.any(is_empty).as_py() else column


def typed_table(
    columns: dict[str, pa.ChunkedArray], options: ReadOptions, points_are_decimal: bool
) -> tuple[pd.DataFrame, Mark | None, list[str]]:
    """The table, its decimal mark, and notes. `columns` is emptied on the way, to free each text in turn.

    A column becomes numbers only if every cell is one or says "missing". One whose only marks could stand
    for thousands follows the other columns, and stays text if they do not settle it either.
    """
    if unknown := [name for name in options.text_columns if name not in columns]:
        raise InputError(f"There is no column {quoted(unknown[0])} to keep as text.")
    texts = {
        name
        for name, column in columns.items()
        if pa.types.is_string(column.type) and name not in options.text_columns
    }
    shown = {
        name: set() if options.decimal else _marks(column)
        for name, column in columns.items()
        if name in texts and _mostly_numbers(column)
    }
    marks = set().union(*shown.values())
    file_mark = options.decimal or (next(iter(marks)) if len(marks) == 1 else None)

    def typed(name: str) -> tuple[pd.Series, bool]:
        column = columns.pop(name)
        if name not in texts:
            return column.to_pandas(date_as_object=False), False
        if name in shown:
            mark = next(iter(shown[name])) if len(shown[name]) == 1 else file_mark
            numbers = _numbers(column, mark, points_are_decimal)
            if numbers is not None and not _joins_centers(name, column, numbers):
                return numbers, False
        return labels(column) if (dates := _dates(column)) is None else (dates, False)

    table, respelled, names = {}, [], list(columns)
    for name, (values, was_respelled) in zip(names, in_threads(typed, names), strict=True):
        table[name] = values
        respelled += [name] * was_respelled
        if len(values) > _MANY_ROWS:
            pa.default_memory_pool().release_unused()  # The allocator would sit on it past the peak.
    return pd.DataFrame(table, copy=False), file_mark, respelling_notes(respelled)


def labels(column: pa.ChunkedArray) -> tuple[pd.Series, bool]:
    """Text with one spelling for each label, and whether any were joined."""
    # The first rows spare a column of ids the count of all its values.
    if len(column[: 2 * MOST_LABELS].drop_null().unique()) > MOST_LABELS:
        return column.to_pandas(), False
    tally = column.drop_null().value_counts()
    if len(tally) > MOST_LABELS:
        return column.to_pandas(), False
    written = tally.field("values").to_pylist()
    positions, merged = merge_spellings(written, tally.field("counts").to_pylist())
    if merged != written:
        spellings = pa.array(
            [merged[position] if position >= 0 else None for position in positions], pa.string()
        )
        column = spellings.take(pc.index_in(column, tally.field("values")))
    return column.to_pandas(), len(merged) < int((positions >= 0).sum())


def respelling_notes(names: list[str]) -> list[str]:
    """A note on the columns whose spellings were joined."""
    where = listed(map(quoted, names))
    return [f"Values that differ only by case or spaces were joined in {where}."] if names else []


def _first(column: pa.ChunkedArray) -> pa.Array:
    """The first cells that are not empty."""
    start = column[: 4 * _SAMPLE].drop_null()
    return (start if len(start) >= _SAMPLE else column.drop_null())[:_SAMPLE].combine_chunks()


def _mostly_numbers(column: pa.ChunkedArray) -> bool:
    sample = _first(column)
    known = sample.filter(~numerals.says_no_number(sample))
    return (
        not len(known)
        or pc.mean(pc.match_substring_regex(known, r"^[-+−]?[.,]?\d[^a-df-zA-DF-Z]*$")).as_py() > 0.5
    )


def _not_digits(column: pa.ChunkedArray) -> pa.Array:
    """Each text that has more than digits, once."""
    return column.filter(pc.invert(pc.ascii_is_decimal(column))).unique()


def _marks(column: pa.ChunkedArray) -> set[Mark]:
    """The marks shown by a column of numbers. Its first rows nearly always settle it."""
    return numerals.marks_shown(_first(column)) or numerals.marks_shown(_not_digits(column))


def _numbers(column: pa.ChunkedArray, mark: Mark | None, points_are_decimal: bool) -> pd.Series | None:
    if mark is None:
        texts = _not_digits(column)
        is_settled = points_are_decimal and not pc.any(pc.match_substring(texts, ",")).as_py()
        if numerals.reads_either_way(texts) and not is_settled:
            return None
    values = _plain_numbers(column, mark or ".")
    if values is None:
        texts = column.drop_null().unique()
        numbers = numerals.parse_numbers(texts, mark or ".")
        if (np.isnan(numbers) & ~numerals.says_no_number(texts)).any():
            return None
        values = np.append(numbers, np.nan)[pc.index_in(column, texts).fill_null(-1).to_numpy()]
    is_missing = np.isnan(values)
    if is_missing.all() and column.null_count < len(column):
        return None
    if not (is_missing | (values == np.floor(values))).all():
        return pd.Series(values, copy=False)
    if numerals.has_codes(column):
        return None
    is_integer = values.min() > -(2**53) and values.max() < 2**53
    return pd.Series(values.astype(np.int64) if is_integer else values, copy=False)


def _plain_numbers(column: pa.ChunkedArray, mark: Mark) -> NDArray[np.float64] | None:
    """Numbers with no signs for thousands need no pattern, and are read many times faster without."""
    if mark == ",":
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    try:
        numbers = column.cast(pa.float64())
    except pa.ArrowInvalid:
        try:
            numbers = pc.if_else(numerals.says_no_number(column), None, column).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
    return np.concatenate([part.to_numpy(zero_copy_only=False) for part in numbers.chunks])


def _joins_centers(name: str, column: pa.ChunkedArray, values: pd.Series) -> bool:
    """Whether reading numbers would make one center of two, such as 1.1 and 1.10."""
    if not _CENTER.search(" ".join(name_words(name))) or (values.dropna() % 1 == 0).all():
        return False
    return len(column.filter(values.notna().to_numpy()).unique()) > values.nunique()


def _dates(column: pa.ChunkedArray) -> pd.Series | None:
    """Only ISO dates, which have one reading."""
    try:
        column[:100].cast(pa.timestamp("us"))  # A cast that fails does so slowly, cell by cell.
        return column.cast(pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None
