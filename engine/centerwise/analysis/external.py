"""Validating a finished model on a second table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.specification import Specification
from centerwise.data.keywords import checked, cohort_spec
from centerwise.development.external import External, validate_on
from centerwise.development.model import Model
from centerwise.development.specification import ExternalSpec, SourceSpec
from centerwise.errors import InputError


def validate_model(
    model: Model,
    table: pd.DataFrame,
    *,
    columns: Mapping[str, str | Mapping[str, Any]] | None = None,
    **options: Any,
) -> External:
    """Discrimination and calibration of a frozen model on other patients.

    Parameters
    ----------
    columns
        For each of the model's columns that the table holds otherwise, its name there or the fields of a
        `SourceSpec`: ``{"age": "age_years", "sex": {"recode": {"0": "m", "1": "f"}}}``.
    **options
        `time`, `event` and any other keyword of `data.keywords.cohort_spec`.
    """
    sources = []
    for column, given in (columns or {}).items():
        fields: dict[str, Any] = {"source": given} if isinstance(given, str) else {"source": column, **given}
        fields["recode"] = [(str(old), str(new)) for old, new in dict(fields.get("recode", ())).items()]
        fields["levels"] = [str(level) for level in fields.get("levels", ())]
        sources.append(checked(SourceSpec, column=column, **fields))
    names = [predictor.name for predictor in model.inputs]
    for column in (column for column in columns or () if column not in names):
        raise InputError(f"The model has no column “{column}”. It has {', '.join(names)}.")
    return external_validation(
        model, table, ExternalSpec(cohort=cohort_spec(**options), sources=tuple(sources))
    )


def external_validation(model: Model, table: pd.DataFrame, spec: ExternalSpec) -> External:
    """Patients who lack one of the model's predictors are left out, and counted."""
    if not model.terms.terms:
        raise InputError("The model has no predictor left, so there is nothing to validate.")
    given = {source.column: source for source in spec.sources}
    sources = [given.get(each.name, SourceSpec(column=each.name, source=each.name)) for each in model.inputs]
    needed = list(dict.fromkeys(source.source for source in sources))
    return validate_on(model, cohort_of(table, Specification(cohort=spec.cohort), required=needed), sources)
