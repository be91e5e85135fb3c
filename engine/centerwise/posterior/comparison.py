"""Which center effects the data ask for: likelihood ratio tests and Akaike's criteria (Ha, Lee and MacKenzie, 2007)."""

from math import comb, log, pi

from scipy.special import chdtrc

from centerwise.models.frailty import FrailtyFit, FrailtyModel
from centerwise.values import Result


class Candidate(Result):
    """One structure of center effects.

    Attributes
    ----------
    loglik
        The marginal log-likelihood under the criterion in use.
    marginal_aic, conditional_aic
        AIC(T_d*) and AIC(D*) in section 5.5.3 of the thesis. Under coxme's criterion the first also
        counts the coefficients.
    p
        Allowing for a variance on the boundary: "center only" against none, and the last two against it.
    """

    name: str
    fit: FrailtyFit
    loglik: float
    marginal_aic: float
    conditional_aic: float
    p: float | None


def boundary_p(gain: float, on_boundary: int, free: int = 0) -> float:
    """The p-value of a gain in log-likelihood from variances that are zero under the null, and `free` others.

    The reference is a binomial mixture of chi-squares (Self and Liang, 1987), which is exact for one
    variance and treats several as orthogonal.
    """
    if gain < 1e-7:
        return 1.0
    tails = (comb(on_boundary, k) * chdtrc(k + free, 2 * gain) for k in range(on_boundary + 1) if k + free)
    return float(sum(tails) / 2**on_boundary)


def compare_models(model: FrailtyModel, *, integrate_coefficients: bool = True) -> tuple[Candidate, ...]:
    """No center effect, center only, independent effects, correlated effects."""
    slopes, p = len(model.slopes), len(model.cox.names)
    fits = [model.mode(integrate_coefficients=integrate_coefficients, free=free) for free in (0, 1, None)]
    fits.append(model.correlated_mode(fits[-1], integrate_coefficients=integrate_coefficients))
    names = (
        "No center effect",
        "Center only",
        "Center and index, independent",
        "Center and index, correlated",
    )
    added = ((0, 0), (1, 0), (slopes, 0), (0, comb(slopes + 1, 2)))
    candidates: list[Candidate] = []
    parameters = 0 if integrate_coefficients else p
    for name, fit, (on_boundary, free) in zip(names, fits, added, strict=True):
        parameters += on_boundary + free
        loglik = fit.criterion + p / 2 * log(2 * pi) if integrate_coefficients else fit.loglik_integrated
        # A correlation means nothing without an index variance, so both richer models are set against "center only".
        against = candidates[min(len(candidates) - 1, 1)].loglik if candidates else None
        if free:
            on_boundary, free = 1, free + slopes - 1
        candidates.append(
            Candidate(
                name=name,
                fit=fit,
                loglik=loglik,
                marginal_aic=2 * parameters - 2 * loglik,
                conditional_aic=2 * fit.effective_parameters - 2 * fit.loglik,
                p=None if against is None else boundary_p(loglik - against, on_boundary, free),
            )
        )
    return tuple(candidates)
