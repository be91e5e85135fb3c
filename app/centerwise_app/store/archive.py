"""A study as one file, to move it to another server."""

import shutil
import zipfile
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from centerwise.errors import InputError
from centerwise.formatting import counted
from centerwise_app.settings import MEGABYTE
from centerwise_app.store.folders import RECORD
from centerwise_app.store.record import parse_record
from centerwise_app.store.studies import Studies
from centerwise_app.store.study import Study

SUFFIX = ".centerwise"
_PERSONAL = {"owner": "", "viewers": (), "stamps": {}}


def export_study(study: Study, target: IO[bytes]) -> None:
    """Write the data and the specification as a zip archive. Results are computed again from them."""
    study.require_owner()
    if study.record.original:
        raise InputError("First confirm on the Data page which columns to keep. Only those are exported.")
    with zipfile.ZipFile(target, "w") as archive:
        archive.writestr(RECORD, study.record.model_copy(update=_PERSONAL).model_dump_json(indent=1))
        for name in sorted(study.record.files):
            archive.write(study.folder / name, name)


def import_study(studies: Studies, user: str, source: IO[bytes]) -> Study:
    """Make the user the owner of a copy of an exported study."""
    limit = studies.settings.max_upload_mb * MEGABYTE
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise InputError(f"This study unpacks to more than {studies.settings.max_upload_mb} MB.")
            record = parse_record(archive.read(RECORD))
            fields: dict[str, Any] = dict(record) | _PERSONAL
            with studies.creating(user, fields.pop("name"), **fields) as study:
                for name in record.files:
                    with archive.open(name) as member, (study.folder / name).open("wb") as file:
                        shutil.copyfileobj(member, file)
                _check_table(study, studies.settings.job_memory_mb * MEGABYTE)
    except (zipfile.BadZipFile, KeyError, EOFError, NotImplementedError, pa.ArrowException):
        raise InputError("This file is not a study exported from Centerwise, or it is damaged.") from None
    return study


def _check_table(study: Study, memory: int) -> None:
    if study.record.table is None:
        raise InputError("This exported study holds no data.")
    shape = pq.read_metadata(study.folder / study.record.table.stored)
    if 8 * shape.num_rows * shape.num_columns > memory:
        raise InputError(f"This study's {counted(shape.num_rows, 'row')} are more than this server can hold.")
