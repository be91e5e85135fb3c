"""`centerwise run`."""

from pathlib import Path
from typing import Annotated

import typer

from centerwise_app.cli.exports import Exports, Report, Tables
from centerwise_app.cli.options import AsJson, Details, comma_list, option
from centerwise_app.cli.output import print_json, print_sections, progress_bar


def command(
    specification: Annotated[Path, typer.Argument(help="A specification from the Report page, as JSON.")],
    file: Annotated[Path, typer.Argument(help="The data, which are read as they were then.")],
    parts: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="In place of the saved ones: groups, scan, centers, sensitivity, performance, development, external.",
        ),
    ] = None,
    external: Annotated[Path | None, option("FILE", "The second file, if it has one.")] = None,
    report: Report = None,
    tables: Tables = None,
    details: Details = False,
    as_json: AsJson = False,
) -> None:
    """Run a saved specification on a file."""
    from centerwise.analysis.center_coding import code_centers
    from centerwise.analysis.findings import gather
    from centerwise.analysis.parts import TITLES, usual_parts
    from centerwise.analysis.saved import load_saved
    from centerwise.data.reading import read, read_file
    from centerwise.errors import InputError
    from centerwise.report.blocks import Note, Section
    from centerwise.report.results import sections_of

    saved = load_saved(specification)
    asked = comma_list(parts) or saved.parts or usual_parts(saved.specification)
    if "external" in asked and external is None:
        raise InputError(
            "This specification validates its model on a second file. Give that with --external."
        )
    exports = Exports(report, tables, file, saved.reading.model_dump(), external, [specification])
    table, origin = read_file(file, saved.reading)[0], exports.origin()
    if saved.coded_by:
        table = code_centers(table, saved.coded_by)
        origin = origin.model_copy(update={"coded_by": saved.coded_by, "file": "", "second_file": ""})
    second = read(external) if external else None
    with progress_bar() as progress:
        findings = gather(table, saved.specification, asked, origin, second=second, progress=progress)
    # Other parts may read other columns, and so have another fingerprint.
    comparable = saved.fingerprint is not None and findings.parts == saved.parts
    same_data = findings.provenance.fingerprint == saved.fingerprint if comparable else None
    if same_data is False:
        typer.echo("Note: these data differ from those that the specification was saved with.", err=True)
    exports.write_findings(findings)
    results = {part: getattr(findings, part) for part in findings.parts}
    if as_json:
        numbers = {
            part: each.summary() if hasattr(each, "summary") else each for part, each in results.items()
        }
        about = {"provenance": findings.provenance, "same_data": same_data}
        print_json(numbers | about)
        return
    for part, result in results.items():
        print_sections((Section("", (Note(f"== {TITLES[part]} =="),)), *sections_of(result)), details)
