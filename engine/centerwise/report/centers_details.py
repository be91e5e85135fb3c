"""The numbers behind the answer across centers, for a statistician."""

import numpy as np

from centerwise.analysis.centers import Details, Validation
from centerwise.figures.hazards import schoenfeld_figure
from centerwise.formatting import decimal, p_value, ratio, ratio_estimate, ratio_range
from centerwise.posterior.priors import EXPONENTIAL
from centerwise.report.blocks import Block, Chart, Number, Section, Table
from centerwise.values import Estimate


def detail_sections(result: Validation, details: Details) -> tuple[Section, ...]:
    """The estimates, each center's row, and the check of proportional hazards."""
    tables = tuple(_centers_table(result, details, term) for term in range(len(result.terms)))
    return (
        Section("Estimates and moments", _estimates(result), technical=True),
        Section("Table of centers", tables, technical=True),
        Section("Proportional hazards", _hazards(result, details), technical=True),
    )


def variance_names(result: Validation) -> list[str]:
    """What to call each variance."""
    effect = "Treatment" if result.wording.treatment else "Index"
    if len(result.terms) == 1:
        return ["Center variance σ₀²", f"{effect}-by-center variance σ₁²"]
    return ["Center variance σ₀²", *(f"Variance of {term.name}" for term in result.terms)]


def _number(value: float | None, digits: int = 4) -> Number:
    return Number(value, decimal(value, digits))


def _ratio(estimate: Estimate) -> Number:
    return Number(estimate.value, ratio_estimate(estimate))


def _estimates(result: Validation) -> tuple[Block, ...]:
    fit, names, posterior = result.fit, variance_names(result), result.posterior
    se = np.sqrt(np.diag(fit.covariance))
    criterion = "the paper's criterion" if result.options.criterion == "legrand" else "coxme's criterion"

    def between(interval: tuple[float, float]) -> str:
        return " to ".join(decimal(end, 4) for end in interval)

    return (
        Table(
            "coefficients",
            "The paper's model at its mode",
            ("Term", "Log hazard ratio", "Standard error", "Hazard ratio (95% interval)"),
            tuple(
                (name, _number(fit.coefficients[at]), _number(se[at]), _ratio(fit.hazard_ratio(at)))
                for at, name in enumerate(fit.names)
            ),
            f"Independent center effects, {result.options.ties.capitalize()}'s ties, {criterion}.",
        ),
        Table(
            "variances",
            "The variances",
            (
                "Variance",
                "Estimate",
                "Posterior median",
                "95% interval, equal tails",
                "95% interval, shortest",
            ),
            tuple(
                (
                    name,
                    _number(estimate),
                    _number(each.median),
                    between(each.interval),
                    between(each.shortest),
                )
                for name, estimate, each in zip(names, fit.variances, posterior.marginals, strict=True)
            ),
            f"The estimate is the mode under the flat prior. The posterior's prior is {posterior.prior}, with "
            f"{result.informative_centers:,} informative centers of {result.centers:,}.",
        ),
        Table(
            "moments",
            "Posterior moments",
            ("Variance", "Method", "Mean", "Standard deviation", "Skewness"),
            tuple(
                (name, method, _number(moments.mean), _number(moments.sd), _number(moments.skewness, 2))
                for name, marginal in zip(names, posterior.marginals, strict=True)
                for method, moments in (("Grid", marginal), ("Gauss-Hermite", marginal.gauss_hermite))
            ),
            "A dash is a moment that does not exist under the flat prior."
            * (posterior.marginals[0].skewness is None),
        ),
        Table(
            "correlated",
            "The model with correlated effects, behind the answer",
            (
                "Term",
                "Average center",
                "New center",
                "SD of baseline",
                "SD of log hazard ratio",
                "Correlation",
            ),
            tuple(
                (
                    term.name,
                    _ratio(new.average),
                    _ratio(Estimate(value=new.hr_median, interval=new.hr_interval)),
                    *(_number(new.center_sd, 3), _number(new.index_sd, 3), _number(new.correlation, 2)),
                )
                for term, new in zip(result.terms, result.new_center, strict=True)
            ),
            f"Posterior medians with 95% intervals, then posterior means. The prior is {EXPONENTIAL.name}, and "
            "uniform on their correlation.",
        ),
    )


def _centers_table(result: Validation, details: Details, term: int) -> Table:
    observed, fit = details.observed[term], result.fit
    columns = (observed.hazard_ratio, observed.baseline_risk)

    def row(at: int) -> tuple[str | int | Number, ...]:
        paper = Estimate.from_log(
            fit.coefficients[term] + fit.effects[at, term + 1], fit.effect_se[at, term + 1]
        )
        return (
            *(result.center_labels[at], int(observed.patients[at]), int(observed.events[at])),
            *(Number(c[1, at], f"{ratio(c[1, at])} ({ratio_range((c[0, at], c[2, at]))})") for c in columns),
            *(_ratio(paper), _ratio(Estimate.from_log(fit.effects[at, 0], fit.effect_se[at, 0]))),
        )

    return Table(
        f"centers-{term}",
        f"Each center: {result.terms[term].name}",
        (
            "Center",
            "Patients",
            "Events",
            "Hazard ratio",
            "Baseline risk",
            "Paper's hazard ratio",
            "Paper's baseline risk",
        ),
        tuple(map(row, range(result.centers))),
        "With 95% intervals. The paper's model takes its estimated variances as known, "
        "so its intervals are too narrow.",
    )


def _hazards(result: Validation, details: Details) -> tuple[Block, ...]:
    hazards = details.hazards
    tests = [(term.name, term.test) for term in hazards.terms]
    table = Table(
        "hazards",
        "Tests of proportional hazards",
        ("Term", "χ²", "df", "p"),
        tuple(
            (name, _number(test.statistic, 2), test.df, Number(test.p, p_value(test.p)))
            for name, test in tests + [("All terms", hazards.overall)] * (len(tests) > 1)
        ),
        "Score tests on the Kaplan-Meier time scale, with the predicted center effects held fixed.",
    )
    reading = "If the hazard ratio is constant over time, the dashed line stays within the band."
    return (
        table,
        *(
            Chart(f"schoenfeld-{at}", term.name, reading, schoenfeld_figure(term, result.wording.unit))
            for at, term in enumerate(hazards.terms)
        ),
    )
