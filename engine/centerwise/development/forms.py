"""Letting the outcome choose each predictor's form: by AIC, or by the closed test of fractional polynomials.

Each predictor is visited in turn, the strongest first, with the others held at their current forms, until
none changes (Royston and Sauerbrei's MFP). With several imputations the mean log-likelihood decides.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from centerwise.development.candidates import Candidates, Forms
from centerwise.development.refitting import Refitter
from centerwise.errors import FitError
from centerwise.kernels.cox import Array
from centerwise.kernels.refit import toggles
from centerwise.values import Result

MOST_CYCLES = 5
ALPHA = 0.05


class FormTrial(Result):
    """The best form of one kind, and its deviance above the best of all. `df` counts chosen powers."""

    form: str
    df: int
    deviance: float
    p: float | None
    chosen: bool


def choose_forms(
    candidates: Candidates, samples: Sequence[Refitter]
) -> tuple[Forms, dict[str, tuple[FormTrial, ...]]]:
    """The forms, and each open predictor's last comparison. `samples` hold the pool, one an imputation."""
    forms = list(candidates.first)

    def columns() -> np.ndarray:
        return np.concatenate([places[form] for places, form in zip(candidates.places, forms, strict=True)])

    active = np.isin(np.arange(len(candidates.names)), columns())
    fits = [sample.fit(active) for sample in samples]
    firsts = np.array([(candidates.places[j][0][0], candidates.places[j][0][0] + 1) for j in candidates.open])
    strength = sum(toggles(*fit[:3], active, firsts.ravel())[::2] for fit in fits)
    order = [candidates.open[k] for k in np.argsort(-strength, kind="stable")]
    betas = [fit.beta for fit in fits]

    trials, settled = {}, 0
    for j in order * MOST_CYCLES:
        tried = [
            _try_all(candidates.places[j], columns(), *each) for each in zip(samples, betas, strict=True)
        ]
        deviance = -2 * np.mean([logliks for logliks, _ in tried], axis=0)
        decide = _by_aic if candidates.spec.predictors[j].form == "aic" else _by_closed_test
        sizes = np.array([len(places) for places in candidates.places[j]])
        best, compared = decide(deviance - deviance.min(), sizes)
        trials[candidates.labels[j]] = tuple(
            FormTrial(
                form=candidates.options[j][k].form,
                df=df,
                deviance=deviance[k] - deviance.min(),
                p=p,
                chosen=k == best,
            )
            for k, df, p in compared
        )
        settled = settled + 1 if best == forms[j] else 1
        forms[j], betas = best, [coefficients[best] for _, coefficients in tried]
        if settled == len(order):
            break
    return tuple(forms), trials


def _try_all(
    options: list[np.ndarray], current: np.ndarray, sample: Refitter, beta: Array
) -> tuple[Array, Array]:
    """Each option's log-likelihood (minus infinity where it cannot be fitted) and coefficients on the pool."""
    own = np.concatenate(options)
    others, used = np.setdiff1d(current, own), np.union1d(current, own)
    here = sample._replace(x=sample.x.take(used, axis=1)).at(beta[used])
    logliks, betas = np.full(len(options), -np.inf), np.zeros((len(options), len(beta)))
    for k, places in enumerate(options):
        columns = np.concatenate((others, places))
        inside = np.searchsorted(used, columns)
        active = np.zeros(len(used), dtype=bool)
        active[inside] = True
        foretold = here.restricted(active)
        near = foretold._replace(
            beta=foretold.beta[inside],
            score=foretold.score[inside],
            information=here.information[inside].take(inside, axis=1),
        )
        narrow = sample._replace(x=sample.x.take(columns, axis=1), names=[sample.names[c] for c in columns])
        try:
            fit = narrow.fit(active[inside], near)
        except FitError:
            continue
        logliks[k], betas[k, columns] = fit.loglik, fit.beta
    return logliks, betas


Compared = list[tuple[int, int, float | None]]


def _by_aic(deviance: Array, sizes: np.ndarray) -> tuple[int, Compared]:
    compared: Compared = [(int(k), int(sizes[k]), None) for k in np.flatnonzero(np.isfinite(deviance))]
    return int(np.argmin(deviance + 2 * sizes)), compared


def _by_closed_test(deviance: Array, sizes: np.ndarray) -> tuple[int, Compared]:
    """The simplest of the line, the best FP1 and the best FP2 that the most complex does not beat."""
    ladder = [(0, 1)]
    for degree in (1, 2):
        among = np.where(sizes == degree, deviance, np.inf)
        if np.isfinite(among.min()) and among.argmin():
            ladder.append((int(among.argmin()), 2 * degree))
    top, most = ladder[-1]
    tests = [float(chdtrc(most - df, max(deviance[k] - deviance[top], 0))) for k, df in ladder[:-1]]
    best = next((k for (k, _), p in zip(ladder, tests, strict=False) if p >= ALPHA), top)
    return best, [(k, df, p) for (k, df), p in zip(ladder, [*tests, None], strict=True)]
