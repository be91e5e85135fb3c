"""The plain Cox model."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc

from centerwise.data.cohort import Cohort
from centerwise.errors import FitError
from centerwise.kernels import cox as kernel
from centerwise.kernels.cox import Array, RiskSets
from centerwise.values import Estimate, Floats, Result

Ties = Literal["efron", "breslow"]


def risk_sets(
    time: Array,
    event: ArrayLike,
    *,
    ties: Ties = "efron",
    entry: Array | None = None,
    strata: NDArray[np.int64] | None = None,
) -> tuple[RiskSets, Array]:
    """The risk sets of rows in any order, and each slot's time (minus infinity for an opening slot)."""
    happened = np.asarray(event, dtype=bool)
    # Working in order of time stays in the cache, which more than pays for the sort.
    order = np.arange(len(time)) if (time[1:] >= time[:-1]).all() else np.argsort(time)
    ordered = time[order]
    distinct = np.concatenate(([True], ordered[1:] > ordered[:-1]))
    tie, eventful = np.cumsum(distinct) - 1, np.zeros(np.count_nonzero(distinct), dtype=bool)
    eventful[tie[happened[order]]] = True
    times = np.concatenate(([-np.inf], ordered[distinct][eventful]))
    first, last = np.zeros((2, len(time)), dtype=np.int64)
    last[order] = np.cumsum(eventful)[tie]
    if entry is not None:
        order = np.argsort(entry)
        first[order] = np.searchsorted(times, entry[order], side="right") - 1
    if strata is not None:
        # Number the pairs of stratum and time, and keep those that open a stratum or hold an event.
        base = strata * len(times)
        openings = np.flatnonzero(np.bincount(strata)) * len(times)
        # unique_counts sorts; plain unique hashes integers, which slows down once they outgrow the cache.
        kept = np.unique_counts(np.concatenate((openings, (base + last)[happened]))).values
        first, last = (np.searchsorted(kept, base + slot, side="right") - 1 for slot in (first, last))
        times = times[kept % len(times)]
    flags = happened.astype(np.float64)
    sets = RiskSets(
        entry=first.astype(np.uint32),
        exit=last.astype(np.uint32),
        weight=np.ones(len(time)),
        event=flags,
        deaths=np.bincount(last, flags, len(times)).astype(np.float64),
        opens=np.isneginf(times),
        efron=ties == "efron",
        delayed=entry is not None,
    )
    return sets, times


def cohort_risk_sets(cohort: Cohort, ties: Ties = "efron") -> tuple[RiskSets, Array]:
    """`risk_sets` with the cohort's entry times and strata. Competing events count as censored."""
    strata = cohort.strata.codes if cohort.strata else None
    return risk_sets(cohort.time, cohort.event, ties=ties, entry=cohort.entry, strata=strata)


def reweighted(sets: RiskSets, weight: ArrayLike) -> RiskSets:
    """The same rows, each counted a whole number of times: a bootstrap sample, or a subset."""
    counts = np.ascontiguousarray(weight, dtype=np.float64)
    return sets._replace(
        weight=counts, deaths=np.bincount(sets.exit, counts * sets.event, len(sets.deaths)).astype(np.float64)
    )


class CoxFit(Result):
    """Log hazard ratios by maximum partial likelihood. `loglik_null` is at zero coefficients."""

    names: tuple[str, ...]
    coefficients: Floats
    covariance: Floats
    loglik: float
    loglik_null: float

    @property
    def se(self) -> Array:
        """Standard errors of the coefficients."""
        return np.sqrt(np.diag(self.covariance))

    @property
    def aic(self) -> float:
        """Akaike's criterion on the partial likelihood."""
        return 2 * len(self.names) - 2 * self.loglik

    def hazard_ratio(self, term: int = 0) -> Estimate:
        """A term's hazard ratio with its Wald interval."""
        return Estimate.from_log(self.coefficients[term], self.se[term])

    def p_value(self, term: int = 0) -> float:
        """A term's Wald test."""
        return float(chdtrc(1, (self.coefficients[term] / self.se[term]) ** 2))


def fit_cox(
    sets: RiskSets,
    x: ArrayLike,
    names: Sequence[str],
    *,
    offset: Array | None = None,
    start: Array | None = None,
) -> CoxFit:
    """Fit the columns of `x` (rows, terms), of which there may be none.

    Raises
    ------
    FitError
        Naming the term that is constant, collinear, or has an infinite coefficient.
    """
    if not sets.deaths.any():
        raise FitError("No patient had the event, so there is no hazard to compare.")
    rows = len(sets.weight)
    offset = np.zeros(rows) if offset is None else np.ascontiguousarray(offset - offset.mean())
    null = kernel.likelihood(sets, offset)[0]
    if not names:
        return CoxFit(names=(), coefficients=[], covariance=np.zeros((0, 0)), loglik=null, loglik_null=null)
    design = np.array(x, dtype=np.float64, order="C").reshape(rows, len(names))
    design -= sets.weight @ design / sets.weight.sum()
    scale = np.sqrt(sets.weight @ design**2 / sets.weight.sum())
    scale[scale == 0] = 1
    design /= scale
    begin = np.zeros(len(names)) if start is None else start * scale
    beta, information, loglik, status, column = kernel.maximize(sets, design, offset, begin)
    if status == kernel.UNFINISHED and np.abs(design @ beta).max() > kernel.LARGEST_PREDICTOR / 2:
        # A column that orders the events perfectly runs into the clip before its gain dies out.
        status, column = kernel.INFINITE, int(np.abs(beta).argmax())
    if status != kernel.CONVERGED:
        raise fit_error(status, names[column])
    covariance = np.linalg.inv(information) / np.outer(scale, scale)
    return CoxFit(
        names=tuple(names), coefficients=beta / scale, covariance=covariance, loglik=loglik, loglik_null=null
    )


def fit_error(status: int, term: str) -> FitError:
    """What a kernel's status means to the user."""
    if status == kernel.COLLINEAR:
        return FitError(
            f"The effect of “{term}” cannot be estimated: it does not vary among the patients at risk, or "
            "other terms or the strata already determine it. Leave it out, or leave out the term it repeats."
        )
    if status == kernel.INFINITE:
        return FitError(
            f"The hazard ratio of “{term}” is infinite or zero (a monotone likelihood): one side of it has no "
            "events while the other is at risk. Merge rare levels, move the cutpoint, or leave it out."
        )
    return FitError("The Cox model did not converge. Look for extreme values, or use fewer terms.")
