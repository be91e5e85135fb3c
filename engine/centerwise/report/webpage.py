"""A document as one HTML file that needs nothing else, and can reach nothing else."""

import base64
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

import jinja2
from markupsafe import Markup
from pydantic_core import to_json

from centerwise.analysis.parts import TITLES
from centerwise.figures.theme import CONFIG
from centerwise.report.blocks import Block, Chart, Table, cell_text
from centerwise.report.document import Document, saved_of, script_of
from centerwise.report.methods import methods
from centerwise.report.tripod import SOURCE, checklist

PAGE_HEIGHT = 1080
"""The pixels of a figure that fit on a sheet of A4 or Letter with its caption, at the scale of report.css."""


def webpage(document: Document) -> bytes:
    """The report."""
    findings, (scripts, policy) = document.findings, _scripts()
    figures = {chart.key: chart.figure for _, chart in document.blocks(Chart)}
    drawing = {"figures": figures, "config": CONFIG, "simulated": findings.origin.simulated}
    others = [chapter for chapter in document.chapters if chapter is not document.leading]
    cautions = dict.fromkeys(note for chapter in (document.leading, *others) for note in chapter.cautions)
    page = _environment().get_template("report.html")
    return page.render(
        document=document,
        findings=findings,
        others=[chapter for chapter in others if chapter.part != "patients"],
        cautions=cautions,
        missing=[TITLES[part] for part in findings.failures],
        methods=methods(findings),
        checklist=checklist(findings),
        checklist_source=SOURCE,
        script=script_of(findings),
        specification=_compact(saved_of(findings).brief()),
        # "<" occurs only inside JSON strings, where its escape cannot end the script element.
        drawing=Markup(
            to_json(drawing, inf_nan_mode="null", fallback=_plain).decode().replace("<", "\\u003c")
        ),
        scripts=scripts,
        policy=policy,
    ).encode()


def _plain(array: Any) -> Any:
    return array.tolist()


def _compact(value: Any, indent: str = "") -> str:
    """JSON that keeps on one line whatever fits there."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) + len(indent) < 90 or not isinstance(value, dict | list):
        return line
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _compact(each, inner) for each in value) + f"\n{indent}]"
    items = ",\n".join(f"{inner}{json.dumps(key)}: {_compact(each, inner)}" for key, each in value.items())
    return f"{{\n{items}\n{indent}}}"


@cache
def _scripts() -> tuple[tuple[Markup, ...], str]:
    """plotly.js and our own few lines, and a policy that lets those two run and nothing be fetched."""
    sources = (
        files("plotly") / "package_data/plotly.min.js",
        files("centerwise.report") / "templates/report.js",
    )
    scripts = [source.read_text("utf-8") for source in sources]
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    policy = (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'"
    )
    return tuple(map(Markup, scripts)), policy


def _rows(blocks: Iterable[Block]) -> list[list[Block]]:
    """Narrow charts two to a row, and every other block alone."""
    rows = []
    for paired, run in groupby(blocks, lambda block: isinstance(block, Chart) and not block.wide):
        members, width = list(run), 1 + paired
        rows += [members[at : at + width] for at in range(0, len(members), width)]
    return rows


def _letters(table: Table) -> int:
    """About how wide a table is if only its headings wrap."""
    words = ([len(word) for word in name.split()] for name in table.columns)
    return sum(
        2 + max([0, *own, *(len(cell_text(row[at])) for row in table.rows)]) for at, own in enumerate(words)
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("centerwise.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "cell": cell_text,
        "rows": _rows,
        "letters": _letters,
        "fit": lambda height: round(min(1, PAGE_HEIGHT / height), 3),
    }
    return environment
