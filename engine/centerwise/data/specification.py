"""Which columns and rows of a table make the cohort."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from centerwise.formatting import plain
from centerwise.values import Spec

Unit = Literal["days", "weeks", "months", "years"]
DateOrder = Literal["day-first", "month-first"]
Operator = Literal["=", "!=", "<", "<=", ">", ">="]

SIGNS: dict[Operator, str] = {"=": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}


class Condition(Spec):
    """A test of one column. "=" holds for any of the values and "!=" for none; the others take one."""

    column: str
    operator: Operator
    values: tuple[str, ...]

    @model_validator(mode="after")
    def _has_its_values(self) -> Self:
        if not self.values or (len(self.values) > 1 and self.operator not in ("=", "!=")):
            raise ValueError(f"The condition on “{self.column}” needs one value to compare with.")
        return self

    def __str__(self) -> str:
        values = (" or " if self.operator == "=" else " and ").join(self.values)
        return f"{self.column} {SIGNS[self.operator]} {values}"


class Points(Spec):
    """A term of a score: these points where the condition holds, and none elsewhere."""

    condition: Condition
    points: float = 1.0

    @property
    def column(self) -> str:
        """The column that the term reads."""
        return self.condition.column

    def __str__(self) -> str:
        return f"{plain(self.points)} if {self.condition}"


class Coefficient(Spec):
    """A term of a score: a coefficient times a variable, or times its natural logarithm."""

    column: str
    coefficient: float
    log: bool = False

    def __str__(self) -> str:
        return f"{plain(self.coefficient)} × {f'log({self.column})' if self.log else self.column}"


class Recode(Spec):
    """Read one value of a column as another, or as missing where `to` is None.

    A value recoded to itself is confirmed as real, though it looks like a code for "missing".
    """

    column: str
    value: str
    to: str | None = None


class OutcomeSpec(Spec):
    """The time to the event and how the event is coded.

    Attributes
    ----------
    time, start, end
        A duration, or two dates.
    event_values, competing_values
        Every other value is censored. Without them, only a coding with one reading is accepted.
    entry
        When a patient came under observation: a duration on the scale of the time, or a date.
    unit
        That of a duration; two dates are converted to it, and give days without it.
    censor_at
        Follow-up ends here. An event at exactly this time counts.
    """

    time: str | None = None
    start: str | None = None
    end: str | None = None
    date_order: DateOrder | None = None
    event: str
    event_values: tuple[str, ...] = ()
    competing_values: tuple[str, ...] = ()
    entry: str | None = None
    unit: Unit | None = None
    censor_at: Annotated[float, Field(gt=0)] | None = None
    drop_negative_times: bool = False

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        given = (self.time is not None, self.start is not None, self.end is not None)
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("Give either a time column, or a start date and an end date.")
        return self


class IndexSpec(Spec):
    """The prognostic index, or the treatment arm that takes its place.

    It is a column, or the score `min(constant + sum of terms, cap)`, which is called `name`.
    """

    column: str | None = None
    terms: tuple[Points | Coefficient, ...] = ()
    constant: float = 0.0
    cap: float | None = None
    name: str = "Score"
    role: Literal["prognostic", "treatment"] = "prognostic"
    higher_is_worse: bool = True

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.column is None) == (not self.terms):
            raise ValueError("Give either an index column or the terms of a score.")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the index reads."""
        return tuple(term.column for term in self.terms) if self.column is None else (self.column,)


class CohortSpec(Spec):
    """Everything that turns a table into a cohort.

    Attributes
    ----------
    patient
        The id column, which must not repeat within a center. Without it, a column named like one is checked.
    parameter
        The PARAMCD to analyze, in a CDISC ADaM table.
    filters
        A row must meet them all.
    categorical, numeric
        Columns of numbers to be read as levels, and columns with value labels to be read as their numbers.
    """

    outcome: OutcomeSpec
    center: str | None = None
    index: IndexSpec | None = None
    covariates: tuple[str, ...] = ()
    strata: str | None = None
    code_centers: bool = False
    patient: str | None = None
    allow_repeated_ids: bool = False
    parameter: str | None = None
    filters: tuple[Condition, ...] = ()
    recodes: tuple[Recode, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the specification names, once."""
        outcome = self.outcome
        names = (
            *(outcome.time, outcome.start, outcome.end, outcome.event, outcome.entry, self.center),
            *(self.index.columns if self.index else ()),
            *(*self.covariates, self.strata, self.patient),
            *(part.column for part in self.filters),
        )
        return tuple(dict.fromkeys(name for name in names if name is not None))
