"""Results as they were last drawn, shared by a machine's web processes, so that a page reopens at once."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from diskcache import Cache, Timeout
from plotly.io.json import to_json_plotly

from centerwise_app.store.files import private_folder

SIZE_LIMIT = 2**27


class Drawings:
    """JSON in files of its own: nothing is pickled, and nothing lingers in SQLite's free pages."""

    def __init__(self, folder: Path) -> None:
        self._cache = Cache(
            str(private_folder(folder)), timeout=1, size_limit=SIZE_LIMIT, disk_min_file_size=0
        )

    def get(self, result: Path, name: str, draw: Callable[[], Any]) -> Any:
        """The components for a result file, drawn only if they were not kept."""
        key = f"{name}:{result}"
        if isinstance(kept := self._cache.get(key), bytes):
            return json.loads(kept)
        if (drawn := draw()) is not None:
            # A full disk must not keep anyone from seeing a result.
            with suppress(OSError, sqlite3.Error, Timeout):
                self._cache.set(key, to_json_plotly(drawn).encode())
        return drawn

    def purge(self) -> None:
        """Forget the drawings of results that are gone."""
        with suppress(sqlite3.Error, Timeout):
            for key in list(self._cache):
                if not Path(key.partition(":")[2]).exists():
                    self._cache.delete(key)
