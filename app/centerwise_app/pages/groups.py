"""Risk groups: cut the index, and see the curves follow."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, html

from centerwise.analysis.api import groups_of
from centerwise.analysis.description import describe_baseline
from centerwise.analysis.histogram import histogram_of
from centerwise.data.groups import GroupSpec, assign_groups, index_of
from centerwise.data.numerals import typed_number
from centerwise.errors import InputError
from centerwise.figures.groups import histogram_figure, levels_figure
from centerwise.figures.theme import Figure
from centerwise.formatting import plain
from centerwise.report.blocks import Section
from centerwise.report.description import baseline_sections
from centerwise.report.groups import groups_sections
from centerwise_app import ui
from centerwise_app.components.grouping import (
    GROUPS,
    group_controls,
    group_options,
    opening_groups,
    save_groups,
    slider_range,
)


def _times(typed: list[str]) -> list[float]:
    times = [typed_number(text) for text in typed]
    if any(time is None or time < 0 for time in times):
        raise InputError("The times for event-free rates must be numbers, such as 2 or 0.5.")
    return sorted({time for time in times if time is not None})


def _curves(study: ui.Study, stored: dict[str, Any], times: list[str]) -> tuple[Section, ...]:
    save_groups(study, stored | {"times": _times(times)})
    return groups_sections(groups_of(study.cohort(), study.specification))


def _baseline(study: ui.Study, stored: dict[str, Any], opened: str | None) -> list[Section]:
    cohort, spec = study.cohort(), study.specification
    if not opened or spec.cohort is None:
        return []
    groups = assign_groups(index_of(cohort), GroupSpec(**stored))
    sections = baseline_sections(describe_baseline(study.table(), spec.cohort, cohort, groups))
    if not sections:
        raise ui.NotReady("No other columns", "This study holds no characteristics to compare.")
    return [Section("", section.blocks) for section in sections]


CURVES = ui.LivePanel("groups-curves", _curves, [GROUPS, Input("groups-times", "value")])
BASELINE = ui.LivePanel("groups-baseline", _baseline, [GROUPS, Input("groups-baseline-fold", "value")])


def _histogram(study: ui.Study, spec: GroupSpec) -> Figure:
    index = index_of(study.cohort())
    bars = study.remember(
        ("histogram", study.specification.cohort, study.specification.score), lambda: histogram_of(index)
    )
    if index.levels is not None:
        return levels_figure(bars, spec.levels)
    return histogram_figure(bars, spec.cutpoints, slider_range(index)[:2] if spec.cutpoints else None)


@ui.study_callback(Output("groups-histogram", "figure"), GROUPS, prevent_initial_call=True)
def _recolor(study: ui.Study, stored: dict[str, Any]) -> Figure:
    return _histogram(study, GroupSpec(**stored))


def layout(study: ui.Study) -> list[Any]:
    """The histogram with its slider, over the results."""
    cohort, saved = study.cohort(), opening_groups(study)
    histogram = ui.graph("groups-histogram", _histogram(study, saved), displayModeBar=False)
    times = dmc.TagsInput(
        id="groups-times",
        label=f"Event-free rates at ({cohort.unit})" if cohort.unit else "Event-free rates at",
        value=[plain(time) for time in saved.times],
        placeholder="Type a time and press Enter",
        splitChars=[";", " "],
        maxTags=5,
    )
    onward = (
        [ui.link_button("Does it hold across centers?", ui.page_address(study, "centers"))]
        if cohort.center
        else []
    )
    return [
        ui.with_sidebar(
            ui.controls(
                *group_controls(study, histogram),
                ui.more_options("groups-more", *group_options(study), times),
                title=index_of(cohort).name,
            ),
            CURVES.layout(),
        ),
        ui.fold(
            "groups-baseline-fold",
            "Baseline characteristics by group",
            BASELINE.layout(),
            className="technical",
        ),
        html.Div(onward),
    ]


PAGE = ui.Page(
    "groups",
    "Risk groups",
    "Cut the index into groups, and see how far apart they are.",
    20,
    layout,
    needs="index",
)
