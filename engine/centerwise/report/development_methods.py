"""The methods of a developed model and of its validation."""

from collections.abc import Iterable, Iterator

from centerwise.data.timeline import time_words
from centerwise.development.external import External
from centerwise.development.results import Development
from centerwise.development.specification import PredictorSpec
from centerwise.development.terms import Numeric
from centerwise.formatting import counted, decimal, percent, plain
from centerwise.report.prose import named, series, ties_method

_FORMS = {
    "linear": "",
    "log": "as a logarithm",
    "fp1": "as a fractional polynomial of degree up to 1, chosen by a closed test",
    "fp2": "as a fractional polynomial of degree up to 2, chosen by a closed test",
    "aic": "as whichever of a line, a logarithm and a spline had the best AIC",
    "categorical": "as categories",
}


def development_methods(result: Development) -> dict[str, Iterable[str]]:
    """Sentences under each heading."""
    return {"Model development": _model(result), "Internal validation": _validation(result)}


def external_methods(result: External) -> Iterator[str]:
    """Of a frozen model on a second file."""
    tested, when = result.tested, time_words(result.horizon, result.unit)
    yield (
        f"The model was frozen and applied, with nothing refitted, to {counted(tested.patients, 'patient')} of a "
        f"second data set, with {counted(tested.events, 'event')}. Those who lacked a predictor were left out."
    )
    measures = ["Harrell's C", *["the calibration slope"] * bool(tested.slope)]
    measures += [f"observed against predicted risk at {when}"] * bool(tested.calibration)
    yield f"It was judged by {series(measures)}."


def _form(predictor: PredictorSpec) -> str:
    if predictor.form == "spline":
        knots = predictor.knots
        where = f"{knots} knots" if isinstance(knots, int) else f"knots at {series(map(plain, knots))}"
        return f"as a restricted cubic spline with {where}"
    return _FORMS[predictor.form]


def _model(result: Development) -> Iterator[str]:
    spec, size = result.plan.spec, result.plan.size
    yield (
        f"A Cox model with {ties_method(spec.ties)} was developed on {counted(size.patients, 'patient')} with "
        f"{counted(size.events, 'event')}. The candidates were {named(spec.columns)}: "
        f"{counted(size.parameters, 'parameter')}, for which the sample size was checked by Riley's criteria."
    )
    forms: dict[str, list[str]] = {}
    for predictor in spec.predictors:
        forms.setdefault(_form(predictor), []).append(predictor.column)
    for form, columns in forms.items():
        if form:
            yield f"{named(columns)} entered {form}."
    asked = {each.column: each.knots for each in spec.predictors}
    for term in result.model.terms.terms:
        if (
            isinstance(term, Numeric)
            and isinstance(count := asked[term.column], int)
            and 0 < len(term.knots) < count
        ):
            yield f"Tied values left “{term.column}” with {len(term.knots)} knots."
    if "" in forms:
        yield "Unless stated, a number entered as a straight line and text as categories."
    for group in spec.components:
        yield f"{named(group.columns)} entered through {counted(group.count, 'principal component')}."
    if spec.interactions:
        yield f"The candidate interactions were {named(' × '.join(pair) for pair in spec.interactions)}."
    if spec.treatment:
        yield f"The treatment, “{spec.treatment}”, was always kept, and was screened for effect modifiers."
    if spec.log_time:
        yield f"The effect of “{spec.log_time}” could change with the logarithm of time."
    if spec.strata:
        yield f"Each level of “{spec.strata}” had its own baseline hazard."
    if spec.frailty != "none":
        yield f"Centers had a shared {'gamma' if spec.frailty == 'gamma' else 'log-normal'} frailty."
    if imputations := result.model.imputations:
        yield (
            f"Missing predictors were imputed {imputations} times by chained equations with predictive mean matching, "
            "given the outcome, and the estimates were pooled by Rubin's rules."
        )
    elif result.plan.missing.gaps:
        yield "Patients who lacked a candidate predictor were left out (a complete-case analysis)."
    else:
        yield "No value of a candidate predictor was missing."
    yield selection_method(result)
    if spec.selection.direction != "none" and (
        kept := [each.column for each in spec.predictors if each.keep]
    ):
        yield f"Selection could not drop {named(kept)}."
    if spec.shrink:
        yield f"For prediction, the coefficients were shrunk by a factor of {decimal(result.model.shrinkage, 3)}."


def selection_method(result: Development) -> str:
    """How the terms were chosen."""
    spec = result.plan.spec
    selection, approximate = (
        spec.selection,
        result.model.imputations or spec.frailty != "none" or spec.log_time,
    )
    if selection.direction == "none":
        return "All candidates were kept, with no selection."
    if selection.direction == "stepdown":
        share = percent(selection.r_squared)
        return (
            f"Terms were dropped while the rest explained {share} of the full model's score, before a refit."
        )
    rule = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "p": f"p < {plain(selection.alpha)}"}[
        selection.criterion
    ]
    test = "Wald" if approximate or selection.test == "wald" else "likelihood ratio"
    return f"Whole terms were chosen by {selection.direction} selection on {rule}, using {test} statistics."


def _validation(result: Development) -> Iterator[str]:
    spec, when = result.plan.spec, time_words(result.plan.horizon, result.plan.unit)
    if optimism := result.validation:
        yield (
            f"Harrell's C, the calibration slope and calibration at {when} were corrected for optimism by "
            f"{optimism.resamples:,} bootstrap resamples, each of which repeated every data-driven step."
        )
        if failed := sum(optimism.failures.values()):
            yield f"The model could not be fitted to {counted(failed, 'resample')}."
    others = [f"{spec.validation.folds}-fold cross-validation"] * bool(result.cross_validation)
    others += [f"a random split that held out {percent(spec.validation.holdout)}"] * bool(result.split_sample)
    if result.by_center:
        others.append(
            "internal-external cross-validation, which left out each center in turn (those with fewer than "
            f"{spec.validation.least_events} events were joined)"
        )
    if others:
        yield f"The whole procedure was {'also ' if optimism else ''}tested by {series(others)}."
    if optimism or others:
        yield f"The seed was {spec.seed}."
    else:
        yield "There was none, so the model's performance is apparent and too favorable."
    yield from result.unfinished
