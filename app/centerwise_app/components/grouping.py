"""The controls that cut the index into groups. They keep one GroupSpec in a store, for any page's panels."""

from typing import Any, get_args

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from centerwise.analysis.histogram import histogram_of
from centerwise.data.cohort import Index
from centerwise.data.groups import MOST_GROUPS, GroupSpec, Preset, index_of, preset_cutpoints
from centerwise.data.keywords import checked
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise_app import ui
from centerwise_app.components.typed import boxed_number

GROUPS = Input("grouping", "data")

_MOST_LEVELS = 40
_PRESETS = {"median": "Median", "tertiles": "Tertiles", "quartiles": "Quartiles", "values": "Each value"}
_CODINGS = {"contrasts": "Groups", "trend": "Ordered trend", "continuous": "Continuous"}


def _id(kind: str, at: Any = 0) -> dict[str, Any]:
    # Which controls exist depends on the index, and a wildcard may match none.
    return {"type": f"grouping-{kind}", "at": at}


def save_groups(study: ui.Study, stored: dict[str, Any]) -> GroupSpec:
    """Make the store's value the study's."""
    study.update(groups=checked(GroupSpec, **stored))
    return study.specification.groups


def opening_groups(study: ui.Study) -> GroupSpec:
    """What was saved, or the median where a numeric index has no cutpoint yet."""
    index, saved = index_of(study.cohort()), study.specification.groups
    if index.levels is not None:
        placed = sorted(level for members in saved.levels for level in members) == sorted(index.levels)
        return GroupSpec(**dict(saved) | {"cutpoints": (), "levels": saved.levels if placed else ()})
    if saved.cutpoints or len(np.unique(index.values)) <= 2:
        return saved.model_copy(update={"levels": ()})
    return GroupSpec(
        cutpoints=preset_cutpoints(index.values, "median"), coding=saved.coding, times=saved.times
    )


def settle_groups(study: ui.Study) -> None:
    """For a page without these controls, so that it analyzes the groups that they would show."""
    if (groups := opening_groups(study)) != study.specification.groups:
        study.update(groups=groups)


def slider_range(index: Index) -> tuple[float, float, float]:
    """The ends of the slider and its step: the index's own step if it has one, and else a round one."""
    distinct = np.unique(index.values)
    span, least = distinct[-1] - distinct[0], float(f"{np.diff(distinct).min():.6g}")
    step = 10.0 ** np.floor(np.log10(span / 100))
    if least >= step and np.allclose(distinct / least, np.round(distinct / least), atol=1e-6, rtol=0):
        step = least
    ends = np.floor(distinct[0] / step + 1e-9), np.ceil(distinct[-1] / step - 1e-9)
    return float(f"{ends[0] * step:.12g}"), float(f"{ends[1] * step:.12g}"), step


def _hidden(hide: bool) -> dict[str, str]:
    return {"display": "none"} if hide else {}


def _actions(index: Index) -> dict[str, str]:
    few = len(np.unique(index.values)) <= MOST_GROUPS
    presets = {action: label for action, label in _PRESETS.items() if few or action != "values"}
    return {"add": "Add a cutpoint", "remove": "Remove one"} | presets


def _is_spent(action: str, cutpoints: list[float]) -> bool:
    return len(cutpoints) == {"remove": 1, "add": MOST_GROUPS - 1}.get(action)


def _cutpoint_controls(index: Index, spec: GroupSpec, above: tuple[Component, ...]) -> list[Component]:
    low, high, step = slider_range(index)
    cutpoints, bar = list(spec.cutpoints), histogram_of(index).width if above else 0
    slider = dcc.RangeSlider(
        low,
        high,
        step,
        id=_id("slider"),
        value=cutpoints,
        marks=None if above else {end: plain(end) for end in (low, high)},
        included=False,
        updatemode="drag",
        allow_direct_input=False,
    )
    boxes = [
        html.Div(
            ui.number(
                _id("box", at),
                f"Cutpoint {at + 1}",
                cutpoints[at] if at < len(cutpoints) else None,
                step=step,
                debounce=120,
                placeholder=plain(cutpoints[at]) if at < len(cutpoints) else "",
            ),
            id=_id("slot", at),
            style=_hidden(at >= len(cutpoints)),
            className="cutpoint",
        )
        for at in range(MOST_GROUPS - 1)
    ]
    add, remove, *presets = [
        dmc.Button(
            label,
            id=_id("button", action),
            variant="subtle" if action in _PRESETS else "default",
            size="compact-xs",
            disabled=_is_spent(action, cutpoints),
        )
        for action, label in _actions(index).items()
    ]
    # The histogram reaches half a bar past each end of the slider.
    inset = {"marginInline": f"{50 * bar / (high - low + bar):.2f}%"}
    track = html.Div(
        [*above, html.Div(slider, className="cut-slider", style=inset)],
        className="cut-track" if above else "cut-track bare",
    )
    buttons = [
        html.Div(each, className="cut-buttons")
        for each in ([add, remove], [html.Span("Cut at", className="muted"), *presets])
    ]
    return [track, html.Div([*boxes, *buttons], className="cut-row")]


def _level_controls(index: Index, spec: GroupSpec) -> list[Component]:
    levels = index.levels or ()
    if len(levels) > _MOST_LEVELS:
        raise InputError(
            f"“{index.name}” has {len(levels):,} categories, too many for an index. Check it on the Data page."
        )
    group_of = {level: group for group, members in enumerate(spec.levels) for level in members}
    count = min(len(levels), MOST_GROUPS)
    options = {str(group): f"Group {group + 1}" for group in range(count)}
    selects = [
        ui.select(_id("level", at), level, options, str(group_of.get(level, min(at, count - 1))))
        for at, level in enumerate(levels)
    ]
    order = "best" if index.higher_is_worse else "worst"
    hint = (
        "Group 1 is the control."
        if index.role == "treatment"
        else f"Group 1 should have the {order} outlook."
    )
    return [
        ui.note(f"Put each level of “{index.name}” in a group. {hint}"),
        html.Div(selects, className="cut-levels"),
    ]


def group_controls(study: ui.Study, *above: Component) -> list[Component]:
    """The slider and boxes, or a group for each level. `above` is drawn over the slider, at its width."""
    index, spec = index_of(study.cohort()), opening_groups(study)
    store = dcc.Store(id="grouping", data=spec.model_dump(mode="json"))
    if index.levels is not None:
        return [store, *above, *_level_controls(index, spec)]
    if spec.cutpoints:
        return [store, *_cutpoint_controls(index, spec, above)]
    if index.values.min() == index.values.max():
        return [store, *above]
    return [store, *above, ui.note(f"“{index.name}” has two values, so it makes two groups.")]


def _references(spec: GroupSpec, index: Index) -> dict[str, str]:
    names = [", ".join(members) for members in spec.levels] or index.levels
    if not names:
        between = (f"Group {group + 1}" for group in range(1, len(spec.cutpoints)))
        names = ["The lowest group", *between, "The highest group"]
    return {str(group): name for group, name in enumerate(names)}


def group_options(study: ui.Study) -> list[Component]:
    """How the groups enter the model, for a page's further options."""
    index, spec = index_of(study.cohort()), opening_groups(study)
    codings = {key: label for key, label in _CODINGS.items() if spec.cutpoints or key != "continuous"}
    options = [ui.select(_id("reference"), "Compare with", _references(spec, index), str(spec.reference))]
    if spec.cutpoints or len(index.levels or ()) > 2:
        options.insert(0, ui.select(_id("coding"), "Model the index as", codings, spec.coding))
    if spec.cutpoints:
        label = "The cutpoint was chosen by looking at these patients' outcomes"
        return [ui.row(*options), dmc.Checkbox(id=_id("driven"), label=label, checked=spec.data_driven)]
    return [ui.row(*options)]


def _after_button(action: str, index: Index, cutpoints: list[float]) -> list[float]:
    if action in get_args(Preset):
        return list(preset_cutpoints(index.values, action))  # type: ignore[arg-type]
    if action == "remove":
        return cutpoints[:-1] or cutpoints
    group = np.searchsorted(sorted(cutpoints), index.values, side="right")
    for largest in np.argsort(-np.bincount(group), kind="stable"):
        if len(cutpoints) < MOST_GROUPS - 1 and (
            cut := preset_cutpoints(index.values[group == largest], "median")
        ):
            return sorted([*cutpoints, *cut])
    return cutpoints


@ui.study_callback(
    Output(GROUPS.component_id, "data"),
    Output(_id("slider", ALL), "value"),
    Output(_id("box", ALL), "value"),
    Output(_id("box", ALL), "placeholder"),
    Output(_id("slot", ALL), "style"),
    Output(_id("button", ALL), "disabled"),
    Output(_id("reference", ALL), "data"),
    Output(_id("reference", ALL), "value"),
    Output(_id("driven", ALL), "checked"),
    Input(_id("slider", ALL), "value"),
    Input(_id("box", ALL), "value"),
    Input(_id("level", ALL), "value"),
    Input(_id("reference", ALL), "value"),
    Input(_id("coding", ALL), "value"),
    Input(_id("driven", ALL), "checked"),
    Input(_id("button", ALL), "n_clicks"),
    State(GROUPS.component_id, "data"),
    prevent_initial_call=True,
)
def _follow(study: ui.Study, *controls: Any) -> tuple[Any, ...]:
    """Keep the slider, the boxes and the store saying the same."""
    sliders, boxes, levels, references, codings, driven, buttons, stored = controls
    index, spec = index_of(study.cohort()), dict(stored)
    source, action = (ctx.triggered_id["type"], ctx.triggered_id["at"]) if ctx.triggered_id else ("", "")
    spec |= {"coding": (codings or [spec["coding"]])[0], "data_driven": (driven or [spec["data_driven"]])[0]}
    if source == "grouping-slider":
        spec["cutpoints"] = [float(f"{value:.12g}") for value in sliders[0]]
    elif source == "grouping-box":
        # A box sends “2.50” as text. An empty one keeps its cutpoint, which it shows in gray.
        typed = zip((boxed_number(box) for box in boxes), spec["cutpoints"], strict=False)
        spec["cutpoints"] = [old if new is None else new for new, old in typed]
    elif source == "grouping-button":
        spec["cutpoints"] = _after_button(action, index, spec["cutpoints"])
        spec["data_driven"] &= action not in _PRESETS
    elif source == "grouping-level":
        chosen = list(zip(index.levels or (), levels, strict=True))
        spec["levels"] = [[level for level, at in chosen if at == group] for group in sorted(set(levels))]
    options = _references(GroupSpec(**spec), index)
    spec["reference"] = int(references[0]) if references and references[0] in options else 0
    slots = range(len(boxes))
    shown = [spec["cutpoints"][at] if at < len(spec["cutpoints"]) else "" for at in slots]
    return (
        spec if spec != stored else no_update,
        [no_update if source == "grouping-slider" else sorted(spec["cutpoints"])] * len(sliders),
        [no_update if source == "grouping-box" or shown[at] == boxes[at] else shown[at] for at in slots],
        [value if isinstance(value, str) else plain(value) for value in shown],
        [_hidden(shown[at] == "") if source == "grouping-button" else no_update for at in slots],
        [_is_spent(action, spec["cutpoints"]) for action in _actions(index)] if buttons else [],
        [[{"value": value, "label": label} for value, label in options.items()]] * len(references),
        [str(spec["reference"])] * len(references),
        [spec["data_driven"]] * len(driven),
    )
