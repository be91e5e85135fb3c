"""The guided tour: an index that travels beside one that does not."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, html
from dash.development.base_component import Component

from centerwise.analysis.api import compare_groups, validate
from centerwise.analysis.centers import Validation
from centerwise.analysis.examples import example_specification
from centerwise.analysis.groups import RiskGroups
from centerwise.data.examples import EXAMPLES
from centerwise.figures.theme import ratio_axis
from centerwise.progress import Progress
from centerwise.report.blocks import Answer, Block, Chart, Section
from centerwise.report.centers import centers_sections
from centerwise.report.groups import groups_sections
from centerwise.values import Result
from centerwise_app import ui
from centerwise_app.components.examples import example_button

TRIALS = ("bladder", "uneven")
STEPS = (
    (
        "All centers pooled",
        "curves",
        "Two simulated trials, each with a prognostic index that splits its patients in two. With all "
        "centers pooled, both indexes look good. This is where most validations stop.",
    ),
    (
        "Center by center",
        "effects-0",
        "Now each center is a dot, and its height is how well the index separates patients there. In the "
        "first trial the centers agree. In the second they do not, and some lie near 1, which means no effect.",
    ),
    (
        "At a new center",
        "density-0",
        "Your hospital was in neither trial. How much the centers differ says what to expect there: a "
        "range that stays above 1 for the first index, and a wide one that takes in 1 for the second.",
    ),
    (
        "The answer",
        None,
        "Centerwise says this in words, at the top of the page. Open either trial to move its cutpoint and "
        "see the answer follow.",
    ),
)


class Tour(Result):
    """The two trials, analyzed as any study is."""

    groups: tuple[RiskGroups, ...]
    centers: tuple[Validation, ...]


@ui.job("tour")
def analyze_both(study: ui.Study, request: None, progress: Progress) -> Tour:
    """Each example with the specification that it opens with."""
    trials = [(EXAMPLES[key].table(), example_specification(key)) for key in TRIALS]
    return Tour(
        groups=tuple(compare_groups(*trial) for trial in trials),
        centers=tuple(validate(*trial) for trial in trials),
    )


def _block(groups: RiskGroups, centers: Validation, chart: str | None) -> Block:
    sections = groups_sections(groups) if chart == "curves" else centers_sections(centers)
    blocks = (block for section in sections for block in section.blocks)
    if chart is None:
        return next(block for block in blocks if isinstance(block, Answer))
    return next(block for block in blocks if isinstance(block, Chart) and block.key == chart)


def _on_one_scale(charts: list[Chart]) -> list[Chart]:
    """Side by side, a range looks narrow or wide only if the ratio axes are the same."""
    layouts = [dict(chart.figure["layout"]) for chart in charts]
    for name in ("xaxis", "yaxis"):
        if all(layout[name].get("type") == "log" for layout in layouts):
            ends = [10**end for layout in layouts for end in layout[name]["range"]]
            common = ratio_axis("", min(ends), max(ends))
            for layout in layouts:
                layout[name] = layout[name] | {key: common[key] for key in ("range", "tickvals", "ticktext")}
    return [
        replace(chart, key=f"{key}-{chart.key}", figure=chart.figure | {"layout": layout})
        for key, chart, layout in zip(TRIALS, charts, layouts, strict=True)
    ]


def _present(tour: Tour, step: int) -> list[Component]:
    _, chart, words = STEPS[step]
    blocks = [_block(*results, chart) for results in zip(tour.groups, tour.centers, strict=True)]
    if chart:
        blocks = [*_on_one_scale([block for block in blocks if isinstance(block, Chart)])]
    columns = [
        html.Div(
            [
                *ui.draw([Section(EXAMPLES[key].title, (block,))], "tour"),
                None if chart else example_button(key, "Open this trial", "button"),
            ],
            className="stack",
        )
        for key, block in zip(TRIALS, blocks, strict=True)
    ]
    return [html.P(words, className="tour-words"), html.Div(columns, className="tour-pair")]


PANEL = ui.JobPanel(analyze_both, _present, view=[Input("tour-steps", "active")])

ui.clientside_callback(
    f"(clicks, step) => (step + 1) % {len(STEPS)}",
    Output("tour-steps", "active"),
    Input("tour-next", "n_clicks"),
    State("tour-steps", "active"),
    prevent_initial_call=True,
)
ui.clientside_callback(
    f"step => step < {len(STEPS) - 1} ? 'Next' : 'Start over'",
    Output("tour-next", "children"),
    Input("tour-steps", "active"),
)


def layout(study: ui.Study) -> list[Any]:
    """The steps, which stay in view when presenting."""
    steps = [dmc.StepperStep(label=title) for title, _, _ in STEPS]
    stepper = dmc.Stepper(steps, id="tour-steps", active=0, size="sm", iconSize=30)
    return [
        html.Div([stepper, dmc.Button("Next", id="tour-next")], className="card tour-bar"),
        PANEL.layout(),
    ]


PAGE = ui.Page(
    "tour", "Guided tour", "An index that travels, beside one that does not.", 100, layout, "nothing"
)
