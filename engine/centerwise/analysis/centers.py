"""Does the index hold across centers, and would it at a new one?"""

from typing import Any

import numpy as np

from centerwise.analysis.trial import Trial
from centerwise.analysis.wording import Wording
from centerwise.data.cohort import Cohort, Flow
from centerwise.data.groups import GroupSpec, Term, index_of, is_continuous
from centerwise.data.timeline import default_times
from centerwise.models.frailty import FrailtyFit
from centerwise.models.hazards import ProportionalHazards, proportional_hazards
from centerwise.models.shape import straight_share
from centerwise.posterior.clinical import GroupSpread, group_spread, overlap
from centerwise.posterior.mixture import Mixture
from centerwise.posterior.moments import Posterior, summarize
from centerwise.posterior.predictive import CorrelatedPosterior, Predictive
from centerwise.posterior.priors import FLAT, choose_prior
from centerwise.posterior.specification import CentersSpec
from centerwise.posterior.surface import Surface
from centerwise.progress import Progress, Ticker, silent
from centerwise.values import Estimate, Floats, Integers, Interval, Result


class NewCenter(Result):
    """One index term under the model with correlated effects.

    Attributes
    ----------
    average, hr_median, hr_interval
        The hazard ratio at an average center, and the posterior predictive one at a new center.
    p_above_one, p_above_threshold
        The probabilities that the hazard ratio at a new center exceeds 1 and the chosen threshold.
    center_sd, index_sd, correlation
        Posterior means of the standard deviations of the two effects, and of their correlation.
    """

    average: Estimate
    hr_median: float
    hr_interval: Interval
    p_above_one: float
    p_above_threshold: float | None
    center_sd: float
    index_sd: float
    correlation: float
    informative_centers: int
    log_hr: Mixture

    @classmethod
    def of(cls, predictive: Predictive, threshold: float | None = None) -> "NewCenter":
        """Summarize the posterior."""
        mixture, weights = predictive.new_center(), predictive.rule.weights
        sds, ratio = np.sqrt(np.einsum("njj->nj", predictive.covariance)), mixture.ratio()
        return cls(
            average=predictive.average_center().ratio(),
            hr_median=ratio.value,
            hr_interval=ratio.interval,
            p_above_one=mixture.above(1),
            p_above_threshold=mixture.above(threshold) if threshold else None,
            center_sd=weights @ sds[:, 0],
            index_sd=weights @ sds[:, 1],
            correlation=weights @ (predictive.covariance[:, 0, 1] / sds.prod(axis=1)),
            informative_centers=predictive.informative_centers,
            log_hr=mixture,
        )


class ObservedCenters(Result):
    """One term at each center. The ratios are (3, centers): the 2.5, 50 and 97.5% points of the posterior.

    `overlap` is the chance that the lower (or reference) group of one new center has a higher hazard than
    the higher (or compared) group of another.
    """

    patients: Integers
    events: Integers
    baseline_risk: Floats
    hazard_ratio: Floats
    overlap: float


class Details(Result):
    """What the final result adds to the coarse one.

    For a continuous index or a trend, `straight_share` is as in `models.shape`. For a continuous index,
    `extreme_share` is the part of its variance that the most extreme patient accounts for.
    """

    posterior: Posterior
    observed: tuple[ObservedCenters, ...]
    horizon: float
    spread: tuple[GroupSpread, ...]
    hazards: ProportionalHazards
    straight_share: float = 1.0
    extreme_share: float = 0.0


class Concordance(Result):
    """Harrell's C of the index before grouping."""

    c_index: float
    c_within_centers: float | None


class Validation(Result):
    """The answer across centers. `fit` is the paper's model at its mode under the flat prior.

    `details` is None only in the coarse result that is streamed first.
    """

    wording: Wording
    options: CentersSpec
    flow: Flow
    notes: tuple[str, ...]
    events: int
    center_labels: tuple[str, ...]
    group_labels: tuple[str, ...]
    strata: int
    terms: tuple[Term, ...]
    informative_centers: int
    fit: FrailtyFit
    new_center: tuple[NewCenter, ...]
    details: Details | None = None
    performance: Concordance | None = None

    @property
    def patients(self) -> int:
        """How many were analyzed."""
        return self.flow.patients

    @property
    def centers(self) -> int:
        """How many centers they came from."""
        return len(self.center_labels)

    @property
    def posterior(self) -> Posterior:
        """The posterior of the variances in the paper's model."""
        assert self.details is not None
        return self.details.posterior

    def summary(self) -> dict[str, Any]:
        """The main numbers, as `centerwise validate --json` prints them."""
        fit, marginals = (
            self.fit,
            [m.model_dump(exclude={"variance", "density"}) for m in self.posterior.marginals],
        )
        covariates = range(len(self.terms), len(fit.names))
        return {
            "patients": self.patients,
            "events": self.events,
            "centers": self.centers,
            "informative_centers": self.informative_centers,
            "flow": self.flow.model_dump(),
            "notes": self.notes,
            "terms": [term.name for term in self.terms],
            "data_driven": self.wording.data_driven,
            "correction": self.wording.correction and self.wording.correction.model_dump(),
            "cause_specific": self.wording.competing,
            "fit": {
                name: getattr(fit, name) for name in ("log_hr", "se", "center_variance", "index_variance")
            }
            | {"covariates": {fit.names[at]: fit.hazard_ratio(at).model_dump() for at in covariates}},
            "posterior": {
                "prior": self.posterior.prior,
                "center_variance": marginals[0],
                "index_variance": marginals[1:],
            },
            "new_center": [term.model_dump(exclude={"log_hr"}) for term in self.new_center],
            "performance": self.performance and self.performance.model_dump(),
        }


def paper_fit(trial: Trial, spec: CentersSpec) -> FrailtyFit:
    """The paper's model at its mode."""
    return trial.model.mode(integrate_coefficients=spec.criterion == "legrand")


def across_centers(
    cohort: Cohort, groups: GroupSpec, spec: CentersSpec, progress: Progress = silent
) -> Validation:
    """The mode, the posterior of the variances, and the hazard ratio at each center and at a new one."""
    trial, tick = Trial(cohort, groups, spec.ties), Ticker(progress)
    terms = range(len(trial.design.terms))
    tick.stage(0.0, "Fitting the frailty model")
    fit = paper_fit(trial, spec)
    posteriors = [
        CorrelatedPosterior(trial.model if len(terms) == 1 else trial.term_model(term), tick=tick)
        for term in terms
    ]
    coarse = [posterior.coarse() for posterior in posteriors]
    result = Validation(
        wording=Wording.of(cohort, groups),
        options=spec,
        flow=cohort.flow,
        notes=cohort.notes,
        events=int(cohort.event.sum()),
        center_labels=trial.center.labels,
        group_labels=trial.design.groups.labels,
        strata=len(cohort.strata.labels) if cohort.strata else 0,
        terms=trial.design.terms,
        informative_centers=trial.model.informative_centers,
        fit=fit,
        new_center=tuple(NewCenter.of(each, spec.threshold) for each in coarse),
    )
    tick.stage(0.3, "Refining the range at a new center", result)
    fine = [
        posterior.fine(each, with_centers=True) for posterior, each in zip(posteriors, coarse, strict=True)
    ]
    tick.stage(0.7, "Mapping the posterior of the variances", result)
    horizon = spec.horizon or default_times(cohort)[-1]
    details = Details(
        posterior=_posterior(trial, spec, fit, tick),
        observed=tuple(_observed(trial, term, fine[term]) for term in terms),
        horizon=horizon,
        spread=_spread(trial, fine, horizon),
        hazards=_hazards(trial, fit),
        straight_share=_straight_share(trial, fit),
        extreme_share=(trial.x[:, 0] ** 2).max()
        / (len(trial.x) - 1)
        * is_continuous(index_of(cohort), groups),
    )
    new_center = tuple(NewCenter.of(each, spec.threshold) for each in fine)
    return result.model_copy(update={"new_center": new_center, "details": details})


def _posterior(trial: Trial, spec: CentersSpec, fit: FrailtyFit, tick: Ticker) -> Posterior:
    model, integrate = trial.model, spec.criterion == "legrand"
    prior = choose_prior(spec.prior, model.informative_centers)
    if prior is not FLAT:
        fit = model.mode(integrate_coefficients=integrate, log_prior=prior)
    surface = Surface(model, fit.variances, prior, integrate_coefficients=integrate, tick=tick)
    return summarize(surface, spec.pair if max(spec.pair) < surface.size else (0, 1), spec.grid_limits)


def _compared_groups(trial: Trial, term: int) -> tuple[int, ...]:
    return trial.design.terms[term].pair or tuple(range(len(trial.design.groups.labels)))


def _observed(trial: Trial, term: int, predictive: Predictive) -> ObservedCenters:
    compared, centers = trial.compared(term), len(trial.center.labels)
    groups, ratios = _compared_groups(trial, term), np.exp(predictive.center_quantiles())
    low, high = (
        trial.design.matrix[trial.design.groups.codes == groups[end], term].mean() for end in (0, -1)
    )
    return ObservedCenters(
        patients=np.bincount(trial.center.codes[compared], minlength=centers),
        events=np.bincount(trial.center.codes[compared & trial.cohort.event], minlength=centers),
        baseline_risk=ratios[:, :, 0],
        hazard_ratio=ratios[:, :, 1],
        overlap=overlap(predictive, low, high),
    )


def _spread(trial: Trial, predictives: list[Predictive], horizon: float) -> tuple[GroupSpread, ...]:
    """Each group from the first comparison that it is in."""
    design, terms = trial.design, range(len(predictives))
    source = {group: term for term in reversed(terms) for group in _compared_groups(trial, term)}
    return tuple(
        group_spread(
            trial.cohort,
            design.matrix[:, term],
            group,
            design.groups.codes == group,
            predictives[term],
            horizon,
        )
        for group, term in sorted(source.items())
    )


def _straight_share(trial: Trial, fit: FrailtyFit) -> float:
    if trial.design.terms[0].pair:
        return 1.0
    offset = fit.effects[trial.center.codes, 0] + trial.covariates @ fit.coefficients[1:]
    return straight_share(trial.sets, trial.design.matrix[:, 0], offset)


def _hazards(trial: Trial, fit: FrailtyFit) -> ProportionalHazards:
    effects, cohort = fit.effects[trial.center.codes], trial.cohort
    offset = effects[:, 0] + (effects[:, 1:] * trial.design.matrix).sum(axis=1)
    columns = {name: [position] for position, name in enumerate(trial.names)}
    return proportional_hazards(
        trial.sets, cohort.time, trial.x, fit.coefficients, columns, entry=cohort.entry, offset=offset
    )
