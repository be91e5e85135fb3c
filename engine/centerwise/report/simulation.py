"""A simulation study in words, figures and tables."""

import math

from centerwise.analysis.simulation import AGREEMENT, ENOUGH_POWER, Estimates, Simulation
from centerwise.figures.simulation import (
    NAMES,
    agreement_figure,
    estimates_figure,
    power_figure,
    printed_figure,
    setting_name,
)
from centerwise.formatting import counted, decimal, percent, percent_estimate, ratio, ratio_range
from centerwise.report.blocks import Answer, Chart, Note, Number, Section, Stat, Table, Tone
from centerwise.simulation.planning import center_ratios, event_shares
from centerwise.simulation.specification import Design
from centerwise.simulation.summaries import PARAMETERS, STATISTICS

_ERRORS = (
    "± is the Monte Carlo standard error. Model SD is the median of the SDs that the model itself gives."
)


def describe_design(design: Design) -> str:
    """What the numbers of a design mean for its patients and centers."""
    events, average = round(design.patients * event_shares(design).sum()), ratio(math.exp(design.log_hr))
    spread = f"The true hazard ratio is {average} at every center."
    if design.index_variance:
        ends = ratio_range(center_ratios(design.log_hr, design.index_variance))
        spread = f"The true hazard ratio averages {average}, and runs from {ends} over 95% of centers."
    return (
        f"{counted(design.patients, 'patient')} at {counted(len(design.center_sizes), 'center')}, with about "
        f"{counted(events, 'event')}. {spread}"
    )


def _with_error(found: Estimates, statistic: str) -> Number:
    value = getattr(found, statistic)
    return Number(value, f"{decimal(value, 4)} ± {decimal(getattr(found.monte_carlo_se, statistic), 4)}")


def _printed(found: Estimates, statistic: str) -> Number:
    value = found.printed.get(statistic)
    return Number(value, decimal(value, 4))


def _trials(result: Simulation) -> Stat:
    so_far = (
        f"so far, of {result.options.replicates:,}; " if result.replicates < result.options.replicates else ""
    )
    label = "Simulated trials a setting" if result.options.paper else "Simulated trials"
    return Stat(label, f"{result.replicates:,}", f"{so_far}seed {result.options.seed}")


def _paper_sections(result: Simulation) -> tuple[Section, ...]:
    cells = [
        (setting, parameter, statistic, distance)
        for setting in result.settings
        for parameter, found in setting.estimates.items()
        for statistic, distance in found.difference.items()
    ]
    apart = [cell for cell in cells if abs(cell[3]) > AGREEMENT]
    worst = [max(abs(each.estimates[parameter].bias) for each in result.settings) for parameter in PARAMETERS]
    details = [
        f"A cell agrees when the two studies are within {AGREEMENT:g} Monte Carlo standard errors of each "
        f"other. {len(result.settings) * len(PARAMETERS) * len(STATISTICS) - len(cells)} cells of the last "
        "block cannot be read in our copy. The paper's p is read as the share of the poor group."
    ]
    if result.replicates < 100:
        details.append("With so few trials the errors are themselves rough, and so is this count.")
    answer = Answer(
        "So far, " * (result.replicates < result.options.replicates)
        + f"{len(cells) - len(apart)} of the {len(cells)} legible cells of the paper's Table 4 are reproduced.",
        tuple(details),
        (
            _trials(result),
            Stat(
                "Largest bias, log hazard ratio",
                decimal(worst[0], 3),
                f"over {len(result.settings)} settings",
            ),
            Stat("Largest bias, either variance", decimal(max(worst[1:]), 3), "true values 0 to 0.08"),
            Stat("Trials that could not be fitted", f"{sum(each.failed for each in result.settings):,}"),
        ),
    )
    reading = "Points near the dotted line agree. Bars are one Monte Carlo error; an outlined point differs."
    charts = [
        Chart(
            f"lab-{name}",
            NAMES[name] + " less the truth" * (name == "median"),
            reading,
            printed_figure(result, name),
        )
        for name in STATISTICS
    ]
    tiles = Chart(
        "lab-agreement",
        "Table 4, cell by cell",
        "Each tile has the simulated value above the printed one. Gray tiles agree; in blue ones ours is "
        "lower, and in orange ones higher. σ₀² is the center variance and σ₁² the index variance.",
        agreement_figure(result),
        wide=True,
    )
    differing = Table(
        "lab-differing",
        "Cells that are not reproduced",
        ("Setting", "Parameter", "Statistic", "Simulated", "Printed"),
        tuple(
            (
                setting_name(each),
                NAMES[p],
                NAMES[s],
                _with_error(each.estimates[p], s),
                _printed(each.estimates[p], s),
            )
            for each, p, s, _ in apart
        ),
    )
    tables = [
        Table(
            f"lab-table-{parameter}",
            NAMES[parameter],
            ("Setting", *(title for name in STATISTICS for title in (NAMES[name], "Printed"))),
            tuple(
                (
                    setting_name(each),
                    *(
                        cell(each.estimates[parameter], s)
                        for s in STATISTICS
                        for cell in (_with_error, _printed)
                    ),
                )
                for each in result.settings
            ),
            _ERRORS,
        )
        for parameter in PARAMETERS
    ]
    return (
        Section("", (answer, *charts, tiles)),
        Section(
            "Every figure, with its Monte Carlo error", (*tables, *[differing] * bool(apart)), technical=True
        ),
    )


def _verdict(result: Simulation) -> tuple[str, Tone]:
    chance, share = result.detected.value, percent(result.detected.value)
    if result.replicates < result.options.replicates:
        return f"So far, {share} of {counted(result.replicates, 'trial')} report heterogeneity.", "neutral"
    if not result.options.design.index_variance:
        return (
            f"There is no heterogeneity to detect, and {share} of such trials would report some.",
            "neutral",
        )
    if chance >= ENOUGH_POWER:
        return f"Yes: {share} of trials like this would detect heterogeneity of this size.", "good"
    if chance >= 0.5:
        return (
            f"Not reliably: {share} of trials like this would detect heterogeneity of this size.",
            "caution",
        )
    return f"Probably not: only {share} of trials like this would detect heterogeneity of this size.", "bad"


def _own_answer(result: Simulation) -> Answer:
    design, detectable, (headline, tone) = result.options.design, result.detectable, _verdict(result)
    if detectable is None:
        reach = f"No index variance up to {result.power[-1].index_variance:g} is detected 4 times in 5."
    else:
        reach = (
            "For 4 trials in 5 to detect it, the hazard ratio must run from about "
            f"{ratio_range(center_ratios(design.log_hr, detectable))}, an index variance of {detectable:.2g}."
        )
    finished = result.replicates == result.options.replicates
    details = [describe_design(design), *[reach] * finished]
    zeros = percent((result.draws[:, PARAMETERS.index("index_variance")] == 0).mean())
    if finished and design.index_variance and result.detected.value < ENOUGH_POWER:
        details.append(
            "So if a trial like this finds no heterogeneity, that does not show that there is none."
        )
    interval = " to ".join(percent(end) for end in result.detected.interval)
    stats = (
        Stat("Chance of detection", percent(result.detected.value), f"95% interval {interval}"),
        Stat("False alarms", percent(result.power[0].detected.value), "when all centers are alike"),
        Stat("Index variance estimated as 0", zeros, "of trials"),
        _trials(result),
    )
    return Answer(headline, tuple(details), stats, tone)


def _own_sections(result: Simulation) -> tuple[Section, ...]:
    design, (setting,) = result.options.design, result.settings
    cautions = {
        f"{setting.failed:,} of {result.replicates:,} trials had too few events to be fitted. They count as "
        "detecting nothing, and are left out of the estimates.": setting.failed,
        "These trials have correlated effects, but the paper's model and its test assume independent ones. Its "
        "variances are then biased, and a negative correlation can hide the heterogeneity.": design.correlation,
    }
    charts = (
        Chart(
            "lab-power",
            "How much heterogeneity would be detected?",
            "The share of trials in which a likelihood ratio test finds, at the 5% level, that the hazard "
            "ratio varies between centers. The band is the Monte Carlo error; the dotted lines are at 5% "
            "and 80%.",
            power_figure(result),
            wide=True,
        ),
        *(
            Chart(
                f"lab-{name}",
                f"Estimates of the {NAMES[name].lower()}",
                reading,
                estimates_figure(result, name),
            )
            for name, reading in (
                (
                    "index_variance",
                    "How much the hazard ratio seems to vary between centers, trial by trial.",
                ),
                (
                    "center_variance",
                    "How much the baseline risk seems to vary between centers, trial by trial.",
                ),
            )
        ),
    )
    estimates = Table(
        "lab-estimates",
        "The estimates over all trials",
        ("Parameter", "Truth", *(NAMES[name] for name in STATISTICS)),
        tuple(
            (
                NAMES[name],
                Number(found.truth, decimal(found.truth, 4)),
                *(_with_error(found, s) for s in STATISTICS),
            )
            for name, found in setting.estimates.items()
        ),
        _ERRORS,
    )
    power = Table(
        "lab-detection",
        "Detection by size of heterogeneity",
        ("Hazard ratios of 95% of centers", "Index variance", "Detected (95% interval)"),
        tuple(
            (
                ratio_range(center_ratios(design.log_hr, each.index_variance)),
                Number(each.index_variance, f"{each.index_variance:g}"),
                Number(each.detected.value, percent_estimate(each.detected, 0)),
            )
            for each in result.power
        ),
    )
    notes = (Note(text, "caution") for text, applies in cautions.items() if applies)
    return (
        Section("", (_own_answer(result), *notes, *charts)),
        Section("Bias, precision and power", (estimates, power), technical=True),
    )


def simulation_sections(result: Simulation) -> tuple[Section, ...]:
    """The answer, the figures and the tables of either kind of study."""
    return _paper_sections(result) if result.options.paper else _own_sections(result)
