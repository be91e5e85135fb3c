"""The checks of a developed model's assumptions."""

from centerwise.development.checks import Checks
from centerwise.development.results import Development
from centerwise.figures.development import residual_figure
from centerwise.figures.hazards import schoenfeld_figure
from centerwise.formatting import decimal
from centerwise.report.blocks import Block, Chart, Note, Section, Table
from centerwise.report.development_cells import fixed, p_cell
from centerwise.report.prose import series
from centerwise.report.wording import p_text

MOST_CHARTS = 8
UNDUE = 0.5
"""A change in a coefficient, in standard errors, that is too much for one patient."""


def check_sections(result: Development) -> tuple[Section, ...]:
    """A verdict on each assumption, then the evidence."""
    checks = result.checks
    if checks is None:
        return ()
    hazards, clock = checks.hazards, result.model.log_time
    verdicts = [
        *_linearity(checks),
        _proportionality(checks, clock.label if clock else None),
        _influence(checks),
    ]
    if result.model.imputations:
        verdicts.append(Note("These checks use the first of the imputed data sets."))
    residuals: list[Block] = [
        Chart(
            f"development-residuals-{number}",
            f"Residuals by {each.label}",
            "Points should scatter about 0. Above it, patients have more events than the model expects."
            + (f" Test for a bend: {p_text(each.bend.p)}." if each.bend else ""),
            residual_figure(each),
        )
        for number, each in enumerate(
            sorted(checks.residuals, key=lambda each: each.bend.p if each.bend else 1)[:MOST_CHARTS]
        )
    ]
    tests = [(term.name, term.test) for term in hazards.terms] + [("All terms", hazards.overall)]
    over_time: list[Block] = [
        Table(
            "development-hazards",
            "Tests of proportional hazards",
            ("Term", "χ²", "df", "p"),
            tuple((name, fixed(test.statistic, 2), test.df, p_cell(test.p)) for name, test in tests),
            "Grambsch and Therneau's score tests, on the Kaplan-Meier time scale"
            + (", of the model without its term in log time." if clock else "."),
        )
    ]
    over_time += [
        Chart(
            f"development-schoenfeld-{number}",
            f"{term.name} over time",
            "Under proportional hazards the trend follows the dashed line.",
            schoenfeld_figure(term, result.plan.unit),
        )
        for number, term in enumerate(sorted(hazards.terms, key=lambda term: term.test.p)[:MOST_CHARTS])
    ]
    influential = Table(
        "development-influence",
        "The patients with the most say",
        ("Data row", "Coefficient moved most", "By, in standard errors"),
        tuple((str(each.row), each.name, fixed(each.change, 2)) for each in checks.influential),
        "Rows count from 1, below the header. Check these values for errors, but drop nobody for being unusual.",
    )
    return (
        Section("Do the model's assumptions hold?", tuple(verdicts)),
        Section("Martingale residuals", tuple(residuals), technical=True),
        Section("Proportional hazards", tuple(over_time), technical=True),
        Section("Influential patients", (influential,), technical=True),
    )


def _linearity(checks: Checks) -> list[Note]:
    tested = {each.label: each.bend.p for each in checks.residuals if each.bend}
    if bent := [f"{label} ({p_text(p)})" for label, p in tested.items() if p * len(tested) < 0.05]:
        return [
            Note(
                f"Form: the model misses a bend in {series(bent)}. Try a spline, or let AIC choose.",
                "caution",
            )
        ]
    return [Note("Form: a spline would not clearly improve any number's fit.", "good")] if tested else []


def _proportionality(checks: Checks, timed: str | None) -> Note:
    terms = [term for term in checks.hazards.terms if term.name != timed]
    if changing := [
        f"{term.name} ({p_text(term.test.p)})" for term in terms if term.test.p * len(terms) < 0.05
    ]:
        return Note(
            f"Proportional hazards: the effect changes over time for {series(changing)}. The model gives its "
            "average over follow-up. Consider a term in log time, or strata.",
            "caution",
        )
    return Note(
        f"Proportional hazards: no {'other ' if timed else ''}effect clearly changes over time.", "good"
    )


def _influence(checks: Checks) -> Note:
    most = checks.influential[0]
    size = decimal(abs(most.change))
    if abs(most.change) > UNDUE:
        return Note(
            f"Influence: the patient in row {most.row} moves the coefficient of {most.name} by {size} standard errors.",
            "caution",
        )
    return Note(f"Influence: no patient moves a coefficient by more than {size} standard errors.", "good")
