"""Center sizes as people type them: "120, 85, 10 x 40" is twelve centers."""

import re
from collections.abc import Sequence
from itertools import groupby

from centerwise.errors import InputError

MOST_CENTERS, MOST_PATIENTS = 1000, 100_000


def check_size(centers: int, patients: int) -> None:
    """Refuse a trial that is too small to compare centers, or too large to repeat hundreds of times."""
    if not 2 <= centers <= MOST_CENTERS or patients > MOST_PATIENTS:
        raise InputError(
            f"A simulated trial has 2 to {MOST_CENTERS:,} centers and at most {MOST_PATIENTS:,} patients; "
            f"this one would have {centers:,} and {patients:,}."
        )


def parse_sizes(text: str) -> tuple[int, ...]:
    """Whole numbers, or "centers x patients", with commas, semicolons or spaces between them."""
    runs = []
    for part in re.findall(r"\d{1,9} ?[xX×*] ?[^ ,;]+|[^ ,;]+", " ".join(text.split())):
        # A leading zero is most likely the tail of a thousands separator, as in "1,050".
        if not (found := re.fullmatch(r"(?:([1-9]\d{0,8}) ?[xX×*] ?)?([1-9]\d{0,8})", part)):
            raise InputError(
                f"“{part[:20]}” is not a center size. Write whole numbers with no thousands separator, such "
                "as “120, 85, 60”, or “30 x 50” for 30 centers of 50 patients."
            )
        runs.append((int(found[1] or 1), int(found[2])))
    check_size(sum(count for count, _ in runs), sum(count * size for count, size in runs))
    return tuple(size for count, size in runs for _ in range(count))


def format_sizes(sizes: Sequence[int]) -> str:
    """The text that `parse_sizes` reads back."""
    runs = ((len(list(run)), size) for size, run in groupby(sizes))
    return ", ".join(f"{count} x {size}" if count > 1 else str(size) for count, size in runs)
