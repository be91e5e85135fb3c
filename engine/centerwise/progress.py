"""How long work reports its progress, is cancelled, and spreads over threads."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Update:
    """A whole snapshot of unfinished work. `partial` has the type of the final result."""

    fraction: float
    message: str
    partial: Any = None


Progress = Callable[[Update], None]
"""Called often during long work. To cancel the work, raise from it."""


def silent(update: Update) -> None:
    """Ignore an update."""


class Ticker:
    """Repeats the current stage about ten times a second from an inner loop, so that it can be cancelled."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._update, self._due = progress, Update(0.0, ""), 0.0

    def stage(self, fraction: float, message: str, partial: Any = None) -> None:
        """Report at once."""
        self._update, self._due = Update(fraction, message, partial), 0.0
        self()

    def __call__(self) -> None:
        if time.monotonic() >= self._due:
            self._progress(self._update)
            self._due = time.monotonic() + 0.1


@cache
def _keep_freed_memory() -> None:
    """Spare each resample of a large cohort fetching its arrays afresh, at a third of its time.

    glibc keeps twice the largest block yet freed, counting those up to 32 MB, and gives back the rest: mallopt(3).
    """
    bytes(32 * 2**20 - 2**13)


def in_threads(
    work: Callable[[Item], Outcome], items: Iterable[Item], workers: int | None = None
) -> Iterator[Outcome]:
    """Yield `work(item)` in the order of the items. Leaving the loop drops the work not yet begun."""
    _keep_freed_memory()
    pool = ThreadPoolExecutor(workers or min(os.cpu_count() or 1, 8))
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
