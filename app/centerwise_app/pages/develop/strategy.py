"""Step 2: what to do about missing values, how to select, and how to validate."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output
from dash.development.base_component import Component

from centerwise.development.specification import SelectionSpec, ValidationSpec
from centerwise.options import stated, take
from centerwise_app import ui
from centerwise_app.components.typed import boxed_number

DIRECTIONS = {
    "none": "None: keep every term",
    "backward": "Backward",
    "forward": "Forward",
    "stepwise": "Stepwise",
    "stepdown": "Simplify by step-down",
}
CRITERIA = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "p": "p-value"}
TESTS = {"likelihood": "Likelihood ratios", "wald": "Wald, from the full model"}
NUMBERS = ("alpha", "r_squared", "bootstrap", "folds", "holdout", "least_events", "horizon", "seed")
CHOICES = ("imputations", "direction", "criterion", "test", "ties")
SWITCHES = ("shrink", "by_center")
WHOLE = {"min": 0, "allowDecimal": False, "allowNegative": False}


def _id(name: str) -> str:
    return f"develop-{name}"


INPUTS = [
    *(Input(_id(name), "value") for name in (*NUMBERS, *CHOICES)),
    *(Input(_id(name), "checked") for name in SWITCHES),
]


def _unused(direction: str, criterion: str) -> list[bool]:
    """Whether the criterion, the test, the level and the R² play no part."""
    stepping = direction not in ("none", "stepdown")
    return [not stepping, not stepping, not stepping or criterion != "p", direction != "stepdown"]


def layout(study: ui.Study) -> Component:
    """The card."""
    spec, cohort = study.specification.development, study.specification.cohort
    rule, validation, centers = spec.selection, spec.validation, bool(cohort and cohort.center)
    unit = f" ({cohort.outcome.unit})" if cohort and cohort.outcome.unit else ""
    counts = sorted({0, 5, 10, 20, 50, spec.imputations})
    missing = {
        str(count): f"Impute {count} times" if count else "Leave those patients out" for count in counts
    }
    criterion, test, alpha, r_squared = ({"disabled": off} for off in _unused(rule.direction, rule.criterion))
    return ui.controls(
        ui.row(
            ui.select(_id("imputations"), "Missing values", missing, str(spec.imputations)),
            ui.select(_id("direction"), "Selection", DIRECTIONS, rule.direction),
            ui.select(_id("criterion"), "Criterion", CRITERIA, rule.criterion, **criterion),
            ui.number(_id("bootstrap"), "Bootstrap resamples", validation.bootstrap, max=5000, **WHOLE),
        ),
        dmc.Checkbox(
            id=_id("shrink"), checked=spec.shrink, label="Shrink the coefficients to make up for over-fitting"
        ),
        ui.more_options(
            _id("more"),
            ui.row(
                ui.select(_id("test"), "Select on", TESTS, rule.test, **test),
                ui.number(_id("alpha"), "Level of the p-value", rule.alpha, **alpha),
                ui.number(_id("r_squared"), "Step down to this R²", rule.r_squared, **r_squared),
                ui.select(_id("ties"), "Tied times", {"efron": "Efron", "breslow": "Breslow"}, spec.ties),
            ),
            ui.row(
                ui.number(
                    _id("folds"),
                    "Cross-validation folds",
                    validation.folds or None,
                    placeholder="None",
                    **WHOLE,
                ),
                ui.number(
                    _id("holdout"),
                    "Split sample: % held out",
                    validation.holdout and round(100 * validation.holdout, 9),
                    placeholder="None",
                    min=0,
                    max=90,
                ),
                ui.number(
                    _id("horizon"), f"Check risks at time{unit}", spec.horizon, placeholder="Automatic"
                ),
                ui.number(_id("seed"), "Random seed", spec.seed, **WHOLE),
            ),
            ui.row(
                dmc.Checkbox(
                    id=_id("by_center"),
                    checked=validation.by_center and centers,
                    label="Leave out each center in turn",
                    description="Internal-external cross-validation",
                    disabled=not centers,
                ),
                ui.number(
                    _id("least_events"),
                    "Join centers with fewer events than",
                    validation.least_events,
                    disabled=not centers,
                    **WHOLE,
                ),
            ),
            title="Cross-validation and other options",
        ),
        title="2. Choose the strategy",
    )


ui.callback(
    *(Output(_id(name), "disabled") for name in ("criterion", "test", "alpha", "r_squared")),
    Input(_id("direction"), "value"),
    Input(_id("criterion"), "value"),
    prevent_initial_call=True,
)(_unused)


def read(*values: Any) -> dict[str, Any]:
    """The fields of the specification that the card states. An empty box keeps its default."""
    given = dict(zip((*NUMBERS, *CHOICES, *SWITCHES), values, strict=True))
    given |= {name: boxed_number(given[name]) for name in NUMBERS}
    given["holdout"] = round(given["holdout"] / 100, 12) if given["holdout"] else None
    given = stated(given)
    parts = {
        "selection": take(given, SelectionSpec.model_fields),
        "validation": take(given, ValidationSpec.model_fields),
    }
    return given | parts
