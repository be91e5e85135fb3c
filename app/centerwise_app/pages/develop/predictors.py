"""Step 1: the candidate predictors, the shape of each, and the terms built from them."""

import json
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html
from dash.development.base_component import Component

from centerwise.analysis.outline import Offered, outline
from centerwise.development.specification import DevelopmentSpec, PredictorSpec
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise_app import ui
from centerwise_app.components.typed import boxed_number, typed_numbers

SHAPES = {
    "linear": "Straight line",
    **{str(knots): f"Spline, {knots} knots" for knots in range(3, 8)},
    "knots": "Spline, my knots",
    "log": "Logarithm",
    "fp1": "Fractional polynomial, degree 1",
    "fp2": "Fractional polynomial, degree 2",
    "aic": "Line, log or spline by AIC",
}
FRAILTIES = {"none": "None", "normal": "Normal frailty", "gamma": "Gamma frailty"}
REFERENCE = "reference "
MOST_PAIRED = 60
FIELDS = (
    "predictors",
    "treatment",
    "interactions",
    "log_time",
    "strata",
    "frailty",
    "components",
    "count",
    "keep",
)


def _id(name: str) -> str:
    return f"develop-{name}"


def _each(kind: str, column: Any = ALL) -> dict[str, Any]:
    return {"type": _id(kind), "column": column}


INPUTS: list[Input | State] = [
    Input(_each("shape"), "value"),
    Input(_each("knots"), "value"),
    State(_each("shape"), "id"),
    *(Input(_id(name), "value") for name in FIELDS),
]


def _offered(study: ui.Study) -> dict[str, Offered]:
    """The columns that are not the outcome, the center or the patient's id."""
    cohort = study.specification.cohort
    assert cohort is not None
    key = ("outline", cohort.recodes, cohort.categorical)
    columns = study.remember(key, lambda: outline(study.table(), *key[1:])).columns
    outcome = cohort.outcome
    taken = (outcome.time, outcome.event, outcome.entry, cohort.center, cohort.patient)
    return {name: column for name, column in columns.items() if name not in taken}


def _pairs(names: Sequence[str], chosen: Sequence[Sequence[str]] = ()) -> dict[str, str]:
    held = [pair for pair in chosen if set(pair) <= set(names)]
    rest = (pair for pair in combinations(names[:MOST_PAIRED], 2) if set(pair) not in map(set, held))
    return {json.dumps(pair): " × ".join(pair) for pair in (*held, *rest)}


def _shape_of(predictor: PredictorSpec) -> str:
    if predictor.form == "spline":
        return str(predictor.knots) if isinstance(predictor.knots, int) else "knots"
    return REFERENCE + predictor.reference if predictor.reference is not None else predictor.form


def _shape(name: str, column: Offered, shape: str, knots: str) -> Component:
    options = {REFERENCE + value: f"Categories, against {value}" for value in column.values}
    options = SHAPES | options if column.numeric else options
    value = shape if shape in options else next(iter(options))
    select = ui.select(_each("shape", name), name, options, value, searchable=False)
    typing = dmc.TextInput(
        id=_each("knots", name),
        value=knots,
        label=f"Knots of {name}",
        placeholder="40, 55, 70",
        debounce=500,
        className="develop-knots",
    )
    return html.Div([select, typing], id=_each("predictor", name), className="develop-shape")


def _held(ids: list[Any], shapes: list[str], knots: list[str]) -> dict[str, tuple[str, str]]:
    """Each predictor's shape and typed knots, as they stand on the page."""
    return {each["column"]: (shape, typed) for each, shape, typed in zip(ids, shapes, knots, strict=True)}


def _shapes(study: ui.Study, names: Sequence[str], held: dict[str, tuple[str, str]]) -> list[Component]:
    """A number with two values has only one shape."""
    offered = _offered(study)
    return [
        _shape(name, column, *held.get(name, ("linear", "")))
        for name in names
        if (column := offered.get(name)) and (len(column.values) != 2 if column.numeric else column.values)
    ]


def layout(study: ui.Study) -> Component:
    """The card."""
    spec, offered, cohort = study.specification.development, _offered(study), study.specification.cohort
    names = [each.column for each in spec.predictors if each.column in offered]
    held = {
        each.column: (
            _shape_of(each),
            "" if isinstance(each.knots, int) else ", ".join(map(plain, each.knots)),
        )
        for each in spec.predictors
    }
    center = cohort.center if cohort else None
    groupings = [name for name, column in offered.items() if column.values] + ([center] if center else [])
    group = spec.components[0] if spec.components else None
    optional = {"clearable": True, "placeholder": "None"}
    return ui.controls(
        ui.multi_select(
            _id("predictors"),
            "Candidate predictors",
            list(offered),
            names,
            placeholder="Add a predictor",
            description="Choose from clinical knowledge, among what is known when follow-up starts.",
        ),
        html.Div(_shapes(study, names, held), id=_id("shapes"), className="develop-shapes"),
        ui.more_options(
            _id("terms"),
            ui.row(
                ui.select(_id("treatment"), "Treatment", names, spec.treatment, **optional),
                ui.multi_select(
                    _id("interactions"),
                    "Interactions",
                    _pairs(names, spec.interactions),
                    [json.dumps(pair) for pair in spec.interactions],
                    placeholder="Add",
                    limit=100,
                ),
                ui.select(_id("log_time"), "Effect changes with log time", names, spec.log_time, **optional),
                ui.select(_id("strata"), "Strata", groupings, spec.strata, **optional),
            ),
            ui.row(
                ui.select(
                    _id("frailty"),
                    "Center effect",
                    FRAILTIES,
                    spec.frailty if center else "none",
                    disabled=not center,
                ),
                ui.multi_select(
                    _id("components"),
                    "Reduce to principal components",
                    [name for name, column in offered.items() if column.numeric],
                    group.columns if group else (),
                    placeholder="Add",
                ),
                ui.number(
                    _id("count"), "Components to keep", group.count if group else 1, min=1, allowDecimal=False
                ),
                ui.multi_select(
                    _id("keep"),
                    "Never dropped",
                    names,
                    [each.column for each in spec.predictors if each.keep],
                    placeholder="Add",
                ),
            ),
            title="Treatment, interactions, strata, centers and components",
        ),
        title="1. Specify the predictors",
    )


@ui.study_callback(
    Output(_id("shapes"), "children"),
    *(Output(_id(name), "data") for name in ("treatment", "log_time", "keep", "interactions")),
    *(Output(_id(name), "value") for name in ("treatment", "log_time", "keep", "interactions")),
    Input(_id("predictors"), "value"),
    State(_each("shape"), "id"),
    State(_each("shape"), "value"),
    State(_each("knots"), "value"),
    *(State(_id(name), "value") for name in ("treatment", "log_time", "keep", "interactions")),
    prevent_initial_call=True,
)
def _follow_predictors(study: ui.Study, names: list[str], ids: list[Any], *values: Any) -> list[Any]:
    shapes, knots, treatment, log_time, keep, interactions = values
    held = _held(ids, shapes, knots)
    pairs = _pairs(names, [json.loads(pair) for pair in interactions])
    return [
        _shapes(study, names, held),
        *[names] * 3,
        [{"value": value, "label": label} for value, label in pairs.items()],
        *(name if name in names else None for name in (treatment, log_time)),
        [name for name in keep if name in names],
        [pair for pair in interactions if pair in pairs],
    ]


def _predictor(name: str, shape: str, knots: str) -> dict[str, Any]:
    if shape.startswith(REFERENCE):
        return {"form": "categorical", "reference": shape.removeprefix(REFERENCE)}
    if shape == "knots":
        if len(places := typed_numbers(knots, f"the knots of “{name}”")) < 3:
            raise InputError(f"Type at least three knots for “{name}”, such as 40, 55, 70.")
        return {"form": "spline", "knots": places}
    return {"form": "spline", "knots": int(shape)} if shape.isdigit() else {"form": shape}


def read(
    saved: DevelopmentSpec, shapes: list[str], knots: list[str], ids: list[Any], *values: Any
) -> dict[str, Any]:
    """The fields of the specification that the card states. A column in a component is no predictor of its own."""
    given = dict(zip(FIELDS, values, strict=True))
    names = [name for name in given["predictors"] if name not in given["components"]]
    held = _held(ids, shapes, knots)
    group = {"columns": given["components"], "count": int(boxed_number(given["count"]) or 1)}
    return {
        "predictors": [
            {"column": name, "keep": name in given["keep"]}
            | _predictor(name, *held.get(name, ("linear", "")))
            for name in names
        ],
        "components": [*[group] * bool(given["components"]), *saved.components[1:]],
        "interactions": [pair for pair in map(json.loads, given["interactions"]) if set(pair) <= set(names)],
        **{role: given[role] if given[role] in names else None for role in ("treatment", "log_time")},
        "strata": given["strata"],
        "frailty": given["frailty"],
    }
