"""The specification of a model from the flat keywords of the Python API and the command line."""

from collections.abc import Mapping
from typing import Any

from centerwise.analysis.specification import Specification
from centerwise.data.keywords import checked, cohort_spec
from centerwise.data.text import label_of
from centerwise.development.specification import SelectionSpec, ValidationSpec
from centerwise.errors import InputError
from centerwise.options import several, stated, take

_FORMS = {"splines": "spline", "logs": "log", "fp1": "fp1", "fp2": "fp2", "best_form": "aic"}
_AS_THEY_ARE = ("treatment", "log_time", "strata", "frailty", "ties", "shrink", "horizon", "seed")
_CRITERIA = ("aic", "aicc", "bic", "p")


def development_specification(options: Mapping[str, Any]) -> Specification:
    """See `analysis.development.develop` for the options. One that is None keeps its default."""
    given = stated(options)
    interactions = [_pair(pair) for pair in several(given.pop("interactions", ()))]
    components, count = several(given.pop("components", ())), given.pop("component_count", 1)
    development = {
        "predictors": _predictors(given, components),
        "interactions": interactions,
        "components": [{"columns": components, "count": count}] if components else [],
        "imputations": given.pop("impute", 0),
        "selection": _selection(given.pop("select", None), take(given, SelectionSpec.model_fields)),
        "validation": take(given, ValidationSpec.model_fields),
    } | take(given, _AS_THEY_ARE)
    return checked(Specification, cohort=cohort_spec(**given), development=development)


def _predictors(given: dict[str, Any], reduced: tuple[Any, ...]) -> list[dict[str, Any]]:
    """A column that is named for a form, or as the treatment, need not be listed again."""
    named = [str(name) for name in several(given.pop("predictors", ())) if name not in reduced]
    predictors: dict[str, dict[str, Any]] = {name: {"column": name} for name in named}

    def entry(name: str) -> dict[str, Any]:
        return predictors.setdefault(name, {"column": name})

    for option, form in _FORMS.items():
        for name in several(given.pop(option, ())):
            if entry(name).setdefault("form", form) != form:
                raise InputError(f"“{name}” is given two forms. Choose one.")
    for name in several(given.pop("keep", ())):
        entry(name)["keep"] = True
    if "treatment" in given:
        entry(given["treatment"])
    knots = given.pop("knots", {})
    if not isinstance(knots, Mapping):
        knots = {name: knots for name, each in predictors.items() if each.get("form") in ("spline", "aic")}
    for name, places in knots.items():
        entry(name)["knots"] = places
        if entry(name).setdefault("form", "spline") not in ("spline", "aic"):
            raise InputError(f"“{name}” has knots, but its form is not a spline.")
    for name, level in given.pop("references", {}).items():
        entry(name).update(reference=level if isinstance(level, str) else label_of(level), form="categorical")
    return list(predictors.values())


def _selection(select: str | None, fields: dict[str, Any]) -> dict[str, Any]:
    if select in _CRITERIA:
        return {"direction": "backward", "criterion": select} | fields
    if select not in (None, "none", "stepdown", "backward", "forward", "stepwise"):
        raise InputError(f"“{select}” is no way to select. Use aic, aicc, bic, p, stepdown or none.")
    return fields | ({"direction": select} if select else {})


def _pair(pair: Any) -> list[str]:
    names = [name.strip() for name in pair.split(":")] if isinstance(pair, str) else list(pair)
    if len(names) != 2:
        raise InputError(f"An interaction joins two predictors, as in “age:sex”; not “{pair}”.")
    return names
