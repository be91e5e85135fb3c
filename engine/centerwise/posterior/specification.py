"""Options of the analysis across centers."""

from typing import Literal

from pydantic import PositiveFloat

from centerwise.values import Spec


class CentersSpec(Spec):
    """How the frailty model is fitted and summarized.

    Attributes
    ----------
    criterion
        "legrand" integrates out the coefficients as well as the random effects; "coxme" does not.
        The new-center range always averages over the coefficients.
    prior
        On the variances of the paper's model. "auto" is flat from 10 informative centers, and
        exponential below, where the flat posterior has no skewness or is improper.
    threshold
        A hazard ratio that matters clinically: the chance of exceeding it at a new center is reported.
    horizon
        When to compare event-free rates between centers. By default, a round time within follow-up.
    pair
        With more than two variances, the two in the joint figure; 0 is the center variance.
    grid_limits
        The upper ends of the joint figure. They change the picture and no number.
    """

    ties: Literal["efron", "breslow"] = "efron"
    criterion: Literal["legrand", "coxme"] = "legrand"
    prior: Literal["auto", "flat", "exponential"] = "auto"
    threshold: PositiveFloat | None = None
    horizon: PositiveFloat | None = None
    pair: tuple[int, int] = (0, 1)
    grid_limits: tuple[PositiveFloat | None, PositiveFloat | None] = (None, None)
