"""What a cutpoint is worth once its choice from the data is allowed for."""

from centerwise.values import Estimate, Result


class Correction(Result):
    """One cutpoint, before and after allowing for a search over `candidates` of them.

    Attributes
    ----------
    within_centers, adjusted
        Whether patients were compared within centers, and given covariates.
    p, corrected_p
        Of the log-rank test at this cutpoint alone, and of the maximally selected one.
    corrected_hazard_ratio
        The hazard ratio less the bootstrap's optimism. It stops at 1 and never crosses it.
    """

    cutpoint: float
    candidates: int
    within_centers: bool
    adjusted: bool
    statistic: float
    p: float
    corrected_p: float
    hazard_ratio: Estimate
    corrected_hazard_ratio: float
    resamples: int
