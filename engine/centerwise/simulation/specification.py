"""The design of a simulated trial."""

from typing import Annotated

from pydantic import Field

from centerwise.data.times import DAYS_IN
from centerwise.values import Spec

LARGEST_VARIANCE = 4.0

PAPER_CENTER_SIZES = (
    *(21, 23, 23, 24, 26, 30, 30, 34, 35, 35, 35, 35, 39, 42, 42, 43, 44, 52),
    *(52, 55, 56, 61, 62, 63, 66, 73, 85, 86, 92, 104, 117, 120, 155, 183, 249),
)


class Design(Spec):
    """A trial from model (1) of Legrand et al. The defaults are those of its section 5.

    Attributes
    ----------
    share_poor
        The share of patients in the poor-prognosis group, which is coded 1.
    center_variance, index_variance, correlation
        Of a center's effect on the log hazard of the good group, and on the log hazard ratio.
    event_rate
        The constant hazard of the good group at an average center, a year.
    accrual, follow_up
        In years. Patients enter evenly over the first, and all are followed until the second has passed too.
    """

    center_sizes: tuple[Annotated[int, Field(ge=1)], ...] = Field(default=PAPER_CENTER_SIZES, min_length=2)
    share_poor: float = Field(default=0.5, gt=0, lt=1)
    log_hr: float = Field(default=0.7372, ge=-5, le=5)
    center_variance: float = Field(default=0.08, ge=0, le=LARGEST_VARIANCE)
    index_variance: float = Field(default=0.04, ge=0, le=LARGEST_VARIANCE)
    correlation: float = Field(default=0.0, ge=-1, le=1)
    event_rate: float = Field(default=0.0969, gt=0)
    accrual: float = Field(default=1065 / DAYS_IN["years"], ge=0)
    follow_up: float = Field(default=2440 / DAYS_IN["years"], gt=0)

    @property
    def patients(self) -> int:
        """Over all centers."""
        return sum(self.center_sizes)


class SimulationSpec(Spec):
    """`replicates` trials of each of the paper's 21 settings or, unless `paper`, of `design`."""

    paper: bool = False
    design: Design = Design()
    replicates: int = Field(default=250, ge=2, le=5000)
    seed: int = Field(default=1, ge=0)
