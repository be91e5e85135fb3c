"""From a study's specification to its cohort: the one way in for every interface."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from centerwise.analysis.specification import Specification
from centerwise.data.building import build_cohort
from centerwise.data.cohort import Cohort, Index
from centerwise.data.groups import GroupSpec
from centerwise.data.specification import CohortSpec, IndexSpec
from centerwise.development.score import ScoreSpec
from centerwise.errors import InputError

if TYPE_CHECKING:
    from centerwise.development.model import Model


def cohort_of(
    table: pd.DataFrame,
    specification: Specification,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> Cohort:
    """The patients that the specification picks, with the `required` and `optional` columns beside them.

    Where the index is a developed model's score, a patient who lacks one of its predictors is left out and
    counted. Imputing from the outcome would flatter the score further.
    """
    spec, score = _cohort_spec(specification), score_in_use(specification)
    if score is None:
        return build_cohort(table, spec, required=required, optional=optional)
    spec = spec.model_copy(update={"index": None})
    cohort = build_cohort(table, spec, required=(*required, *score.terms.columns), optional=optional)
    values = (score.terms.design(cohort.columns) @ score.coefficients).round(12)
    return replace(cohort, index=Index(score.name, values, developed_here=True))


def score_in_use(specification: Specification) -> ScoreSpec | None:
    """The developed score, if it is the index."""
    score, index = specification.score, specification.cohort and specification.cohort.index
    return score if score and index and index.column == score.name else None


def score_of(model: "Model") -> ScoreSpec:
    """A model's score."""
    if not model.terms.terms:
        raise InputError("The model has no predictor left, so it gives every patient the same score.")
    return ScoreSpec(
        terms=model.terms, coefficients=model.event.coefficients[: len(model.terms.names)].tolist()
    )


def with_score_as_index(specification: Specification, model: "Model") -> Specification:
    """The specification with the model's score as its index. What belonged to the old index is dropped."""
    score = score_of(model)
    cohort = _cohort_spec(specification).model_copy(update={"index": IndexSpec(column=score.name)})
    afresh = {"groups": GroupSpec(), "performance": specification.performance.for_another_index()}
    return specification.model_copy(update={"cohort": cohort, "score": score} | afresh)


def _cohort_spec(specification: Specification) -> CohortSpec:
    if specification.cohort is None:
        raise InputError("Choose the columns that hold the time and the event first.")
    return specification.cohort
