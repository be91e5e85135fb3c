"""What model to develop, and how to validate it."""

from typing import Annotated, Literal

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from centerwise.data.specification import CohortSpec
from centerwise.values import Spec

Form = Literal["linear", "log", "spline", "fp1", "fp2", "aic", "categorical"]
Share = Annotated[float, Field(gt=0, lt=1)]


class PredictorSpec(Spec):
    """One candidate predictor. A column of text is categorical, with the `form` left at "linear".

    Attributes
    ----------
    form
        "fp1" and "fp2" are the highest degree that the closed test may choose. "aic" takes the best of
        linear, log and spline.
    knots
        A spline's number of knots, placed by Harrell's rule, or the knots themselves.
    keep
        Whether selection must leave it in the model.
    """

    column: str
    form: Form = "linear"
    knots: Annotated[int, Field(ge=3, le=7)] | tuple[float, ...] = 4
    reference: str | None = None
    keep: bool = False

    @field_validator("knots", mode="wrap")
    @classmethod
    def _count_or_places(cls, value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(
                "A spline takes a number of knots from 3 to 7, or a list of the knots."
            ) from None


class ComponentSpec(Spec):
    """Numeric columns that enter only through their first principal components."""

    columns: tuple[str, ...]
    count: int = Field(default=1, ge=1)


class SelectionSpec(Spec):
    """How whole terms are selected.

    Attributes
    ----------
    direction
        "stepdown" drops terms while the rest explain `r_squared` of the full model's score.
    test
        "likelihood" refits each candidate model. "wald" approximates them all from the full model, and is
        always used with imputation, a frailty or a term in log time.
    """

    direction: Literal["none", "backward", "forward", "stepwise", "stepdown"] = "none"
    criterion: Literal["aic", "aicc", "bic", "p"] = "aic"
    test: Literal["likelihood", "wald"] = "likelihood"
    alpha: Share = 0.05
    r_squared: Share = 0.95


class ValidationSpec(Spec):
    """Internal validation. Zero resamples or folds, or no `holdout` share, turns that method off."""

    bootstrap: int = Field(default=200, ge=0, le=5000)
    folds: int = Field(default=0, ge=0, le=50)
    holdout: Share | None = None
    by_center: bool = False
    least_events: int = Field(default=20, ge=1)


class SourceSpec(Spec):
    """Where a second file holds one of the model's columns.

    Attributes
    ----------
    cutpoints
        Cut a numeric `source` into categories. A value equal to a cutpoint goes to the higher one, or to
        the lower one where `upper_inclusive`.
    levels
        The model's level for each interval, from the lowest.
    recode
        Pairs of a value in the second file and the model's level for it.
    factor
        Multiplies a numeric `source`, to change its unit.
    """

    column: str
    source: str
    cutpoints: tuple[float, ...] = ()
    upper_inclusive: bool = False
    levels: tuple[str, ...] = ()
    recode: tuple[tuple[str, str], ...] = ()
    factor: float = Field(default=1, gt=0)


class ExternalSpec(Spec):
    """How to read a second file. A column with no entry in `sources` has the same name in both."""

    cohort: CohortSpec
    sources: tuple[SourceSpec, ...] = ()


class DevelopmentSpec(Spec):
    """The model and every step that leads to it. The outcome and the center are the cohort's.

    Attributes
    ----------
    treatment
        The predictor that is the treatment. It is never dropped, and is screened for modifiers.
    log_time
        The predictor whose log hazard ratio changes linearly with the logarithm of time.
    imputations
        How many completed data sets to make. With none, patients with a missing predictor are left out.
    shrink
        Whether the saved model's coefficients are multiplied by the corrected calibration slope.
    horizon
        The time at which risks are calibrated. By default a round time near the median follow-up.
    """

    predictors: tuple[PredictorSpec, ...] = ()
    components: tuple[ComponentSpec, ...] = ()
    interactions: tuple[tuple[str, str], ...] = ()
    treatment: str | None = None
    log_time: str | None = None
    strata: str | None = None
    frailty: Literal["none", "normal", "gamma"] = "none"
    ties: Literal["efron", "breslow"] = "efron"
    imputations: int = Field(default=0, ge=0, le=100)
    selection: SelectionSpec = SelectionSpec()
    validation: ValidationSpec = ValidationSpec()
    shrink: bool = False
    horizon: float | None = Field(default=None, gt=0)
    seed: int = Field(default=1, ge=0)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that a candidate term reads."""
        reduced = (column for group in self.components for column in group.columns)
        return tuple(dict.fromkeys((*(predictor.column for predictor in self.predictors), *reduced)))
