"""The statistical methods, written from the specification and from what was in fact done."""

from collections.abc import Iterable, Iterator

from centerwise.analysis.centers import Validation
from centerwise.analysis.cohorts import score_in_use
from centerwise.analysis.correction import Correction
from centerwise.analysis.findings import Findings
from centerwise.analysis.groups import RiskGroups
from centerwise.analysis.performance import Performance
from centerwise.analysis.scan import Scan
from centerwise.analysis.sensitivity import Sensitivity
from centerwise.analysis.specification import Specification
from centerwise.data.specification import CohortSpec
from centerwise.data.timeline import time_words
from centerwise.formatting import counted, percent, plain
from centerwise.posterior.priors import EXPONENTIAL
from centerwise.report.development_methods import development_methods, external_methods
from centerwise.report.prose import named, series, ties_method
from centerwise.report.wording import hazard_ratio


def methods(findings: Findings) -> dict[str, str]:
    """A paragraph under each heading."""
    spec, versions = findings.specification, findings.provenance.versions
    paragraphs: dict[str, Iterable[str]] = {"Patients and outcome": _patients(findings)}
    if {"groups", "scan", "centers", "sensitivity", "performance"} & set(findings.parts):
        described = findings.groups or findings.centers
        paragraphs["The index"] = _index(spec, described.wording.correction if described else None)
    if findings.groups:
        paragraphs["Risk groups"] = _groups(findings.groups, spec)
    if findings.scan:
        paragraphs["Search for a cutpoint"] = _scan(findings.scan)
    if findings.centers:
        paragraphs["Variation between centers"] = _centers(findings.centers, spec)
    if findings.sensitivity:
        paragraphs["Sensitivity analyses"] = _sensitivity(findings.sensitivity)
    if findings.performance:
        paragraphs["Performance"] = _performance(findings.performance)
    if findings.development:
        paragraphs |= development_methods(findings.development)
    if findings.external:
        paragraphs["External validation"] = external_methods(findings.external)
    paragraphs["Software"] = [
        f"Intervals are 95%. The analysis used Centerwise {versions['Centerwise']} on Python {versions['Python']}."
    ]
    return {heading: " ".join(sentences) for heading, sentences in paragraphs.items()}


def _cohort(spec: Specification) -> CohortSpec:
    assert spec.cohort is not None
    return spec.cohort


def _patients(findings: Findings) -> Iterator[str]:
    cohort, description = _cohort(findings.specification), findings.patients.description
    outcome, flow, unit = cohort.outcome, description.flow, description.unit
    centers = sum(center.patients > 0 for center in description.centers)
    if findings.origin.simulated:
        yield "The data are simulated."
    yield (
        f"Of {counted(flow.rows, 'row')}, {counted(flow.patients, 'patient')}"
        + (f" from {counted(centers, 'center')}" if centers else "")
        + f" entered the analysis, with {counted(description.overall.events, 'event')}."
    )
    if cohort.parameter:
        yield f"The endpoint was PARAMCD “{cohort.parameter}”."
    if cohort.filters:
        yield f"A patient was eligible if {series(map(str, cohort.filters))}."
    time = f"“{outcome.time}”" if outcome.time else f"that from “{outcome.start}” to “{outcome.end}”"
    value = f" = {series(outcome.event_values, 'or')}" if outcome.event_values else ""
    yield f"The time was {time}{f', in {unit}' if unit else ''}, and the event “{outcome.event}”{value}."
    if outcome.competing_values:
        yield (
            f"“{outcome.event}” = {series(outcome.competing_values, 'or')} was a competing event, so hazard ratios "
            "are cause-specific."
        )
    yield "All other patients were censored."
    if outcome.entry:
        yield f"Patients were at risk only from “{outcome.entry}” on (delayed entry)."
    if outcome.censor_at:
        yield f"Follow-up was censored at {time_words(outcome.censor_at, unit)}."
    if recoded := [recode.column for recode in cohort.recodes if recode.to != recode.value]:
        yield f"Some values of {named(dict.fromkeys(recoded))} were recoded, as the specification lists."
    needed = ("time", "event", *["center"] * bool(cohort.center), *["index"] * bool(cohort.index))
    needed += (*["stratum"] * bool(cohort.strata), *["covariate"] * bool(cohort.covariates))
    yield f"A row with a missing {series(needed, 'or')} was left out and counted."
    yield "Median follow-up is by the reverse Kaplan-Meier method."
    if findings.coded:
        yield "Centers are shown by codes, in falling order of size."
    if findings.origin.coded_by in recoded:
        yield "They were numbered again after the recodes, which list each center's code before and after."


def _index(spec: Specification, correction: Correction | None) -> Iterator[str]:
    index, groups = _cohort(spec).index, spec.groups
    assert index is not None
    if score := score_in_use(spec):
        yield (
            f"The index was the score of a model of {named(score.terms.columns)} that was developed on these same "
            "patients, so its performance here is optimistic."
        )
    elif index.column:
        yield f"The {'treatment arm' if index.role == 'treatment' else 'prognostic index'} was “{index.column}”."
    else:
        terms = (*map(str, index.terms), *[plain(index.constant)] * bool(index.constant))
        cap = "" if index.cap is None else f", capped at {plain(index.cap)}"
        yield f"The index, “{index.name}”, was the sum of these terms{cap}: {'; '.join(terms)}."
    if index.role != "treatment":
        yield f"A higher value was taken to mean a {'worse' if index.higher_is_worse else 'better'} prognosis."
    if cutpoints := sorted(set(groups.cutpoints)):
        yield f"It was cut at {series(map(plain, cutpoints))}; a value equal to a cutpoint went to the higher group."
        if groups.data_driven:
            yield (
                "The cutpoint is data-driven: it was chosen by looking at these patients' outcomes, so uncorrected "
                "hazard ratios and p-values are too favorable."
            )
    if correction:
        yield (
            f"A p-value and a hazard ratio corrected for a search over {counted(correction.candidates, 'cutpoint')} "
            f"are given beside them, the second from {correction.resamples:,} bootstrap resamples."
        )


def _groups(result: RiskGroups, spec: Specification) -> Iterator[str]:
    yield f"The groups were {named(group.label for group in result.groups)}."
    estimator = (
        "one minus the Aalen-Johansen incidence" if result.wording.competing else "the Kaplan-Meier method"
    )
    yield (
        f"The share free of the event was estimated by {estimator}, with intervals on the log(-log) scale, and the "
        "groups were compared by the log-rank test."
    )
    if result.cox:
        yield (
            f"The {hazard_ratio(result.wording)} for {named(term.name for term in result.terms)} came from an "
            f"unadjusted Cox model with the centers pooled and {ties_method(spec.centers.ties)}."
        )


def _scan(result: Scan) -> Iterator[str]:
    best, options = result.best, result.options
    given = [*["within centers"] * best.within_centers, *["adjusted for the covariates"] * best.adjusted]
    yield (
        f"The search tried {counted(best.candidates, 'cutpoint')}, each with at least "
        f"{percent(options.smallest_group)} of the patients on either side, by the log-rank (Cox score) test"
        f"{', ' + series(given) if given else ''}."
    )
    yield (
        f"The best, {plain(best.cutpoint)}, is data-driven. Its p-value was corrected as that of a maximally selected "
        f"statistic, and its hazard ratio for optimism by {best.resamples:,} bootstrap resamples that each repeated "
        f"the search (seed {options.seed})."
    )


def _centers(result: Validation, spec: Specification) -> Iterator[str]:
    cohort, options, ratio = _cohort(spec), result.options, hazard_ratio(result.wording)
    given = [f"adjusted for {named(cohort.covariates)}"] if cohort.covariates else []
    given += [f"stratified by “{cohort.strata}”"] * bool(cohort.strata)
    yield (
        "Following Legrand et al. (“the paper” in figures and tables), a Cox frailty model gave each center a normal "
        f"random effect on the log baseline hazard, and another on the log {ratio} for "
        f"{named(term.name for term in result.terms)}."
    )
    yield f"It used {ties_method(options.ties)}{', and was ' + series(given) if given else ''}."
    integrated = (
        "the random effects and the coefficients" if options.criterion == "legrand" else "the random effects"
    )
    yield (
        f"With the effects independent, their variances were estimated at the mode of a Laplace approximation that "
        f"integrates out {integrated}; the prior for their posterior distribution was {result.posterior.prior}."
    )
    yield (
        f"The main result is the posterior predictive {ratio} at a new center. It lets the two effects be correlated "
        f"and averages over the coefficient, the variances and the correlation, under a prior that is "
        f"{EXPONENTIAL.name} and uniform on the correlation."
    )
    if len(result.terms) > 1:
        yield "Each comparison had its own such model, on the patients of its two groups."
    if options.threshold:
        yield f"A {ratio} of {plain(options.threshold)} was taken as the threshold of clinical importance."
    yield "Proportional hazards were checked by score tests on the Kaplan-Meier time scale."


def _sensitivity(result: Sensitivity) -> Iterator[str]:
    yield "Models with and without each random effect were compared, and a gamma frailty was fitted as a check."
    others = len(result.terms[0].assumptions) - 1
    yield (
        f"The range at a new center was found again under {counted(others, 'other assumption')}, which the tables "
        f"name, and with each of the {len(result.center_labels):,} centers left out in turn."
    )


def _performance(result: Performance) -> Iterator[str]:
    when, spec = time_words(result.horizon, result.unit), result.spec
    wolbers = result.competing and not result.delayed_entry
    concordance = "Wolbers' C, which allows for competing events" if wolbers else "Harrell's C"
    measures = [concordance]
    measures += [f"Uno's C up to {when}"] * bool(result.overall.uno)
    measures += [f"the time-dependent AUC at {when}"] * bool(result.overall.auc)
    measures += ["Royston's D"] * bool(result.overall.royston)
    yield (
        f"Discrimination of the {'risk groups' if spec.grouped else 'index before grouping'} was measured by "
        f"{series(measures)}{', over all pairs of patients and over pairs from one center' if result.within else ''}."
    )
    if result.calibration:
        yield (
            f"Expected risks came from {result.source}. Calibration at {when} was assessed by observed over expected "
            "risk, the calibration slope, a calibration plot and the Brier score, and usefulness by decision curves."
        )
    else:
        yield "No expected risks were given, so their calibration was not assessed."
    if result.recalibration:
        yield "The predictions were then recalibrated to these patients."
    if result.contrasts:
        yield f"The index was compared with “{spec.compare}” on the same patients."
    if result.centers:
        how = {
            "stabilized": "weights that do not depend on a center's own estimate",
            "reml": "restricted maximum likelihood, with C on the logit scale",
            "reml-untransformed": "restricted maximum likelihood, with C untransformed",
        }[spec.pooling]
        yield f"The centers' own measures were pooled in a random-effects meta-analysis, using {how}."
