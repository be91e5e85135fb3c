"""Everything that a page imports from the application."""

from centerwise_app.callbacks import callback, clientside_callback, go_to, notify, reload_page, study_callback
from centerwise_app.components.blocks import draw, fold, graph, note
from centerwise_app.components.controls import (
    card,
    choice,
    controls,
    empty_state,
    icon,
    link_button,
    more_options,
    multi_select,
    number,
    problem,
    row,
    select,
    skeleton,
    with_sidebar,
)
from centerwise_app.components.panels import JobPanel, LivePanel, NotReady
from centerwise_app.jobs.job import Job, job
from centerwise_app.page import Page, page_address
from centerwise_app.store.study import Study
from centerwise_app.transfers import File, attachment_upload, download, download_button

__all__ = [
    "File",
    "Job",
    "JobPanel",
    "LivePanel",
    "NotReady",
    "Page",
    "Study",
    "attachment_upload",
    "callback",
    "card",
    "choice",
    "clientside_callback",
    "controls",
    "download",
    "download_button",
    "draw",
    "empty_state",
    "fold",
    "go_to",
    "graph",
    "icon",
    "job",
    "link_button",
    "more_options",
    "multi_select",
    "note",
    "notify",
    "number",
    "page_address",
    "problem",
    "reload_page",
    "row",
    "select",
    "skeleton",
    "study_callback",
    "with_sidebar",
]
