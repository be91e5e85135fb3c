"""Writing a report and its tables, without ever harming another file."""

import os
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from centerwise.errors import InputError
from centerwise.report.document import Document
from centerwise.report.sheets import MARK, csv_archive, workbook
from centerwise.report.webpage import webpage

Location = str | os.PathLike[str]

_MAKERS = {".html": webpage, ".htm": webpage, ".xlsx": workbook, ".zip": csv_archive}


@dataclass(frozen=True)
class Destinations:
    """Paths that have been checked, so that a bad one fails before the work and not after it."""

    paths: tuple[Path, ...]

    @classmethod
    def of(
        cls, report: Location | None, tables: Location | None, inputs: Iterable[Location] = ()
    ) -> "Destinations":
        """Check the paths against the files that the work reads."""
        wanted = (
            (report, (".html", ".htm"), "A report's name must end in .html"),
            (
                tables,
                (".xlsx", ".zip"),
                "The tables' name must end in .xlsx for Excel, or .zip for CSV files",
            ),
        )
        paths, read = [], [Path(each).expanduser() for each in inputs]
        for given, endings, rule in wanted:
            if given is not None:
                paths.append(path := Path(given).expanduser())
                try:
                    _check(path, read, endings, rule)
                except OSError as error:
                    raise _unwritable(path, error) from None
        return cls(tuple(paths))

    def write(self, document: Document) -> None:
        """Each file appears whole or not at all."""
        for path in self.paths:
            content, target = _MAKERS[path.suffix.lower()](document), path.resolve()
            try:
                with tempfile.TemporaryDirectory(dir=target.parent) as folder:
                    (draft := Path(folder, "draft")).write_bytes(content)
                    draft.replace(target)
            except OSError as error:
                raise _unwritable(path, error) from None


def _check(path: Path, inputs: list[Path], endings: tuple[str, ...], rule: str) -> None:
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"“{path}” is being read, and would be destroyed. Write to another name.")
    if path.suffix.lower() not in endings:
        raise InputError(f"{rule}; “{path}” does not.")
    if path.exists():
        path.open("r+b").close()
        # Python does not know which workbook its table was read from, and any of them may be the trial's data.
        if ".xlsx" in endings and path.stat().st_size and not _is_ours(path):
            raise InputError(
                f"“{path}” exists and is not an earlier export, so it is left alone. Write to another name."
            )
    tempfile.TemporaryFile(dir=path.resolve().parent).close()


def _is_ours(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MARK.encode() in (archive.comment or archive.read("docProps/core.xml"))
    except (zipfile.BadZipFile, KeyError):
        return False


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"“{path}” cannot be written: {error.strerror}.")
