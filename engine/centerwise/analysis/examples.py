"""The analysis that each example opens with."""

from centerwise.analysis.specification import Specification


def _example(
    time: str, unit: str, event: str, value: str, center: str | None, index: str, cutpoint: float
) -> dict[str, object]:
    outcome = {"time": time, "unit": unit, "event": event, "event_values": (value,)}
    return {
        "cohort": {"outcome": outcome, "center": center, "index": {"column": index}},
        "groups": {"cutpoints": (cutpoint,)},
    }


_OPENING = {
    "bladder": _example("years", "years", "recurrence", "1", "center", "adverse_characteristics", 1),
    "uneven": _example("years", "years", "recurrence", "1", "center", "risk_score", 50),
    "lung": _example("time", "days", "status", "2", "inst", "ph.ecog", 2),
    "pbc": _example("time", "days", "status", "2", None, "bili", 2),
    "rotterdam": _example("rtime", "days", "recur", "1", None, "nodes", 1),
    "gbsg": _example("rfstime", "days", "status", "1", None, "nodes", 4),
}


def _predictors(*columns: str, **forms: str) -> list[dict[str, str]]:
    return [{"column": column} | ({"form": forms[column]} if column in forms else {}) for column in columns]


_DEVELOPMENT = {
    "bladder": {
        "predictors": _predictors(
            "several_tumors", "over_3_cm", "stage_t1", "grade_2_or_3", "age", "treatment"
        ),
        "treatment": "treatment",
        "frailty": "normal",
    },
    "pbc": {
        "predictors": _predictors(
            "age", "bili", "albumin", "protime", "edema", "sex", "copper", bili="log", protime="log"
        ),
        "imputations": 10,
    },
    "rotterdam": {
        "predictors": _predictors(
            "age",
            "nodes",
            "pgr",
            "er",
            "meno",
            "size",
            "grade",
            "hormon",
            age="spline",
            nodes="spline",
            pgr="spline",
        )
    },
}


def example_specification(key: str) -> Specification:
    """The specification for one of `data.examples.EXAMPLES`."""
    return Specification.model_validate(_OPENING[key] | {"development": _DEVELOPMENT.get(key, {})})
