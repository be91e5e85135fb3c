"""What a model says about one patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from centerwise.data.problems import listed, quoted
from centerwise.development.absolute_risk import Risks, from_cloglog
from centerwise.development.model import Model
from centerwise.development.predictor import Predictor
from centerwise.errors import InputError
from centerwise.kernels.cox import Array
from centerwise.values import Estimate

LARGEST_SCORE = 50.0

# A Fibonacci lattice: standard normal pairs that are spread evenly and are the same on every run.
_POINTS = np.arange(6765)
_NORMAL_PAIRS = ndtri((np.array([_POINTS, _POINTS * 4181 % 6765]) + 0.5) / 6765)


@dataclass(frozen=True)
class Case:
    """One patient, and the question asked.

    Attributes
    ----------
    values
        A number or a level for each of the model's inputs. One that is left out takes its typical value.
    time
        By default the model's horizon, or the last round time of a stratum that was not followed so long.
    center
        None stands for a new center.
    control
        The level of the treatment that counts as no treatment. By default the first.
    """

    values: Mapping[str, float | str] = field(default_factory=dict, repr=False)
    time: float | None = None
    center: str | None = None
    control: str | None = None


@dataclass(frozen=True)
class Course:
    """A patient's risk at the chosen time and over time, on one `level` of the treatment."""

    level: str | None
    risk: Estimate
    curve: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class Benefit:
    """How much lower the risk is when treated: as a difference, and as a share of the control's risk."""

    control: Course
    treated: Course
    absolute: Estimate
    relative: Estimate


@dataclass(frozen=True)
class Outlook:
    """The answer for one case.

    Attributes
    ----------
    values
        Every input, typical ones included.
    rank
        The share of the study's patients with a lower score.
    assumed
        The inputs, the treatment aside, that took their typical values.
    outside
        The predictors whose values lie outside the range in which the model was developed.
    """

    values: Mapping[str, float | str] = field(repr=False)
    time: float
    stratum: int
    center: str | None
    score: float
    rank: float
    times: Array
    course: Course
    benefit: Benefit | None
    assumed: tuple[Predictor, ...]
    outside: tuple[Predictor, ...]


def treatment_of(model: Model) -> Predictor | None:
    """The treatment, if the model has one with levels to compare."""
    return next((each for each in model.predictors if each.name == model.treatment and each.levels), None)


def outlook(model: Model, case: Case) -> Outlook:
    """The score, the risk over time and the benefit of treatment."""
    if unknown := set(case.values) - {each.name for each in model.inputs}:
        raise InputError(f"The model has no predictor “{min(unknown)}”.")
    values = {each.name: each.value(case.values.get(each.name, each.typical)) for each in model.inputs}
    treatment = treatment_of(model)
    levels = treatment.levels if treatment else ()
    arms = [{treatment.name: treatment.value(level)} for level in levels] if treatment else []
    patients = pd.DataFrame([values, *(values | arm for arm in arms)])
    design, stratum = model.design(patients), int(model.stratum(patients)[0])
    end = model.follow_up(stratum)
    reached = [time for time in model.landmarks if time <= min(end, model.horizon)]
    time = case.time if case.time is not None else max(reached, default=end)
    times = np.concatenate(([0.0], model.times[model.times <= end]))
    now = model.risks(design, np.full(len(design), time), stratum, case.center)
    if not model.event.baselines[stratum].hazard[: np.searchsorted(model.times, time) + 1].any() or not time:
        raise InputError(
            "Too few patients in the study had the event by this time to give a risk. Choose a later one."
        )
    scores = design @ model.event.coefficients[: design.shape[1]]
    outside = tuple(each for each in model.predictors if each.range and not each.covers(values[each.name]))
    if np.abs(scores).max() > LARGEST_SCORE or not (now.risk > 0).all():
        suspects = listed([quoted(each.name) for each in outside]) or "the values"
        raise InputError(f"This patient is too extreme for the model to give a risk. Check {suspects}.")
    low, high = now.bounds

    def course(row: int, level: str | None) -> Course:
        over_time = model.risks(design[[row] * len(times)], times, stratum, case.center)
        risk = Estimate(value=now.risk[row], interval=(low[row], high[row]))
        return Course(level, risk, over_time.risk, *over_time.bounds)

    own = next((row for row in range(1, len(design)) if (design[row] == design[0]).all()), 0)
    this, benefit = course(own, levels[own - 1] if own else None), None
    if levels:
        if case.control not in (None, *levels):
            raise InputError(f"“{model.treatment}” has no level “{case.control}” to compare with.")
        control = 1 + levels.index(case.control or levels[0])
        treated = own if own not in (0, control) else 2 if control == 1 else 1
        without, given = (this if row == own else course(row, levels[row - 1]) for row in (control, treated))
        benefit = Benefit(without, given, *_reductions(now, control, treated))
    score = float(scores[0])
    below = np.concatenate(([0], np.cumsum(model.score_counts))) / model.score_counts.sum()
    return Outlook(
        values=values,
        time=time,
        stratum=stratum,
        center=case.center,
        score=score,
        rank=float(np.interp(score, model.score_edges, below)),
        times=times,
        course=this,
        benefit=benefit,
        assumed=tuple(each for each in model.inputs if each.name not in case.values and each != treatment),
        outside=outside,
    )


def _reductions(risks: Risks, control: int, treated: int) -> tuple[Estimate, Estimate]:
    """The absolute and relative risk reduction.

    The two risks are jointly normal on the scale of their own intervals, and the limits are percentiles under
    that distribution. So they exclude zero when the hazard ratio's interval excludes 1, which symmetric
    limits on the difference would not.
    """
    rows = [control, treated]
    # Along the difference first, so that the lattice is finest where the sign is decided.
    contrast = np.array([[1.0, -1.0], [0.0, 1.0]]) @ risks.loadings[rows]
    difference, second = np.linalg.qr(contrast.T).R.T @ _NORMAL_PAIRS
    without, given = from_cloglog(risks.location[rows, None] + [difference + second, second])

    def estimate(value: float, draws: Array) -> Estimate:
        low, high = np.percentile(draws, (2.5, 97.5))
        return Estimate(value=value, interval=(min(low, value), max(high, value)))

    first, other = risks.risk[rows]
    return estimate(first - other, without - given), estimate(
        1 - other / first, 1 - given / np.maximum(without, 1e-300)
    )
