"""Simulation studies: the paper's Table 4, and whether a trial could detect heterogeneity of a given size."""

import math
import time
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.specification import Specification
from centerwise.data.keywords import checked
from centerwise.errors import FitError, InputError
from centerwise.kernels.cox import Array
from centerwise.options import stated, take
from centerwise.progress import Progress, Update, in_threads, silent
from centerwise.simulation.paper import PAPER_DESIGNS, PAPER_REPLICATES, printed
from centerwise.simulation.planning import design_like, power_ladder
from centerwise.simulation.replicate import Replicate, replicate
from centerwise.simulation.sizes import check_size, parse_sizes
from centerwise.simulation.specification import Design, SimulationSpec
from centerwise.simulation.summaries import PARAMETERS, Statistics, proportion, summarize_estimates
from centerwise.values import Estimate, Floats, Result

AGREEMENT = 3.0
"""In standard errors of the difference. Of the table's 242 legible cells, chance puts about one beyond it."""

ENOUGH_POWER = 0.8
_FIRST_PARTIAL, _PARTIAL_PAUSE = 5, 0.5  # replicates, seconds


class Estimates(Statistics):
    """One parameter over the trials that could be fitted.

    Attributes
    ----------
    printed, difference
        In the paper's settings: what Table 4 prints, and ours less that in standard errors, which count the
        Monte Carlo error of both studies and the rounding. An illegible cell is absent.
    """

    truth: float
    monte_carlo_se: Statistics
    printed: dict[str, float]
    difference: dict[str, float]


class Setting(Result):
    """One design. `estimates` is keyed by "log_hr", "center_variance" and "index_variance"."""

    share_poor: float
    center_variance: float
    index_variance: float
    fitted: int
    failed: int
    estimates: dict[str, Estimates]


class Power(Result):
    """The share of trials whose test finds an index variance at 5%. One that cannot be fitted finds none."""

    index_variance: float
    detected: Estimate


class Simulation(Result):
    """A study after `replicates` trials of each setting, which is fewer than asked for while it runs.

    Attributes
    ----------
    power, draws
        For one's own design: detection from no index variance upward, its own among them; and each fitted
        trial's three estimates.
    """

    options: SimulationSpec
    replicates: int
    settings: tuple[Setting, ...]
    power: tuple[Power, ...]
    draws: Floats

    @property
    def detected(self) -> Estimate:
        """The power at the design's own index variance."""
        return next(p.detected for p in self.power if p.index_variance == self.options.design.index_variance)

    @property
    def detectable(self) -> float | None:
        """The index variance at which the power reaches 80%, interpolated in its square root."""
        for low, high in pairwise(self.power):
            if low.detected.value < ENOUGH_POWER <= high.detected.value:
                sds = np.sqrt([low.index_variance, high.index_variance])
                return float(np.interp(ENOUGH_POWER, [low.detected.value, high.detected.value], sds) ** 2)
        return None

    def summary(self) -> dict[str, Any]:
        """As `centerwise simulate --json` prints it."""
        summary = {"seed": self.options.seed} | self.model_dump(include={"replicates", "settings"})
        if self.options.paper:
            return summary
        return summary | {
            "design": self.options.design.model_dump(),
            "detected": self.detected.model_dump(),
            "detectable_index_variance": self.detectable,
            "power": [each.model_dump() for each in self.power],
        }


def _estimates(design: Design, parameter: str, fits: Array, paper: bool) -> Estimates:
    truth, column = getattr(design, parameter), PARAMETERS.index(parameter)
    values, errors = summarize_estimates(fits[:, column], fits[:, len(PARAMETERS) + column], truth)
    cells = printed(design, parameter) if paper else {}
    both = math.sqrt(1 + len(fits) / PAPER_REPLICATES)
    difference = {
        name: (getattr(values, name) - cell) / math.hypot(both * getattr(errors, name), 0.00005)
        for name, cell in cells.items()
    }
    return Estimates(
        **values.model_dump(), truth=truth, monte_carlo_se=errors, printed=cells, difference=difference
    )


def _fitted(replicates: Array) -> Array:
    return replicates[~np.isnan(replicates[:, 0])]


def _setting(design: Design, replicates: Array, paper: bool) -> Setting:
    fits = _fitted(replicates)
    return Setting(
        **design.model_dump(include={"share_poor", "center_variance", "index_variance"}),
        fitted=len(fits),
        failed=len(replicates) - len(fits),
        estimates={parameter: _estimates(design, parameter, fits, paper) for parameter in PARAMETERS},
    )


def _gather(spec: SimulationSpec, designs: list[Design], found: Array) -> Simulation | None:
    """`found` is (replicates, designs, fields of a Replicate). None until two trials have been fitted."""
    shown = range(len(designs) if spec.paper else 1)
    if any(len(_fitted(found[:, at])) < 2 for at in shown):
        return None
    detected = (found[:, :, Replicate._fields.index("p")] < 0.05).sum(axis=0)
    power = [
        Power(index_variance=design.index_variance, detected=proportion(count, len(found)))
        for design, count in zip(designs, detected, strict=True)
        if not spec.paper
    ]
    return Simulation(
        options=spec,
        replicates=len(found),
        settings=tuple(_setting(designs[at], found[:, at], spec.paper) for at in shown),
        power=tuple(sorted(power, key=lambda each: each.index_variance)),
        draws=np.zeros(0) if spec.paper else _fitted(found[:, 0])[:, : len(PARAMETERS)],
    )


def run_simulation(
    spec: SimulationSpec, progress: Progress = silent, workers: int | None = None
) -> Simulation:
    """Every setting advances one trial at a time. A trial's seed is its place in the study, not its thread."""
    own = spec.design
    check_size(len(own.center_sizes), own.patients)
    ladder = (variance for variance in power_ladder(own) if variance != own.index_variance)
    designs = [own, *(own.model_copy(update={"index_variance": variance}) for variance in ladder)]
    designs = list(PAPER_DESIGNS) if spec.paper else designs

    def work(place: tuple[int, int]) -> Replicate:
        number, at = place
        # The points of a power curve share their random numbers, which keeps the curve smooth.
        seed = np.random.SeedSequence(spec.seed, spawn_key=(number, at if spec.paper else 0))
        return replicate(designs[at], seed, moments=spec.paper or not at, test=not spec.paper)

    found = np.empty((spec.replicates, len(designs), len(Replicate._fields)))
    total, partial, due = spec.replicates * len(designs), None, 0.0
    places = product(range(spec.replicates), range(len(designs)))
    for done, outcome in enumerate(in_threads(work, places, workers)):
        number, at = divmod(done, len(designs))
        found[number, at] = outcome
        if number >= _FIRST_PARTIAL and time.monotonic() >= due:
            partial, due = _gather(spec, designs, found[:number]), time.monotonic() + _PARTIAL_PAUSE
        progress(Update((done + 1) / total, f"Trial {done + 1:,} of {total:,}", partial))
    result = _gather(spec, designs, found)
    if result is None:
        raise FitError(
            "Next to none of these trials could be fitted: that needs events in both groups at two centers "
            "or more. Try larger centers, more even groups, a higher event rate or longer follow-up."
        )
    return result


def design_from(base: Design, **fields: Any) -> Design:
    """`base` with the fields that are not None. Sizes may be text, and `hazard_ratio` may stand for `log_hr`."""
    given = stated(fields)
    if isinstance(given.get("center_sizes"), str):
        given["center_sizes"] = parse_sizes(given["center_sizes"])
    if "hazard_ratio" in given:
        if "log_hr" in given:
            raise InputError("Give either the hazard ratio or its logarithm, not both.")
        if not 0.007 <= (ratio := given.pop("hazard_ratio")) <= 140:
            raise InputError(f"The hazard ratio must lie between 0.007 and 140, and {ratio:g} does not.")
        given["log_hr"] = math.log(ratio)
    return checked(Design, **base.model_dump() | given)


def simulate(
    like: pd.DataFrame | None = None,
    specification: Specification | None = None,
    *,
    paper: bool = False,
    replicates: int = PAPER_REPLICATES,
    seed: int = 1,
    workers: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Simulation:
    """Simulate the paper's 21 settings, or one design with its power to detect heterogeneity.

    Parameters
    ----------
    like, specification
        A real trial that gives the design its center sizes, groups, event rate and follow-up. Name its
        columns in the specification, or in the options as for `validate`.
    workers
        Threads. They change no result.
    **options
        The fields of `Design`, which override those taken from `like`; `hazard_ratio` may stand for `log_hr`.
    """
    options = stated(options)
    if paper and (options or like is not None):
        raise InputError("The paper's study has its own 21 designs. Ask for either it or a design, not both.")
    fields = take(options, (*Design.model_fields, "hazard_ratio"))
    base = Design()
    if like is not None:
        specification = specification_from(like, specification, options)
        base = design_like(cohort_of(like, specification), specification.groups, base)
    elif options:
        raise InputError(f"“{next(iter(options))}” is no part of a design, and no trial was given to copy.")
    spec = checked(
        SimulationSpec, paper=paper, design=design_from(base, **fields), replicates=replicates, seed=seed
    )
    return run_simulation(spec, progress, workers)
