"""Every candidate cutpoint side by side, and the price of having chosen among them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from centerwise.analysis.centers import NewCenter
from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.correction import Correction
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.specification import Specification
from centerwise.analysis.trial import Trial
from centerwise.analysis.wording import Wording
from centerwise.data.cohort import Cohort, Flow
from centerwise.data.covariates import covariate_matrix
from centerwise.data.groups import GroupSpec, assign_groups, index_of
from centerwise.data.keywords import checked
from centerwise.errors import CenterwiseError, FitError, InputError
from centerwise.formatting import percent, plain
from centerwise.models.candidates import candidate_cutpoints
from centerwise.models.cox import Ties, risk_sets
from centerwise.models.maxstat import Maxstat, maxstat
from centerwise.models.search import Search
from centerwise.models.specification import ScanSpec
from centerwise.options import take
from centerwise.posterior.predictive import CorrelatedPosterior
from centerwise.progress import Progress, Ticker, in_threads, silent
from centerwise.values import Estimate, Interval, Result


class Travel(Result):
    """A cutpoint's numbers on the Across centers page: at an average center, and at a new one."""

    average: Estimate
    hr_interval: Interval
    p_above_one: float

    @property
    def excludes_one(self) -> bool:
        """Whether the two groups would differ in the same direction at nearly any new center."""
        return not self.hr_interval[0] <= 1 <= self.hr_interval[1]


class Candidate(Result):
    """One cutpoint. Its hazard ratios are of those at or above it against those below.

    Attributes
    ----------
    hazard_ratio
        From the Cox model that the test uses; None where it has no finite estimate.
    wins
        The share of bootstrap resamples in which it was the best.
    new_center, obstacle
        The first is None without centers, while it is being computed, or where the second says why.
    """

    cutpoint: float
    share_above: float
    statistic: float
    hazard_ratio: Estimate | None
    wins: float
    new_center: Travel | None = None
    obstacle: str | None = None


class Scan(Result):
    """Every candidate, in rising order.

    Attributes
    ----------
    best, critical_value
        The candidate with the largest log-rank statistic, and the statistic at which the corrected p is 0.05.
    maxstat
        The classic pooled test, which is None under delayed entry.
    """

    wording: Wording
    options: ScanSpec
    flow: Flow
    notes: tuple[str, ...]
    events: int
    centers: int
    candidates: tuple[Candidate, ...]
    best: Correction
    critical_value: float
    maxstat: Maxstat | None

    @property
    def finished(self) -> bool:
        """Whether every range that can be computed is there."""
        return self.centers < 2 or all(each.new_center or each.obstacle for each in self.candidates)

    @property
    def holding(self) -> list[Candidate]:
        """Those whose new-center range lies on the best one's side of 1, the furthest from 1 first."""
        margins = [
            (min(np.sign(self.best.statistic) * np.log(each.new_center.hr_interval)), at)
            for at, each in enumerate(self.candidates)
            if each.new_center
        ]
        return [self.candidates[at] for margin, at in sorted(margins, reverse=True) if margin > 0]

    def summary(self) -> dict[str, Any]:
        """As `centerwise scan --json` prints it."""
        return {"patients": self.flow.patients} | self.model_dump(mode="json", exclude={"wording"})


def _candidates(cohort: Cohort, spec: ScanSpec) -> list[float]:
    index = index_of(cohort)
    if index.levels is not None:
        raise InputError(f"“{index.name}” holds categories, not numbers, so it has no cutpoints to scan.")
    return candidate_cutpoints(index.values, spec.smallest_group)


def _above(cohort: Cohort, cutpoint: float) -> np.ndarray:
    return assign_groups(index_of(cohort), GroupSpec(cutpoints=(cutpoint,))).codes


def _centers(cohort: Cohort) -> int:
    return len(cohort.center.labels) if cohort.center else 0


def search_of(cohort: Cohort, cutpoints: list[float], ties: Ties = "efron") -> Search:
    """Compare patients within centers: pooled, sicker centers with higher scores pass for an effect."""
    strata = np.zeros(len(cohort.time), dtype=np.int64)
    for factor in filter(None, (cohort.center, cohort.strata)):
        strata = strata * len(factor.labels) + factor.codes
    sets, _ = risk_sets(cohort.time, cohort.event, ties=ties, entry=cohort.entry, strata=strata)
    bins = sum((_above(cohort, cutpoint) for cutpoint in cutpoints), np.zeros_like(strata))
    return Search(sets, bins, len(cutpoints), *covariate_matrix(cohort))


def _no_estimate(cohort: Cohort, where: str) -> FitError:
    within = " of the same center" if _centers(cohort) > 1 else ""
    return FitError(
        f"“{index_of(cohort).name}” has no finite hazard ratio at {where}: that needs events on both sides "
        f"of it, among patients{within} who are at risk together and whom the covariates do not already "
        "tell apart."
    )


def _correct(
    cohort: Cohort, search: Search, cutpoints: list[float], at: int, spec: ScanSpec, tick: Callable[[], None]
) -> tuple[Correction, np.ndarray]:
    fit = search.fit(at)
    if fit is None:
        raise _no_estimate(cohort, f"the cutpoint {plain(cutpoints[at])}")
    optimism, wins = search.bootstrap(at, spec.resamples, spec.seed, tick)
    log_hr = fit.coefficients[0]
    correction = Correction(
        cutpoint=cutpoints[at],
        candidates=int(search.testable.sum()),
        within_centers=_centers(cohort) > 1,
        adjusted=bool(cohort.covariates),
        statistic=search.statistics[at],
        p=2 * ndtr(-abs(search.statistics[at])),
        corrected_p=search.corrected_p(search.statistics[at], spec.seed),
        hazard_ratio=fit.hazard_ratio(),
        corrected_hazard_ratio=np.exp(np.sign(log_hr) * max(abs(log_hr) - optimism, 0)),
        resamples=spec.resamples,
    )
    return correction, wins


def corrected_for_scan(cohort: Cohort, specification: Specification) -> Correction:
    """The study's one cutpoint, allowing for a search over the scan's candidates and itself.

    Raises
    ------
    InputError, FitError
        Unless there is exactly one cutpoint, and it has a finite hazard ratio.
    """
    if len(set(specification.groups.cutpoints)) != 1:
        raise InputError("The correction for a search is for one cutpoint, which makes two groups.")
    chosen = specification.groups.cutpoints[0]
    above = _above(cohort, chosen).sum()
    others = [each for each in _candidates(cohort, specification.scan) if _above(cohort, each).sum() != above]
    cutpoints = sorted([*others, chosen])
    search = search_of(cohort, cutpoints, specification.centers.ties)
    return _correct(cohort, search, cutpoints, cutpoints.index(chosen), specification.scan, lambda: None)[0]


def _travel(cohort: Cohort, candidate: Candidate, ties: Ties) -> Candidate:
    try:
        trial = Trial(cohort, GroupSpec(cutpoints=(candidate.cutpoint,)), ties)
        found = NewCenter.of(CorrelatedPosterior(trial.model).predictive())
    except CenterwiseError as error:
        return candidate.model_copy(update={"obstacle": str(error)})
    travel = Travel(average=found.average, hr_interval=found.hr_interval, p_above_one=found.p_above_one)
    return candidate.model_copy(update={"new_center": travel})


def scan_of(cohort: Cohort, specification: Specification, progress: Progress = silent) -> Scan:
    """The test comes first; the new-center ranges stream in after it, spread over the whole index."""
    spec, ties, index, tick = (
        specification.scan,
        specification.centers.ties,
        index_of(cohort),
        Ticker(progress),
    )
    cutpoints = _candidates(cohort, spec)
    if not cutpoints:
        raise InputError(
            f"No cutpoint on “{index.name}” leaves {percent(spec.smallest_group)} of the patients on each "
            "side, so there is nothing to scan."
        )
    tick.stage(0.0, "Testing each cutpoint")
    search = search_of(cohort, cutpoints, ties)
    best = search.best(search.statistics)
    if best is None:
        raise _no_estimate(cohort, "any cutpoint")
    correction, wins = _correct(cohort, search, cutpoints, best, spec, tick)
    candidates = [
        Candidate(
            cutpoint=cutpoint,
            share_above=_above(cohort, cutpoint).mean(),
            statistic=search.statistics[at],
            hazard_ratio=(fit := search.fit(at)) and fit.hazard_ratio(),
            wins=wins[at],
        )
        for at, cutpoint in enumerate(cutpoints)
    ]
    delayed = cohort.entry is not None
    result = Scan(
        wording=Wording.of(cohort, GroupSpec(cutpoints=(correction.cutpoint,), data_driven=True)),
        options=spec,
        flow=cohort.flow,
        notes=cohort.notes,
        events=int(cohort.event.sum()),
        centers=_centers(cohort),
        candidates=tuple(candidates),
        best=correction,
        critical_value=search.critical_value(spec.seed),
        maxstat=None if delayed else maxstat(cohort.time, cohort.event, index.values, spec.smallest_group),
    )
    if result.centers < 2:
        return result
    # The best first, then every 64th from it, every 32nd, and so on.
    order = sorted(range(len(candidates)), key=lambda at: -np.gcd(at - best, 64))
    tick.stage(0.05, "Finding each cutpoint's range at a new center", result)
    for done, candidate in enumerate(in_threads(lambda at: _travel(cohort, candidates[at], ties), order)):
        candidates[order[done]] = candidate
        result = result.model_copy(update={"candidates": tuple(candidates)})
        tick.stage(0.05 + 0.95 * done / len(order), f"Cutpoint {done + 1} of {len(order)}", result)
    return result


def scan_cutpoints(
    table: pd.DataFrame,
    specification: Specification | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Scan:
    """The hazard ratio and its new-center range at up to 50 cutpoints, and the best one, corrected.

    Parameters
    ----------
    **options
        As for `validate`, where `center` may be left out, and the fields of `ScanSpec`.
    """
    own = take(options, ScanSpec.model_fields)
    specification = specification_from(table, specification, options)
    if own:
        specification = specification.model_copy(
            update={"scan": checked(ScanSpec, **specification.scan.model_dump() | own)}
        )
    return scan_of(cohort_of(table, specification), specification, progress)
