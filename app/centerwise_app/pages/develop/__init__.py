"""The Develop a model page: specify, choose a strategy, develop, and validate on a second file."""

from typing import Any

from dash import Input, State, html
from dash.development.base_component import Component

from centerwise.data.keywords import checked
from centerwise.data.specification import CohortSpec
from centerwise.development.results import Development
from centerwise.development.specification import DevelopmentSpec
from centerwise.report.blocks import Section
from centerwise.report.development import development_sections
from centerwise.report.development_plan import plan_sections
from centerwise_app import ui
from centerwise_app.pages.develop import jobs, predictors, strategy
from centerwise_app.pages.develop.second_file import SecondFile

INPUTS: list[Input | State] = [*predictors.INPUTS, *strategy.INPUTS]


def ask(study: ui.Study, *values: Any) -> CohortSpec | None:
    split = len(predictors.INPUTS)
    fields = predictors.read(study.specification.development, *values[:split]) | strategy.read(
        *values[split:]
    )
    study.update(development=checked(DevelopmentSpec, **fields))
    if not study.specification.development.columns:
        raise ui.NotReady(
            "Choose the candidate predictors",
            "You will see at once whether there are enough patients for them.",
        )
    return jobs.patients_of(study)


def present(result: Development, calculator: str) -> list[Section | Component]:
    first, *rest = development_sections(result)
    onward = [
        ui.link_button("Work out a patient's risk", calculator),
        html.Span(
            "The Calculator also has the equation, the nomogram and the model's file.", className="muted"
        ),
    ]
    return [first, *[html.Div(onward, className="develop-onward")] * bool(result.selected), *rest]


PLAN = ui.JobPanel(jobs.plan, plan_sections, ask=ask, inputs=INPUTS)
RESULTS = ui.JobPanel(
    jobs.develop,
    present,
    ask=ask,
    inputs=INPUTS,
    view=[State("develop-calculator", "data-address")],
    button="Develop the model",
    invitation="The model is fitted, checked, and then made again on each resample to measure its over-fitting.",
)
SECOND = SecondFile(RESULTS.finished)


def layout(study: ui.Study) -> list[Component]:
    address: dict[str, Any] = {"data-address": ui.page_address(study, "calculator")}
    return [
        predictors.layout(study),
        strategy.layout(study),
        html.H2(
            "3. Develop and check", id="develop-calculator", className="card-title develop-step", **address
        ),
        PLAN.layout(),
        RESULTS.layout(),
        *SECOND.layout(study),
    ]


PAGE = ui.Page(
    "develop",
    "Develop a model",
    "Build a prognostic model from your predictors, and learn how well it will really do in new patients.",
    50,
    layout,
    needs="cohort",
)
