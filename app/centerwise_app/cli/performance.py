"""`centerwise performance`."""

from typing import Annotated

import typer

from centerwise_app.cli.cohort_options import CohortOptions, with_cohort_options
from centerwise_app.cli.exports import Exports, Report, Tables
from centerwise_app.cli.options import AsJson, Levels, Ties, comma_list, level_groups, option
from centerwise_app.cli.output import print_json, print_sections, progress_bar

MOST_CENTERS = 100


@with_cohort_options()
def command(
    cohort: CohortOptions,
    horizon: Annotated[
        float | None, option("TIME", "When risks are compared. Expected risks need it.")
    ] = None,
    risk: Annotated[str | None, option("COLUMN", "Each patient's predicted risk by the horizon.")] = None,
    risk_scale: Annotated[
        str | None,
        option("SCALE", "What --risk holds: risk (default), risk-percent, survival or survival-percent."),
    ] = None,
    baseline_survival: Annotated[
        float | None, option("SHARE", "The published share event-free at the horizon, at --baseline-index.")
    ] = None,
    baseline_index: Annotated[
        float | None, option("VALUE", "The index of the baseline patient (default 0).")
    ] = None,
    coefficient: Annotated[
        float | None,
        option("NUMBER", "The published log hazard ratio for one unit of the index (default 1)."),
    ] = None,
    group_rates: Annotated[
        list[str] | None, option("A,B", "The published share event-free in each risk group, lowest first.")
    ] = None,
    group_sizes: Annotated[list[str] | None, option("A,B", "The patients in each published group.")] = None,
    cutpoints: Annotated[
        list[str] | None, option("A,B", "The risk groups. A cutpoint goes to the higher.")
    ] = None,
    levels: Levels = None,
    grouped: Annotated[
        bool, typer.Option("--grouped", help="Assess the risk groups, not the index itself.")
    ] = False,
    compare: Annotated[str | None, option("COLUMN", "A second index, compared on the same patients.")] = None,
    compare_higher_is_better: Annotated[
        bool, typer.Option("--compare-higher-is-better", help="A higher second index means a better outlook.")
    ] = False,
    pooling: Annotated[
        str | None, option("METHOD", "stabilized (default), reml or reml-untransformed.")
    ] = None,
    ties: Ties = None,
    details: Annotated[
        bool,
        option(
            None,
            f"Print the tables by center even beyond {MOST_CENTERS} centers.",
            "--details",
            panel="Output",
        ),
    ] = False,
    report: Report = None,
    tables: Tables = None,
    as_json: AsJson = False,
) -> None:
    """Measure discrimination and calibration, by center too."""
    from centerwise.analysis.performance import assess
    from centerwise.analysis.report_keywords import whole_specification
    from centerwise.report.performance import performance_sections

    exports = Exports(report, tables, cohort.file, cohort.reading)
    options = {
        "horizon": horizon,
        "risk": risk,
        "risk_scale": risk_scale,
        "baseline_survival": baseline_survival,
        "baseline_index": baseline_index,
        "coefficient": coefficient,
        "group_rates": comma_list(group_rates),
        "group_sizes": comma_list(group_sizes),
        "cutpoints": comma_list(cutpoints),
        "levels": level_groups(levels),
        "grouped": grouped,
        "compare": compare,
        "compare_higher_is_worse": not compare_higher_is_better,
        "pooling": pooling,
        "ties": ties,
    }
    table = cohort.table()
    specification = whole_specification(table, cohort.keywords() | options)
    with progress_bar() as progress:
        result = assess(table, specification, progress=progress)
    exports.write(table, specification, performance=result)
    if as_json:
        headline = {
            "c_index": result.overall.harrell.value,
            "c_within_centers": result.within and result.within.harrell.value,
        }
        print_json(headline | result.model_dump(mode="json"))
    else:
        details = details or not result.centers or len(result.centers.labels) <= MOST_CENTERS
        print_sections(performance_sections(result), technical=details)
        if not details:
            print("Add --details for recalibration, each center's numbers and the centers left out.")
