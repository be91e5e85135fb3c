"""The Performance page: discrimination and calibration, overall and center by center."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from dash import ALL, Input, Output, State, html

from centerwise.analysis.performance import Performance, performance_of
from centerwise.data.groups import assign_groups, index_of
from centerwise.data.keywords import checked
from centerwise.data.profiles import profile_table
from centerwise.data.timeline import default_horizon
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise.performance.specification import PerformanceSpec
from centerwise.progress import Progress
from centerwise.report.blocks import Chart, Section
from centerwise.report.own_center import own_performance
from centerwise.report.performance import performance_sections
from centerwise.report.performance_centers import TITLE, scales
from centerwise_app import ui
from centerwise_app.components.grouping import opening_groups, settle_groups
from centerwise_app.components.picking import PICKED, center_picker, require_center
from centerwise_app.components.tabs import figure_tabs
from centerwise_app.components.typed import boxed_number

SOURCES = {
    "none": "None: rank patients only",
    "column": "A column of predictions",
    "formula": "A published baseline survival",
    "groups": "Published rates by risk group",
}
SCALES = {
    "risk": "Risk of the event, 0 to 1",
    "risk-percent": "Risk of the event, in %",
    "survival": "Chance of being event-free, 0 to 1",
    "survival-percent": "Chance of being event-free, in %",
}
POOLINGS = {
    "stabilized": "Stabilized for small centers",
    "reml": "Textbook REML, logit of C",
    "reml-untransformed": "Textbook REML, C itself",
}
FIELDS = (
    "source", "horizon", "compare", "direction", "grouped", "pooling",
    "risk", "scale", "survival", "baseline", "coefficient",
)  # fmt: skip
PERCENT = {"min": 0, "max": 100, "clampBehavior": "none", "rightSection": "%"}


@ui.job("performance", uses=("cohort", "groups", "centers", "performance", "score"))
def analyze(study: ui.Study, request: None, progress: Progress) -> Performance:
    return performance_of(study.table(), study.specification, progress)


def _id(name: str) -> str:
    return f"performance-{name}"


def _share(percent: float) -> float:
    if not 0 <= percent <= 100:
        raise InputError(f"A share of patients lies between 0% and 100%, and {plain(percent)}% does not.")
    return round(percent / 100, 12)


def _group_labels(study: ui.Study) -> tuple[str, ...]:
    return assign_groups(index_of(study.cohort()), opening_groups(study)).labels


def ask(study: ui.Study, rates: Sequence[Any], sizes: Sequence[Any], *values: Any) -> None:
    given = dict(zip(FIELDS, values, strict=True))
    horizon, expected = boxed_number(given["horizon"]), _expected(given, rates, sizes)
    if horizon is None and any(map(expected.get, ("risk", "baseline_survival", "group_rates"))):
        raise ui.NotReady("For what time are these predictions?", "Enter it as the horizon above.")
    settle_groups(study)
    spec = checked(
        PerformanceSpec,
        group_labels=_group_labels(study) if "group_rates" in expected else (),
        horizon=horizon,
        compare=given["compare"] or None,
        compare_higher_is_worse=given["direction"] == "worse",
        grouped=given["grouped"] == "groups",
        pooling=given["pooling"],
        **expected,
    )
    study.update(performance=spec)


def _expected(given: dict[str, Any], rates: Sequence[Any], sizes: Sequence[Any]) -> dict[str, Any]:
    """The fields of the chosen source of expected risks. Those of the hidden ones are ignored."""
    if given["source"] == "column":
        if not given["risk"]:
            raise ui.NotReady("Which column holds the predictions?", "Choose it above.")
        return {"risk": given["risk"], "risk_scale": given["scale"]}
    if given["source"] == "formula":
        survival, coefficient = boxed_number(given["survival"]), boxed_number(given["coefficient"])
        if survival is None and coefficient is None:
            raise ui.NotReady(
                "What did the model's paper publish?",
                "Enter its baseline survival and the log hazard ratio. The ratio alone gives the "
                "calibration slope.",
            )
        return {
            "baseline_survival": None if survival is None else _share(survival),
            "baseline_index": boxed_number(given["baseline"]) or 0,
            "coefficient": coefficient,
        }
    if given["source"] == "groups":
        shares = [_share(rate) for rate in map(boxed_number, rates) if rate is not None]
        if not rates or len(shares) < len(rates):
            raise ui.NotReady(
                "What share of each group was event-free in the published cohort?",
                "Enter one for each group above. The groups are set on the Risk groups page.",
            )
        counts = list(map(boxed_number, sizes))
        return {"group_rates": shares, "group_sizes": counts if all(counts) else ()}
    return {}


def present(result: Performance) -> Iterator[Any]:
    """The sections, with the picked center over a tab for each measure's figures of centers."""
    for section in performance_sections(result):
        if section.title != TITLE or result.centers is None:
            yield section
            continue
        charts = [block for block in section.blocks if isinstance(block, Chart)]
        yield Section(TITLE, tuple(block for block in section.blocks if not isinstance(block, Chart)))
        yield html.Div(CENTER.layout(), id=_id("each"), className="by-center picked")
        measures = [
            Section(scale.title, own)
            for name, scale in scales(result).items()
            if (own := tuple(chart for chart in charts if chart.key.startswith(_id(name))))
        ]
        if measures:
            yield figure_tabs(_id("measures"), [measure.title for measure in measures], measures)


INPUTS = [
    *(Input({"type": _id(name), "group": ALL}, "value") for name in ("rate", "size")),
    *(Input(_id(name), "value") for name in FIELDS),
]
RESULTS = ui.JobPanel(analyze, present, ask=ask, inputs=INPUTS)


def _center(study: ui.Study, picked: str | None, finished: str | None, *controls: Any) -> list[Section]:
    if picked is None:
        return []
    study.saving = False
    ask(study, *controls)
    if (result := analyze.cached(study)) is None or result.centers is None:
        return []
    require_center(picked, result.centers.labels)
    return [Section("", (own_performance(result, picked),))]


CENTER = ui.LivePanel(
    _id("center"),
    _center,
    [PICKED, RESULTS.finished, *(State(each.component_id, "value") for each in INPUTS)],
)


@ui.callback(
    *(Output(_id(f"for-{source}"), "hidden") for source in SOURCES),
    Output(_id("for-compare"), "hidden"),
    Input(_id("source"), "value"),
    Input(_id("compare"), "value"),
    prevent_initial_call=True,
)
def reveal(source: str, compare: str | None) -> list[bool]:
    return [*(source != each for each in SOURCES), not compare]


def _source(spec: PerformanceSpec) -> str:
    if spec.baseline_survival is not None or spec.coefficient is not None:
        return "formula"
    return "column" if spec.risk else "groups" if spec.group_rates else "none"


def _in_percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 10)


def _group_controls(study: ui.Study) -> Any:
    spec = study.specification.performance
    try:
        labels = _group_labels(study)
    except InputError as error:
        return ui.note(str(error), "caution")

    def boxes(kind: str, words: str, saved: Sequence[float | None], **props: Any) -> Any:
        values = (
            saved if len(saved) == len(labels) and spec.group_labels in ((), labels) else [None] * len(labels)
        )
        ids = ({"type": _id(kind), "group": group} for group in range(len(labels)))
        parts = zip(ids, labels, values, strict=True)
        return ui.row(*(ui.number(box, f"{words}, {label}", value, **props) for box, label, value in parts))

    rates = boxes("rate", "Event-free", list(map(_in_percent, spec.group_rates)), **PERCENT)
    sizes = boxes("size", "Patients", spec.group_sizes, placeholder="Optional", allowDecimal=False, min=1)
    return html.Div([rates, sizes], className="stack")


def layout(study: ui.Study) -> list[Any]:
    spec, cohort = study.specification.performance, study.cohort()
    index, source = index_of(cohort), _source(spec)
    numeric = study.remember(
        "numeric columns",
        lambda: [each.name for each in profile_table(study.table()) if each.kind == "number"],
    )
    numeric = list(dict.fromkeys([*numeric, *filter(None, (spec.risk, spec.compare))]))
    like_a_risk = index.name in numeric and bool(np.all((index.values >= 0) & (index.values <= 1)))
    like_a_risk = like_a_risk and bool(np.any(index.values % 1))
    hint = f"“{index.name}” lies between 0 and 1. If it is a predicted risk, choose “{SOURCES['column']}”."
    parts = {
        "none": html.P(hint, className="muted") if like_a_risk else None,
        "column": ui.row(
            ui.select(
                _id("risk"),
                "Column of predictions",
                numeric,
                spec.risk or (index.name if like_a_risk else None),
            ),
            ui.select(_id("scale"), "It holds", SCALES, spec.risk_scale),
        ),
        "formula": ui.row(
            ui.number(
                _id("survival"),
                "Baseline survival at the horizon",
                _in_percent(spec.baseline_survival),
                **PERCENT,
            ),
            ui.number(_id("baseline"), "For an index of", spec.baseline_index),
            ui.number(
                _id("coefficient"),
                "Log hazard ratio for one unit",
                spec.coefficient,
                placeholder=f"{1 if index.higher_is_worse else -1}: the index is the linear predictor",
            ),
        ),
        "groups": _group_controls(study),
    }
    direction = "worse" if spec.compare_higher_is_worse else "better"
    controls = ui.controls(
        ui.row(
            *center_picker(study),
            ui.select(_id("source"), "Expected risks", SOURCES, source, miw=250),
            ui.number(
                _id("horizon"),
                f"Horizon, in {cohort.unit}" if cohort.unit else "Horizon",
                spec.horizon,
                placeholder=f"Such as {plain(default_horizon(cohort))}",
            ),
            ui.select(
                _id("compare"),
                "Compare with",
                [name for name in numeric if name != index.name],
                spec.compare,
                clearable=True,
                placeholder="Another index",
            ),
            html.Div(
                ui.choice(_id("direction"), "In that one, higher is", ["worse", "better"], direction),
                id=_id("for-compare"),
                hidden=not spec.compare,
                className="performance-direction",
            ),
        ),
        *(
            html.Div(part, id=_id(f"for-{each}"), hidden=each != source, className="performance-source")
            for each, part in parts.items()
        ),
        ui.more_options(
            _id("more"),
            ui.row(
                ui.choice(
                    _id("grouped"),
                    "Assess",
                    {"index": "The index itself", "groups": "Its risk groups"},
                    "groups" if spec.grouped else "index",
                ),
                ui.select(_id("pooling"), "Pooling over centers", POOLINGS, spec.pooling),
            ),
        ),
    )
    return [controls, RESULTS.layout()]


PAGE = ui.Page(
    "performance",
    "Performance",
    "Does the index rank patients in the right order, and are its risks right, at every center?",
    40,
    layout,
    needs="index",
)
