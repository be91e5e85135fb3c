"""The risk groups with the centers pooled: the paper's Figure 1 and Tables 1 and 2."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from centerwise.analysis.wording import Wording
from centerwise.data.cohort import Cohort, Flow
from centerwise.data.groups import GroupSpec, Term, assign_groups, index_design, index_of
from centerwise.data.timeline import default_times, time_ticks
from centerwise.errors import FitError
from centerwise.models.cox import CoxFit, Ties, fit_cox, risk_sets
from centerwise.models.curves import ChiSquareTest, Curve, at_risk, kaplan_meier, log_rank
from centerwise.values import Estimate, Result

_MOST_STEPS = 400  # drawn in a curve; more would fall within a pixel


class Group(Result):
    """One group. `at_risk` is at the result's `ticks` and `rates` at its `times`; `curve` is thinned for drawing."""

    label: str
    patients: int
    events: int
    curve: Curve
    at_risk: tuple[int, ...]
    rates: tuple[Estimate | None, ...]
    median: float | None


class RiskGroups(Result):
    """`cox` is unadjusted, and None where `obstacle` says why it has no estimate.

    `unadjusted` says that the study has covariates or strata, which do not enter here.
    """

    wording: Wording
    flow: Flow
    groups: tuple[Group, ...]
    terms: tuple[Term, ...]
    ticks: tuple[float, ...]
    times: tuple[float, ...]
    log_rank: ChiSquareTest
    cox: CoxFit | None
    obstacle: str | None
    unadjusted: bool = False

    def summary(self) -> dict[str, Any]:
        """The main numbers, as `centerwise validate --json` prints them."""
        cox = self.cox and {"log_hr": self.cox.coefficients.tolist(), "se": self.cox.se.tolist()}
        groups = [group.model_dump(exclude={"curve", "at_risk"}) for group in self.groups]
        log_rank = self.log_rank.model_dump() | {"p": self.log_rank.p}
        return {"groups": groups, "times": self.times, "cox": cox, "log_rank": log_rank}


class CenterCurves(Result):
    """One center's own groups, None where it has no patient, beside those of all centers."""

    center: str
    wording: Wording
    ticks: tuple[float, ...]
    own: tuple[Group | None, ...]
    pooled: tuple[Group, ...]


def _thinned(curve: Curve) -> Curve:
    if len(curve.time) <= _MOST_STEPS:
        return curve
    drop = (1 - curve.survival) / (1 - curve.survival[-1])
    cell = np.floor(_MOST_STEPS / 2 * drop) + np.floor(_MOST_STEPS / 2 * curve.time / curve.end)
    kept = np.append(np.diff(cell) > 0, True)
    return Curve(time=curve.time[kept], survival=curve.survival[kept], se=curve.se[kept], end=curve.end)


def _group(
    cohort: Cohort,
    members: NDArray[np.bool_],
    label: str,
    ticks: tuple[float, ...],
    times: tuple[float, ...] = (),
) -> Group:
    time, entry = cohort.time[members], None if cohort.entry is None else cohort.entry[members]
    curve = kaplan_meier(time, cohort.status[members], entry)
    # Those who enter at time zero are counted there, though they are at risk only from just after it.
    counts = at_risk(time, ticks, None if entry is None else np.where(entry == 0, -1.0, entry))
    return Group(
        label=label,
        patients=len(time),
        events=int(cohort.event[members].sum()),
        curve=_thinned(curve),
        at_risk=tuple(counts.tolist()),
        rates=tuple(curve.at(when) for when in times),
        median=curve.median,
    )


def risk_groups(cohort: Cohort, spec: GroupSpec, ties: Ties = "efron") -> RiskGroups:
    """Sizes, curves, event-free rates, the log-rank test and the overall hazard ratio."""
    design = index_design(index_of(cohort), spec)
    codes, ticks, times = design.groups.codes, time_ticks(cohort), spec.times or default_times(cohort)
    sets, _ = risk_sets(cohort.time, cohort.event, ties=ties, entry=cohort.entry)
    try:
        cox, obstacle = fit_cox(sets, design.matrix, [term.name for term in design.terms]), None
    except FitError as error:
        cox, obstacle = None, str(error)
    return RiskGroups(
        wording=Wording.of(cohort, spec),
        flow=cohort.flow,
        groups=tuple(
            _group(cohort, codes == code, label, ticks, times)
            for code, label in enumerate(design.groups.labels)
        ),
        terms=design.terms,
        ticks=ticks,
        times=times,
        log_rank=log_rank(sets, codes),
        cox=cox,
        obstacle=obstacle,
        unadjusted=bool(cohort.covariates or cohort.strata),
    )


def center_curves(cohort: Cohort, spec: GroupSpec, center: int) -> CenterCurves:
    """The curves of the center at this position."""
    assert cohort.center is not None
    groups, ticks, here = (
        assign_groups(index_of(cohort), spec),
        time_ticks(cohort),
        cohort.center.codes == center,
    )
    members = [(groups.codes == code, label) for code, label in enumerate(groups.labels)]
    return CenterCurves(
        center=cohort.center.labels[center],
        wording=Wording.of(cohort, spec),
        ticks=ticks,
        own=tuple(
            _group(cohort, m & here, label, ticks) if (m & here).any() else None for m, label in members
        ),
        pooled=tuple(_group(cohort, m, label, ticks) for m, label in members),
    )
