"""`study.json`: everything about a study but its rows and results."""

import json
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from centerwise.analysis.specification import Specification
from centerwise.data.reading import Reading, ReadOptions
from centerwise.errors import InputError
from centerwise_app.stamps import Stamp

FORMAT = 1
STORED_NAME = r"[0-9a-f]{32}(\.[a-z0-9]{1,10}){0,2}"
LONGEST_NAME = 120
SECOND_FILE = "external"
"""The attachment on which a model is validated."""


class StoredFile(BaseModel):
    """A file in the study's folder, named after its contents. `example` is the shipped one that it holds."""

    model_config = ConfigDict(frozen=True)

    stored: str = Field(pattern=f"^{STORED_NAME}$")
    filename: str
    example: str | None = None


class Record(BaseModel):
    """The stored form of a study.

    Attributes
    ----------
    original
        The upload, held only until the user has said which columns to keep.
    reading
        How the upload is to be read, and `read_as` how it was.
    problem
        Why the upload could not be read.
    stamps
        For each field of the specification, the request that last set it.
    """

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    owner: str
    name: str = Field(max_length=LONGEST_NAME)
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    viewers: tuple[str, ...] = ()
    example: str | None = None
    filename: str = ""
    original: StoredFile | None = None
    reading: ReadOptions = ReadOptions()
    rereads: int = 0
    read_as: Reading | None = None
    problem: str | None = None
    table: StoredFile | None = None
    rows: int = 0
    columns: tuple[str, ...] = ()
    attachments: dict[Annotated[str, StringConstraints(pattern=r"^[\w-]{1,40}$")], StoredFile] = {}
    specification: Specification = Specification()
    stamps: dict[str, Stamp] = {}

    @property
    def files(self) -> set[str]:
        """The names of the files that belong to the study."""
        return {file.stored for file in (self.original, self.table, *self.attachments.values()) if file}


def parse_record(text: bytes) -> Record:
    """Read a record, refusing one that a newer Centerwise wrote."""
    try:
        version = json.loads(text)["format"]
        if version > FORMAT:
            raise InputError(
                f"This study was saved by a newer Centerwise (format {version}; this one reads up to "
                f"{FORMAT}). Upgrade Centerwise to open it. The study has not been changed."
            )
        return Record.model_validate_json(text)
    except (ValueError, ValidationError, KeyError, TypeError):
        raise InputError("This study's description is damaged, so it cannot be opened.") from None
