"""Between the values of the form's controls and the specification of the cohort."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from centerwise.data.keywords import checked
from centerwise.data.specification import CohortSpec, IndexSpec, OutcomeSpec
from centerwise_app import ui
from centerwise_app.pages.data.fields import suggestions, value_choices
from centerwise_app.pages.data.recodes import recodes_of
from centerwise_app.pages.data.rules import sent_rules

_OUTCOME_FIELDS = ("event", "entry", "unit", "censor_at", "drop_negative_times")
_DATE_FIELDS = ("start", "end", "date_order")
_COHORT_FIELDS = (
    "center",
    "code_centers",
    "patient",
    "allow_repeated_ids",
    "parameter",
    "categorical",
    "numeric",
)


def opening_values(study: ui.Study) -> Mapping[str, Any]:
    """The value of each control: as saved or, until something is, as suggested."""
    values: dict[str, Any] = defaultdict(
        lambda: None, categorical=(), numeric=(), score_name="Score", meaning="worse"
    )
    values |= dict.fromkeys(("code_centers", "allow_repeated_ids", "drop_negative_times"), False)
    saved = study.specification.cohort
    index = saved and saved.index
    if saved is None:
        values |= dict(suggestions(study))
        if "PARAMCD" in study.record.columns and len(only := value_choices(study, "PARAMCD")) == 1:
            values["parameter"] = only[0]
    else:
        values |= dict(saved.outcome) | {name: getattr(saved, name) for name in _COHORT_FIELDS}
    if index:
        values |= {"index": index.column, "score_name": index.name, "score_cap": index.cap}
        values["score_constant"] = index.constant or None
        values["meaning"] = (
            "treatment" if index.role == "treatment" else "worse" if index.higher_is_worse else "better"
        )
    values["time_from"] = "dates" if values["start"] and values["end"] and not values["time"] else "duration"
    values["index_from"] = "score" if index and index.terms else "column"
    return values


def cohort_spec_of(study: ui.Study, values: Mapping[str, Any], meanings: Mapping[str, str]) -> CohortSpec:
    """The specification that the controls state."""
    given = {name: value for name, value in values.items() if value not in (None, "")}
    by_dates = values["time_from"] == "dates"
    needed = {"start": "start date", "end": "end date"} if by_dates else {"time": "time column"}
    if lacking := [what for name, what in (needed | {"event": "event column"}).items() if name not in given]:
        raise ui.NotReady(f"Choose the {' and the '.join(lacking)}.")
    if "Event" not in meanings.values():
        raise ui.NotReady("Mark the values that are the event.")
    names = (*_OUTCOME_FIELDS, *(_DATE_FIELDS if by_dates else ("time",)))
    outcome = checked(
        OutcomeSpec,
        event_values=[label for label, meaning in meanings.items() if meaning == "Event"],
        competing_values=[label for label, meaning in meanings.items() if meaning == "Competing"],
        **{name: given[name] for name in names if name in given},
    )
    spec = checked(
        CohortSpec,
        outcome=outcome,
        index=_index(given),
        filters=[rule.condition() for rule in sent_rules("filter")],
        recodes=recodes_of(values["recodes"]),
        **{name: given[name] for name in _COHORT_FIELDS if name in given},
    )
    if (saved := study.specification.cohort) is None:
        return spec
    # Covariates and strata are chosen on another page. They stay, unless they have just taken a role here.
    taken = _roles(spec) - _roles(saved)
    covariates = tuple(name for name in saved.covariates if name not in taken)
    return spec.model_copy(
        update={"covariates": covariates, "strata": None if saved.strata in taken else saved.strata}
    )


def _roles(spec: CohortSpec) -> set[str | None]:
    return {spec.outcome.time, spec.outcome.event, spec.center, spec.index.column if spec.index else None}


def _index(given: Mapping[str, Any]) -> IndexSpec | None:
    meaning = {
        "role": "treatment" if given["meaning"] == "treatment" else "prognostic",
        "higher_is_worse": given["meaning"] != "better",
    }
    if given["index_from"] == "column":
        return checked(IndexSpec, column=given["index"], **meaning) if "index" in given else None
    if not (terms := [rule.term() for rule in sent_rules("score")]):
        raise ui.NotReady("Choose a column for the first term of the score.")
    parts = {part: given[f"score_{part}"] for part in ("name", "constant", "cap") if f"score_{part}" in given}
    return checked(IndexSpec, terms=terms, **parts, **meaning)
