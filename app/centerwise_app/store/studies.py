"""All the studies on a server, and who may open which."""

import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from centerwise.analysis.examples import example_specification
from centerwise.data.examples import EXAMPLES, example
from centerwise_app.errors import NotFoundError, RefusedError
from centerwise_app.logs import audit
from centerwise_app.settings import MEGABYTE, Settings
from centerwise_app.store.files import digest, locked, private_folder, replacing
from centerwise_app.store.memory import Memory
from centerwise_app.store.record import LONGEST_NAME, RECORD, Record, parse_record
from centerwise_app.store.study import DESK, Study

DAY = 86400
ABANDONED_AFTER = 3600
MOST_IN_A_DEMONSTRATION = 2000


@dataclass(frozen=True)
class Entry:
    """A study in a list. It is read loosely, so that one in a newer format is still listed and deleted."""

    id: str
    name: str
    owner: str
    viewers: tuple[str, ...]
    example: str | None
    rows: int
    used: datetime


class Studies:
    """A folder for each study."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.memory = Memory(settings.table_cache_mb * MEGABYTE)
        home = private_folder(settings.home)
        self._studies, self._desks, self.scratch = (
            private_folder(home / name) for name in ("studies", "desks", "scratch")
        )

    def open(self, user: str, study_id: str) -> Study:
        """The study, if the user owns it or it is shared with them."""
        folder = self._desk(user) if study_id == DESK else self._studies / self.entry(user, study_id).id
        try:
            record = parse_record((folder / RECORD).read_bytes())
        except FileNotFoundError:
            raise NotFoundError from None
        return Study(study_id, folder, record, user, self.memory)

    def entry(self, user: str, study_id: str) -> Entry:
        """The check of access that every read goes through."""
        entry = _entry(self._studies / study_id) if re.fullmatch(r"[0-9a-f]{16}", study_id) else None
        if entry is None or user not in (entry.owner, *entry.viewers):
            raise NotFoundError
        return entry

    def entries(self, user: str) -> list[Entry]:
        """The user's own studies and those shared with them, the last used first."""
        found = (_entry(folder) for folder in self._studies.iterdir())
        visible = [entry for entry in found if entry and user in (entry.owner, *entry.viewers)]
        return sorted(visible, key=lambda entry: entry.used, reverse=True)

    @contextmanager
    def creating(self, user: str, name: str, **fields: Any) -> Iterator[Study]:
        """A new study, which appears only if the block that fills it succeeds."""
        taken = [entry.name for entry in self.entries(user) if entry.owner == user]
        self._check_room(len(taken))
        study_id = secrets.token_hex(8)
        draft = private_folder(self.scratch / study_id)
        try:
            record = Record(**fields | {"owner": user, "name": _unlike(name.strip() or "Study", set(taken))})
            _write(draft, record)
            study = Study(study_id, draft, record, user, self.memory)
            yield study
            study.folder = draft.rename(self._studies / study_id)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def from_example(self, user: str, key: str) -> Study:
        """The user's own copy of an example."""
        table = example(key)
        with self.creating(
            user, EXAMPLES[key].title, example=key, specification=example_specification(key)
        ) as study:
            study.store_table(table)
        return study

    def duplicate(self, source: Study) -> Study:
        """A copy with its results, shared with no one."""
        source.require_owner()
        kept = source.record.model_dump(exclude={"name", "created", "viewers", "stamps"})
        with self.creating(source.user, f"{source.name} (copy)", **kept) as study:
            skipped = shutil.ignore_patterns(".*", RECORD)
            shutil.copytree(source.folder, study.folder, ignore=skipped, dirs_exist_ok=True)
        audit(self.settings, source.user, "duplicated", source.id, copy=study.id)
        return study

    def delete(self, user: str, study_id: str) -> None:
        """Remove the patients and everything computed from them."""
        if self.entry(user, study_id).owner != user:
            raise RefusedError("Only the owner of a study can delete it.")
        self._remove(self._studies / study_id)
        audit(self.settings, user, "deleted", study_id)

    def mark_used(self, study: Study) -> None:
        """Start the retention period again."""
        os.utime(study.folder / RECORD)

    def exists(self, study_id: str) -> bool:
        """Whether anything derived from this id may still be kept."""
        return study_id == DESK or (self._studies / study_id).exists()

    def sweep(self) -> None:
        """Delete what has passed the retention period, and what a killed process left half written."""
        now = time.time()
        days = self.settings.days_kept
        for folder in (*self._studies.iterdir(), *self._desks.iterdir()):
            with suppress(FileNotFoundError):
                if days and now - (folder / RECORD).stat().st_mtime > days * DAY:
                    self._remove(folder)
                    audit(self.settings, "", "expired", folder.name)
                for path in (
                    *folder.rglob(".draft-*"),
                    *folder.rglob(".partial-*"),
                    *folder.glob(".incoming"),
                ):
                    if now - path.stat().st_mtime > ABANDONED_AFTER:
                        path.unlink()
        for folder in self.scratch.iterdir():
            with suppress(FileNotFoundError):
                if folder.suffix == ".deleted" or now - folder.stat().st_mtime > ABANDONED_AFTER:
                    shutil.rmtree(folder, ignore_errors=True)

    def _remove(self, folder: Path) -> None:
        # Moved aside first, so that nothing more can be written into it.
        with suppress(OSError):
            folder = folder.rename(self.scratch / f"{folder.name}.deleted")
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
        self.memory.purge()

    def _desk(self, user: str) -> Path:
        folder = self._desks / digest(user)
        if not (folder / RECORD).exists():
            with locked(private_folder(folder) / ".lock"):
                if not (folder / RECORD).exists():
                    _write(folder, Record(owner=user, name=""))
        return folder

    def _check_room(self, owned: int) -> None:
        if self.settings.demo and sum(1 for _ in self._studies.iterdir()) >= MOST_IN_A_DEMONSTRATION:
            raise RefusedError("This demonstration is full. Please come back later.")
        if owned >= self.settings.max_studies:
            raise RefusedError(
                f"You have reached the limit of {self.settings.max_studies} studies. Delete one first."
            )


def _unlike(name: str, taken: set[str]) -> str:
    """The name, with a number if the user has a study of that name already."""
    endings = ("" if number == 1 else f" ({number})" for number in count(1))
    names = (name[: LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(each for each in names if each not in taken)


def _write(folder: Path, record: Record) -> None:
    with replacing(folder / RECORD) as file:
        file.write(record.model_dump_json(indent=1).encode())


def _entry(folder: Path) -> Entry | None:
    try:
        fields = json.loads((folder / RECORD).read_bytes())
        used = datetime.fromtimestamp((folder / RECORD).stat().st_mtime, UTC)
        viewers, rows = tuple(fields.get("viewers", ())), fields.get("rows", 0)
        return Entry(folder.name, fields["name"], fields["owner"], viewers, fields.get("example"), rows, used)
    except (OSError, ValueError, KeyError):
        return None
