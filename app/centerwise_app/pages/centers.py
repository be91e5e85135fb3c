"""Across centers: does the index hold at every center, and would it at a new one?"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from dash import Input, Output, State, html
from dash.development.base_component import Component

from centerwise.analysis.api import validation_of
from centerwise.analysis.centers import Validation
from centerwise.analysis.groups import center_curves
from centerwise.data.groups import MOST_GROUPS, index_of
from centerwise.data.keywords import checked
from centerwise.posterior.specification import CentersSpec
from centerwise.progress import Progress
from centerwise.report.blocks import Section
from centerwise.report.centers import centers_sections
from centerwise.report.own_center import own_center_blocks
from centerwise_app import ui
from centerwise_app.components.grouping import GROUPS, group_controls, group_options, save_groups
from centerwise_app.components.picking import PICKED, center_picker, require_center, unadjusted
from centerwise_app.components.tabs import figure_tabs, opens_with

USES = ("cohort", "groups", "centers", "scan", "score")
_CONTROLS = (
    "covariates",
    "strata",
    "threshold",
    "horizon",
    "ties",
    "criterion",
    "prior",
    "first",
    "second",
    "x",
    "y",
)


@ui.job("centers", uses=USES)
def analyze(study: ui.Study, request: None, progress: Progress) -> Validation:
    """The whole result across centers."""
    return validation_of(study.cohort(), study.specification, progress)


def _ask(study: ui.Study, stored: dict[str, Any], *values: Any) -> None:
    given: dict[str, Any] = {
        name: None if value == "" else value for name, value in zip(_CONTROLS, values, strict=True)
    }
    save_groups(study, stored)
    assert study.specification.cohort is not None
    adjustment = {"covariates": tuple(given.pop("covariates")), "strata": given.pop("strata")}
    pair, limits = (given.pop("first"), given.pop("second")), (given.pop("x"), given.pop("y"))
    study.update(
        cohort=study.specification.cohort.model_copy(update=adjustment),
        centers=checked(CentersSpec, pair=pair, grid_limits=limits, **given),
    )


def _present(result: Validation) -> Iterator[Section | Component]:
    """The report's sections, with a tab for each comparison, and the picked center beside the forest plot."""
    names = [term.name for term in result.terms]

    def kind_of(section: Section) -> str | None:
        return next((kind for kind in ("density", "forest") if opens_with(section, kind)), None)

    for kind, sections in groupby(centers_sections(result), kind_of):
        if kind is None:
            yield from sections
            continue
        figures = figure_tabs(f"centers-{kind}", names, list(sections))
        if kind == "forest":
            both = html.Div([figures, html.Div(CENTER.layout(), className="picked")], className="beside")
            heading = html.H2("Center by center", className="section-title")
            figures = html.Section([heading, both], id="centers-each", className="blocks by-center")
        yield figures


RESULTS = ui.JobPanel(
    analyze, _present, ask=_ask, inputs=[GROUPS, *(Input(f"centers-{name}", "value") for name in _CONTROLS)]
)


def _center(study: ui.Study, picked: str | None, finished: str | None, *controls: Any) -> list[Section]:
    if picked is None:
        raise ui.NotReady(
            "How does it do at your center?",
            "Click its dot in any figure, or find it by name at the top of the page.",
        )
    study.saving = False
    _ask(study, *controls)
    result, cohort = analyze.cached(study), study.cohort()
    if result is None:
        raise ui.NotReady("Waiting for the result")
    require_center(picked, result.center_labels)
    curves = center_curves(cohort, study.specification.groups, result.center_labels.index(picked))
    return [Section("", own_center_blocks(result, curves))]


CENTER = ui.LivePanel(
    "centers-center",
    _center,
    [
        PICKED,
        RESULTS.finished,
        State(GROUPS.component_id, "data"),
        *(State(f"centers-{name}", "value") for name in _CONTROLS),
    ],
)

_VARIANCES = {"0": "Center variance"} | {str(at): f"Comparison {at}" for at in range(1, MOST_GROUPS)}


@ui.callback(Output("centers-first", "data"), Output("centers-second", "data"), GROUPS)
def _offer_variances(stored: dict[str, Any]) -> tuple[Any, Any]:
    """Gray out the comparisons that these groups do not make. Unassigned levels may make any."""
    groups = len(stored["levels"]) or len(stored["cutpoints"]) + 1
    count = 2 if stored["coding"] != "contrasts" else groups if groups > 1 else MOST_GROUPS
    data = [{"value": at, "label": label, "disabled": int(at) >= count} for at, label in _VARIANCES.items()]
    return data, data


def _model_options(study: ui.Study, spare: list[str]) -> list[Component]:
    spec, cohort_spec = study.specification.centers, study.specification.cohort
    assert cohort_spec is not None
    unit = cohort_spec.outcome.unit
    priors = {
        "auto": "Automatic, by number of centers",
        "flat": "Flat, as in the paper",
        "exponential": "Exponential, mean 0.5",
    }
    automatic = {"min": 0, "placeholder": "Automatic"}
    return [
        ui.row(
            ui.select(
                "centers-strata",
                "Separate baseline for each",
                spare,
                cohort_spec.strata,
                clearable=True,
                placeholder="No strata",
            ),
            ui.number(
                "centers-horizon",
                f"Event-free rates at{f' ({unit})' if unit else ''}",
                spec.horizon,
                **automatic,
            ),
            ui.select("centers-prior", "Prior in the paper's model", priors, spec.prior),
        ),
        ui.row(
            ui.choice("centers-ties", "Tied times", {"efron": "Efron", "breslow": "Breslow"}, spec.ties),
            ui.choice(
                "centers-criterion",
                "Criterion",
                {"legrand": "The paper's", "coxme": "coxme's"},
                spec.criterion,
            ),
        ),
        ui.row(
            ui.select("centers-first", "Joint posterior: x axis", _VARIANCES, str(spec.pair[0])),
            ui.number("centers-x", "End of the x axis", spec.grid_limits[0], **automatic),
            ui.select("centers-second", "Joint posterior: y axis", _VARIANCES, str(spec.pair[1])),
            ui.number("centers-y", "End of the y axis", spec.grid_limits[1], **automatic),
        ),
    ]


def layout(study: ui.Study) -> list[Any]:
    """The cutpoint and a few choices, over the results."""
    spec = study.specification.cohort
    assert spec is not None
    # So that an adjustment that cannot be read can still be taken off here.
    bare = unadjusted(study)
    assert bare.specification.cohort is not None
    taken = bare.specification.cohort.columns
    spare = [
        name for name in study.record.columns if name not in taken or name in (*spec.covariates, spec.strata)
    ]
    threshold = study.specification.centers.threshold
    return [
        ui.controls(
            html.Div(
                [html.Span(index_of(bare.cohort()).name, className="field-label"), *group_controls(bare)],
                className="cut-compact",
            ),
            ui.row(
                *center_picker(study),
                ui.multi_select(
                    "centers-covariates", "Adjust for", spare, spec.covariates, placeholder="Add a column"
                ),
                ui.number(
                    "centers-threshold",
                    "A hazard ratio that matters",
                    threshold,
                    min=0,
                    placeholder="Such as 1.5",
                ),
            ),
            ui.more_options("centers-more", *group_options(bare), *_model_options(study, spare)),
        ),
        RESULTS.layout(),
    ]


PAGE = ui.Page(
    "centers",
    "Across centers",
    "Does it work at every center, and would it work at a new one?",
    30,
    layout,
    needs="centers",
)
