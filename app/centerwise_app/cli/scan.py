"""`centerwise scan`."""

from typing import Annotated

from centerwise_app.cli.cohort_options import CohortOptions, with_cohort_options
from centerwise_app.cli.exports import Exports, Report, Tables
from centerwise_app.cli.options import AsJson, Ties, option
from centerwise_app.cli.output import print_json, print_sections, progress_bar


@with_cohort_options("index")
def command(
    cohort: CohortOptions,
    smallest_group: Annotated[
        float | None, option("SHARE", "Of the patients, on either side (default 0.1).")
    ] = None,
    resamples: Annotated[int | None, option("N", "Of the bootstrap (default 200).")] = None,
    seed: Annotated[int | None, option("N", "Of the bootstrap (default 1).")] = None,
    ties: Ties = None,
    report: Report = None,
    tables: Tables = None,
    as_json: AsJson = False,
) -> None:
    """Find the best cutpoint, and correct for the search."""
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
