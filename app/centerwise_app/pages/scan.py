"""The Cutpoint scan page: every candidate at once, and a click to adopt one."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Input, ctx, html

from centerwise.analysis.scan import Scan, scan_of
from centerwise.data.groups import GroupSpec, index_of
from centerwise.data.keywords import checked
from centerwise.formatting import percent, plain
from centerwise.models.specification import ScanSpec
from centerwise.progress import Progress
from centerwise.report.scan import scan_sections
from centerwise_app import ui

CHARTS = ("scan-ratio", "scan-statistic", "scan-wins")


@ui.job("scan", uses=("cohort", "score", "scan", "centers"), lane="long")
def scan(study: ui.Study, request: None, progress: Progress) -> Scan:
    return scan_of(study.cohort(), study.specification, progress)


def ask(study: ui.Study, smallest: str, resamples: str) -> None:
    seed = study.specification.scan.seed
    study.update(scan=checked(ScanSpec, smallest_group=smallest, resamples=resamples, seed=seed))


def present(result: Scan) -> list[Any]:
    answer, *rest = scan_sections(result)
    offers = {result.best.cutpoint: "the best split"}
    if result.finished and result.holding:
        offers.setdefault(result.holding[0].cutpoint, "which travels best")
    buttons = [
        dmc.Button(
            f"Use ≥ {plain(cutpoint)}, {reason}",
            # Dash cannot match an id that holds a dot.
            id={"type": "scan-use", "cutpoint": repr(cutpoint).replace(".", "_")},
            variant="default" if position else "filled",
        )
        for position, (cutpoint, reason) in enumerate(offers.items())
    ]
    others: dict[str, Any] = {"aria-label": "Use another cutpoint", "placeholder": "Use another", "w": 150}
    options = {repr(each.cutpoint): f"≥ {plain(each.cutpoint)}" for each in result.candidates}
    another = ui.select({"type": "scan-other", "cutpoint": "any"}, "", options, None, **others)
    hint = html.Span("Or click a point. Your choice will be marked as data-driven.", className="muted")
    return [answer, html.Div([*buttons, another, hint], id="scan-offers", className="scan-offers"), *rest]


RESULTS = ui.JobPanel(
    scan, present, ask=ask, inputs=[Input("scan-smallest", "value"), Input("scan-resamples", "value")]
)


def _adopt(study: ui.Study, cutpoint: Any) -> None:
    study.require_owner()
    times = study.specification.groups.times
    study.update(groups=checked(GroupSpec, cutpoints=[cutpoint], times=times, data_driven=True))
    ui.go_to(ui.page_address(study, "groups"))


@ui.study_callback(
    Input({"type": "scan-use", "cutpoint": ALL}, "n_clicks"),
    Input({"type": "scan-other", "cutpoint": ALL}, "value"),
    *(Input({"type": "chart", "key": key}, "clickData", allow_optional=True) for key in CHARTS),
    prevent_initial_call=True,
)
def choose(study: ui.Study, *_: Any) -> None:
    # Drawing the controls also fires this, with nothing in them.
    source, value = ctx.triggered_id, ctx.triggered[0]["value"]
    if not (source and value):
        return
    if source["type"] == "scan-use":
        _adopt(study, source["cutpoint"].replace("_", "."))
    elif source["type"] == "scan-other":
        _adopt(study, value)
    else:
        _adopt(study, value["points"][0]["x"])


def layout(study: ui.Study) -> list[Any]:
    index = index_of(study.cohort())
    if index.levels is not None or len(np.unique(index.values)) <= 2:
        holds = "categories, not numbers" if index.levels else "only two values"
        empty = ui.empty_state(
            "There are no cutpoints to scan",
            f"“{index.name}” holds {holds}. Its groups are on the Risk groups page.",
            ui.link_button("Go to Risk groups", ui.page_address(study, "groups")),
        )
        return [empty]
    spec = study.specification.scan
    shares = {plain(share): percent(share) for share in sorted({0.05, 0.1, 0.2, 0.3, spec.smallest_group})}
    counts = {str(count): f"{count:,}" for count in sorted({200, 1000, spec.resamples})}
    options = ui.row(
        ui.choice("scan-smallest", "Smallest group allowed", shares, plain(spec.smallest_group)),
        ui.choice("scan-resamples", "Bootstrap resamples", counts, str(spec.resamples)),
    )
    return [RESULTS.layout(), ui.controls(options, title="Options")]


PAGE = ui.Page(
    "scan",
    "Cutpoint scan",
    "See which cutpoints separate patients and travel well, without being fooled by the search.",
    25,
    layout,
    needs="index",
)
