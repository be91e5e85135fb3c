"""The Simulation lab: the paper's study, and the power of a trial like one's own."""

import math
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, html, set_props

from centerwise.analysis.simulation import Simulation, design_from, run_simulation
from centerwise.data.keywords import checked
from centerwise.errors import CenterwiseError, InputError
from centerwise.progress import Progress
from centerwise.report.simulation import describe_design, simulation_sections
from centerwise.simulation.planning import design_like
from centerwise.simulation.sizes import format_sizes
from centerwise.simulation.specification import LARGEST_VARIANCE, Design, SimulationSpec
from centerwise_app import ui
from centerwise_app.components.typed import boxed_number
from centerwise_app.services import current_user, open_study, services

MODES = {"own": "A trial like mine", "paper": "The paper's Table 4"}
# Each box's label, and the least and the most that it takes.
BOXES = {
    "index_variance": ("Index variance to detect", 0, LARGEST_VARIANCE),
    "center_variance": ("Center variance", 0, LARGEST_VARIANCE),
    "hazard_ratio": ("Average hazard ratio", 0.01, 100),
    "percent_poor": ("Poor prognosis (%)", 0.1, 99.9),
    "event_rate": ("Yearly event rate, good group", 0.0001, 100_000),
    "accrual": ("Accrual (years)", 0, 100_000),
    "follow_up": ("Further follow-up (years)", 0.0001, 100_000),
    "correlation": ("Correlation of the effects", -1, 1),
}
DESIGN = [Input("lab-sizes", "value"), *(Input(f"lab-{name}", "value") for name in BOXES)]


@ui.job("lab", lane="long")
def simulation(study: ui.Study, request: SimulationSpec, progress: Progress) -> Simulation:
    return run_simulation(request, progress)


def _design(sizes: str, *values: Any) -> Design:
    numbers = {}
    for (name, (label, least, most)), value in zip(BOXES.items(), values, strict=True):
        if (number := boxed_number(value)) is None:
            raise InputError(f"Enter a number for “{label}”.")
        numbers[name] = number
        if not least <= numbers[name] <= most:
            raise InputError(f"“{label}” must lie between {least:g} and {most:g}.")
    share = round(numbers.pop("percent_poor") / 100, 12)
    return design_from(Design(), center_sizes=sizes or "", share_poor=share, **numbers)


def _shown(design: Design) -> dict[str, Any]:
    numbers = design.model_dump() | {
        "hazard_ratio": math.exp(design.log_hr),
        "percent_poor": 100 * design.share_poor,
    }
    return {"sizes": format_sizes(design.center_sizes)} | {
        name: float(f"{numbers[name]:.4g}") for name in BOXES
    }


def ask(study: ui.Study, mode: str, replicates: Any, seed: Any, *values: Any) -> SimulationSpec:
    saved, paper = study.specification.simulation or SimulationSpec(), mode == "paper"
    request = checked(
        SimulationSpec,
        paper=paper,
        design=Design() if paper else _design(*values),
        replicates=replicates,
        seed=seed,
    )
    # One's own design is kept for later, but is no part of the paper's study or of its result's name.
    study.update(simulation=request.model_copy(update={"design": saved.design}) if paper else request)
    return request


RESULTS = ui.JobPanel(
    simulation,
    simulation_sections,
    ask=ask,
    inputs=[
        Input("lab-mode", "value"),
        Input("lab-replicates", "value"),
        Input("lab-seed", "value"),
        *DESIGN,
    ],
    button="Simulate",
    invitation="Press Simulate to draw the trials and fit each one. The answer sharpens as they come in.",
)


@ui.callback(
    Output("lab-own", "hidden"), Output("lab-meaning", "children"), Input("lab-mode", "value"), *DESIGN
)
def explain(mode: str, *values: Any) -> tuple[bool, str]:
    if mode == "paper":
        return True, (
            "Legrand and colleagues simulated 2,292 patients at 35 centers under 7 pairs of variances and "
            "3 shares of poor-prognosis patients. This repeats all 21 settings and sets each figure beside "
            "the printed one."
        )
    try:
        return False, describe_design(_design(*values))
    except CenterwiseError:
        return False, ""  # the results panel says what is wrong


@ui.callback(Input("lab-study", "value"), prevent_initial_call=True)
def copy_study(study_id: str | None) -> None:
    design = Design()
    if study_id:
        study = open_study(study_id)
        design = design_like(study.cohort(), study.specification.groups, design)
    for name, value in _shown(design).items():
        if name not in ("index_variance", "center_variance", "correlation"):
            set_props(f"lab-{name}", {"value": value})


def layout(study: ui.Study) -> list[Any]:
    spec = study.specification.simulation or SimulationSpec()
    shown = _shown(spec.design)
    studies = {entry.id: entry.name for entry in services().studies.entries(current_user())}
    source = ui.select(
        "lab-study",
        "Copy the design of a study",
        studies,
        None,
        clearable=True,
        disabled=not studies,
        placeholder="Choose a study" if studies else "You have no study yet",
    )
    sizes = dmc.Textarea(
        id="lab-sizes",
        label="Patients at each center (“30 x 50” is 30 centers of 50)",
        value=shown["sizes"],
        autosize=True,
        maxRows=3,
        debounce=350,
        className="lab-sizes",
    )
    boxes = [ui.number(f"lab-{name}", label, shown[name]) for name, (label, _, _) in BOXES.items()]
    counts = {str(count): f"{count:,}" for count in sorted({50, 250, 1000, spec.replicates})}
    study_options = ui.row(
        ui.choice("lab-mode", "What to simulate", MODES, "paper" if spec.paper else "own"),
        ui.choice("lab-replicates", "Trials for each setting", counts, str(spec.replicates)),
        ui.number("lab-seed", "Seed", spec.seed, allowDecimal=False, allowNegative=False, maw=110),
    )
    own = html.Div(html.Div([source, sizes, *boxes], className="lab-design"), id="lab-own", hidden=spec.paper)
    return [ui.controls(study_options, own, html.P(id="lab-meaning", className="muted")), RESULTS.layout()]


PAGE = ui.Page(
    "lab",
    "Simulation lab",
    "Could a trial like yours detect heterogeneity between centers? Or repeat the paper's simulation study.",
    80,
    layout,
    needs="nothing",
)
