"""Whether there are enough patients for the candidate parameters, before anything is fitted."""

import math

from centerwise.values import Z95, Result

ANTICIPATED = 0.15
"""Nagelkerke's R² to plan for when no earlier model gives one, as Riley et al. suggest."""

SHRINKAGE = 0.9
MARGIN = 0.05


class SampleSize(Result):
    """The patients that each of Riley's three criteria asks for, and the shrinkage to expect with these.

    The criteria (Stat Med 2019) are shrinkage of at least 0.9, optimism in Nagelkerke's R² of at most 0.05,
    and the overall risk at the horizon known to within 0.05.
    """

    patients: int
    events: int
    parameters: int
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int
    expected_shrinkage: float

    @property
    def events_per_parameter(self) -> float:
        """Counting every candidate, selected or not."""
        return self.events / self.parameters

    @property
    def needed(self) -> int:
        """The minimum sample size."""
        return max(self.for_shrinkage, self.for_optimism, self.for_overall_risk)


def sample_size(
    patients: int, events: int, parameters: int, hazard: float, r_squared: float | None = None
) -> SampleSize:
    """`hazard` is the event rate times the horizon, and `r_squared` an anticipated Cox-Snell R²."""
    share = events / patients
    largest = -math.expm1(2 * share * (math.log(share) - 1))
    r_squared = r_squared or ANTICIPATED * largest

    def needed(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log1p(-r_squared / shrinkage)))

    # The rate's interval has a relative half-width of Z95 / √events, and its lower end moves the risk more.
    slack = math.log1p(MARGIN * math.exp(min(hazard, 50))) / max(hazard, 1e-9)
    signal = -patients * math.log1p(-r_squared)
    return SampleSize(
        patients=patients,
        events=events,
        parameters=parameters,
        for_shrinkage=needed(SHRINKAGE),
        for_optimism=needed(r_squared / (r_squared + MARGIN * largest)),
        for_overall_risk=math.ceil((Z95 / slack) ** 2 / share),
        expected_shrinkage=signal / (signal + parameters),
    )
