"""A developed model's validation: by the bootstrap, and on patients held out."""

from centerwise.data.timeline import time_words
from centerwise.development.holdout import Tested
from centerwise.development.optimism import Optimism
from centerwise.development.results import Development
from centerwise.figures.development import corrected_calibration_figure, stability_figure
from centerwise.formatting import (
    NOT_AVAILABLE,
    counted,
    decimal_estimate,
    percent,
)
from centerwise.performance.discrimination import Measure
from centerwise.report.blocks import Block, Chart, Note, Number, Section, Table
from centerwise.report.development_cells import fixed, ratio_cell
from centerwise.report.performance import assessment_sections

_SETTINGS = {
    "patients": ("Corrected for optimism", "patients"),
    "new_centers": ("At a new center", "whole centers; the score leaves out the center's effect"),
    "known_centers": (
        "At this study's centers",
        "patients within their centers; the score holds the center's effect",
    ),
}


def validation_cautions(result: Development) -> list[Note]:
    """Resamples that failed, and validations that could not be done."""
    notes = [Note(text, "caution") for text in result.unfinished]
    counts = [
        (each.failures, f"of {each.resamples:,} resamples")
        for each in (result.validation, result.known_centers)
        if each
    ]
    counts += [
        (each.failures, "of the held-out fits")
        for each in (result.cross_validation, result.by_center)
        if each
    ]
    for failures, among in counts:
        if failures:
            text = f"{sum(failures.values()):,} {among} could not be fitted, and are not in the figures. Most often: "
            notes.append(Note(text + next(iter(failures)), "caution"))
    return notes


def validation_sections(result: Development) -> tuple[Section, ...]:
    """Every internal validation that was asked for."""
    when, blocks = time_words(result.plan.horizon, result.plan.unit), list[Block]()
    both = [each for each in (result.validation, result.known_centers) if each]
    blocks += [_optimism_table(each) for each in both]
    net = " Risks are cumulative incidences, which allow for the competing events." * result.plan.competing
    specific = " C and the slope are cause-specific." * result.plan.competing
    for each in both:
        if len(each.calibration) > 1:
            title = f"Calibration at {when}" + (
                f", {_SETTINGS[each.setting][0].lower()}" if result.frailty else ""
            )
            reading = f"Each point is a group of patients. On the diagonal, predicted risks come true.{net}"
            figure = corrected_calibration_figure(each.calibration, when)
            blocks.append(Chart(f"development-calibration-{each.setting}", title, reading, figure))
    if result.validation and result.plan.spec.selection.direction != "none":
        reading = (
            "Terms kept by only some resamples owe their place partly to chance. "
            f"{percent(result.validation.same_terms)} of them chose exactly this model."
        )
        figure = stability_figure(result.validation.stability, result.selected)
        blocks.append(Chart("development-kept", "How often each term was chosen", reading, figure))
    asked = result.plan.spec.validation
    held = {
        f"Split sample, {percent(asked.holdout)} held out": result.split_sample,
        f"{asked.folds}-fold cross-validation": result.cross_validation,
    }
    if tested := {name: each for name, each in held.items() if each}:
        note = (
            "The whole procedure was run again without these patients. A single split is the noisiest method."
        )
        note += specific + net
        blocks.append(tested_table("development-held-out", "On patients held out", tested, when, note))
    return Section("Validation: how well will it do in new patients?", tuple(blocks)), *_by_center(result)


def _optimism_table(optimism: Optimism) -> Table:
    title, resampled = _SETTINGS[optimism.setting]
    measures = {
        "Harrell's C": optimism.c_index,
        "Somers' Dxy": optimism.dxy,
        "Calibration slope": optimism.slope,
        "Nagelkerke's R²": optimism.r_squared,
    }
    note = (
        f"{counted(optimism.resamples - sum(optimism.failures.values()), 'bootstrap resample')} of {resampled}. Each "
        "repeats every step that saw the outcome. Optimism is how much better a resample's model does on that "
        "resample than on the original patients."
    )
    if optimism.frailty_variance and optimism.setting == "new_centers":
        variance = decimal_estimate(optimism.frailty_variance, 3)
        note += (
            " Even the apparent slope is not 1 here, since differences between centers dilute the score. "
            f"The frailty's variance, with the central 95% of the resamples: {variance}."
        )
    return Table(
        f"development-optimism-{optimism.setting}",
        title,
        (
            "Measure",
            "Apparent",
            "On the resample",
            "On the original",
            "Optimism",
            "Corrected",
            "Monte Carlo error",
        ),
        tuple(
            (
                name,
                *map(fixed, (each.apparent, each.training, each.test, each.optimism, each.corrected)),
                fixed(each.error, 4),
            )
            for name, each in measures.items()
            if each
        ),
        note,
    )


def _measure(measure: Measure | None, digits: int) -> Number:
    return (
        Number(measure.value, decimal_estimate(measure.estimate, digits))
        if measure
        else Number(None, NOT_AVAILABLE)
    )


def tested_table(key: str, title: str, tested: dict[str, Tested], when: str, note: str) -> Table:
    """A row for each way in which the model met new patients."""
    return Table(
        key,
        title,
        ("Method", "Events", "Harrell's C", f"Uno's C to {when}", "Calibration slope", "Observed / expected"),
        tuple(
            (
                name,
                each.events,
                _measure(each.c_index, 3),
                _measure(each.uno, 3),
                _measure(each.slope, 2),
                ratio_cell(each.calibration.ratio if each.calibration else None),
            )
            for name, each in tested.items()
        ),
        f"Intervals are 95%. {note}",
    )


def _by_center(result: Development) -> tuple[Section, ...]:
    if result.by_center is None:
        return ()
    members, centers = result.by_center.members, result.by_center.assessment.centers
    first, *rest = assessment_sections(
        result.by_center.assessment, "the model", result.plan.unit, "development-iecv"
    )
    method = Note(
        f"Internal-external cross-validation: the whole procedure was run without each of {len(members):,} centers "
        f"in turn, and tested there. Centers with fewer than {result.plan.spec.validation.least_events} events "
        "were joined, and each group counts as one center."
    )
    joined = zip(centers.labels, members, strict=True) if centers else ()
    rows = tuple((label, ", ".join(names)) for label, names in joined if len(names) > 1)
    groups = Table("development-iecv-groups", "Centers that were joined", ("Group", "Centers"), rows)
    details = (*(block for section in rest for block in section.blocks), *[groups] * bool(rows))
    return Section("Leaving out each center", (*first.blocks, method)), Section(
        "Each center left out", details, technical=True
    )
