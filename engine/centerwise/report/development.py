"""The Develop a model page: the answer, the model, then its validation and checks."""

import math

from centerwise.development.inference import Coefficient
from centerwise.development.results import Development
from centerwise.development.terms import Component, Numeric
from centerwise.figures.development import effect_figure, forest_figure
from centerwise.formatting import counted, decimal, percent, plain, ratio
from centerwise.report.blocks import Answer, Block, Chart, Note, Number, Section, Stat, Table, Tone
from centerwise.report.development_cells import BLANK, figures, fixed, p_cell, ratio_cell
from centerwise.report.development_checks import check_sections
from centerwise.report.development_plan import events_stat, flow_note, plan_cautions, size_answer, size_table
from centerwise.report.development_selection import modifier_section, selection_section
from centerwise.report.development_validation import validation_cautions, validation_sections
from centerwise.report.missingness import missingness_sections
from centerwise.values import Estimate

MOST_CURVES = 12
WEAK = 0.6


def development_sections(result: Development) -> tuple[Section, ...]:
    """Everything about a developed model but its use at the bedside."""
    plan = result.plan
    opening: tuple[Block, ...] = (
        _answer(result),
        *validation_cautions(result),
        *plan_cautions(plan),
        flow_note(plan.flow, result.events, plan.notes),
    )
    missing = missingness_sections(plan.missing)
    sections = (
        Section("", opening),
        Section("The model", _model(result)),
        Section("Effects of the straight-line terms", _curves(result, straight=True), technical=True),
        *validation_sections(result),
        modifier_section(result),
        *check_sections(result),
        *(Section(each.title, each.blocks + _beside_complete_cases(result)) for each in missing[:1]),
        Section("Coefficients", _coefficients(result), technical=True),
        selection_section(result),
        Section("Sample size", (size_answer(plan), size_table(plan)), technical=True),
        *missing[1:],
    )
    return tuple(section for section in sections if section.blocks)


def _answer(result: Development) -> Answer:
    validation, spec = result.validation, result.plan.spec
    if not result.selected:
        detail = (
            "No candidate predicts the outcome well enough to be kept, so every patient gets the same risk."
        )
        return Answer("Selection kept no predictor.", (detail,), tone="bad")
    kept = len(result.selected)
    terms = Stat(
        "Terms",
        str(kept),
        f"of {kept + len(result.dropped)} candidates" if result.dropped else "all the candidates",
    )
    events = events_stat(result.plan.size)
    factor = result.model.shrinkage
    shrunken = [f"The saved model's coefficients are multiplied by {decimal(factor, 3)}."] * (factor != 1)
    if validation is None or validation.slope is None:
        return Answer(
            f"On the patients it was made from, the model ranks {percent(result.c_index)} of pairs correctly.",
            ("That figure is optimistic: the bootstrap has not corrected it.", *shrunken),
            (
                Stat("Apparent C", decimal(result.c_index, 3), "0.5 is chance, 1 is perfect"),
                Stat("Heuristic shrinkage", decimal(result.heuristic_shrinkage), "1 is no over-fitting"),
                events,
                terms,
            ),
        )
    c, kept_share = validation.c_index, validation.shrinkage
    where = "patients at new centers" if result.frailty else "new patients"
    tone: Tone = "good" if kept_share >= 0.9 else "caution" if kept_share >= 0.7 else "bad"
    verdict = {
        "good": "with little over-fitting",
        "caution": "but it is somewhat over-fitted",
        "bad": "and it is badly over-fitted",
    }[tone]
    details = [
        "Of two patients, C is the chance that the one with the earlier event has the higher score. It goes from "
        f"{decimal(c.apparent, 3)} to {decimal(c.corrected, 3)} once optimism is taken off. About "
        f"{percent(1 - kept_share)} of the spread in the score is over-fitting."
    ]
    if c.corrected < WEAK:
        details.append(
            "The model tells patients apart only weakly: chance alone ranks half of all pairs correctly."
        )
    if result.plan.competing:
        details.append("C and the slope are cause-specific: a competing event ends a patient's comparisons.")
    if result.known_centers:
        known = decimal(result.known_centers.c_index.corrected, 3)
        details.append(f"At this study's own centers, whose effects are known, C is {known}.")
    if spec.shrink:
        details += shrunken
    elif tone != "good":
        details.append(
            "High risks are too high and low risks too low. Shrink the coefficients before the model is used."
        )
    stats = (
        Stat("Corrected C", decimal(c.corrected, 3), "0.5 is chance, 1 is perfect"),
        Stat("Shrinkage factor", decimal(kept_share), "1 is no over-fitting")
        if result.frailty
        else Stat("Calibration slope", decimal(validation.slope.corrected), "corrected; 1 is ideal"),
        events,
        terms,
    )
    headline = f"In {where}, expect the model to rank {percent(c.corrected)} of pairs correctly, {verdict}."
    doubtful = c.corrected < WEAK or sum(validation.failures.values()) > validation.resamples / 10
    return Answer(headline, tuple(details), stats, "caution" if tone == "good" and doubtful else tone)


def _model(result: Development) -> tuple[Block, ...]:
    if not result.terms:
        return ()
    spec = result.plan.spec
    reading = "Right of 1 means a higher hazard. Numbers are compared between their quartiles. Lines are 95% intervals"
    reading += ", which do not allow for selection." if spec.selection.direction != "none" else "."
    if interacting := any(term.form == "interaction" for term in result.terms):
        reading += " A predictor that interacts is shown at the center of the other."
    if clock := result.model.log_time:
        reading += f" The effect of {clock.label} is that at time {plain(clock.origin)}."
    title = "Cause-specific hazard ratios" if result.plan.competing else "Hazard ratios"
    blocks: list[Block] = [
        Chart("development-forest", title, reading, forest_figure(result.terms), wide=True)
    ]
    blocks += _curves(result, straight=False)
    splines = any(term.nonlinear for term in result.terms)
    blocks.append(
        Table(
            "development-terms",
            "Terms",
            ("Term", "Form", "χ²", "df", "p", *["p for non-linearity"] * splines),
            tuple(
                (
                    term.label,
                    term.form,
                    fixed(term.test.statistic, 1),
                    term.test.df,
                    p_cell(term.test.p),
                    *[p_cell(term.nonlinear.p if term.nonlinear else None)] * splines,
                )
                for term in result.terms
            ),
            "Wald tests."
            + " A predictor's test takes in its interactions." * interacting
            + (f" Dropped by selection: {', '.join(result.dropped)}." if result.dropped else ""),
        )
    )
    if frailty := result.frailty:
        # The variance is that of the log hazard for a normal frailty, and of the multiplier for a gamma one.
        sd = math.sqrt(frailty.variance)
        typical = ratio(math.exp(sd) if frailty.distribution == "normal" else 1 + sd)
        blocks.append(
            Note(
                f"The {frailty.distribution} center frailty has variance {decimal(frailty.variance, 3)}: a center one "
                f"standard deviation above the mean has about {typical} times the hazard."
            )
        )
    return tuple(blocks)


def _curves(result: Development, *, straight: bool) -> tuple[Chart, ...]:
    """The effects that are single straight lines, which add little to their hazard ratios, or the rest."""
    linear, charts = {term.label for term in result.terms if term.form == "linear"}, []
    for number, curve in enumerate(result.curves):
        if straight != (curve.label in linear and not any(curve.labels)):
            continue
        if curve.reference is None:
            title, reading = (
                f"Effect of {curve.label} over time",
                "A level line would be proportional hazards.",
            )
        else:
            title = f"Effect of {curve.label}"
            reading = f"Against {curve.label} = {plain(curve.reference)}, all else equal. The band is a 95% interval."
        charts.append(
            Chart(f"development-effect-{number}", title, reading, effect_figure(curve, result.plan.unit))
        )
    return tuple(charts[:MOST_CURVES])


def _per_unit(coefficient: Coefficient) -> Number:
    """A hazard ratio for one unit, which a spline's or a power's column does not have."""
    value, low, high = (
        math.exp(min(each, 700)) for each in (coefficient.estimate.value, *coefficient.estimate.interval)
    )
    return ratio_cell(Estimate(value=value, interval=(low, high)))


def _coefficients(result: Development) -> tuple[Block, ...]:
    model, shrunken = result.model, result.plan.spec.shrink
    terms = model.terms.terms
    bent = {
        name for term in terms if len(term.names) > 1 and term.form != "categorical" for name in term.names
    }
    notes = [
        f"Log-likelihood {decimal(result.loglik)}, AIC {decimal(result.aic)}, heuristic shrinkage "
        f"{decimal(result.heuristic_shrinkage)}; {result.plan.spec.ties.capitalize()}'s ties."
    ]
    notes += [
        f"Knots of {term.label}: {', '.join(f'{knot:.6g}' for knot in term.knots)}."
        for term in terms
        if isinstance(term, Numeric) and term.knots
    ]
    if model.log_time:
        notes.append(f"log(time) is log(t / {plain(model.log_time.origin)}).")
    if result.plan.competing:
        notes.append("Hazard ratios are cause-specific.")
    table = Table(
        "development-coefficients",
        "Coefficients",
        (
            "Column",
            "Coefficient",
            "Standard error",
            "Hazard ratio per unit (95% interval)",
            "p",
            *["Shrunken"] * shrunken,
        ),
        tuple(
            (
                each.name,
                figures(each.estimate.value),
                figures(each.se),
                BLANK if each.name in bent else _per_unit(each),
                p_cell(each.p),
                *[figures(each.estimate.value * model.shrinkage)] * shrunken,
            )
            for each in result.table
        ),
        " ".join(notes),
    )
    components = tuple(
        (term.label, Number(term.explained, percent(term.explained)), column, figures(mean), figures(weight))
        for term in terms
        if isinstance(term, Component)
        for column, mean, weight in zip(term.columns, term.means, term.weights, strict=True)
    )
    columns = ("Component", "Variance explained", "Column", "Mean", "Weight")
    note = "A component is the sum of weight × (value − mean), and has standard deviation 1."
    reduced = Table("development-components", "Principal components", columns, components, note)
    return (*[table] * bool(result.table), *[reduced] * bool(components))


def _beside_complete_cases(result: Development) -> tuple[Block, ...]:
    complete = result.complete_cases
    if complete is None or not result.table:
        return ()
    if complete.failure:
        return (
            Note(
                f"The {counted(complete.patients, 'complete case')} cannot be fitted alone. {complete.failure}"
            ),
        )
    return (
        Table(
            "development-complete-cases",
            "Imputed beside complete cases",
            ("Column", "Imputed", "Its SE", "Missing information", "Complete cases", "Their SE"),
            tuple(
                (
                    ours.name,
                    figures(ours.estimate.value),
                    figures(ours.se),
                    Number(ours.missing_information, percent(ours.missing_information)),
                    figures(theirs.estimate.value),
                    figures(theirs.se),
                )
                for ours, theirs in zip(result.table, complete.coefficients, strict=True)
            ),
            f"Coefficients of the same terms: from {result.model.imputations} imputations of all {result.patients:,} "
            f"patients by Rubin's rules, and from the {complete.patients:,} with no missing predictor "
            f"({counted(complete.events, 'event')}).",
        ),
    )
