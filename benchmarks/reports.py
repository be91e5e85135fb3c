"""The time to make each export, and its size, on the simulated bladder trial (2,501 patients, 63 centers)."""

import centerwise as cw
from benchmarks.harness import measure, seconds
from centerwise.analysis.examples import example_specification
from centerwise.report.document import Document
from centerwise.report.sheets import csv_archive, workbook
from centerwise.report.webpage import webpage


def run():
    table, specification = cw.example("bladder"), example_specification("bladder")
    findings = cw.write_report(table, None, specification)
    measure("The report's analyses", seconds(lambda: cw.write_report(table, None, specification)))
    for name, make in (("HTML report", webpage), ("Excel workbook", workbook), ("CSV archive", csv_archive)):
        measure(
            f"{name}, from finished results", seconds(lambda make=make: make(Document.of(findings))), most=0.5
        )
        measure(f"{name}, size", len(make(Document.of(findings))) / 1e6, "MB")
