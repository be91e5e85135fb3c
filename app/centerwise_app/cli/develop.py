"""`centerwise develop`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from centerwise.errors import InputError
from centerwise_app.cli.cohort_options import CohortOptions, with_cohort_options
from centerwise_app.cli.exports import Exports, Report, Tables
from centerwise_app.cli.options import AsJson, Ties, comma_list, option, parts_of
from centerwise_app.cli.output import print_json, print_sections, progress_bar

Names = list[str] | None

_terms = partial(option, panel="Predictors")
_selection = partial(option, panel="Selection")
_validation = partial(option, panel="Validation")
_second = partial(option, panel="A second file")


def _by_column(texts: Names, flag: str) -> dict[str, str]:
    pairs = [parts_of(text, f"{flag} COLUMN=VALUE") for text in texts or ()]
    return {pair[0]: pair[1] for pair in pairs}


def _knots(texts: Names) -> str | dict[str, Any]:
    if texts and len(texts) == 1 and texts[0].isdigit():
        return texts[0]
    given = _by_column(texts, "--knots")
    return {column: comma_list([value]) if "," in value else value for column, value in given.items()}


def _sources(renamed: Names, cuts: Names) -> dict[str, dict[str, Any]]:
    sources: dict[str, dict[str, Any]] = {
        column: {"source": source} for column, source in _by_column(renamed, "--external-column").items()
    }
    for column, text in _by_column(cuts, "--external-cut").items():
        parts = comma_list([text])
        sources.setdefault(column, {}).update(levels=parts[::2], cutpoints=parts[1::2])
    return sources


@with_cohort_options(index=False)
def command(
    cohort: CohortOptions,
    predictors: Annotated[
        Names, _terms("A,B", "The candidates. Numbers are straight lines, text categories.")
    ] = None,
    splines: Annotated[Names, _terms("A,B", "Enter these as restricted cubic splines.")] = None,
    knots: Annotated[
        Names, _terms("N", "Knots for every spline (default 4), or age=5, or age=40,55,70.")
    ] = None,
    logs: Annotated[Names, _terms("A,B", "Enter these as logarithms.")] = None,
    fp1: Annotated[Names, _terms("A,B", "Fractional polynomials of degree up to 1.")] = None,
    fp2: Annotated[Names, _terms("A,B", "Fractional polynomials of degree up to 2.")] = None,
    best_form: Annotated[Names, _terms("A,B", "Choose among line, logarithm and spline by AIC.")] = None,
    reference: Annotated[Names, _terms("COLUMN=LEVEL", "A category's reference level.")] = None,
    interactions: Annotated[Names, _terms("A:B,C:D", "Products of two centered predictors.")] = None,
    treatment: Annotated[str | None, _terms("COLUMN", "Always kept, and screened for modifiers.")] = None,
    log_time: Annotated[
        str | None, _terms("COLUMN", "A predictor whose effect changes with log time.")
    ] = None,
    frailty: Annotated[str | None, _terms("KIND", "A center frailty: normal or gamma.")] = None,
    components: Annotated[Names, _terms("A,B", "Replace these by their first principal components.")] = None,
    component_count: Annotated[int | None, _terms("N", "How many components (default 1).")] = None,
    impute: Annotated[
        int | None, _terms("M", "Imputations. By default incomplete patients are left out.")
    ] = None,
    select: Annotated[
        str | None, _selection("RULE", "aic, aicc, bic, p, stepdown or none (default).")
    ] = None,
    direction: Annotated[str | None, _selection("WAY", "backward (default), forward or stepwise.")] = None,
    test: Annotated[
        str | None, _selection("NAME", "likelihood (default), or wald as in rms::fastbw.")
    ] = None,
    alpha: Annotated[float | None, _selection("P", "The level for --select p (default 0.05).")] = None,
    r_squared: Annotated[
        float | None, _selection("SHARE", "Where --select stepdown stops (default 0.95).")
    ] = None,
    keep: Annotated[Names, _selection("A,B", "Predictors that selection must leave in.")] = None,
    bootstrap: Annotated[int | None, _validation("B", "Resamples (default 200; 0 for none).")] = None,
    folds: Annotated[int | None, _validation("K", "Also cross-validate in K folds.")] = None,
    holdout: Annotated[
        float | None, _validation("SHARE", "Also validate on a random split, such as 0.3.")
    ] = None,
    by_center: Annotated[
        bool, _validation(None, "Also leave out each center in turn.", "--by-center")
    ] = False,
    least_events: Annotated[
        int | None, _validation("N", "Centers with fewer events are joined (default 20).")
    ] = None,
    shrink: Annotated[
        bool, _validation(None, "Shrink the saved model by the corrected slope.", "--shrink")
    ] = False,
    horizon: Annotated[float | None, _validation("TIME", "When predicted risks are checked.")] = None,
    ties: Ties = None,
    seed: Annotated[int | None, _validation("N", "For imputation and resampling (default 1).")] = None,
    external: Annotated[
        Path | None, _second("FILE", "Validate the frozen model on this second file.")
    ] = None,
    external_time: Annotated[str | None, _second("COLUMN", "Its time, if named otherwise.")] = None,
    external_unit: Annotated[str | None, _second("UNIT", "Its unit of time, if another.")] = None,
    external_event: Annotated[str | None, _second("COLUMN", "Its event, if named otherwise.")] = None,
    external_event_value: Annotated[Names, _second("VALUE", "A value that means the event there.")] = None,
    external_competing_value: Annotated[Names, _second("VALUE", "A competing event there.")] = None,
    external_column: Annotated[Names, _second("OURS=THEIRS", "A predictor's name there.")] = None,
    external_cut: Annotated[
        Names,
        _second("COLUMN=LEVEL,CUT,LEVEL", "Cut its numbers into our levels. A cutpoint goes to the higher."),
    ] = None,
    save: Annotated[
        Path | None, option("MODEL.json", "Save the model, which holds no patient's data.", panel="Output")
    ] = None,
    details: Annotated[
        bool, option(None, "Print the checks and the equation too.", "--details", panel="Output")
    ] = False,
    report: Report = None,
    tables: Tables = None,
    simulated: Annotated[
        bool, option(None, "The patients are made up: say so in the model.", "--simulated", panel="Output")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Develop a prognostic model, corrected for over-fitting."""
    from centerwise.analysis.development import run_development
    from centerwise.analysis.development_keywords import development_specification
    from centerwise.analysis.external import validate_model
    from centerwise.data.keywords import checked, cohort_spec
    from centerwise.data.reading import read
    from centerwise.development.specification import ExternalSpec
    from centerwise.report.calculator_model import model_sections
    from centerwise.report.development import development_sections
    from centerwise.report.development_external import external_sections

    lists = {"predictors": predictors, "splines": splines, "logs": logs, "fp1": fp1, "fp2": fp2, "keep": keep}
    lists |= {"best_form": best_form, "interactions": interactions, "components": components}
    keywords = cohort.keywords()
    specification = development_specification(
        keywords
        | {name: comma_list(texts) for name, texts in lists.items()}
        | {"knots": _knots(knots), "references": _by_column(reference, "--reference"), "treatment": treatment}
        | {"log_time": log_time, "frailty": frailty, "component_count": component_count, "impute": impute}
        | {"select": select, "direction": direction, "test": test, "alpha": alpha, "r_squared": r_squared}
        | {"bootstrap": bootstrap, "folds": folds, "holdout": holdout, "by_center": by_center, "seed": seed}
        | {"least_events": least_events, "shrink": shrink, "horizon": horizon, "ties": ties}
    )
    theirs = (external_time, external_unit, external_event, external_event_value, external_competing_value)
    if external is None and any((*theirs, external_column, external_cut)):
        raise InputError("The options --external-… describe a second file. Give that with --external.")
    if save and save.suffix.lower() != ".json":
        raise InputError(
            f"A saved model's name must end in .json, so that it replaces no data; “{save}” does not."
        )
    exports = Exports(report, tables, cohort.file, cohort.reading, external)
    table, second = cohort.table(), read(external) if external else None
    with progress_bar() as progress:
        result = run_development(table, specification, progress, simulated=simulated)
    if save:
        try:
            result.model.save(save)
        except OSError as error:
            raise InputError(f"“{save}” cannot be written: {error.strerror}.") from None
    tested = None
    if second is not None:
        # The event's coding carries over only to a column of the same name.
        coding = {} if external_event else keywords
        outcome = {
            "time": external_time or keywords.get("time"),
            "unit": external_unit,
            "event": external_event or keywords.get("event"),
            "event_values": external_event_value or coding.get("event_values"),
            "competing_values": external_competing_value or coding.get("competing_values"),
        }
        columns = _sources(external_column, external_cut)
        tested = validate_model(result.model, second, columns=columns, **outcome)
        sources = [{"column": column, "source": column} | fields for column, fields in columns.items()]
        mapping = checked(ExternalSpec, cohort=cohort_spec(**outcome), sources=sources)
        specification = specification.model_copy(update={"external": mapping})
    exports.write(table, specification, second, development=result, external=tested)
    if as_json:
        print_json(dict(result) | ({"external": tested} if tested else {}))
        return
    sections = [
        replace(section, technical=False) if section.title == "Coefficients" else section
        for section in development_sections(result)
    ]
    sections += [
        replace(each, title="On the second file") for each in (external_sections(tested) if tested else ())
    ]
    print_sections((*sections, *(model_sections(result.model) if details else ())), details)
