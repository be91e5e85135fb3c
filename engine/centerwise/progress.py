"""How long work reports its progress, is cancelled, and spreads over threads."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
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


def in_threads(
    work: Callable[[Item], Outcome], items: Iterable[Item], workers: int | None = None
) -> Iterator[Outcome]:
    """Yield `work(item)` in the order of the items. Leaving the loop drops the work not yet begun."""
    pool = ThreadPoolExecutor(workers or min(os.cpu_count() or 1, 8))
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
