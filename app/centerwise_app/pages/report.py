"""The Report page: pick the parts, and take the report, its tables, its specification and its code."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import Input, State, html
from dash.development.base_component import Component

from centerwise.analysis.findings import Findings, Source, gather
from centerwise.analysis.parts import TITLES, Part, checked_parts, lacking, usual_parts
from centerwise.analysis.provenance import Origin
from centerwise.data.reading import read
from centerwise.errors import CenterwiseError, InputError
from centerwise.formatting import counted
from centerwise.progress import Progress
from centerwise.report.blocks import Chart, Table
from centerwise.report.document import Document, saved_of, script_of
from centerwise.report.methods import methods
from centerwise.report.sheets import csv_archive, workbook
from centerwise.report.tripod import checklist
from centerwise.report.webpage import webpage
from centerwise.values import Spec
from centerwise_app import ui
from centerwise_app.components.grouping import settle_groups
from centerwise_app.components.show_code import origin_of
from centerwise_app.pages import centers, performance, scan, sensitivity
from centerwise_app.pages.develop.jobs import develop, patients_of
from centerwise_app.pages.external.jobs import external
from centerwise_app.services import open_study
from centerwise_app.store.record import SECOND_FILE

_JOBS: dict[Part, ui.Job[Any]] = {
    "scan": scan.scan,
    "centers": centers.analyze,
    "sensitivity": sensitivity.check,
    "performance": performance.analyze,
    "development": develop,
    "external": external,
}
_FILES: dict[str, tuple[str, str, Callable[[Document], bytes]]] = {
    "report": ("Download the report", "report.html", webpage),
    "excel": ("Tables in Excel", "tables.xlsx", workbook),
    "csv": ("Tables as CSV", "tables.zip", csv_archive),
    "specification": (
        "Specification",
        "specification.json",
        lambda made: saved_of(made.findings).to_json().encode(),
    ),
    "code": ("Python code", "analysis.py", lambda made: script_of(made.findings).encode()),
}


class Request(Spec):
    """The origin is here so that a renamed study gets a new report."""

    parts: tuple[Part, ...]
    origin: Origin


def _page_request(study: ui.Study, part: Part) -> Any:
    return patients_of(study) if part in ("development", "external") else None


@ui.job(
    "report",
    uses=("cohort", "groups", "scan", "centers", "performance", "development", "external"),
    attachments=(SECOND_FILE,),
    lane="long",
)
def compile_report(study: ui.Study, request: Request, progress: Progress) -> Findings:
    """The pages' own results, computed only where they have not been yet."""
    sources: dict[Part, Source] = {
        part: partial(job.result, study, _page_request(study, part)) for part, job in _JOBS.items()
    }
    path = study.attachment(SECOND_FILE) if "external" in request.parts else None
    return gather(
        study.table(),
        study.specification,
        request.parts,
        request.origin,
        second=read(path) if path else None,
        sources=sources,
        tolerant=True,
        progress=progress,
    )


def _is_coded(study: ui.Study) -> bool:
    return bool(study.specification.cohort and study.specification.cohort.code_centers)


def _ask(study: ui.Study, parts: list[str], coded: bool) -> Request:
    cohort = study.specification.cohort
    if cohort and cohort.center:
        study.update(cohort=cohort.model_copy(update={"code_centers": bool(coded)}))
    with suppress(CenterwiseError):  # Without a usable index, the parts that need one say so.
        settle_groups(study)
    return Request(parts=checked_parts(parts, study.specification), origin=origin_of(study))


def _download(kind: str, study: ui.Study, query: Mapping[str, str]) -> ui.File:
    # A link from before the centers were coded must not fetch the report that names them.
    coded, study.saving = "coded" in query or _is_coded(study), False
    findings = compile_report.cached(study, _ask(study, query.get("parts", "patients").split(","), coded))
    if findings is None:
        raise InputError("The study has changed since this report was put together. Reload the page.")
    _, ending, make = _FILES[kind]
    stem = re.sub(r"\W+", "-", findings.origin.title.lower()).strip("-")[:60] or "centerwise"
    return ui.File(f"{stem}-{ending}", make(Document.of(findings)))


for _kind in _FILES:
    ui.download(f"report-{_kind}")(partial(_download, _kind))


def _downloads(study: ui.Study, findings: Findings) -> Component:
    query: dict[str, Any] = {"parts": ",".join((*findings.parts, *findings.failures))}
    query |= {"coded": 1} if findings.coded else {}
    report, *others = (
        ui.download_button(study, f"report-{kind}", label, primary=kind == "report", **query)
        for kind, (label, _, _) in _FILES.items()
    )
    hint = html.Span(
        "One file that opens offline, prints to PDF, and holds no patient rows.", className="muted"
    )
    return ui.card(
        html.Div([report, hint], className="report-files"), html.Div(others, className="report-files")
    )


def _preview(document: Document) -> Component:
    def line(title: str, text: str, size: str = "", tone: str = "neutral") -> Component:
        cells = [
            html.Span(title, className="report-part"),
            html.Span(text),
            html.Span(size, className="muted"),
        ]
        return html.Li(cells, className=f"tone-{tone}")

    def size(part: Part) -> str:
        counts = {
            "figure": sum(chapter.part == part for chapter, _ in document.blocks(Chart)),
            "table": sum(chapter.part == part for chapter, _ in document.blocks(Table)),
        }
        return ", ".join(counted(count, noun) for noun, count in counts.items() if count)

    findings, covers = document.findings, [item.cover for item in checklist(document.findings)]
    items = (
        f"{counted(covers.count('Covered'), 'item')} covered, {covers.count('In part')} in part, and "
        f"{covers.count('Yours to write')} for the authors to write."
    )
    lines = [
        *(
            line(each.title, each.answer.headline, size(each.part), each.answer.tone)
            for each in document.chapters
        ),
        line("Methods", "Written from this study's settings."),
        line("TRIPOD-Cluster", items),
        line(
            "Provenance",
            f"Data fingerprint {findings.provenance.fingerprint[:12]}…, specification, seed, versions.",
        ),
    ]
    paragraphs = [html.P([html.B(f"{heading}. "), text]) for heading, text in methods(findings).items()]
    return ui.card(
        html.P(document.title, className="headline"),
        html.Ul(lines, className="report-contents"),
        ui.fold(
            "report-methods", "Read the methods", html.Div(paragraphs, className="stack"), className="more"
        ),
        title="What it holds",
    )


def _present(findings: Findings, study_id: str) -> list[Component]:
    failures = [
        ui.note(f"“{TITLES[part]}” is left out, and the report says so. {reason}", "caution")
        for part, reason in findings.failures.items()
    ]
    return [*failures, _downloads(open_study(study_id), findings), _preview(Document.of(findings))]


RESULTS = ui.JobPanel(
    compile_report,
    _present,
    ask=_ask,
    inputs=[Input("report-parts", "value"), Input("report-coded", "checked")],
    view=[State("study-id", "data")],
)


def _is_computed(study: ui.Study, part: Part) -> bool:
    job = _JOBS.get(part)
    return bool(job and study.results(job.name).find(job.key(study, _page_request(study, part))))


def layout(study: ui.Study) -> list[Any]:
    """At first the report holds what is quick, and whatever else the user has already run."""
    spec = study.specification
    assert spec.cohort is not None
    quick = set(usual_parts(spec)) - {"development", "external"}
    needs = {part: lacking(part, spec) for part in TITLES}
    chosen = [part for part in TITLES if not needs[part] and (part in quick or _is_computed(study, part))]
    boxes = [
        dmc.Checkbox(
            label=title,
            value=part,
            disabled=bool(needs[part]) or part == "patients",
            description=f"Needs {needs[part]}"
            if needs[part]
            else "In every report"
            if part == "patients"
            else None,
        )
        for part, title in TITLES.items()
    ]
    coded = dmc.Switch(
        id="report-coded",
        label="Hide center names",
        description="They become C01, C02 and so on, in every export and on this study's pages.",
        checked=spec.cohort.code_centers,
        disabled=spec.cohort.center is None or (_is_coded(study) and not study.writable),
    )
    parts = dmc.CheckboxGroup(
        html.Div(boxes, className="report-boxes"), id="report-parts", label="Parts", value=chosen
    )
    return [ui.with_sidebar([ui.controls(parts), ui.controls(coded)], RESULTS.layout())]


PAGE = ui.Page("report", "Report", "Everything in one document, ready to send or to print.", 70, layout)
