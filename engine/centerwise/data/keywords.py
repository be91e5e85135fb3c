"""A CohortSpec from the flat keywords of the Python API and the command line.

Conditions and terms may be given as text, which is matched against a pattern and never evaluated.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from centerwise.data.numerals import typed_number
from centerwise.data.problems import quoted
from centerwise.data.specification import (
    SIGNS,
    Coefficient,
    CohortSpec,
    Condition,
    IndexSpec,
    OutcomeSpec,
    Points,
    Recode,
)
from centerwise.data.text import label_of
from centerwise.errors import InputError
from centerwise.options import several, stated, take
from centerwise.values import Spec

AnySpec = TypeVar("AnySpec", bound=Spec)

_OPERATORS = {"==": "=", **{sign: name for name, sign in SIGNS.items()}}
_CONDITION = re.compile(r"(.+?)(<=|>=|!=|==|[=<>≤≥≠])(.+)")
_WEIGHTED = re.compile(r"([-+−0-9.,eE ]+)[*×](.+)")
_LOG = re.compile(r"(?:log|ln)\((.+)\)")
_INDEX_FIELDS = {
    "role": "role",
    "higher_is_worse": "higher_is_worse",
    "score_constant": "constant",
    "score_cap": "cap",
    "score_name": "name",
}
_LABEL_LISTS = ("event_values", "competing_values", "covariates", "categorical", "numeric")

COHORT_KEYWORDS = frozenset(
    {
        *OutcomeSpec.model_fields,
        *CohortSpec.model_fields,
        *_INDEX_FIELDS,
        "score",
        "where",
        "missing",
        "recode",
    }
    - {"outcome", "filters", "recodes"}
)


def cohort_spec(**keywords: Any) -> CohortSpec:
    """Build a specification. A keyword that is None is left at its default.

    Parameters
    ----------
    time, start, end, date_order, event, event_values, competing_values, entry, unit, censor_at
        As in OutcomeSpec, and so is `drop_negative_times`.
    center, covariates, strata, code_centers, patient, allow_repeated_ids, parameter, categorical, numeric
        As in CohortSpec.
    index, role, higher_is_worse
        The index column, or a whole IndexSpec.
    score, score_constant, score_cap, score_name
        In place of `index`, terms such as ``["tumors > 1", "2 * grade = 2 | 3", "0.03 * age"]``.
    where
        Conditions such as ``["age >= 65", "sex = F"]``.
    missing, recode
        ``{"age": [888, 999]}`` and ``{"crp": {"<5": 2.5}}``.
    """
    if unknown := sorted(keywords.keys() - COHORT_KEYWORDS):
        raise InputError(f"There is no option {quoted(unknown[0])}.")
    given = stated(keywords)
    for name in given.keys() & _LABEL_LISTS:
        given[name] = tuple(map(_label if name.endswith("values") else str, several(given[name])))
    outcome = take(given, OutcomeSpec.model_fields)
    index = _index(given)
    filters = tuple(map(parse_condition, several(given.pop("where", ()))))
    recodes = _recodes(given.pop("missing", {}), given.pop("recode", {}))
    return checked(CohortSpec, outcome=outcome, index=index, filters=filters, recodes=recodes, **given)


def checked(kind: type[AnySpec], /, **fields: Any) -> AnySpec:
    """Build any specification, with its first fault as an InputError."""
    try:
        return kind(**fields)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "value_error":
            raise InputError(str(fault["ctx"]["error"])) from None
        name = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
        if fault["type"] == "extra_forbidden":
            raise InputError(f"There is no option {quoted(name)}.") from None
        if fault["type"] == "missing":
            raise InputError(f"Option {quoted(name)} is needed.") from None
        rule = fault["msg"].partition(", unable")[0].replace("Input should", "it should")
        given = (
            f" cannot be {quoted(label_of(fault['input']))}"
            if isinstance(fault["input"], str | int | float)
            else ""
        )
        raise InputError(f"Option {quoted(name)}{given}: {rule}.") from None


def parse_condition(text: str | Condition) -> Condition:
    """Read "age >= 65" or "grade = 2 | 3"."""
    if isinstance(text, Condition):
        return text
    found = _CONDITION.fullmatch(str(text).strip())
    if not found:
        raise InputError(f'{quoted(str(text))} is no condition. Write one as "age >= 65" or "grade = 2 | 3".')
    values = tuple(value.strip().strip("\"'") for value in found[3].split("|"))
    return checked(
        Condition, column=found[1].strip(), operator=_OPERATORS.get(found[2], found[2]), values=values
    )


def parse_term(text: str | Points | Coefficient) -> Points | Coefficient:
    """Read "size > 3", "2 * stage = T1", "0.03 * age" or "0.87 * log(bilirubin)"."""
    if isinstance(text, Points | Coefficient):
        return text
    found = _WEIGHTED.fullmatch(str(text))
    weight, rest = (typed_number(found[1].strip()), found[2].strip()) if found else (1.0, str(text).strip())
    if weight is None:
        raise InputError(f'{quoted(text)} is no term. Write one as "2 * stage = T1" or "0.03 * age".')
    if _CONDITION.fullmatch(rest):
        return Points(condition=parse_condition(rest), points=weight)
    logged = _LOG.fullmatch(rest)
    return Coefficient(column=logged[1].strip() if logged else rest, coefficient=weight, log=bool(logged))


def _index(given: dict[str, Any]) -> IndexSpec | None:
    column, terms = given.pop("index", None), tuple(map(parse_term, several(given.pop("score", ()))))
    fields = {field: given.pop(name) for name, field in _INDEX_FIELDS.items() if name in given}
    if isinstance(column, IndexSpec):
        return checked(IndexSpec, **{**dict(column), **fields})
    if not terms and fields.keys() & {"constant", "cap"}:
        raise InputError(
            "A constant or a cap belongs to a score. Give the score's terms in place of an index column."
        )
    return checked(IndexSpec, column=column, terms=terms, **fields) if column is not None or terms else None


def _recodes(missing: Any, recode: Any) -> tuple[Recode, ...]:
    if not all(isinstance(part, Mapping) for part in (missing, recode)) or not all(
        isinstance(changes, Mapping) for changes in recode.values()
    ):
        raise InputError('Write these options as missing={"age": [999]} and recode={"crp": {"<5": 2.5}}.')
    triples = [(column, value, None) for column, values in missing.items() for value in several(values)]
    triples += [(column, value, to) for column, changes in recode.items() for value, to in changes.items()]
    return tuple(
        Recode(column=str(column), value=_label(value), to=None if to is None else _label(to))
        for column, value, to in triples
    )


def _label(value: object) -> str:
    return label_of(int(value) if isinstance(value, bool) else value)
