"""“Show code”: the Python behind a page's numbers.

It opens in a dialog and is written at the click, so it can never stand beside settings that it is not for.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, html, no_update
from dash.development.base_component import Component

from centerwise.analysis.center_coding import without_names
from centerwise.analysis.parts import Part, checked_parts, narrowed
from centerwise.analysis.provenance import Origin
from centerwise.analysis.specification import Specification
from centerwise.report.blocks import Block, Code, Note, Section
from centerwise.report.script import script
from centerwise_app.callbacks import study_callback
from centerwise_app.components.blocks import draw
from centerwise_app.components.controls import icon
from centerwise_app.store.record import SECOND_FILE
from centerwise_app.store.study import Study

Writer = Callable[..., str]

_OFFERED: set[str] = set()


def origin_of(study: Study) -> Origin:
    """Where a study's table came from. Its name, like its file's, could give coded centers away."""
    record, cohort = study.record, study.specification.cohort
    second = record.attachments.get(SECOND_FILE)
    coded = cohort and cohort.center and cohort.code_centers
    return Origin(
        title="" if coded else study.name,
        file="" if study.example else record.filename,
        reading=record.reading,
        example=record.example,
        simulated=study.simulated,
        second_file=second.filename if second and not second.example else "",
        second_example=second.example if second else None,
    )


def exportable(study: Study, *parts: Part) -> tuple[Specification, Origin]:
    """What these parts read of a study's settings, with no name of a center that is to be coded."""
    specification = narrowed(study.specification, checked_parts(parts, study.specification))
    return without_names(study.table(), specification, origin_of(study))[1:]


def parts_code(study: Study, *parts: Part) -> str:
    """The code of some of a study's results."""
    return script(parts, *exportable(study, *parts))


def offer_code(slug: str, write: Writer, *states: Any) -> None:
    """Give a page the button. `write(study, *states)` returns its code."""
    _OFFERED.add(slug)
    outputs = Output(f"code-{slug}-dialog", "opened"), Output(f"code-{slug}-text", "children")
    study_callback(*outputs, Input(f"code-{slug}", "n_clicks"), *states, prevent_initial_call=True)(
        partial(_show, write)
    )


def _show(write: Writer, study: Study, clicks: int | None, *values: Any) -> tuple[Any, Any]:
    if not clicks:
        return no_update, no_update
    blocks: list[Block] = [Code("Python", write(study, *values))]
    if not study.writable:
        blocks.insert(
            0, Note("This is for the owner's saved settings, not for any that you changed here.", "caution")
        )
    return True, draw([Section("", tuple(blocks))], "shown-code")


def code_button(slug: str) -> list[Component]:
    """The button and its dialog, or nothing for a page that has no code."""
    if slug not in _OFFERED:
        return []
    dialog = dmc.Modal(
        html.Div(id=f"code-{slug}-text", className="shown-code"),
        id=f"code-{slug}-dialog",
        title="The code that gives this page's numbers",
        size=860,
    )
    return [
        html.Button([icon("code"), "Show code"], id=f"code-{slug}", className="button quiet show-code"),
        dialog,
    ]
