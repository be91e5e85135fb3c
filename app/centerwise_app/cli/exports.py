"""The options --report and --tables, which every analysis takes."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from centerwise_app.cli.options import option
from centerwise_app.cli.output import printable, progress_bar

if TYPE_CHECKING:
    import pandas as pd

    from centerwise.analysis.findings import Findings
    from centerwise.analysis.provenance import Origin
    from centerwise.analysis.specification import Specification

Report = Annotated[
    Path | None,
    option("OUT.html", "Also write a report that opens offline and prints to PDF.", panel="Output"),
]
Tables = Annotated[
    Path | None,
    option("OUT.xlsx", "Also write the tables to Excel, or to CSV files in OUT.zip.", panel="Output"),
]


class Exports:
    """Made before the work, so that a path that cannot be written is refused at once."""

    def __init__(
        self,
        report: Path | None,
        tables: Path | None,
        file: Path,
        reading: dict[str, Any],
        second: Path | None = None,
        others: Iterable[Path] = (),
    ) -> None:
        self._file, self._reading, self._second, self._destinations = file, reading, second, None
        if report or tables:
            from centerwise.report.files import Destinations

            self._destinations = Destinations.of(report, tables, filter(None, (file, second, *others)))

    def __bool__(self) -> bool:
        return self._destinations is not None

    def origin(self) -> "Origin":
        """The files, and how the first is read."""
        from centerwise.analysis.provenance import Origin
        from centerwise.data.keywords import checked

        second = self._second.name if self._second else ""
        return checked(Origin, file=self._file.name, reading=self._reading, second_file=second)

    def write(
        self,
        table: "pd.DataFrame",
        specification: "Specification",
        second: "pd.DataFrame | None" = None,
        **results: Any,
    ) -> None:
        """Write whatever was asked for. Each result is given under its part's name, and may be None."""
        if self:
            from centerwise.analysis.findings import gather

            held: Any = {part: lambda _, result=result: result for part, result in results.items() if result}
            with progress_bar() as progress:
                found = gather(
                    table, specification, held, self.origin(), second=second, sources=held, progress=progress
                )
            self.write_findings(found)

    def write_findings(self, findings: "Findings") -> None:
        """Write whatever was asked for, and say so on standard error, which leaves --json alone."""
        if self._destinations:
            from centerwise.report.document import Document

            self._destinations.write(Document.of(findings))
            for path in self._destinations.paths:
                typer.echo(printable(f"Wrote {path}"), err=True)
