"""What developing a model gives."""

from centerwise.data.cohort import Flow
from centerwise.development.checks import Checks
from centerwise.development.effects import EffectCurve, TermSummary
from centerwise.development.fitted import Frailty
from centerwise.development.forms import FormTrial
from centerwise.development.holdout import ByCenter, Tested
from centerwise.development.inference import Coefficient
from centerwise.development.missingness import Missingness
from centerwise.development.model import Model
from centerwise.development.modifiers import Screen
from centerwise.development.optimism import Optimism
from centerwise.development.sample_size import SampleSize
from centerwise.development.specification import DevelopmentSpec
from centerwise.values import Result


class Plan(Result):
    """The patients and the candidate terms, before anything is fitted. `missing` is of all eligible patients."""

    spec: DevelopmentSpec
    flow: Flow
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    unit: str | None
    horizon: float
    competing: bool
    size: SampleSize
    missing: Missingness


class Step(Result):
    """A term added or dropped, with its χ², or in a step-down the R² that remains."""

    label: str
    added: bool
    df: int
    statistic: float


class CompleteCases(Result):
    """The final terms fitted to the patients who lack no candidate predictor, or why they cannot be."""

    patients: int
    events: int
    coefficients: tuple[Coefficient, ...]
    failure: str = ""


class Development(Result):
    """A model, how it was reached, and how well it is likely to do.

    Attributes
    ----------
    coefficients, loglik, aic
        Of the final model, before any shrinkage. With imputation they are means over the imputations.
    selected
        The terms of the final model.
    heuristic_shrinkage
        van Houwelingen's (χ² - df) / χ² of the model with every candidate term.
    c_index
        Harrell's C on the patients that the model was made from.
    validation
        Harrell's bootstrap. For a frailty model it is for new centers, and `known_centers` for the study's.
    unfinished
        Why a validation that was asked for has no result.
    model
        The model without its patients, to predict with and to save.
    """

    patients: int
    events: int
    coefficients: dict[str, float]
    loglik: float
    aic: float
    selected: tuple[str, ...]
    plan: Plan
    table: tuple[Coefficient, ...]
    terms: tuple[TermSummary, ...]
    curves: tuple[EffectCurve, ...]
    frailty: Frailty | None
    forms: dict[str, tuple[FormTrial, ...]]
    steps: tuple[Step, ...]
    dropped: tuple[str, ...]
    heuristic_shrinkage: float
    c_index: float
    complete_cases: CompleteCases | None
    modifiers: Screen | None
    checks: Checks | None
    model: Model
    validation: Optimism | None = None
    known_centers: Optimism | None = None
    split_sample: Tested | None = None
    cross_validation: Tested | None = None
    by_center: ByCenter | None = None
    unfinished: tuple[str, ...] = ()
