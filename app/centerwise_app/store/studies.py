"""All the studies on a server, and who may open which."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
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
from centerwise_app.store.folders import DESK, RECORD, Folders
from centerwise_app.store.memory import Memory
from centerwise_app.store.record import LONGEST_NAME, Record, parse_record
from centerwise_app.store.study import Study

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
        self.folders = Folders(settings)

    def open(self, user: str, study_id: str) -> Study:
        """The study, if the user owns it or it is shared with them."""
        folder = (
            self._desk(user) if study_id == DESK else self.folders.studies / self.entry(user, study_id).id
        )
        try:
            record = parse_record((folder / RECORD).read_bytes())
        except FileNotFoundError:
            raise NotFoundError from None
        return Study(study_id, folder, record, user, self.memory)

    def entry(self, user: str, study_id: str) -> Entry:
        """The check of access that every read goes through."""
        entry = _entry(self.folders.studies / study_id) if re.fullmatch(r"[0-9a-f]{16}", study_id) else None
        if entry is None or user not in (entry.owner, *entry.viewers):
            raise NotFoundError
        return entry

    def entries(self, user: str) -> list[Entry]:
        """The user's own studies and those shared with them, the last used first."""
        found = (_entry(folder) for folder in self.folders.studies.iterdir())
        visible = [entry for entry in found if entry and user in (entry.owner, *entry.viewers)]
        return sorted(visible, key=lambda entry: entry.used, reverse=True)

    @contextmanager
    def creating(self, user: str, name: str, **fields: Any) -> Iterator[Study]:
        """A new study, which appears only if the block that fills it succeeds."""
        taken = [entry.name for entry in self.entries(user) if entry.owner == user]
        self._check_room(len(taken))
        study_id = secrets.token_hex(8)
        draft = private_folder(self.folders.scratch / study_id)
        try:
            record = Record(**fields | {"owner": user, "name": _unlike(name.strip() or "Study", set(taken))})
            _write(draft, record)
            study = Study(study_id, draft, record, user, self.memory)
            yield study
            study.folder = draft.rename(self.folders.studies / study_id)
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
        self.folders.remove(self.folders.studies / study_id)
        self.memory.purge()
        audit(self.settings, user, "deleted", study_id)

    def mark_used(self, study: Study) -> None:
        """Start the retention period again."""
        os.utime(study.folder / RECORD)

    def _desk(self, user: str) -> Path:
        folder = self.folders.desks / digest(user)
        if not (folder / RECORD).exists():
            with locked(private_folder(folder) / ".lock"):
                if not (folder / RECORD).exists():
                    _write(folder, Record(owner=user, name=""))
        return folder

    def _check_room(self, owned: int) -> None:
        if self.settings.demo and sum(1 for _ in self.folders.studies.iterdir()) >= MOST_IN_A_DEMONSTRATION:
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
