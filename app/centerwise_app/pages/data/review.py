"""What follows from the form: the verdict on it, saving it, and who is analyzed."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import Input, Output, ctx, html, no_update
from dash.development.base_component import Component

from centerwise.analysis.description import describe
from centerwise.data.centers import center_codes
from centerwise.data.columns import Columns
from centerwise.data.groups import GroupSpec
from centerwise.data.problems import DataProblem, listed, quoted
from centerwise.data.profiles import column_problems
from centerwise.data.specification import CohortSpec
from centerwise.errors import CenterwiseError
from centerwise.report.blocks import Section, Table
from centerwise.report.description import center_tables, cohort_answer, flow_table, score_tables
from centerwise_app import ui
from centerwise_app.pages.data.choices import cohort_spec_of
from centerwise_app.pages.data.coding import EVERY_MEANING, coding_of, meanings_of
from centerwise_app.pages.data.fields import EVERY_FIELD, EVERY_SWITCH, profiles, sent, suggestions
from centerwise_app.pages.data.recodes import recodes_of, remedy_buttons
from centerwise_app.pages.data.rules import EVERY_RULE
from centerwise_app.pages.data.storing import UNWANTED, deletable, delete_columns

MOST_PROBLEMS = 10


def layout() -> Component:
    """Where the description of the cohort stands."""
    return html.Div(ui.skeleton(), id="data-review", className="panel-body")


@ui.study_callback(
    Output("data-form", "className"),
    Output("data-verdict", "children"),
    Output("data-next", "children"),
    Output("data-review", "children"),
    Input(EVERY_MEANING, "value"),
    Input(UNWANTED, "value"),
    Input("data-confirm", "n_clicks"),
    Input(EVERY_FIELD, "value"),
    Input(EVERY_SWITCH, "checked"),
    Input(EVERY_RULE, "value"),
)
def _review(study: ui.Study, marked: list[str], unwanted: list[str], confirms: int | None, *_: Any) -> Any:
    values = {own["name"]: value for own, value in (*sent("data-field"), *sent("data-switch"))}
    saved, meanings = study.specification.cohort, meanings_of(values["event"], marked)
    classes = ["stack", *(_still_suggested(study, values) if saved is None else ())]
    try:
        coding = coding_of(study, values["event"], recodes_of(values["recodes"])) if values["event"] else None
        if coding and list(coding.counts) != list(meanings):
            return no_update  # The rows of the new event column are on their way, and will call again.
        spec = cohort_spec_of(study, values, meanings)
        # Neither a suggestion nor a guess at the event's coding is saved until the user has confirmed it.
        is_settled = saved is not None and (
            saved.outcome.event == spec.outcome.event or not (coding and coding.doubt)
        )
        is_confirmed = bool(confirms) and "data-confirm.n_clicks" in ctx.triggered_prop_ids
        study.saving = is_settled or is_confirmed
        study.update(cohort=spec, **_settings_after(study, spec))
        description = _description(study, spec)
    except CenterwiseError as error:
        return " ".join(classes), _obstacle(error), None, None
    to_delete = deletable(study, unwanted) if study.original() else None
    if is_confirmed and to_delete is not None:
        delete_columns(study, to_delete)
        return no_update
    if study.saving or not study.writable:
        return " ".join(classes), *_onward(study, spec), description
    return " ".join([*classes, "unconfirmed"]), _invitation(spec, to_delete), None, description


def _still_suggested(study: ui.Study, values: Mapping[str, Any]) -> list[str]:
    suggested = suggestions(study)
    roles = {
        "time": "start" if values["time_from"] == "dates" else "time",
        "event": "event",
        "center": "center",
    }
    roles |= {"index": "index"} if values["index_from"] == "column" else {}
    return [
        f"suggested-{role}"
        for role, name in roles.items()
        if values[name] and values[name] == getattr(suggested, name)
    ]


def _settings_after(study: ui.Study, spec: CohortSpec) -> dict[str, Any]:
    """Cutpoints and published risks belong to one index, and times of interest to one time scale."""

    def scales(cohort: CohortSpec) -> tuple[Any, Any]:
        index, outcome = cohort.index, cohort.outcome
        kind = index and (index.column in cohort.categorical, index.column in cohort.numeric)
        return index and (index.column, index.terms, index.constant, kind), outcome.time or outcome.unit

    before = study.specification.cohort
    if before is None or scales(before) == scales(spec):
        return {}
    if scales(before)[0] == scales(spec)[0]:
        return {"groups": study.specification.groups.model_copy(update={"times": ()})}
    return {"groups": GroupSpec(), "performance": study.specification.performance.for_another_index()}


def _obstacle(error: CenterwiseError) -> Any:
    if isinstance(error, ui.NotReady):
        return html.P(str(error), className="data-todo", role="status")
    if isinstance(error, DataProblem):
        return [ui.problem(error.cause), remedy_buttons(error.remedies, "form")]
    return ui.problem(str(error))


def _invitation(spec: CohortSpec, to_delete: Sequence[str] | None) -> list[Component]:
    words: list[Component] = [html.Strong(f"Check the choices above, then confirm them. {_lacking(spec)}")]
    if to_delete is not None:
        but = f", without {listed(map(quoted, to_delete), 5)}" if to_delete else ""
        words.append(
            html.P(f"The table is then stored{but}, and the uploaded file is deleted.", className="muted")
        )
    return words


def _lacking(spec: CohortSpec) -> str:
    lacking = [role for role, chosen in (("center", spec.center), ("index", spec.index)) if chosen is None]
    return f"No {' and no '.join(lacking)} is chosen yet." if lacking else ""


def _onward(study: ui.Study, spec: CohortSpec) -> tuple[Component, Component]:
    slug, title = ("groups", "Risk groups") if spec.index else ("develop", "Develop a model")
    state = f"Saved. {_lacking(spec)}" if study.writable else "Changes to a shared study are not saved."
    words = html.P(
        [ui.icon("check" if study.writable else "info"), state], className="data-saved", role="status"
    )
    return words, ui.link_button(f"Continue to {title}", ui.page_address(study, slug))


def _description(study: ui.Study, spec: CohortSpec) -> list[Component]:
    cohort, groups = study.cohort(), study.specification.groups
    description = describe(cohort, groups if groups.cutpoints or groups.levels else None)
    if read_as := study.record.read_as:  # Its notes stand under the preview.
        notes = tuple(note for note in description.notes if note not in read_as.notes)
        description = description.model_copy(update={"notes": notes})
    left_out = (flow_table(cohort.flow),) if cohort.flow.exclusions else ()
    scores = score_tables(cohort) if spec.index and spec.index.terms else ()
    parts: list[Section | Component] = [
        Section("", (cohort_answer(description),)),
        *_other_problems(study, spec),
        Section("", (*scores, *left_out, *center_tables(description))),
        *_center_key(study, spec),
    ]
    return ui.draw(parts, "data-review")


def _other_problems(study: ui.Study, spec: CohortSpec) -> list[Component]:
    problems = study.remember(
        ("problems", spec.recodes, spec.categorical, spec.center, spec.outcome),
        lambda: column_problems(study.table(), spec, profiles(study)),
    )
    rows = [
        html.Div([ui.note(problem.cause, "caution"), remedy_buttons(problem.remedies, f"other-{position}")])
        for position, problem in enumerate(problems[:MOST_PROBLEMS])
    ]
    hint = ui.note("Settle these before you use the column in a model or a table.")
    return [ui.controls(hint, *rows, title="To check in other columns")] if rows else []


def _center_key(study: ui.Study, spec: CohortSpec) -> list[Section]:
    if not (spec.code_centers and spec.center and study.writable):
        return []
    codes = center_codes(Columns(study.table(), spec.recodes)[spec.center])
    table = Table("center-key", "", ("Code", "Center"), tuple((code, name) for name, code in codes.items()))
    return [Section("Which center has which code (in no report)", (table,), technical=True)]
