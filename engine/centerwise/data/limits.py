"""How much input is accepted. Each limit is checked before the memory is spent."""

from centerwise.errors import InputError

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_WORKBOOK_CELLS = 50_000_000
MAX_CENTERS = 2_000
MAX_LEVELS = 100


def check_size(size: int, limit: int = MAX_FILE_BYTES, verb: str = "is") -> None:
    """Refuse a file of too many bytes."""
    if size > limit:
        raise InputError(
            f"The file {verb} {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. "
            "Save only the rows and columns that the analysis needs."
        )


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    """Refuse a table of too many rows, columns or cells."""
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, max_cells, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The table spans {count:,} {noun}, and the limit is {limit:,}. "
                "Save only the rows and columns that the analysis needs."
            )
