"""How much the answer across centers owes to the model, the prior, the reference group and any one center."""

from functools import partial

import numpy as np

from centerwise.analysis.trial import Trial
from centerwise.analysis.wording import Wording
from centerwise.data.cohort import Cohort
from centerwise.data.groups import GroupSpec, Term
from centerwise.errors import FitError
from centerwise.models.gamma import GammaFit, fit_gamma_frailty
from centerwise.posterior.comparison import Candidate, compare_models
from centerwise.posterior.mixture import Mixture
from centerwise.posterior.nearby import Nearby
from centerwise.posterior.predictive import CorrelatedPosterior
from centerwise.posterior.priors import EXPONENTIAL, HALF_NORMAL, exponential
from centerwise.posterior.specification import CentersSpec
from centerwise.progress import Progress, Ticker, in_threads, silent
from centerwise.values import Estimate, Result

_OTHER_PRIORS = (exponential(0.1), exponential(2), HALF_NORMAL)


class Variant(Result):
    """The hazard ratio at a new center under one change. It is None where the change leaves no estimate."""

    name: str
    new_center: Estimate | None
    p_above_one: float | None

    @classmethod
    def of(cls, name: str, log_hr: Mixture) -> "Variant":
        """Summarize a predictive distribution."""
        return cls(name=name, new_center=log_hr.ratio(), p_above_one=log_hr.above(1))


class TermSensitivity(Result):
    """`assumptions` starts with the main analysis. `without` leaves out each center in turn."""

    term: Term
    assumptions: tuple[Variant, ...]
    without: tuple[Variant, ...]


class Sensitivity(Result):
    """While it streams, `terms` and their `without` are incomplete."""

    wording: Wording
    options: CentersSpec
    center_labels: tuple[str, ...]
    models: tuple[Candidate, ...]
    gamma: GammaFit
    terms: tuple[TermSensitivity, ...] = ()


def sensitivity(
    cohort: Cohort, groups: GroupSpec, spec: CentersSpec, progress: Progress = silent
) -> Sensitivity:
    """Compare models, then repeat the new-center range under each change."""
    trial, tick = Trial(cohort, groups, spec.ties), Ticker(progress)
    tick.stage(0.0, "Comparing models")
    result = Sensitivity(
        wording=Wording.of(cohort, groups),
        options=spec,
        center_labels=trial.center.labels,
        models=compare_models(trial.model, integrate_coefficients=spec.criterion == "legrand"),
        gamma=fit_gamma_frailty(trial.sets, trial.center.codes, trial.x, trial.names),
    )
    terms, centers = trial.design.terms, trial.center.labels
    for position, term in enumerate(terms):
        done = result.terms
        tick.stage(0.1 + 0.9 * position / len(terms), "Trying other priors", result)
        nearby, assumptions = _assumptions(trial, position, tick)
        without: list[Variant] = []
        for center, variant in enumerate(
            in_threads(partial(_without, trial, position, nearby), range(len(centers)))
        ):
            without.append(variant)
            so_far = TermSensitivity(term=term, assumptions=assumptions, without=tuple(without))
            result = result.model_copy(update={"terms": (*done, so_far)})
            tick.stage(
                0.1 + 0.9 * (position + (center + 1) / len(centers)) / len(terms),
                f"Leaving out center {center + 1:,} of {len(centers):,}",
                result,
            )
    return result


def _assumptions(trial: Trial, term: int, tick: Ticker) -> tuple[Nearby, tuple[Variant, ...]]:
    model = trial.term_model(term)
    posterior = CorrelatedPosterior(model, EXPONENTIAL, tick)
    main = posterior.predictive()
    variants = [Variant.of(f"Main analysis: {EXPONENTIAL.name}", main.new_center())]
    for prior in _OTHER_PRIORS:
        other = CorrelatedPosterior(model, prior, tick).predictive().new_center()
        variants.append(Variant.of(f"Prior {prior.name}", other))
    if len(np.unique(trial.design.matrix[:, term])) <= len(trial.design.groups.labels):
        other = (
            CorrelatedPosterior(trial.term_model(term, reversed_=True), tick=tick).predictive().new_center()
        )
        turned = other.model_copy(update={"means": -other.means})
        variants.append(Variant.of("The other group as reference (ratio inverted)", turned))
    return Nearby(posterior, main, trial.term_model(term)), tuple(variants)


def _without(trial: Trial, term: int, nearby: Nearby, center: int) -> Variant:
    label = trial.center.labels[center]
    try:
        return Variant.of(label, nearby.new_center(trial.term_model(term, without_center=center)))
    except FitError:
        return Variant(name=label, new_center=None, p_above_one=None)
