"""One user's hold on one study, for the length of a request or a job."""

import hashlib
import io
import re
import shutil
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pandas as pd

from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.specification import Specification
from centerwise.data.cohort import Cohort
from centerwise.data.columns import only_columns
from centerwise.data.examples import EXAMPLES, Example, example
from centerwise.data.reading import ReadOptions
from centerwise.errors import InputError
from centerwise_app.errors import NotFoundError, RefusedError
from centerwise_app.stamps import Stamp, is_later
from centerwise_app.store.files import locked, replacing
from centerwise_app.store.folders import RECORD
from centerwise_app.store.memory import Memory, Value
from centerwise_app.store.record import LONGEST_NAME, STORED_NAME, Record, StoredFile, parse_record
from centerwise_app.store.results import Results

COHORT_FIELDS = ("cohort", "score")
"""The fields of a specification that decide its cohort."""


class Study:
    """Made only by `Studies`, which checks that the user may see it."""

    def __init__(self, study_id: str, folder: Path, record: Record, user: str, memory: Memory) -> None:
        self.id = study_id
        self.folder = folder
        self.record = record
        self.user = user
        self.specification: Specification = record.specification
        self.stamp: Stamp | None = None
        self.saving = True
        self._memory = memory

    @property
    def name(self) -> str:
        """What the owner calls it."""
        return self.record.name

    @property
    def writable(self) -> bool:
        """False for a colleague with whom it is shared."""
        return self.user == self.record.owner

    @property
    def example(self) -> Example | None:
        """The example that it was opened from."""
        return EXAMPLES.get(self.record.example or "")

    @property
    def simulated(self) -> bool:
        """Whether its patients are made up."""
        return bool(self.example and self.example.simulated)

    @property
    def unread(self) -> bool:
        """Whether the upload still waits for a worker to read it."""
        return bool(self.record.original and not self.record.table and not self.record.problem)

    def table(self) -> pd.DataFrame:
        """The rows."""
        path = self._table_path()
        held = self._memory.get(path, "table", lambda: pd.read_parquet(path), _bytes_in)
        return held.copy(deep=False)

    def cohort(self, required: Sequence[str] = (), optional: Sequence[str] = ()) -> Cohort:
        """The patients that the specification selects, with these further columns."""
        spec = self.specification
        return self._memory.get(
            self._table_path(),
            (*(getattr(spec, field) for field in COHORT_FIELDS), tuple(required), tuple(optional)),
            lambda: cohort_of(self.table(), spec, required=required, optional=optional),
            lambda cohort: _bytes_in(cohort.columns) + 64 * len(cohort.time),
        )

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Something small that follows from the table and `key` alone, kept at hand in this process."""
        return self._memory.get(self._table_path(), ("remembered", key), make, lambda _: 0)

    def update(self, **fields: Any) -> None:
        """Set fields of the specification and save them. A viewer's choices are used but not saved."""
        self.specification = _with(self.specification, fields)
        if not (self.writable and self.saving):
            return
        with self._editing() as record:
            late = {name for name in fields if is_later(record.stamps.get(name), self.stamp)}
            fresh = {name: value for name, value in fields.items() if name not in late}
            specification = _with(record.specification, fresh)
            stamps = record.stamps | (dict.fromkeys(fresh, self.stamp) if self.stamp else {})
            if specification != record.specification:
                self._save(record, specification=specification, stamps=stamps)
            elif stamps != record.stamps:
                with suppress(OSError):  # Nothing has changed, so a full disk need not stop the page.
                    self._save(record, stamps=stamps)

    def rename(self, name: str) -> None:
        """Change the name."""
        if not name.strip():
            raise InputError("A study needs a name.")
        self._change(lambda _: {"name": name.strip()[:LONGEST_NAME]})

    def share(self, viewers: Sequence[str]) -> None:
        """Name the colleagues who may look at the study, in place of those named before."""
        names = dict.fromkeys(name.strip().lower() for name in viewers)
        self._change(lambda _: {"viewers": tuple(name for name in names if name not in ("", self.user))})

    def store_original(self, filename: str, content: IO[bytes]) -> None:
        """Hold an upload for a worker to read."""
        self._change(lambda _: {"original": self._store(filename, content), "filename": filename})

    def original(self) -> Path | None:
        """The upload, until the columns to keep have been chosen."""
        return self.folder / self.record.original.stored if self.record.original else None

    def reread(self, reading: ReadOptions) -> None:
        """Have the upload read again with other options. The page must then be reloaded."""
        if not self.record.original:
            raise InputError("The original file has been deleted. Upload it again to read it differently.")
        self._change(
            lambda now: {"reading": reading, "rereads": now.rereads + 1, "table": None, "problem": None}
        )

    def store_table(self, table: pd.DataFrame, **changes: Any) -> None:
        """Replace the rows, along with any other fields of the record."""
        content = io.BytesIO(table.to_parquet(index=False))
        changes |= {"rows": len(table), "columns": tuple(table.columns)}
        self._change(lambda _: {"table": self._store("table.parquet", content), **changes})

    def store_problem(self, problem: str) -> None:
        """Record why the upload cannot be read."""
        self._change(lambda _: {"problem": problem})

    def keep_columns(self, columns: Sequence[str]) -> None:
        """Delete the upload, every other column and what was computed from them, for good."""
        self.store_table(only_columns(self.table(), columns), original=None)
        shutil.rmtree(self.folder / "results", ignore_errors=True)

    def attach(self, name: str, filename: str, content: IO[bytes]) -> None:
        """Keep a second file under a name, in place of any that had it."""
        self._change(lambda now: {"attachments": now.attachments | {name: self._store(filename, content)}})

    def attach_example(self, name: str, key: str) -> None:
        """Keep a shipped example as a second file."""

        def changes(now: Record) -> dict[str, Any]:
            file = self._store(f"{key}.csv", io.BytesIO(example(key).to_csv(index=False).encode()))
            return {"attachments": now.attachments | {name: file.model_copy(update={"example": key})}}

        self._change(changes)

    def reduce_attachment(self, name: str, table: pd.DataFrame) -> None:
        """Keep this table in place of an attachment, unless that has been replaced meanwhile."""
        held, content = self.record.attachments[name], io.BytesIO(table.to_parquet(index=False))

        def changes(now: Record) -> dict[str, Any]:
            if now.attachments.get(name) != held:
                return {}
            file = self._store("table.parquet", content).model_copy(update={"filename": held.filename})
            return {"attachments": now.attachments | {name: file}}

        self._change(changes)

    def detach(self, name: str) -> None:
        """Delete an attachment."""
        self._change(lambda now: {"attachments": {k: v for k, v in now.attachments.items() if k != name}})

    def attachment(self, name: str) -> Path | None:
        """An attachment's file."""
        file = self.record.attachments.get(name)
        return self.folder / file.stored if file else None

    def results(self, job: str) -> Results:
        """What a job has computed from this study."""
        return Results(self.folder, job, self.record.owner, self.user)

    def require_owner(self) -> None:
        """Refuse a viewer."""
        if not self.writable:
            raise RefusedError("This study was shared with you to look at. Only its owner can do that.")

    def _table_path(self) -> Path:
        if not self.record.table:
            raise InputError(self.record.problem or "This study has no data yet.")
        return self.folder / self.record.table.stored

    @contextmanager
    def _editing(self) -> Iterator[Record]:
        self.require_owner()
        if not self.folder.exists():
            raise NotFoundError
        with locked(self.folder / ".lock"):
            yield parse_record((self.folder / RECORD).read_bytes())

    def _change(self, changes: Callable[[Record], dict[str, Any]]) -> None:
        with self._editing() as record:
            self._save(record, **changes(record))

    def _save(self, record: Record, **changes: Any) -> None:
        # New files are in place before the record names them, and old ones go only after it has let go.
        changed = Record(**dict(record) | changes)
        with replacing(self.folder / RECORD) as file:
            file.write(changed.model_dump_json(indent=1).encode())
        self.record = changed
        for path in self.folder.iterdir():
            if re.fullmatch(STORED_NAME, path.name) and path.name not in changed.files:
                path.unlink()
                self._memory.purge()

    def _store(self, filename: str, content: IO[bytes]) -> StoredFile:
        ending = re.search(r"(\.[a-z0-9]{1,10}){0,2}$", filename.lower())
        hashed = hashlib.sha256()
        incoming = self.folder / ".incoming"
        with replacing(incoming) as file:
            while chunk := content.read(2**20):
                hashed.update(chunk)
                file.write(chunk)
        stored = hashed.hexdigest()[:32] + (ending.group() if ending else "")
        incoming.replace(self.folder / stored)
        return StoredFile(stored=stored, filename=filename)


def _with(specification: Specification, fields: dict[str, Any]) -> Specification:
    return Specification(**dict(specification) | fields)


def _bytes_in(table: pd.DataFrame) -> int:
    return int(table.memory_usage().sum())
