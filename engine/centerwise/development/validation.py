"""Running every internal validation that was asked for, under one progress bar."""

from collections.abc import Callable
from functools import partial
from typing import Any

from centerwise.development.holdout import Report, center_groups, internal_external, k_fold, split_sample
from centerwise.development.optimism import Bootstrap, Optimism
from centerwise.development.prediction import Horizon
from centerwise.development.results import Development
from centerwise.errors import FitError
from centerwise.progress import Progress, Update

Stage = tuple[str, str, int, Callable[[Report], Any]]
"""A field of the result, what each of its fits is called, how many there are, and the work."""


def validate_internally(
    horizon: Horizon, bootstrap: Bootstrap, progress: Progress, unvalidated: Development
) -> dict[str, Any]:
    """The fields that validation adds to a result, which is first reported as a partial one."""
    stages = _stages(horizon, bootstrap)
    if stages:
        progress(Update(0.05, "Validating", unvalidated))
    found: dict[str, Any] = {"unfinished": ()}
    total, before = sum(fits for _, _, fits, _ in stages), 0
    for name, what, fits, run in stages:

        def report(done: int, what: str = what, fits: int = fits, before: int = before) -> None:
            progress(Update(0.05 + 0.95 * (before + done) / total, f"{what} {done:,} of {fits:,}"))

        try:
            found[name] = run(report)
        except FitError as error:
            found["unfinished"] += (str(error),)
        before += fits
    return found


def _stages(horizon: Horizon, bootstrap: Bootstrap) -> list[Stage]:
    procedure, stages = horizon.procedure, list[Stage]()
    asked = procedure.spec.validation

    def within_centers(report: Report) -> Optimism:
        return Bootstrap(horizon, "known_centers").run(report)

    if asked.bootstrap:
        stages.append(("validation", "Resample", asked.bootstrap, bootstrap.run))
    if asked.bootstrap and procedure.spec.frailty != "none":
        stages.append(("known_centers", "Within centers: resample", asked.bootstrap, within_centers))
    if asked.holdout:
        stages.append(("split_sample", "Split", 1, partial(split_sample, horizon, asked.holdout)))
    if asked.folds:
        stages.append(("cross_validation", "Fold", asked.folds, partial(k_fold, horizon, asked.folds)))
    if asked.by_center:
        group, members = center_groups(procedure.cohort, asked.least_events)
        run = partial(internal_external, horizon, group, members)
        stages.append(("by_center", "Leaving out center", len(members), run))
    return stages
