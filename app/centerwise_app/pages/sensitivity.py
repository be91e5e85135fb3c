"""Sensitivity: would other assumptions, or one center fewer, change the answer?"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from centerwise.analysis.sensitivity import Sensitivity, sensitivity
from centerwise.progress import Progress
from centerwise.report.blocks import Section
from centerwise.report.sensitivity import sensitivity_sections
from centerwise_app import ui
from centerwise_app.components.grouping import settle_groups
from centerwise_app.components.picking import center_picker
from centerwise_app.components.tabs import figure_tabs, opens_with
from centerwise_app.pages.centers import USES


@ui.job("sensitivity", uses=USES, lane="long")
def check(study: ui.Study, request: None, progress: Progress) -> Sensitivity:
    """Every check, on the groups and the model of the Across centers page."""
    return sensitivity(study.cohort(), study.specification.groups, study.specification.centers, progress)


def _present(result: Sensitivity) -> Iterator[Section | Component]:
    """The report's sections, with a tab for each comparison."""
    names = [each.term.name for each in result.terms]
    runs = groupby(sensitivity_sections(result), lambda section: opens_with(section, "assumptions"))
    for are_figures, run in runs:
        sections = list(run)
        yield from [figure_tabs("sensitivity-figures", names, sections)] if are_figures else sections


RESULTS = ui.JobPanel(check, _present, ask=settle_groups)


def layout(study: ui.Study) -> list[Any]:
    """The results, under a pointer to where their settings are."""
    link = dcc.Link("Across centers", href=ui.page_address(study, "centers"))
    source = html.P(
        ["The groups and the model are those set on ", link, "."], className="muted beside-picker"
    )
    return [ui.controls(ui.row(*center_picker(study), source)), RESULTS.layout()]


PAGE = ui.Page(
    "sensitivity",
    "Sensitivity",
    "Would another prior, another model or one center fewer change the answer across centers?",
    35,
    layout,
    needs="centers",
)
