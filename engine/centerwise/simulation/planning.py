"""What a design implies before any trial is drawn, and the design that resembles a real trial."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import exprel

from centerwise.data.cohort import Cohort
from centerwise.data.groups import GroupSpec, assign_groups, index_of
from centerwise.data.times import DAYS_IN
from centerwise.errors import InputError
from centerwise.kernels.cox import Array
from centerwise.models.curves import kaplan_meier
from centerwise.simulation.sizes import check_size
from centerwise.simulation.specification import LARGEST_VARIANCE, Design
from centerwise.values import Z95, Interval


def event_shares(design: Design) -> Array:
    """The events of the good and of the poor group as shares of all patients, at an average center."""
    rates = design.event_rate * np.exp([0, design.log_hr])
    spared = np.exp(-rates * design.follow_up) * exprel(-rates * design.accrual)
    return np.array([1 - design.share_poor, design.share_poor]) * (1 - spared)


def center_ratios(log_hr: float, index_variance: float) -> Interval:
    """The true hazard ratios of the central 95% of centers."""
    low, high = np.exp(log_hr + Z95 * np.sqrt(index_variance) * np.array([-1, 1]))
    return float(low), float(high)


def power_ladder(design: Design) -> list[float]:
    """Index variances from none to one that is hard to miss, by the variance of the score test."""
    good, poor = event_shares(design)
    information = np.array(design.center_sizes) * good * poor / max(good + poor, 1e-12)
    visible = min(4 * np.sqrt(2 / max(information @ information, 1e-12)), LARGEST_VARIANCE / 4)
    return [float(f"{visible * step:.2g}") for step in (0, 0.12, 0.25, 0.5, 1, 3)]


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def design_like(cohort: Cohort, groups: GroupSpec, base: Design) -> Design:
    """`base` with a trial's center sizes, share poor, crude hazard ratio, follow-up and number of events.

    Several risk groups are joined into the two of most even size. Times of unknown unit count as years.
    """
    if cohort.center is None:
        raise InputError(
            "A design needs center sizes, so choose the column that says where patients were treated."
        )
    check_size(len(cohort.center.labels), len(cohort.time))
    index = index_of(cohort)
    codes = assign_groups(index, groups).codes
    split = np.abs(np.cumsum(np.bincount(codes))[:-1] - len(codes) / 2).argmin()
    poor = ((codes > split) == index.higher_is_worse).astype(np.int64)
    a_unit = next((days / DAYS_IN["years"] for unit, days in DAYS_IN.items() if unit == cohort.unit), 1)
    years = (cohort.time - (0 if cohort.entry is None else cohort.entry)) * a_unit
    events, exposure = np.bincount(poor, cohort.event), np.bincount(poor, years)
    if not (events.all() and exposure.all()):
        raise InputError("One of the risk groups has no events or no follow-up, so it gives no event rate.")
    # Even entry makes follow-up uniform: match its quartiles to those of the reverse Kaplan-Meier curve.
    followed = kaplan_meier(years, ~cohort.event)
    first, third = (
        followed.time[followed.survival <= level].min(initial=followed.end) for level in (0.75, 0.25)
    )
    log_hr = np.diff(np.log(events / exposure))[0].clip(-4.9, 4.9)
    design = base.model_copy(
        update={
            "center_sizes": tuple(sorted(np.bincount(cohort.center.codes).tolist())),
            "share_poor": _rounded(min(poor.mean(), 0.999)),
            "log_hr": float(np.log(_rounded(np.exp(log_hr)))),
            "accrual": _rounded(2 * (third - first)),
            "follow_up": _rounded(max(first - (third - first) / 2, followed.end / 100)),
        }
    )

    def excess(log_rate: float) -> float:
        shares = event_shares(design.model_copy(update={"event_rate": np.exp(log_rate)}))
        return shares.sum() - min(cohort.event.mean(), 0.995)

    return design.model_copy(update={"event_rate": _rounded(np.exp(brentq(excess, -50, 50)))})
