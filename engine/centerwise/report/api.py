"""The Python interface to reports, figures and tables."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from centerwise.analysis.findings import Findings, gather
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.parts import usual_parts
from centerwise.analysis.provenance import Origin
from centerwise.analysis.report_keywords import whole_specification
from centerwise.analysis.specification import Specification
from centerwise.errors import InputError
from centerwise.progress import Progress, silent
from centerwise.report.blocks import Chart, Table, blocks_of
from centerwise.report.document import Document
from centerwise.report.files import Destinations, Location
from centerwise.report.results import sections_of
from centerwise.report.sheets import frame_of

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def write_report(
    table: pd.DataFrame,
    path: Location | None,
    specification: Specification | None = None,
    *,
    tables: Location | None = None,
    parts: Iterable[str] | None = None,
    title: str = "",
    simulated: bool = False,
    second: pd.DataFrame | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Findings:
    """Analyze a table and write the HTML report. The results come back, one attribute for each part.

    Parameters
    ----------
    path, tables
        Where the report goes (.html), and its tables (.xlsx, or .zip for CSV files). Either may be None.
    parts
        Of "groups", "scan", "centers", "sensitivity", "performance", "development" and "external". By default
        all that the options allow, but for the sensitivity checks and a scan that did not choose the cutpoint.
    simulated
        Say so throughout the report. The shipped examples are recognized without it.
    second
        The table for the external validation of a saved specification.
    **options
        In place of a specification, those of `validate`, `assess`, `scan_cutpoints` and `develop` together.
    """
    if isinstance(path, Specification):
        raise InputError("Give the report's path before the specification.")
    destinations = Destinations.of(path, tables)
    spec = (
        specification_from(table, specification, options)
        if specification
        else whole_specification(table, options)
    )
    if parts is None:
        parts = [part for part in usual_parts(spec) if part != "external" or second is not None]
    findings = gather(
        table, spec, parts, Origin(title=title, simulated=simulated), second=second, progress=progress
    )
    destinations.write(Document.of(findings))
    return findings


def figures_of(result: Any) -> dict[str, "Figure"]:
    """Every figure that the dashboard shows of a result, by a short name."""
    from plotly.graph_objects import Figure

    from centerwise.figures.theme import text

    figures = {}
    for chart in blocks_of(sections_of(result), Chart):
        figure = figures[chart.key] = Figure(chart.figure)
        title = {"text": text(chart.title), "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 12}}
        top, height = figure.layout.margin.t or 0, figure.layout.height
        figure.update_layout(title=title, template="none", margin_t=top + 44, height=height + 44)
    return figures


def tables_of(result: Any) -> dict[str, pd.DataFrame]:
    """Every table that the dashboard shows of a result, by a short name, with its numbers at full precision."""
    return {table.key: frame_of(table) for table in blocks_of(sections_of(result), Table)}
