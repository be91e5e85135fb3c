"""Which columns stay on the server."""

from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import Input, State, html
from dash.development.base_component import Component

from centerwise.data.columns import Columns
from centerwise.data.problems import listed, quoted
from centerwise.data.profiles import DIRECT_IDENTIFIERS
from centerwise.errors import InputError
from centerwise.formatting import counted
from centerwise_app import ui
from centerwise_app.pages.data.fields import profiles

UNWANTED = "data-unwanted"


def storing_fold(study: ui.Study) -> Component:
    """The columns to delete. Those that name a patient outright are listed there from the start."""
    flagged = [profile for profile in profiles(study) if profile.identifier]
    options = {
        profile.name: f"{profile.name} ({profile.identifier})" if profile.identifier else profile.name
        for profile in sorted(profiles(study), key=lambda profile: not profile.identifier)
    }
    is_new = study.original() is not None
    unwanted = [profile.name for profile in flagged if is_new and profile.identifier in DIRECT_IDENTIFIERS]
    pointed_out = listed((f"{quoted(profile.name)} ({profile.identifier})" for profile in flagged), 12)
    when = "when you confirm" if is_new else "for good"
    fold = ui.more_options(
        "data-storing",
        ui.note(
            f"These may identify a patient: {pointed_out}."
            if flagged
            else "No column is named like an identifier."
        ),
        ui.multi_select(
            UNWANTED, f"Columns to delete {when}", options, unwanted, description="Those in use are kept."
        ),
        html.Div(dmc.Button("Delete these columns", id="data-delete", variant="default"), hidden=is_new),
        title="Stored columns" + (f" ({len(flagged)} may identify a patient)" if flagged else ""),
    )
    return html.Div(fold, hidden=not study.writable)


def deletable(study: ui.Study, unwanted: Sequence[str]) -> list[str]:
    """The unwanted columns that no page of the study uses."""
    specification, columns = study.specification, Columns(study.table())
    used = ["PARAMCD", *specification.development.columns]
    used += filter(None, (specification.performance.risk, specification.performance.compare))
    if cohort := specification.cohort:
        used += [
            *cohort.columns,
            *cohort.categorical,
            *cohort.numeric,
            *(part.column for part in cohort.recodes),
        ]
    if specification.score:
        used += specification.score.terms.columns
    kept = set(map(columns.find, used))
    return [name for name in unwanted if name not in kept]


def delete_columns(study: ui.Study, names: Sequence[str]) -> None:
    """Delete these columns and the uploaded file."""
    study.keep_columns([name for name in study.record.columns if name not in names])
    ui.reload_page()


@ui.study_callback(Input("data-delete", "n_clicks"), State(UNWANTED, "value"), prevent_initial_call=True)
def _delete(study: ui.Study, _: int, unwanted: list[str]) -> None:
    if not (names := deletable(study, unwanted)):
        raise InputError("Choose columns that are not in use.")
    delete_columns(study, names)
    ui.notify(f"Deleted {counted(len(names), 'column')}.")
