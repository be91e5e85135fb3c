"""Tables and cohorts that a process keeps at hand."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

Value = TypeVar("Value")
MOST_ENTRIES = 256


class Memory:
    """The most recently used values up to a size, each tied to the file that it came from."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._entries: OrderedDict[tuple[Path, Hashable], tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(
        self, source: Path, key: Hashable, make: Callable[[], Value], size: Callable[[Value], int]
    ) -> Value:
        """The remembered value, or a newly made one."""
        with self._lock:
            if (source, key) in self._entries:
                self._entries.move_to_end((source, key))
                return self._entries[source, key][0]
        value = make()
        weight = max(size(value), self._limit // MOST_ENTRIES)
        with self._lock:
            self._entries[source, key] = value, weight
            while len(self._entries) > 2 and sum(held for _, held in self._entries.values()) > self._limit:
                self._entries.popitem(last=False)
        return value

    def purge(self) -> None:
        """Forget whatever came from a file that is gone, whichever process deleted it."""
        with self._lock:
            for entry in [entry for entry in self._entries if not entry[0].exists()]:
                del self._entries[entry]
