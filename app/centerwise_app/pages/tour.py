"""The guided tour: an index that travels beside one that does not."""

from dataclasses import replace
from typing import Any, NamedTuple

import dash_mantine_components as dmc
from dash import Input, Output, State, html
from dash.development.base_component import Component

from centerwise.analysis.api import compare_groups, validate
from centerwise.analysis.centers import Validation
from centerwise.analysis.examples import example_specification
from centerwise.analysis.groups import RiskGroups
from centerwise.data.examples import EXAMPLES
from centerwise.figures.theme import ratio_axis
from centerwise.progress import Progress, Update
from centerwise.report.blocks import Answer, Block, Chart, Section, blocks_of
from centerwise.report.centers import centers_sections
from centerwise.report.groups import groups_sections
from centerwise.values import Result
from centerwise_app import ui
from centerwise_app.components.examples import example_button

TRIALS = ("bladder", "uneven")


class Step(NamedTuple):
    """What is said, and the key of the figure that is shown of each trial. Without one, its answer is."""

    title: str
    words: str
    chart: str | None = None
    how_to_read: str = ""


STEPS = (
    Step(
        "All centers pooled",
        "Two simulated trials, each with a prognostic index that splits its patients in two. With all "
        "centers pooled, both indexes look good. This is where most validations stop.",
        "curves",
        "The further apart the curves, the better the index.",
    ),
    Step(
        "Center by center",
        "Now each center is a dot, and its height is how well the index separates patients there. In the "
        "first trial the centers agree. In the second they do not, and some lie near 1, which means no effect.",
        "effects-0",
        "A larger dot is a center with more events.",
    ),
    Step(
        "At a new center",
        "Your hospital was in neither trial. How much the centers differ says what to expect there: a "
        "range that stays above 1 for the first index, and a wide one that takes in 1 for the second.",
        "density-0",
        "The shaded range holds 95% of new centers.",
    ),
    Step(
        "The answer",
        "Centerwise says all this in words, at the top of the page. Open either trial to see the figures "
        "behind its answer, or to try another cutpoint.",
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
    progress(Update(0.0, "Analyzing both trials"))
    return Tour(
        groups=tuple(compare_groups(*trial) for trial in trials),
        centers=tuple(validate(*trial) for trial in trials),
    )


def _chart(groups: RiskGroups, centers: Validation, step: Step) -> Chart:
    """The page's own figure, as tall as tour.css allows, and without what only a statistician needs."""
    sections = groups_sections(groups) if step.chart == "curves" else centers_sections(centers)
    chart = next(chart for chart in blocks_of(sections, Chart) if chart.key == step.chart)
    traces = [trace for trace in chart.figure["data"] if "plug-in" not in trace.get("name", "")]
    layout = {name: value for name, value in chart.figure["layout"].items() if name != "height"}
    return replace(chart, how_to_read=step.how_to_read, figure={"data": traces, "layout": layout})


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


def _present(tour: Tour, position: int) -> list[Component]:
    step = STEPS[position]
    blocks: list[Block]
    if step.chart:
        charts = [_chart(*both, step) for both in zip(tour.groups, tour.centers, strict=True)]
        blocks = [*_on_one_scale(charts)]
    else:
        blocks = [next(blocks_of(centers_sections(centers), Answer)) for centers in tour.centers]
    columns = [
        html.Div(
            [
                *ui.draw([Section(EXAMPLES[key].title, (block,))], "tour"),
                None if step.chart else example_button(key, "Open this trial", "button"),
            ],
            className="stack",
        )
        for key, block in zip(TRIALS, blocks, strict=True)
    ]
    return [html.Div(columns, className="tour-pair")]


PANEL = ui.JobPanel(analyze_both, _present, view=[Input("tour-steps", "active")])

ui.clientside_callback(
    f"""(back, next, step) =>
        dash_clientside.callback_context.triggered_id === "tour-back" ? step - 1 : (step + 1) % {len(STEPS)}""",
    Output("tour-steps", "active"),
    Input("tour-back", "n_clicks"),
    Input("tour-next", "n_clicks"),
    State("tour-steps", "active"),
    prevent_initial_call=True,
)
ui.clientside_callback(
    f"step => [step === 0, step < {len(STEPS) - 1} ? 'Next' : 'Start over']",
    Output("tour-back", "disabled"),
    Output("tour-next", "children"),
    Input("tour-steps", "active"),
)


def layout(study: ui.Study) -> list[Any]:
    """The steps and their words, which stay in view when presenting."""
    steps = [dmc.StepperStep(step.words, label=step.title) for step in STEPS]
    bar = [
        dmc.Stepper(steps, id="tour-steps", active=0, size="sm", iconSize=30),
        dmc.Button("Back", id="tour-back", variant="default", disabled=True),
        dmc.Button("Next", id="tour-next"),
    ]
    return [html.Div(bar, className="card tour-bar"), PANEL.layout()]


PAGE = ui.Page(
    "tour", "Guided tour", "An index that travels, beside one that does not.", 100, layout, "nothing"
)
