"""`centerwise scan`."""

from typing import Annotated

import typer

from centerwise_app.cli.cohort_options import CohortOptions, with_cohort_options
from centerwise_app.cli.exports import Exports, Report, Tables
from centerwise_app.cli.options import AsJson, Ties, print_json
from centerwise_app.cli.output import print_sections, progress_bar


@with_cohort_options()
def command(
    cohort: CohortOptions,
    smallest_group: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Of the patients, on either side (default 0.1).")
    ] = None,
    resamples: Annotated[
        int | None, typer.Option(metavar="N", help="Of the bootstrap (default 200).")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Of the bootstrap (default 1).")] = None,
    ties: Ties = None,
    report: Report = None,
    tables: Tables = None,
    as_json: AsJson = False,
) -> None:
    """Try up to 50 cutpoints, and correct the best one for the search."""
    from centerwise.analysis.report_keywords import whole_specification
    from centerwise.analysis.scan import scan_cutpoints
    from centerwise.report.scan import scan_sections

    exports = Exports(report, tables, cohort.file, cohort.reading)
    options = {"smallest_group": smallest_group, "resamples": resamples, "seed": seed, "ties": ties}
    table = cohort.table()
    specification = whole_specification(table, cohort.keywords() | options)
    with progress_bar() as progress:
        result = scan_cutpoints(table, specification, progress=progress)
    exports.write(table, specification, scan=result)
    if as_json:
        print_json(result.summary())
    else:
        print_sections(scan_sections(result))
