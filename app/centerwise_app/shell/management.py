"""Renaming, duplicating, sharing, exporting and deleting a study."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component

from centerwise.data.examples import EXAMPLES
from centerwise.errors import InputError
from centerwise_app.callbacks import callback, go_to, notify, reload_page
from centerwise_app.components.controls import icon
from centerwise_app.logs import audit
from centerwise_app.services import address, current_user, open_study, services
from centerwise_app.store.record import LONGEST_NAME
from centerwise_app.transfers import download_address


def badges(example: str | None, owner: str) -> list[Component]:
    """What a reader must know about a study wherever its name appears."""
    found: list[Component] = []
    if example in EXAMPLES and EXAMPLES[example].simulated:
        found.append(html.Span("Simulated data", className="badge simulated"))
    if owner != current_user():
        hint = "You can try other settings, but they are not saved."
        found.append(html.Span(f"Read-only, shared by {owner}", className="badge", title=hint))
    return found


def study_menu(study_id: str, name: str, owner: str) -> list[Component]:
    """What the owner can do with a study. A viewer gets nothing."""
    if owner != current_user():
        return []

    def item(action: str, label: str, **props: Any) -> Component:
        return dmc.MenuItem(label, id={"type": "study-action", "action": action, "study": study_id}, **props)

    saved: dict[str, Any] = {"data-download": "study"}
    button = {"component": "button", "className": "button quiet manage", "aria-label": f"Manage {name}"}
    items = [
        item("rename", "Rename"),
        item("duplicate", "Duplicate"),
        *([item("share", "Share")] if services().settings.shared else []),
        dmc.MenuItem(
            "Export with its patient rows", href=download_address(study_id, "study"), refresh=True, **saved
        ),
        dmc.MenuDivider(),
        item("delete", "Delete", c="red.9"),
    ]
    target = dmc.MenuTarget(icon("more"), boxWrapperProps=button)
    return [dmc.Menu([target, dmc.MenuDropdown(items)], position="bottom-start", shadow="md")]


def _form(action: str, study_id: str, field: Component, confirm: str, **props: Any) -> Component:
    buttons = [
        dmc.Button("Cancel", id="dialog-cancel", variant="default"),
        dmc.Button(confirm, id="dialog-confirm", **props),
    ]
    subject = dcc.Store(id="dialog-subject", data=[action, study_id])
    return html.Div([subject, field, dmc.Group(buttons, justify="end")], className="stack")


@callback(Input({"type": "study-action", "action": ALL, "study": ALL}, "n_clicks"), prevent_initial_call=True)
def _begin(_: Any) -> None:
    if not ctx.triggered_id or not ctx.triggered[0]["value"]:
        return
    action, study_id = ctx.triggered_id["action"], ctx.triggered_id["study"]
    # With `debounce`, the value is sent along with Enter, or on leaving the field, and never after either.
    focused: dict[str, Any] = {"id": "dialog-value", "debounce": True, "data-autofocus": True}
    if action == "duplicate":
        copy = services().studies.duplicate(open_study(study_id))
        notify("This is the copy. The original is unchanged.")
        go_to(address("study", copy.id))
        return
    entry = services().studies.entry(current_user(), study_id)
    if action == "rename":
        title, form = (
            "Rename study",
            _form(
                action,
                study_id,
                dmc.TextInput(
                    label="Name", value=entry.name, inputProps={"maxLength": LONGEST_NAME}, **focused
                ),
                "Rename",
            ),
        )
    elif action == "share":
        field = dmc.Textarea(
            label="Colleagues",
            description="One on each line, by the name they sign in with. They will see the patient rows and "
            "every result, and can change nothing.",
            value="\n".join(entry.viewers),
            autosize=True,
            minRows=3,
            **focused,
        )
        title, form = "Share study", _form(action, study_id, field, "Save")
    else:
        warning = (
            f"“{entry.name}”, its patient data and everything computed from it will be removed for good."
        )
        title, form = "Delete this study?", _form(action, study_id, html.P(warning), "Delete", color="red.9")
    set_props("dialog", {"title": title, "children": form, "opened": True})


@callback(
    Output("dialog", "opened"),
    Input("dialog-confirm", "n_clicks"),
    Input("dialog-cancel", "n_clicks"),
    Input("dialog-value", "n_submit", allow_optional=True),
    State("dialog-value", "value", allow_optional=True),
    State("dialog-subject", "data"),
    prevent_initial_call=True,
)
def _finish(
    confirmed: int | None, canceled: int | None, entered: int | None, value: str, subject: list[str]
) -> Any:
    action, study_id = subject
    if not (confirmed or canceled or (entered and action == "rename")):
        return no_update
    if canceled:
        return False
    if action == "delete":
        services().studies.delete(current_user(), study_id)
        services().forget_deleted()
        notify("The study and its data have been deleted.")
        go_to(address())
        return False
    study = open_study(study_id)
    if action == "rename":
        try:
            study.rename(value)
        except InputError as error:
            set_props("dialog-value", {"error": str(error)})
            return no_update
    else:
        study.share(value.replace(",", "\n").replace(";", "\n").splitlines())
        audit(services().settings, study.user, "shared", study.id, viewers=study.record.viewers)
    reload_page()
    return False
