"""Discrimination and calibration of a study's index, overall and center by center."""

from typing import Any

import numpy as np
import pandas as pd

from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.specification import Specification
from centerwise.data.cohort import Cohort, Factor, Flow
from centerwise.data.groups import GroupSpec, assign_groups, index_of
from centerwise.data.keywords import checked
from centerwise.data.timeline import default_horizon
from centerwise.errors import FitError
from centerwise.kernels.cox import Array
from centerwise.options import take
from centerwise.performance.assessment import Assessment, assess_score
from centerwise.performance.calibration import Point, observed_point
from centerwise.performance.discrimination import Ranking
from centerwise.performance.expected import expected_of, numbers_of
from centerwise.performance.follow_up import FollowUp
from centerwise.performance.specification import PerformanceSpec
from centerwise.progress import Progress, silent
from centerwise.values import Result


class PublishedGroup(Result):
    """A risk group here, whose predicted risk is that of the same group in the published cohort."""

    label: str
    published_patients: int | None
    here: Point


class Performance(Assessment):
    """An `Assessment` of a study's index, with what it was made from.

    Attributes
    ----------
    source
        Where the predictions came from, in words, or "" where there are none.
    """

    spec: PerformanceSpec
    index: str
    unit: str | None
    source: str
    published: tuple[PublishedGroup, ...]
    flow: Flow
    notes: tuple[str, ...]


def assess(
    table: pd.DataFrame,
    specification: Specification | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Performance:
    """How well an index ranks patients and predicts their risk, overall and at each center.

    Parameters
    ----------
    specification
        A saved one, in place of the options.
    **options
        Those of `validate`, but `center` is optional; and the fields of `PerformanceSpec`, such as
        `horizon`, `risk`, `baseline_survival`, `group_rates`, `compare` and `pooling`.
    """
    if specification is not None:
        return performance_of(table, specification_from(table, specification, options), progress)
    update = {"performance": checked(PerformanceSpec, **take(options, PerformanceSpec.model_fields))}
    return performance_of(table, specification_from(table, None, options).model_copy(update=update), progress)


def performance_of(
    table: pd.DataFrame, specification: Specification, progress: Progress = silent
) -> Performance:
    """Everything on the Performance page. Patients without a prediction or a second index are left out."""
    spec = specification.performance
    cohort = cohort_of(table, specification, required=[name for name in (spec.risk, spec.compare) if name])
    index, follow_up = index_of(cohort), FollowUp.of(cohort.time, cohort.status, cohort.entry)
    groups = assign_groups(index, specification.groups) if spec.group_rates else None
    expected = expected_of(cohort, spec, groups)
    horizon = default_horizon(cohort) if spec.horizon is None else spec.horizon
    rival = numbers_of(cohort, spec.compare) if spec.compare else None
    assessment = assess_score(
        follow_up,
        _score(cohort, specification.groups, spec.grouped),
        horizon,
        center=cohort.center,
        risk=expected.risk,
        predictor=expected.predictor,
        rival=rival if rival is None or spec.compare_higher_is_worse else -rival,
        pooling=spec.pooling,
        ties=specification.centers.ties,
        progress=progress,
    )
    published: tuple[PublishedGroup, ...] = ()
    if groups and expected.risk is not None:
        published = _published(follow_up, groups, expected.risk, horizon, spec)
    return Performance(
        **dict(assessment),
        spec=spec,
        index=f"{index.name} in groups" if spec.grouped else index.name,
        unit=cohort.unit,
        source=expected.source,
        published=published,
        flow=cohort.flow,
        notes=(*cohort.notes, *_notes(cohort, specification.groups)),
    )


def overall_and_within_c(cohort: Cohort, groups: GroupSpec | None = None) -> tuple[float, float | None]:
    """Harrell's C of the index before grouping: of all pairs of patients, and of pairs from one center.

    `groups` orders the levels of a categorical index. The second is None where no center has such a pair.
    """
    follow_up = FollowUp.of(cohort.time, cohort.status, cohort.entry)
    score = _score(cohort, groups or GroupSpec(), False)
    if (overall := Ranking(follow_up, score).harrell()) is None:
        raise FitError("No two patients can be compared: nobody was still at risk when an event occurred.")
    within = cohort.center and Ranking(follow_up.within(cohort.center.codes), score).harrell()
    return float(overall.value), float(within.value) if within else None


def _score(cohort: Cohort, groups: GroupSpec, grouped: bool) -> Array:
    """The index, turned so that higher is worse."""
    index = index_of(cohort)
    values = index.values
    if grouped or (index.levels is not None and groups.levels) or values.min() == values.max():
        values = assign_groups(index, groups).codes.astype(np.float64)  # which refuses a constant index
    return values if index.higher_is_worse else -values


def _published(
    follow_up: FollowUp, groups: Factor, risk: Array, horizon: float, spec: PerformanceSpec
) -> tuple[PublishedGroup, ...]:
    return tuple(
        PublishedGroup(
            label=label,
            published_patients=spec.group_sizes[group] if spec.group_sizes else None,
            here=observed_point(follow_up, np.flatnonzero(groups.codes == group), risk, horizon),
        )
        for group, label in enumerate(groups.labels)
    )


def _notes(cohort: Cohort, groups: GroupSpec) -> list[str]:
    index, notes = index_of(cohort), []
    if index.levels is not None:
        order = [" or ".join(members) for members in groups.levels] or list(index.levels)
        ranked = ", ".join(f"“{level}”" for level in (order if index.higher_is_worse else order[::-1])[:12])
        notes.append(f"The levels of “{index.name}” are ranked from best to worst as {ranked}.")
    if index.role == "treatment":
        notes.append(
            "The index is a treatment arm: C says how far the arms differ, not how good a prognosis is."
        )
    if index.developed_here:
        notes.append(
            "This index was developed on these patients, so its performance here is optimistic. "
            "Report the corrected figures of its validation."
        )
    if cohort.covariates or cohort.strata:
        notes.append("The index is assessed as it stands: covariates and strata do not enter these measures.")
    return notes
