"""Which items of TRIPOD-Cluster a report covers, and which are left to the authors.

The numbering is that of Debray et al., BMJ 2023;380:e071018, Table 3. The topics are paraphrased.
"""

from dataclasses import dataclass
from typing import Literal

from centerwise.analysis.findings import Findings
from centerwise.analysis.parts import TITLES, Part

SOURCE = "Debray et al., BMJ 2023;380:e071018"

Cover = Literal["Covered", "In part", "Yours to write", "Does not apply"]


@dataclass(frozen=True)
class Item:
    """An item, where the report answers it, and what the authors must add."""

    number: str
    topic: str
    where: str = ""
    todo: str = ""
    applies: bool = True

    @property
    def cover(self) -> Cover:
        """How far the report answers it."""
        if not self.applies:
            return "Does not apply"
        return "Yours to write" if not self.where else "In part" if self.todo else "Covered"


def checklist(findings: Findings) -> tuple[Item, ...]:
    """Every item, judged by the results that this report holds."""
    performance, development = findings.performance, findings.development

    def held(*parts: Part) -> str:
        return ", ".join(TITLES[part] for part in parts if part in findings.parts)

    def methods(done: object) -> str:
        return "Methods" if done else ""

    validated = bool(held("groups", "centers", "performance", "external"))
    measured = held("performance", "development", "external")
    by_center: list[Part] = []
    by_center += ["performance"] * bool(performance and performance.centers)
    by_center += ["development"] * bool(development and development.by_center)
    predicted = findings.external or (performance and performance.calibration)
    updated = bool(performance and performance.recalibration)
    modifiers = "development" if development and development.modifiers else "sensitivity"
    varied = held(*dict.fromkeys(("sensitivity", modifiers)))  # type: ignore[arg-type]
    parameters = findings.centers or (development and development.frailty)
    return (
        Item("1", "Title"),
        Item("2", "Abstract", "Summary", "Objectives, setting, data source and conclusions."),
        Item("3a", "Medical context and rationale"),
        Item("3b", "Objectives"),
        Item("4a", "Eligibility", "Methods", "The study's own criteria for patients and for centers."),
        Item("4b", "Origin and collection of the data"),
        Item("5", "Sample size", held("development"), "How the size came about."),
        Item("6a", "Outcome", "Methods", "Its clinical definition, and how and when it was assessed."),
        Item("6b", "Predictors", methods(validated or development), "How and when each was measured."),
        Item(
            "7a",
            "Preparation of the data",
            "Patients",
            "Cleaning, harmonization and linkage done beforehand.",
        ),
        Item("7b", "Method of assessing each cluster's risk of bias"),
        Item("7c", "Differences from the development data", applies=validated),
        Item("7d", "Missing data", "Methods"),
        Item("8a", "Handling of predictors", methods(validated or development)),
        Item("8b", "Model, model building and validation", methods(validated or development)),
        Item("8c", "Handling of heterogeneity in model parameters", methods(parameters)),
        Item("8d", "How predictions were calculated", methods(predicted), applies=validated),
        Item("8e", "Measures of performance", methods(measured)),
        Item("8f", "Handling of heterogeneity in performance", methods(by_center)),
        Item("8g", "Method of model updating", "Methods", "Whether the update is adopted.", updated),
        Item(
            "9",
            "Planned subgroup and sensitivity analyses",
            methods(varied),
            "Which were planned in advance.",
        ),
        Item("10a", "Flow of clusters and patients", "Patients", "Those excluded before the file was made."),
        Item(
            "10b",
            "Characteristics, overall and by cluster",
            "Patients",
            "Key dates, treatments, predictors by center.",
        ),
        Item("10c", "Comparison with the development data", applies=validated),
        Item("11", "Each cluster's risk of bias"),
        Item("12a", "Heterogeneity that shaped the model", applies=bool(development)),
        Item(
            "12b",
            "The final model, and how to use it",
            held("development") if development and development.selected else "",
        ),
        Item(
            "13a",
            "Performance, overall and by cluster",
            measured,
            "" if by_center else "Performance in each cluster.",
        ),
        Item("13b", "Heterogeneity in performance", held("centers", *by_center)),
        Item(
            "14",
            "Results of model updating",
            "Performance",
            "The updated model's performance by cluster.",
            updated,
        ),
        Item("15", "Results of subgroup and sensitivity analyses", varied),
        Item("16a", "Interpretation"),
        Item("16b", "Comparison with earlier performance", applies=validated),
        Item("16c", "Strengths and limitations"),
        Item("17", "Use of the model, and future research"),
        Item("18", "Supplementary resources", "Provenance", "Where the protocol and the data can be had."),
        Item("19", "Funding"),
    )
