"""“Find your center”: one choice, which follows the user from page to page. centers.js marks it in the figures."""

from collections.abc import Sequence
from copy import copy

from dash import ALL, ClientsideFunction, Input
from dash.development.base_component import Component

from centerwise.report.wording import center_text
from centerwise_app import ui
from centerwise_app.store.files import digest

PICKED = Input("center-picked", "value", allow_optional=True)

ui.clientside_callback(
    ClientsideFunction("centers", "pick"),
    Input({"type": "chart", "key": ALL}, "clickData"),
    prevent_initial_call=True,
)
ui.clientside_callback(
    ClientsideFunction("centers", "mark"), Input(PICKED.component_id, "value"), prevent_initial_call=True
)


def unadjusted(study: ui.Study) -> ui.Study:
    """The study without its covariates and strata, whose missing values can cost it a whole center."""
    spec, bare = study.specification, copy(study)
    assert spec.cohort is not None
    cohort = spec.cohort.model_copy(update={"covariates": (), "strata": None})
    bare.specification = spec.model_copy(update={"cohort": cohort})
    return bare


def center_picker(study: ui.Study) -> list[Component]:
    """The control, if there are centers to choose from. The browser's tab remembers its value for each study."""
    center = unadjusted(study).cohort().center
    if center is None or len(center.labels) < 2:
        return []
    control = ui.select(
        "center-picked",
        "Find your center",
        center.labels,
        None,
        clearable=True,
        searchable=True,
        placeholder="Type its name",
        persistence=digest(study.id, *center.labels),
        persistence_type="session",
    )
    return [control]


def require_center(picked: str, analyzed: Sequence[str]) -> None:
    """Say so if the picked center has no part in a result."""
    if picked not in analyzed:
        raise ui.NotReady(
            f"No patient of {center_text(picked)} is in this analysis", "Each lacks a value that it needs."
        )
