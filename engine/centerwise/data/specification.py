"""Which columns and rows of a table make the cohort."""

from typing import Literal

from centerwise.values import Spec


class OutcomeSpec(Spec):
    """The time to the event and how the event is coded."""

    time: str | None = None
    event: str
    event_values: tuple[str, ...] = ()
    competing_values: tuple[str, ...] = ()
    entry: str | None = None
    unit: Literal["days", "weeks", "months", "years"] | None = None
    censor_at: float | None = None


class IndexSpec(Spec):
    """The prognostic index, or the treatment arm that takes its place."""

    column: str | None = None
    role: Literal["prognostic", "treatment"] = "prognostic"
    higher_is_worse: bool = True


class CohortSpec(Spec):
    """Everything that turns a table into a cohort."""

    outcome: OutcomeSpec
    center: str | None = None
    index: IndexSpec | None = None
    covariates: tuple[str, ...] = ()
    strata: str | None = None
    code_centers: bool = False
