"""Writing files so that a crash or a full disk leaves the old contents whole."""

import fcntl
import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def private_folder(path: Path) -> Path:
    """Create a folder that only this account can enter, unless it exists."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other threads and processes. The system frees the lock if its holder is killed."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def digest(*parts: str) -> str:
    """A name for some text that is safe in a path."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


def lasting_secret(path: Path) -> str:
    """A random secret, made on first use and kept."""
    with locked(private_folder(path.parent) / ".lock"):
        if not path.exists():
            with replacing(path) as file:
                file.write(secrets.token_urlsafe(32).encode())
    return path.read_text()
