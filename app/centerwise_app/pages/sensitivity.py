"""Sensitivity: would other assumptions, or one center fewer, change the answer?"""

from typing import Any

from dash import dcc, html

from centerwise.analysis.sensitivity import Sensitivity, sensitivity
from centerwise.progress import Progress
from centerwise.report.sensitivity import sensitivity_sections
from centerwise_app import ui
from centerwise_app.pages.centers import USES


@ui.job("sensitivity", uses=USES, lane="long")
def check(study: ui.Study, request: None, progress: Progress) -> Sensitivity:
    """Every check, on the groups and the model of the Across centers page."""
    return sensitivity(study.cohort(), study.specification.groups, study.specification.centers, progress)


RESULTS = ui.JobPanel(check, sensitivity_sections)


def layout(study: ui.Study) -> list[Any]:
    """The results, under a pointer to where their settings are."""
    link = dcc.Link("Across centers", href=ui.page_address(study, "centers"))
    return [
        html.P(["The groups and the model are those set on ", link, "."], className="muted"),
        RESULTS.layout(),
    ]


PAGE = ui.Page(
    "sensitivity",
    "Sensitivity",
    "Would another prior, another model or one center fewer change the answer across centers?",
    35,
    layout,
    needs="centers",
)
