"""Any result as the sections that its page shows, and those sections as they may be exported."""

import re
from dataclasses import replace
from typing import Any

from centerwise.analysis.centers import Validation
from centerwise.analysis.groups import RiskGroups
from centerwise.analysis.patients import Patients
from centerwise.analysis.performance import Performance
from centerwise.analysis.scan import Scan
from centerwise.analysis.sensitivity import Sensitivity
from centerwise.analysis.simulation import Simulation
from centerwise.development.external import External
from centerwise.development.model import Model
from centerwise.development.results import Development
from centerwise.errors import InputError
from centerwise.formatting import NOT_AVAILABLE
from centerwise.report.blocks import Block, Note, Number, Section, Table
from centerwise.report.calculator_model import model_sections
from centerwise.report.centers import centers_sections
from centerwise.report.description import baseline_sections, center_tables, cohort_answer, flow_table
from centerwise.report.development import development_sections
from centerwise.report.development_external import external_sections
from centerwise.report.groups import groups_sections
from centerwise.report.performance import performance_sections
from centerwise.report.scan import scan_sections
from centerwise.report.sensitivity import sensitivity_sections
from centerwise.report.simulation import simulation_sections

FEWEST_DESCRIBED = 5
"""The follow-up and the groups of a smaller center would be those of its very patients."""


def sections_of(result: Any) -> tuple[Section, ...]:
    """Everything that the dashboard shows of a result."""
    match result:
        case Patients():
            return _patients_sections(result)
        case RiskGroups():
            return groups_sections(result)
        case Scan():
            return scan_sections(result)
        case Validation():
            return centers_sections(result)
        case Sensitivity():
            return sensitivity_sections(result)
        case Performance():
            return performance_sections(result)
        case Development():
            return *development_sections(result), *(model_sections(result.model) if result.selected else ())
        case Model():
            return model_sections(result)
        case Simulation():
            return simulation_sections(result)
        case External():
            return external_sections(result)
    raise InputError(
        f"A {type(result).__name__} has no figures or tables. Give the result of an analysis, such as validate."
    )


def _patients_sections(result: Patients) -> tuple[Section, ...]:
    description = result.description
    return (
        Section("", (cohort_answer(description),)),
        *(baseline_sections(result.baseline) if result.baseline else ()),
        Section("", (flow_table(description.flow), *center_tables(description)), technical=True),
    )


def exported_sections(result: Any) -> tuple[Section, ...]:
    """A result's sections without anything that points to one patient."""
    sections = (
        replace(section, blocks=tuple(filter(None, map(_without_patients, section.blocks))))
        for section in sections_of(result)
    )
    return tuple(section for section in sections if section.blocks)


def _without_patients(block: Block) -> Block | None:
    match block:
        case Table(key="development-influence"):
            return None
        case Table(key="by-center"):
            return _without_small_centers(block)
        case Note():
            return replace(block, text=re.sub(r"the patient in row [\d,]+", "one patient", block.text))
    return block


def _without_small_centers(table: Table) -> Table:
    def withheld(row: tuple[str | int | Number, ...]) -> tuple[str | int | Number, ...]:
        if isinstance(row[1], int) and 0 < row[1] < FEWEST_DESCRIBED:
            return tuple(Number(None, NOT_AVAILABLE) if isinstance(cell, Number) else cell for cell in row)
        return row

    rows = tuple(map(withheld, table.rows))
    note = f" Follow-up and shares are withheld for a center of fewer than {FEWEST_DESCRIBED} patients."
    return table if rows == table.rows else replace(table, rows=rows, note=table.note + note)
