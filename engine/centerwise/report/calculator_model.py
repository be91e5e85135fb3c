"""A finished model laid open: its scores, its nomogram and its equation."""

import numpy as np

from centerwise.data.timeline import time_words
from centerwise.development.bedside import Case, Outlook, outlook
from centerwise.development.equation import spreadsheet, written
from centerwise.development.model import Model
from centerwise.development.nomogram import nomogram
from centerwise.errors import InputError
from centerwise.figures.calculator import score_histogram, score_to_risk
from centerwise.figures.nomogram import nomogram_figure
from centerwise.formatting import decimal
from centerwise.report.blocks import Block, Chart, Code, Note, Number, Section, Table


def model_sections(model: Model) -> tuple[Section, ...]:
    """The model as a report shows it, with no one patient in mind."""
    try:
        first, *rest = score_sections(model, outlook(model, Case()), marked=False)
    except InputError as error:
        blocks = (Note(str(error), "caution"), Code("Equation", written(model)))
        first, rest = Section("The risk score", blocks), []
    return Section(first.title, (*simulated_notes(model), *first.blocks)), *rest


def simulated_notes(model: Model) -> list[Note]:
    """The warning that stands above every risk of a model of simulated patients."""
    text = "This model was developed on simulated data. Its risks describe no real patient: do not use them in care."
    return [Note(text, "caution")] * model.simulated


def score_sections(model: Model, question: Outlook, *, marked: bool) -> tuple[Section, ...]:
    """At the question's time, stratum and center. Its patient is pointed out if `marked`."""
    where = (
        f" Drawn where {model.strata.name} is {model.strata.levels[question.stratum]}."
        if model.strata
        else ""
    )
    if model.centers:
        where += " At a new center." if question.center is None else f" At center {question.center}."
    rough = ""
    if model.competing or model.log_time:
        cause = "competing events" if model.competing else "a term in log time"
        rough = f" With {cause}, patients with the same score can differ in risk."
    score = (
        Chart(
            "score-histogram",
            "Risk scores in the study",
            "A score higher by 0.69 means twice the hazard. The few most extreme scores are "
            "in the outer bars.",
            score_histogram(model, question if marked else None),
        ),
        Chart(
            "score-to-risk",
            f"From score to risk by {time_words(question.time, model.unit)}",
            f"Find the score, and read the risk off the curve.{where}{rough}",
            score_to_risk(model, question, marked=marked),
        ),
    )
    sections = [Section("The risk score", score)]
    if scales := nomogram(model, question.values):
        chart = Chart(
            "nomogram",
            "Points for each predictor",
            "Read each predictor’s points off the top ruler, add them, and read down from "
            f"the total.{where}{rough}",
            nomogram_figure(model, scales, question, marked=marked),
            wide=True,
        )
        sections.append(Section("Nomogram", (chart,), technical=True))
    equation: tuple[Block, ...] = (
        Code("Equation", written(model)),
        _baseline_table(model),
        *([_center_table(model)] if model.centers else []),
        Code(
            "The same as a spreadsheet: paste at cell A1, then change the values in column B",
            spreadsheet(model, question),
        ),
    )
    return *sections, Section("The full equation", equation, technical=True)


def _baseline_table(model: Model) -> Table:
    positions = np.searchsorted(model.times, model.landmarks)
    labels = model.strata.levels if model.strata else ("All patients",)
    survivals = [np.exp(-np.cumsum(baseline.hazard)) for baseline in model.event.baselines]
    times = [time_words(time, model.unit) for time in model.landmarks]

    def cell(survival: np.ndarray, k: int) -> Number:
        value = float(survival[k]) if k < len(survival) else None
        return Number(value, decimal(value, 6))

    note = "At a score of zero" + (", were there no competing events." if model.competing else ".")
    if model.strata is None:
        rows = tuple((time, cell(survivals[0], k)) for time, k in zip(times, positions, strict=True))
        return Table("baseline-survival", "Baseline survival", ("Time", "Baseline survival"), rows, note)
    by_stratum: tuple[tuple[str | Number, ...], ...] = tuple(
        (label, *(cell(s, k) for k in positions)) for label, s in zip(labels, survivals, strict=True)
    )
    return Table("baseline-survival", "Baseline survival", (model.strata.name, *times), by_stratum, note)


def _center_table(model: Model) -> Table:
    centers = model.centers
    pairs = zip(centers.labels, centers.effects, strict=True) if centers else ()
    return Table(
        "center-effects-in-equation",
        "Center effects",
        ("Center", "Effect on the log hazard"),
        tuple((label, Number(float(effect), decimal(effect, 6))) for label, effect in pairs),
        "At a new center the risk is averaged over the distribution of these effects, as the "
        "spreadsheet shows.",
    )
