"""A trial with named centers, and the exports of a report as text."""

import contextlib
import io
import zipfile
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from centerwise.report.document import Document, saved_of, script_of
from centerwise.report.sheets import csv_archive, workbook
from centerwise.report.webpage import webpage

HOSPITALS = ("Zwolle Isala", "Quimper", "Uppsala", "St. Olav's", "Tübingen", "Wrocław", "Ljubljana", "Aarhus")
COLUMNS = {"time": "years", "event": "died", "center": "site", "index": "score"}


def named_trial(patients=480):
    """Simulated patients at centers of unequal sizes."""
    rng = np.random.default_rng(7)
    site = rng.choice(len(HOSPITALS), patients, p=np.arange(12, 4, -1) / 68)
    score, age = rng.integers(0, 6, patients), rng.normal(62, 9, patients).round()
    time = rng.exponential(6 / np.exp(0.3 * score + 0.02 * (age - 62) + rng.normal(0, 0.3, 8)[site]))
    return pd.DataFrame(
        {
            "patient_id": [f"PT-{number:05}" for number in range(patients)],
            "site": np.array(HOSPITALS)[site],
            "years": np.minimum(time, 5).round(3),
            "died": (time < 5).astype(int),
            "score": score,
            "age": age,
            "stage": rng.choice(["I", "II", "III"], patients),
        }
    )


class Report(HTMLParser):
    """A report's text outside its scripts, its elements, and each of its tables as rows of text."""

    def __init__(self, source):
        super().__init__()
        self.text, self.elements, self.tables, self.scripts, self.code, self._inside = (
            "",
            [],
            [],
            [],
            [],
            None,
        )
        self.feed(source.decode() if isinstance(source, bytes) else source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self._inside = tag
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        if self._inside == "script":
            self.scripts.append(data)
        elif self._inside != "style":
            self.text += data
        if self._inside in ("td", "th"):
            self.tables[-1][-1][-1] += data
        elif self._inside == "pre":
            self.code.append(data)


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def every_export(findings):
    """All that leaves the building, but for plotly.js."""
    document = Document.of(findings)
    report = Report(webpage(document))
    return {
        "report": report.text + report.scripts[0] + repr(report.elements),
        "excel": repr(unzipped(workbook(document))),
        "csv": repr(unzipped(csv_archive(document))),
        "specification": saved_of(findings).to_json(),
        "code": script_of(findings),
    }


def run(code):
    """Execute a script, and return its variables and what it printed."""
    variables = {}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, variables)
    return variables, printed.getvalue()
