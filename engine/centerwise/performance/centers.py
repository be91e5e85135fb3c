"""C, slope and observed over expected at each center, and pooled.

A small center's standard error is tied to its estimate: a C near 1 comes with an error near 0. Weighting
by such errors biases the mean and invents heterogeneity. The stabilized method gives each center a
variance that its own result does not move, and so keeps the centers with a C of 1 or with no events too.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from centerwise.kernels import cox as kernel
from centerwise.kernels.concordance import AS_EVENT, CONCORDANT, DISCORDANT, TIED
from centerwise.kernels.cox import Array
from centerwise.performance.discrimination import Ranking, agreement
from centerwise.performance.follow_up import Flags, FollowUp
from centerwise.performance.hazard import Hazard
from centerwise.performance.pooling import Pooled, RandomEffects, Scale, untransformed
from centerwise.performance.specification import Pooling
from centerwise.values import Z95, Floats, Result, wilson

SIDES = Z95 * np.array([[0.0], [-1.0], [1.0]])


class CenterValues(Result):
    """One measure at every center. Arrays hold NaN where a center has no value.

    Attributes
    ----------
    own, shrunken
        (3, centers): the value and the ends of its interval, from the center's patients alone, and
        drawn toward the pooled value by the random-effects model.
    se
        The usual standard error of the center's own value: of C, of the slope, of log observed over expected.
    funnel
        (2, centers): the value as a linear statistic, and its standard error were the center like the rest.
    reasons
        Why the center is not pooled, or "" where it is.
    pooled
        None with fewer than two centers to pool.
    """

    own: Floats
    se: Floats
    shrunken: Floats
    funnel: Floats
    reasons: tuple[str, ...]
    pooled: Pooled | None

    @property
    def used(self) -> Flags:
        """Which centers are pooled."""
        return np.array([not reason for reason in self.reasons])


def concordance_by_center(ranking: Ranking, pooling: Pooling = "stabilized") -> CenterValues:
    """Harrell's C, from a ranking within centers."""
    centers, counts = ranking.follow_up, ranking.counts
    agreeing, comparable = agreement(counts)
    pairs, events = centers.totals(comparable) / 2, centers.totals(centers.event)
    value = _divide(centers.totals(agreeing) / 2, pairs)
    residual = agreeing - value[centers.group] * comparable
    se = _divide(np.sqrt(centers.totals(residual**2)), pairs)
    checks = [(events == 0, "no events"), (pairs == 0, "no two patients can be compared")]
    if pooling != "stabilized":
        reasons, used = _screen([*checks, (~(se > 1e-8), "its C has a standard error of zero")])
        c = np.where(used, value, np.nan)
        y, error = logit(c), se / (c * (1 - c))
        own = np.where(used, untransformed(y + SIDES * error, "logit"), value)
        if pooling == "reml":
            return _textbook(own, se, y, error, "logit", reasons, np.array([c, se]))
        return _textbook(own, se, c, se, "identity", reasons, np.array([c, se]))

    reasons, used = _screen(checks)
    if not used.any():
        return _values(np.tile(value, (3, 1)), se, reasons)
    # The variance of C for a score unrelated to outcome and without ties. Times and events alone fix it.
    null = _divide(pairs + centers.totals((2 * counts[:, AS_EVENT] - comparable) ** 2), 12 * pairs**2)
    # One factor takes that to this score. As for any U-statistic, the variance sums over the pairs of pairs
    # that share a patient; measuring them from the center's own C loses all but the `disjoint` share of it.
    squares = sum(
        centers.totals(counts[:, column]) / 2 * (score - value) ** 2
        for column, score in ((CONCORDANT, 1), (TIED, 0.5), (DISCORDANT, 0))
    )
    common = value[used] @ pairs[used] / pairs.sum()
    shared = (
        centers.totals(residual * (residual + 2 * (value - common)[centers.group] * comparable)) - squares
    )
    disjoint = pairs**2 + pairs - centers.totals(comparable**2)
    weight = _divide(np.sqrt(events), pairs**2)[used]
    factor = (max(float(weight @ (shared / null)[used]), 0) + 1) / (weight @ disjoint[used] + 1)
    variance = factor * null

    fit = RandomEffects.fit(value[used], variance[used]) if used.sum() > 1 else None
    mean = float(np.clip(fit.mean if fit else common, 0.01, 0.99))
    unit = mean * (1 - mean)
    own = wilson(value, unit / variance)
    if fit is None:
        return _values(own, se, reasons)
    # The logit is linearized at the pooled C: the logit of a small center's own C is biased, or infinite.
    fit = RandomEffects.fit(logit(mean) + (fit.y - mean) / unit, fit.v / unit**2)
    middle, sd = fit.center_posterior
    shrunken = np.clip(mean + unit * (middle + SIDES * sd - logit(mean)), 0, 1)
    return _values(own, se, reasons, shrunken, np.array([value, np.sqrt(variance)]), fit.averaged("logit"))


def slope_by_center(
    centers: FollowUp, hazard: Hazard, predictor: Array, common: float, pooling: Pooling = "stabilized"
) -> CenterValues:
    """The Cox coefficient of `predictor`, given risk sets stratified by center and their `common` slope."""
    sets, center, count = hazard.sets, centers.group[hazard.patient], len(centers.sizes)
    unit = predictor.std()
    x = (predictor - (centers.totals(predictor) / centers.sizes)[centers.group])[hazard.patient] / unit

    def derivatives(slopes: Array) -> tuple[Array, Array]:
        """Each center's score and information. The strata are independent, so one pass gives them all."""
        _, risk, steps, expected = kernel.likelihood(sets, slopes[center] * x)
        bent = kernel.curvature(sets, risk, steps, expected, x.reshape(-1, 1))[:, 0]
        score = np.bincount(center, (sets.event - expected) * x, count).astype(np.float64)
        return score, np.maximum(np.bincount(center, bent * x, count), 1e-12)

    slopes = np.full(count, common * unit)
    score, information = derivatives(slopes)
    checks = [
        (np.bincount(center, sets.event, count) == 0, "no events in the period assessed"),
        (information < 1e-8, "the index does not vary among its patients at risk"),
    ]
    reasons, used = _screen(checks)
    funnel = np.array([slopes + score / information, information**-0.5]) / unit

    # Newton's method at all centers at once, kept within a bracket. An infinite slope never settles.
    low, high = np.full(count, -np.inf), np.full(count, np.inf)
    for _ in range(12):
        step = np.where(used, score / information, 0)
        if np.abs(step).max() < 1e-7:
            break
        low, high = np.where(step > 0, slopes, low), np.where(step < 0, slopes, high)
        reach = 1 + np.abs(slopes)
        slopes = slopes + np.clip(np.clip(step, -reach, reach), 0.7 * (low - slopes), 0.7 * (high - slopes))
        score, information = derivatives(slopes)
    finite = used & (np.abs(score) < 1e-4 * information) & (information > 1e-8)
    se = np.where(finite, information**-0.5 / unit, np.nan)
    own = (slopes + score / information) / unit + SIDES * se
    if pooling != "stabilized":
        reasons, _ = _screen([*checks, (~finite, "its own slope is infinite")])
        return _textbook(own, se, own[0], se, "identity", reasons, np.array([own[0], se]))
    if used.sum() < 2:
        return _values(own, se, reasons)

    def linearize(effects: Array) -> tuple[Array, Array]:
        slopes[used] = effects * unit
        score, information = (values[used] for values in derivatives(slopes))
        return effects + score / information / unit, 1 / (information * unit**2)

    fit = RandomEffects.iterate(linearize, np.full(used.sum(), common))
    middle, sd = fit.center_posterior
    return _values(own, se, reasons, middle + SIDES * sd, funnel, fit.averaged("identity"))


def ratio_by_center(
    overall: FollowUp, centers: FollowUp, risk: Array, horizon: float, pooling: Pooling = "stabilized"
) -> CenterValues:
    """Observed over expected risk at the horizon, for patients followed from time zero."""
    sizes, group = centers.sizes, centers.group
    weights, case, lost = centers.weights(horizon), centers.cases(horizon), centers.lost(horizon)
    observed, expected = np.minimum(centers.totals(weights * case) / sizes, 1), centers.totals(risk) / sizes
    checks = [
        (~centers.reaches(horizon), "its follow-up ends before the horizon"),
        (expected == 0, "every predicted risk is zero"),
    ]
    reasons, used = _screen(checks)
    observed, expected = np.where(used, observed, np.nan), np.where(used, expected, np.nan)
    ratio = observed / expected
    influence = centers.with_censoring(np.nan_to_num(weights * ~lost * (case - observed[group])), horizon)
    se = _divide(np.sqrt(centers.totals(influence**2)) / sizes, observed)
    if pooling != "stabilized":
        reasons, used = _screen([*checks, (~(se > 1e-8), "none or all of its patients had the event")])
        y = np.log(np.where(used, ratio, np.nan))
        own = np.where(used, np.exp(y + SIDES * se), ratio)
        return _textbook(own, se, y, se, "log", reasons, np.array([ratio, se * ratio]))
    if not used.any():
        return _values(np.tile(ratio, (3, 1)), se, reasons)

    # A risk m has variance m (1 - m) / n, less what the predictions explain, plus what censoring hides.
    share = np.clip(observed[used] @ sizes[used] / sizes[used].sum(), 1e-6, 1 - 1e-6)
    common = share * sizes[used].sum() / (expected[used] @ sizes[used])
    deviation = np.nan_to_num(common * (risk - expected[group]))
    explained = deviation @ (2 * weights * case - deviation) / max((sizes[used] - 1).sum(), 1)
    unexplained = max(1 - explained / (share * _spared(share)), 0.1)
    hidden = centers.totals(lost * weights**2 * _still_unknown(overall, horizon)) / sizes
    effective = sizes / (unexplained + hidden)
    own = wilson(observed, effective) / expected
    if used.sum() < 2:
        return _values(own, se, reasons)

    def linearize(effects: Array) -> tuple[Array, Array]:
        mean = expected[used] * np.exp(effects)
        return effects + observed[used] / mean - 1, _spared(mean) / (mean * effective[used])

    fit = RandomEffects.iterate(linearize, np.full(used.sum(), np.log(common)))
    middle, sd = fit.center_posterior
    typical = np.exp(fit.mean)
    funnel = np.array([ratio, np.sqrt(typical * _spared(typical * expected) / (expected * effective))])
    return _values(own, se, reasons, untransformed(middle + SIDES * sd, "log"), funnel, fit.averaged("log"))


def _spared(risk: Array | float) -> Array:
    """1 - risk, for a binomial variance that must not vanish where nearly everyone has the event."""
    return np.maximum(1 - np.asarray(risk), 0.05)


def _still_unknown(overall: FollowUp, horizon: float) -> Array:
    """The variance of the outcome for someone event-free at each exit, over that at time zero."""
    order, weights = overall.order, overall.weights(horizon) / len(overall.time)
    had_event = np.cumsum((weights * overall.cases(horizon))[order])
    free = 1 - had_event - np.cumsum((weights * overall.competing)[order])
    total = had_event[-1]
    ahead = np.empty(len(order))
    ahead[order] = np.clip((total - had_event) / np.maximum(free, 1e-12), 0, 1)
    return ahead * (1 - ahead) / (total * _spared(total))


def _divide(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


def _screen(checks: Sequence[tuple[Flags, str]]) -> tuple[tuple[str, ...], Flags]:
    """Each center's first reason for being left out, and which centers have none."""
    reasons = np.select([failed for failed, _ in checks], [reason for _, reason in checks], "")
    return tuple(reasons.tolist()), reasons == ""


def _textbook(
    own: Array, se: Array, y: Array, error: Array, scale: Scale, reasons: tuple[str, ...], funnel: Array
) -> CenterValues:
    """REML on the centers' own estimates and standard errors."""
    used = np.array(reasons) == ""
    if used.sum() < 2:
        return _values(own, se, reasons)
    fit = RandomEffects.fit(y[used], error[used] ** 2)
    middle, sd = fit.center_posterior
    return _values(own, se, reasons, untransformed(middle + SIDES * sd, scale), funnel, fit.plug_in(scale))


def _values(
    own: Array,
    se: Array,
    reasons: tuple[str, ...],
    shrunken: Array | None = None,
    funnel: Array | None = None,
    pooled: Pooled | None = None,
) -> CenterValues:
    """`shrunken` holds the pooled centers only."""
    used, spread = np.array(reasons) == "", np.full(own.shape, np.nan)
    if shrunken is not None:
        spread[:, used] = shrunken
    return CenterValues(
        own=own,
        se=se,
        shrunken=spread,
        funnel=spread[:2] if funnel is None else np.where(used, funnel, np.nan),
        reasons=reasons,
        pooled=pooled,
    )
