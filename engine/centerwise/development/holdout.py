"""Validation on patients who had no part in the model: a split, k folds, or one group of centers at a time."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from centerwise.data.cohort import Cohort, Factor
from centerwise.development.candidates import Places
from centerwise.development.prediction import Horizon
from centerwise.errors import FitError, InputError
from centerwise.formatting import counted
from centerwise.kernels.cox import Array
from centerwise.models.cox import Ties, fit_cox, risk_sets
from centerwise.performance.assessment import Assessment, assess_score
from centerwise.performance.calibration import Calibration, calibrate
from centerwise.performance.discrimination import Measure, Ranking
from centerwise.performance.follow_up import FollowUp
from centerwise.progress import in_threads
from centerwise.values import Result

Report = Callable[[int], None]
"""Told how many fits are done."""

MOST_NAMED = 3


class Tested(Result):
    """A score on new patients. Only patients scored by one model, in one stratum, are compared.

    There is no `calibration` where their follow-up or their strata allow no risk at the horizon.
    """

    patients: int
    events: int
    c_index: Measure
    uno: Measure | None
    slope: Measure | None
    calibration: Calibration | None
    failures: dict[str, int] = {}  # noqa: RUF012  pydantic copies a default


class ByCenter(Result):
    """Internal-external cross-validation. `members` are the centers in each of the assessment's groups."""

    assessment: Assessment
    members: tuple[tuple[str, ...], ...]
    failures: dict[str, int]


class _Predicted(NamedTuple):
    rows: Places
    score: Array
    risk: Array | None
    failures: dict[str, int]


def judge(
    follow_up: FollowUp, group: Places, score: Array, risk: Array | None, horizon: float, ties: Ties
) -> Tested:
    """C and the slope are cause-specific, as the score is; calibration is of the risks as given."""
    group = np.unique(group, return_inverse=True)[1]
    ranking = Ranking(FollowUp.of(follow_up.time, follow_up.event, follow_up.entry).within(group), score)
    harrell, uno = ranking.harrell(), ranking.uno(horizon)
    if harrell is None:
        raise FitError("Among the patients held out, no two can be compared. They need more events.")
    slope = calibration = None
    with suppress(FitError):
        sets, _ = risk_sets(follow_up.time, follow_up.event, ties=ties, entry=follow_up.entry, strata=group)
        fit = fit_cox(sets, score, ("score",))
        slope = Measure.wald(fit.coefficients[0], fit.se[0])
    with suppress(InputError):
        calibration = None if risk is None else calibrate(follow_up, risk, horizon)
    return Tested(
        patients=len(score),
        events=follow_up.event.sum(),
        c_index=harrell.measure,
        uno=uno and uno.measure,
        slope=slope,
        calibration=calibration,
    )


def split_sample(horizon: Horizon, share: float, report: Report) -> Tested:
    """Hold out a random `share` of those with the event and of the rest."""
    order = _shuffled(horizon, 2)
    held = np.diff(np.floor(np.arange(len(order) + 1) * share))[np.argsort(order)] > 0
    if not held.any():
        raise InputError("The share held out is less than one patient.")
    return _tested(horizon, held.astype(np.int64) - 1, report)


def k_fold(horizon: Horizon, folds: int, report: Report) -> Tested:
    """Hold out each of the random folds in turn. The events are shared evenly among them."""
    if not 2 <= folds <= horizon.procedure.cohort.event.sum():
        raise InputError("Cross-validation needs at least 2 folds, and no more folds than there are events.")
    return _tested(horizon, np.argsort(_shuffled(horizon, 3)) % folds, report)


def internal_external(
    horizon: Horizon, group: Places, members: list[tuple[str, ...]], report: Report
) -> ByCenter:
    """Hold out each of the `center_groups` in turn, and pool as the Performance page does."""
    cohort = horizon.procedure.cohort
    rows, score, risk, failures = _predict(horizon, group, report)
    present, codes = np.unique(group[rows], return_inverse=True)
    members = [members[each] for each in present]
    labels = tuple(
        ", ".join(names) if len(names) <= MOST_NAMED else f"{names[0]} and {len(names) - 1} others"
        for names in members
    )
    follow_up = _follow_up(cohort, rows)
    assessment = assess_score(
        # Without risks there is only the score, which speaks of the cause-specific hazard.
        FollowUp.of(follow_up.time, follow_up.event, follow_up.entry) if risk is None else follow_up,
        score if risk is None else risk,
        horizon.time,
        center=Factor(codes, labels),
        risk=risk,
        predictor=score,
        ties=horizon.procedure.spec.ties,
    )
    return ByCenter(assessment=assessment, members=tuple(members), failures=failures)


def center_groups(cohort: Cohort, least_events: int) -> tuple[Places, list[tuple[str, ...]]]:
    """Each patient's group, and each group's centers. The smallest centers join until they have enough events."""
    if cohort.center is None:
        raise InputError("Validation by center needs a center column.")
    events = np.bincount(cohort.center.codes, cohort.event)
    group, count, gathered = np.zeros(len(events), dtype=np.int64), 0, 0.0
    for center in np.argsort(events, kind="stable"):
        group[center], gathered = count, gathered + events[center]
        if gathered >= least_events:
            count, gathered = count + 1, 0.0
    if count < 2:
        raise InputError(
            f"Validation by center needs two groups of centers with {counted(least_events, 'event')} each."
        )
    group = np.minimum(group, count - 1)
    labels = cohort.center.labels
    members = [tuple(labels[center] for center in np.flatnonzero(group == each)) for each in range(count)]
    return group[cohort.center.codes], members


def _shuffled(horizon: Horizon, stream: int) -> Places:
    event = horizon.procedure.cohort.event
    return np.argsort(event + np.random.default_rng([horizon.procedure.spec.seed, stream]).random(len(event)))


def _follow_up(cohort: Cohort, rows: Places) -> FollowUp:
    return FollowUp.of(
        cohort.time[rows], cohort.status[rows], None if cohort.entry is None else cohort.entry[rows]
    )


def _tested(horizon: Horizon, fold: Places, report: Report) -> Tested:
    cohort = horizon.procedure.cohort
    rows, score, risk, failures = _predict(horizon, fold, report)
    group = fold[rows] + (cohort.strata.codes[rows] * (fold.max() + 1) if cohort.strata else 0)
    tested = judge(_follow_up(cohort, rows), group, score, risk, horizon.time, horizon.procedure.spec.ties)
    return tested.model_copy(update={"failures": failures})


def _predict(horizon: Horizon, fold: Places, report: Report) -> _Predicted:
    """Predict each fold 0, 1, ... by the procedure run on everyone else. Fold -1 is never held out."""
    procedure, folds = horizon.procedure, int(fold.max()) + 1

    def predict(number: int) -> tuple[Array, Array] | str:
        rng, held = np.random.default_rng([procedure.spec.seed, 4, number]), fold == number
        try:
            built = procedure.resampled(procedure.sample((~held).astype(np.float64)), rng)
        except FitError as error:
            return str(error)
        # The fold imputes from itself, once: a mean over imputations would carry its outcomes into its
        # scores. It borrows only where it never recorded a predictor.
        pool = built.pools[0]
        with suppress(FitError):
            pool = (
                procedure.candidates.pool(procedure.imputer.table(rng, held)) if procedure.imputer else pool
            )
        baseline, score = (
            horizon.baseline(built, [built.score(each) for each in built.pools]),
            built.score(pool),
        )
        return score[held], horizon.risk(built, baseline, pool, score)[held]

    score, risk, failures = np.full(len(fold), np.nan), np.full(len(fold), np.nan), Counter[str]()
    for number, outcome in enumerate(in_threads(predict, range(folds))):
        if isinstance(outcome, str):
            failures[outcome] += 1
        else:
            score[fold == number], risk[fold == number] = outcome
        report(number + 1)
    rows = np.flatnonzero(~np.isnan(score))
    if not len(rows):
        raise FitError(f"No model could be fitted without the patients held out. {next(iter(failures))}")
    return _Predicted(rows, score[rows], None if np.isnan(risk[rows]).any() else risk[rows], dict(failures))
