"""The Develop a model page: specify the predictors, choose a strategy, develop and check."""

from typing import Any

from dash import Input, State, dcc, html
from dash.development.base_component import Component

from centerwise.data.keywords import checked
from centerwise.data.specification import CohortSpec
from centerwise.development.results import Development
from centerwise.development.specification import DevelopmentSpec
from centerwise.report.blocks import Section
from centerwise.report.development import development_sections
from centerwise.report.development_plan import plan_sections
from centerwise_app import ui
from centerwise_app.pages.develop import predictors, strategy
from centerwise_app.pages.develop.jobs import develop, patients_of, plan

INPUTS: list[Input | State] = [*predictors.INPUTS, *strategy.INPUTS]
ONWARD = {
    "calculator": "Work out a patient's risk",
    "external": "Test it on other patients",
    "report": "Write the report",
}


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
    return patients_of(study)


def present(result: Development, addresses: dict[str, str]) -> list[Section | Component]:
    first, *rest = development_sections(result)
    onward = [
        ui.link_button(label, addresses[slug], primary=slug == "calculator") for slug, label in ONWARD.items()
    ]
    return [first, *[html.Div(onward, className="develop-onward")] * bool(result.selected), *rest]


PLAN = ui.JobPanel(plan, plan_sections, ask=ask, inputs=INPUTS)
RESULTS = ui.JobPanel(
    develop,
    present,
    ask=ask,
    inputs=INPUTS,
    view=[State("develop-onward", "data")],
    button="Develop the model",
    invitation="The model is fitted, checked, and then made again on each resample to measure its over-fitting.",
)


def layout(study: ui.Study) -> list[Component]:
    return [
        dcc.Store(id="develop-onward", data={slug: ui.page_address(study, slug) for slug in ONWARD}),
        predictors.layout(study),
        strategy.layout(study),
        html.H2("3. Develop and check", className="card-title develop-step"),
        PLAN.layout(),
        RESULTS.layout(),
    ]


PAGE = ui.Page(
    "develop",
    "Develop a model",
    "Build a prognostic model from your predictors, and learn how well it will really do in new patients.",
    50,
    layout,
    needs="cohort",
)
