"""Computed results, kept in the study's folder so that they last and go with it."""

import os
from contextlib import suppress
from pathlib import Path

from centerwise_app.store.files import digest, replacing

KEPT = 8


class Results:
    """One job's most recent results, as JSON. A viewer reads the owner's but writes apart from them."""

    def __init__(self, folder: Path, job: str, owner: str, user: str) -> None:
        self._owners = folder / "results" / job
        self._own = self._owners if user == owner else folder / "results" / f"{job}.{digest(user)}"

    def find(self, key: str) -> Path | None:
        """The file of a finished result."""
        return next((path for folder in (self._own, self._owners) if (path := folder / key).exists()), None)

    def latest(self, version: str) -> Path | None:
        """The result last computed or shown, of those whose key starts with `version`."""
        for folder in (self._own, self._owners):
            for path in _newest_first(folder):
                if path.name.startswith(version):
                    return path
        return None

    def mark_shown(self, path: Path) -> None:
        """Make a result the latest, and so the last to be dropped."""
        if path.parent == self._own:
            with suppress(OSError):
                os.utime(path)

    def save(self, key: str, content: bytes) -> None:
        """Keep a result, and drop the oldest."""
        self._write(self._own / key, content, durable=True)
        for path in _newest_first(self._own)[KEPT:]:
            path.unlink(missing_ok=True)

    def partial(self, run: str) -> Path:
        """Where a run puts its unfinished result."""
        return self._own / f".partial-{run}"

    def save_partial(self, run: str, content: bytes) -> None:
        """Replace a run's unfinished result."""
        self._write(self.partial(run), content, durable=False)

    def _write(self, path: Path, content: bytes, durable: bool) -> None:
        # Without `parents`, so that a job that outlives its study cannot bring the folder back.
        self._own.parent.mkdir(mode=0o700, exist_ok=True)
        self._own.mkdir(mode=0o700, exist_ok=True)
        with replacing(path, durable) as file:
            file.write(content)


def _newest_first(folder: Path) -> list[Path]:
    dated = []
    for path in folder.glob("[!.]*"):
        with suppress(FileNotFoundError):
            dated.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(dated, reverse=True)]
