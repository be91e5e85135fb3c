"""`centerwise validate`."""

from typing import Annotated

import typer

from centerwise_app.cli.cohort_options import CohortOptions, with_cohort_options
from centerwise_app.cli.exports import Exports, Report, Tables
from centerwise_app.cli.options import AsJson, Details, Levels, Ties, comma_list, level_groups, option
from centerwise_app.cli.output import print_json, print_sections, progress_bar


@with_cohort_options("center", "index")
def command(
    cohort: CohortOptions,
    cutpoints: Annotated[
        list[str] | None,
        option(
            "A,B",
            "Where to cut the index into risk groups: numbers, or median, tertiles, quartiles or values. "
            "A value equal to a cutpoint goes to the higher group.",
        ),
    ] = None,
    levels: Levels = None,
    coding: Annotated[str | None, option("CODING", "contrasts (default), trend or continuous.")] = None,
    reference: Annotated[int | None, option("N", "The group to compare with, counted from 0.")] = None,
    data_driven: Annotated[
        bool,
        typer.Option("--data-driven", help="The cutpoint was chosen from these outcomes: correct for it."),
    ] = False,
    times: Annotated[list[str] | None, option("A,B", "When to give each group's event-free rate.")] = None,
    horizon: Annotated[
        float | None, option("TIME", "When to compare event-free rates between centers.")
    ] = None,
    threshold: Annotated[
        float | None, option("RATIO", "Also give the chance that a new center's hazard ratio exceeds this.")
    ] = None,
    ties: Ties = None,
    criterion: Annotated[str | None, option("NAME", "legrand (default) or coxme.")] = None,
    prior: Annotated[
        str | None, option("NAME", "In the paper's model: auto (default), flat or exponential.")
    ] = None,
    pair: Annotated[
        list[str] | None, option("A,B", "The two variances in the report's joint figure; 0 is the center's.")
    ] = None,
    sensitivity: Annotated[
        bool,
        typer.Option("--sensitivity", help="Compare models and priors, and leave out each center in turn."),
    ] = False,
    details: Details = False,
    report: Report = None,
    tables: Tables = None,
    as_json: AsJson = False,
) -> None:
    """Test whether an index holds across centers."""
    from centerwise.analysis import sensitivity as checks
    from centerwise.analysis.api import groups_of, validation_of
    from centerwise.analysis.cohorts import cohort_of
    from centerwise.analysis.keywords import specification_from
    from centerwise.report.blocks import Note, Section
    from centerwise.report.centers import centers_sections
    from centerwise.report.description import flow_table
    from centerwise.report.groups import groups_sections
    from centerwise.report.sensitivity import sensitivity_sections

    cuts = comma_list(cutpoints)
    options = {
        "cutpoints": cuts[0] if len(cuts) == 1 and cuts[0].isalpha() else cuts,
        "pair": comma_list(pair) or None,
        "levels": level_groups(levels),
        **{"coding": coding, "reference": reference, "data_driven": data_driven, "times": comma_list(times)},
        **{"horizon": horizon, "threshold": threshold, "ties": ties, "criterion": criterion, "prior": prior},
    }
    exports = Exports(report, tables, cohort.file, cohort.reading)
    table = cohort.table()
    spec = specification_from(table, None, cohort.keywords() | options)
    patients = cohort_of(table, spec)
    with progress_bar() as progress:
        result, groups = validation_of(patients, spec, progress), groups_of(patients, spec)
        checked = checks.sensitivity(patients, spec.groups, spec.centers, progress) if sensitivity else None
    exports.write(table, spec, groups=groups, centers=result, sensitivity=checked)
    if as_json:
        summary = result.summary() | groups.summary() | ({"sensitivity": checked} if checked else {})
        print_json(summary)
        return
    pooled = Section("Risk groups", groups_sections(groups)[0].blocks)
    left_out = (flow_table(result.flow),) if result.flow.exclusions or details else ()
    who = Section("Patients", (*left_out, *map(Note, result.notes)))
    print_sections(
        (*centers_sections(result), pooled, who, *(sensitivity_sections(checked) if checked else ())), details
    )
