"""Options of the search for a cutpoint."""

from pydantic import Field

from centerwise.values import Spec


class ScanSpec(Spec):
    """Which cutpoints are tried, and how the search is allowed for.

    Attributes
    ----------
    smallest_group
        No candidate leaves less than this share of the patients on either side.
    resamples, seed
        Of the bootstrap that corrects the hazard ratio.
    """

    smallest_group: float = Field(default=0.1, ge=0.05, le=0.45)
    resamples: int = Field(default=200, ge=50, le=5000)
    seed: int = Field(default=1, ge=0)
