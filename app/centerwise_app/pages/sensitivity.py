"""Sensitivity: would other assumptions, or one center fewer, change the answer?"""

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

PAGE = ui.Page(
    "sensitivity",
    "Sensitivity",
    "Would another prior, another model or one center fewer change the answer across centers?",
    35,
    lambda study: RESULTS.layout(),
    needs="centers",
)
