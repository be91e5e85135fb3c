"""Across centers: does the index hold at every center, and would it at a new one?"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from dash import ALL, ClientsideFunction, Input, Output, State, html
from dash.development.base_component import Component

from centerwise.analysis.api import validation_of
from centerwise.analysis.centers import Validation
from centerwise.analysis.groups import center_curves
from centerwise.data.groups import MOST_GROUPS, index_of
from centerwise.data.keywords import checked
from centerwise.posterior.specification import CentersSpec
from centerwise.progress import Progress
from centerwise.report.blocks import Chart, Section
from centerwise.report.centers import center_note, centers_sections
from centerwise.report.groups import center_curves_chart
from centerwise_app import ui
from centerwise_app.components.grouping import GROUPS, group_controls, group_options, save_groups
from centerwise_app.store.files import digest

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
_PICKED = Input("centers-picked", "value")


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


def _is_forest(section: Section) -> bool:
    return any(isinstance(block, Chart) and block.key.startswith("forest-") for block in section.blocks)


def _present(result: Validation) -> list[Section | Component]:
    """The report's sections, with the picked center beside the forest plots."""
    parts: list[Section | Component] = []
    for are_forests, sections in groupby(centers_sections(result), _is_forest):
        if are_forests:
            forests = html.Div(ui.draw(sections, "centers-forest"), className="stack")
            picked = html.Div(CENTER.layout(), className="picked")
            parts.append(html.Div([forests, picked], id="centers-each", className="beside"))
        else:
            parts += sections
    return parts


RESULTS = ui.JobPanel(
    analyze, _present, ask=_ask, inputs=[GROUPS, *(Input(f"centers-{name}", "value") for name in _CONTROLS)]
)


def _center(study: ui.Study, picked: str | None, finished: str | None, *controls: Any) -> list[Section]:
    if picked is None:
        raise ui.NotReady(
            "Pick a center", "Click a dot in any figure, or find your center at the top of the page."
        )
    study.saving = False
    _ask(study, *controls)
    result, cohort = analyze.cached(study), study.cohort()
    if result is None or int(picked) >= result.centers:
        raise ui.NotReady("Waiting for the result")
    curves = center_curves_chart(center_curves(cohort, study.specification.groups, int(picked)))
    return [Section("", (center_note(result, int(picked)), curves))]


CENTER = ui.LivePanel(
    "centers-center",
    _center,
    [
        _PICKED,
        RESULTS.finished,
        State(GROUPS.component_id, "data"),
        *(State(f"centers-{name}", "value") for name in _CONTROLS),
    ],
)

_CHARTS = {"type": "chart", "key": ALL}
ui.clientside_callback(
    ClientsideFunction("centers", "pick"), Input(_CHARTS, "clickData"), prevent_initial_call=True
)
ui.clientside_callback(
    ClientsideFunction("centers", "highlight"),
    _PICKED,
    RESULTS.finished,
    State(_CHARTS, "figure"),
    State(_CHARTS, "id"),
)


def center_picker(control_id: str, labels: Sequence[str]) -> Component:
    """One center, by its position. The tab remembers it for as long as the list of centers is the same."""
    return ui.select(
        control_id,
        "Find your center",
        {str(at): label for at, label in enumerate(labels)},
        None,
        clearable=True,
        searchable=True,
        placeholder="All centers",
        persistence=digest(*labels),
        persistence_type="session",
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
    # Without its adjustments, so that one that cannot be read can still be taken off here.
    study.specification = study.specification.model_copy(
        update={"cohort": (plain := spec.model_copy(update={"covariates": (), "strata": None}))}
    )
    cohort, grouping, options = study.cohort(), group_controls(study), group_options(study)
    study.specification = study.specification.model_copy(update={"cohort": spec})
    assert cohort.center is not None
    spare = [
        name
        for name in study.record.columns
        if name not in plain.columns or name in (*spec.covariates, spec.strata)
    ]
    threshold = study.specification.centers.threshold
    return [
        ui.controls(
            html.Div(
                [html.Span(index_of(cohort).name, className="field-label"), *grouping],
                className="cut-compact",
            ),
            ui.row(
                center_picker("centers-picked", cohort.center.labels),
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
            ui.more_options("centers-more", *options, *_model_options(study, spare)),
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
