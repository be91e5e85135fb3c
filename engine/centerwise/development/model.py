"""A finished model without its patients: it scores new ones, gives their absolute risk, and can be saved."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, ValidationError, model_validator
from scipy.special import digamma

from centerwise.data.columns import Columns
from centerwise.data.numerals import typed_number
from centerwise.data.problems import listed, quoted
from centerwise.data.text import label_of
from centerwise.development import model_file
from centerwise.development.absolute_risk import Risks, cloglog, frailty_nodes, incidence
from centerwise.development.terms import Array, LogTime, Terms
from centerwise.errors import InputError
from centerwise.formatting import counted, plain
from centerwise.values import Floats, Integers, Result

_LARGEST_SCORE = 200.0  # keeps hazards and their squares finite
_ROWS_AT_ONCE = 2000


class Predictor(Result):
    """A column that a patient must have.

    A category has `levels`. A number has the range in which the model was developed, and also `levels`
    if it took only a few values. `typical` is the median or the commonest level, as text.
    """

    name: str
    levels: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    typical: str

    def value(self, given: float | str) -> float | str:
        """What someone typed or chose, as a number or as a level."""
        text = given if isinstance(given, str) else label_of(given)
        if self.range is None:
            return text
        number = typed_number(text) if isinstance(given, str) else float(given)
        if number is None or not np.isfinite(number):
            raise InputError(f"“{self.name}” must be a number, written without a mark between thousands.")
        return number

    def covers(self, values: ArrayLike) -> NDArray[np.bool_]:
        """Which values lie within the range."""
        low, high = self.range or (-np.inf, np.inf)
        return (np.asarray(values) >= low) & (np.asarray(values) <= high)


class Baseline(Result):
    """One stratum's hazard at a score of zero, in each interval up to the model's times.

    It ends with the stratum's follow-up, so it may have fewer entries than there are times.

    Attributes
    ----------
    hazard, variance
        The cumulative hazard gained in the interval, and its variance if the coefficients were known.
    gradient
        (intervals, coefficients): how `hazard` changes with the coefficients.
    log_time
        The mean of log(time / origin) over the interval's hazard. Zero unless there is a term in log time.
    """

    hazard: Floats
    variance: Floats
    gradient: Floats
    log_time: Floats


class Cause(Result):
    """The Cox model for one kind of event, with a baseline for each stratum."""

    coefficients: Floats
    covariance: Floats
    baselines: tuple[Baseline, ...]


class Centers(Result):
    """The frailty, and the effect on the log hazard of each center that was large enough to be saved.

    `effect_variances` and `new_variance`, that of a new center's effect, allow for the error in `variance`.
    """

    distribution: Literal["normal", "gamma"]
    variance: float = Field(ge=0)
    new_variance: float = Field(ge=0)
    count: int
    labels: tuple[str, ...]
    effects: Floats
    effect_variances: Floats

    def effect(self, center: str | None) -> tuple[float, float]:
        """The mean and variance of a center's effect. None stands for a new center."""
        if center is None:
            skewed = self.distribution == "gamma" and self.variance > 1e-8
            return digamma(1 / self.variance) + np.log(self.variance) if skewed else 0.0, self.new_variance
        if center not in self.labels:
            raise InputError(
                f"The model has no effect for center “{center}”: it was not in the study, or was too small "
                "to be saved. Leave the center out to get the risk at a new center."
            )
        position = self.labels.index(center)
        return self.effects[position], self.effect_variances[position]


class Model(Result):
    """A prognostic model. Make one with `centerwise.develop`, or read one with `centerwise.load_model`.

    Attributes
    ----------
    outcome
        What the event is called.
    strata
        The column whose level picks the baseline, if there is one.
    times, landmarks
        Where the baselines' intervals end, and the round times among them that a calculator offers.
    event, competing
        The model for the event, already shrunken, and that for all competing events together.
    score_edges, score_counts
        A histogram of the scores in the study.
    c_index
        Harrell's C corrected for optimism, if the model was validated.
    simulated
        The patients were made up, so the model says nothing about real ones.
    """

    outcome: str
    unit: str | None
    patients: int
    events: int
    imputations: int
    shrinkage: float
    c_index: float | None
    predictors: tuple[Predictor, ...]
    strata: Predictor | None
    treatment: str | None
    terms: Terms
    log_time: LogTime | None
    horizon: float
    times: Floats
    landmarks: tuple[float, ...]
    event: Cause
    competing: Cause | None
    centers: Centers | None
    score_edges: Floats
    score_counts: Integers
    simulated: bool = False

    @property
    def inputs(self) -> tuple[Predictor, ...]:
        """The predictors, and the stratum if there is one."""
        extra = self.strata and self.strata.name not in self.terms.columns
        return (*self.predictors, self.strata) if self.strata and extra else self.predictors

    @property
    def names(self) -> tuple[str, ...]:
        """One name for each of the event's coefficients."""
        names = self.terms.names
        return names + tuple(f"{names[position]} × log(time)" for position in self._timed)

    @property
    def _timed(self) -> list[int]:
        return list(self.log_time.positions) if self.log_time else []

    def follow_up(self, stratum: int = 0) -> float:
        """The last time for which there is a risk, in the stratum at that position among the levels."""
        intervals = len(self.event.baselines[stratum].hazard)
        return float(self.times[intervals - 1]) if intervals else 0.0

    def score(self, table: pd.DataFrame) -> Array:
        """Each patient's risk score: the log hazard ratio against a patient at the center of every predictor.

        It leaves out the center and the stratum. With a term in log time it holds at that term's origin.
        """
        design = self.design(table)
        return design @ self.event.coefficients[: design.shape[1]]

    def risk(
        self, table: pd.DataFrame, times: ArrayLike | None = None, *, center: object = None
    ) -> pd.DataFrame:
        """Each patient's probability of the event by each time, with its 95% interval.

        Parameters
        ----------
        times
            In the unit of the study. By default the model's horizon.
        center
            For a frailty model, the center of all these patients. Without one the risk is averaged over new
            centers, and the interval takes in how much centers differ.

        Returns
        -------
        A row for each patient and time, with `patient` (the table's index), `time`, `risk`, `lower`, `upper`
        and `extrapolated`, which is true where a predictor lies outside the range of the study's patients.
        """
        when = pd.to_numeric(np.ravel(self.horizon if times is None else times), errors="coerce").astype(
            float
        )
        patient = np.repeat(np.arange(len(table)), len(when))
        design, strata, when = self.design(table), self.stratum(table), np.tile(when, len(table))
        label = center if center is None or isinstance(center, str) else label_of(center)
        result = np.empty((3, len(when)))
        for stratum, rows in _batches(strata[patient]):
            risks = self.risks(design[patient[rows]], when[rows], stratum, label)
            result[:, rows] = risks.risk, *risks.bounds
        columns = dict(zip(("risk", "lower", "upper"), result, strict=True))
        source, covered = Columns(table), np.ones(len(table), dtype=bool)
        for each in self.predictors:
            covered &= each.covers(_read(source, each))
        return pd.DataFrame(
            {"patient": table.index[patient], "time": when, **columns, "extrapolated": ~covered[patient]}
        )

    def design(self, table: pd.DataFrame) -> Array:
        """The design matrix of patients who have every predictor."""
        columns, frame = Columns(table), {}
        for each in self.predictors:
            values = _read(columns, each)
            frame[each.name] = values if each.range else pd.Categorical.from_codes(values, each.levels)
        with np.errstate(over="ignore", invalid="ignore"):
            design = self.terms.design(pd.DataFrame(frame, index=range(len(table))))
        for term, span in self.terms.spans():
            if not (np.abs(design[:, span]) < 1e100).all():
                raise InputError(f"A value of “{term.label}” is too extreme to compute with. Check it.")
        return design

    def stratum(self, table: pd.DataFrame) -> Integers:
        """Each patient's position among the levels of the strata."""
        if self.strata is None:
            return np.zeros(len(table), dtype=np.int64)
        return _read(Columns(table), self.strata).astype(np.int64)

    def risks(self, design: Array, times: Array, stratum: int = 0, center: str | None = None) -> Risks:
        """The risk of each row of a design at that row's time."""
        if center is not None and self.centers is None:
            raise InputError("This model has no center frailty, so its risk is the same at every center.")
        shares = self._shares(times, stratum)
        effect, spread = self.centers.effect(center) if self.centers else (0.0, 0.0)
        event = _Hazards(self.event, stratum, design, self._timed, shares)
        competing = _Hazards(self.competing, stratum, design, [], shares) if self.competing else None
        others = competing.hazard if competing else None
        here = event.hazard * np.exp(effect)
        location, by_event, by_competing = cloglog(here, others)
        loadings = [
            event.loadings(by_event * np.exp(effect)),
            (by_event * here).sum(axis=1, keepdims=True) * np.sqrt(spread),
            *([competing.loadings(by_competing)] if competing else []),
        ]
        return Risks(self.averaged(event.hazard, others, center), location, np.hstack(loadings))

    def risk_of_scores(
        self, scores: Array, time: float, stratum: int = 0, center: str | None = None
    ) -> Array:
        """The risk at each score.

        It is exact unless there are competing events or a term in log time, which the score does not
        determine. Those are then taken at the center of every predictor.
        """
        shares = self._shares(np.array([time]), stratum)
        event = np.exp(scores)[:, None] * shares * self.event.baselines[stratum].hazard
        others = shares * self.competing.baselines[stratum].hazard if self.competing else None
        return self.averaged(event, others, center)

    def multipliers(self, center: str | None) -> tuple[Array, Array]:
        """What a center multiplies the hazard by, with weights: one value unless the center is new."""
        if self.centers is None:
            return np.ones(1), np.ones(1)
        if center is None:
            return frailty_nodes(self.centers.distribution, self.centers.variance)
        return np.exp([self.centers.effect(center)[0]]), np.ones(1)

    def averaged(self, event: Array, competing: Array | None, center: str | None) -> Array:
        """The risk from hazards (rows, intervals) that leave out the center."""
        if competing is None:
            event = event.sum(axis=1, keepdims=True)
        multipliers, weights = self.multipliers(center)
        return np.minimum(weights @ np.array([incidence(event * m, competing) for m in multipliers]), 1.0)

    def _shares(self, times: Array, stratum: int) -> Array:
        """How much of each interval lies before each time: (times, intervals)."""
        end = self.follow_up(stratum)
        where = f" where “{self.strata.name}” is “{self.strata.levels[stratum]}”" if self.strata else ""
        if not end:
            raise InputError(f"The study had too few patients{where} to give a risk.")
        if not (times >= 0).all():
            raise InputError("A time must be a number, zero or more.")
        if (times > end).any():
            unit = f" {self.unit}" if self.unit else ""
            raise InputError(
                f"The model gives no risk past {plain(end)}{unit}{where}: too few patients were followed "
                "for longer. Choose an earlier time."
            )
        edges = np.concatenate(([0.0], self.times[self.times <= end]))
        return np.clip((times[:, None] - edges[:-1]) / np.diff(edges), 0, 1)

    def to_json(self) -> str:
        """The text of the model's file."""
        return model_file.seal(self.model_dump(mode="json"))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model's file, which holds no patient's data."""
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def from_json(cls, text: str | bytes) -> "Model":
        """The model in the text of a file.

        Raises
        ------
        InputError
            If the file is something else, is damaged, or was saved by a newer version.
        """
        content = model_file.unseal(text)
        try:
            model = cls.model_validate(content)
            model_file.seal(content)  # refuses NaN and infinity
            model.design(pd.DataFrame([{each.name: each.typical for each in model.predictors}]))
        except (ValidationError, ValueError, TypeError, LookupError, ArithmeticError, InputError):
            raise model_file.damaged("its parts do not fit together") from None
        return model

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        columns, strata = len(self.terms.names), len(self.strata.levels) if self.strata else 1
        sound = [
            tuple(predictor.name for predictor in self.predictors) == self.terms.columns,
            all(0 <= position < columns for position in self._timed),
            (np.diff(self.times, prepend=0) > 0).all(),
            self.score_edges.shape == (len(self.score_counts) + 1,),
            not self.centers
            or self.centers.effects.shape
            == self.centers.effect_variances.shape
            == (len(self.centers.labels),),
        ]
        for cause, p in ((self.event, columns + len(self._timed)), (self.competing, columns)):
            if cause is None:
                continue
            sound += [cause.coefficients.shape == (p,), cause.covariance.size == p * p]
            sound.append(len(cause.baselines) == strata)
            for baseline, own in zip(cause.baselines, self.event.baselines, strict=True):
                k = len(own.hazard)
                sound += [k <= len(self.times), baseline.gradient.size == k * p]
                sound.append(
                    baseline.hazard.shape == baseline.variance.shape == baseline.log_time.shape == (k,)
                )
                sound += [(baseline.hazard >= 0).all(), (baseline.variance >= 0).all()]
        if not all(sound):
            raise ValueError("the parts of the model do not fit together")
        return self


def load_model(path: str | PathLike[str]) -> Model:
    """Read a file written by `Model.save`, or downloaded from the Calculator page."""
    try:
        with Path(path).open("rb") as file:
            return Model.from_json(file.read(model_file.LARGEST_FILE + 1))
    except OSError as error:
        raise InputError(f"“{path}” cannot be read: {error.strerror}.") from None


class _Hazards:
    """One cause's hazard for each row of a design in each interval, and how it depends on the estimates."""

    def __init__(self, cause: Cause, stratum: int, design: Array, timed: list[int], shares: Array) -> None:
        self.cause, self.baseline = cause, cause.baselines[stratum]
        self.design, self.timed = design, design[:, timed]
        fixed, changing = np.split(cause.coefficients, [design.shape[1]])
        predictor = (design @ fixed)[:, None]
        if timed:
            predictor = predictor + np.outer(self.timed @ changing, self.baseline.log_time)
        self.relative = np.exp(np.clip(predictor, -_LARGEST_SCORE, _LARGEST_SCORE)) * shares
        self.hazard = self.relative * self.baseline.hazard

    def loadings(self, derivative: Array) -> Array:
        """The delta method for a quantity with this `derivative` by `hazard`, as `Risks.loadings`."""
        baseline, p = self.baseline, len(self.cause.coefficients)
        by_baseline, by_predictor = derivative * self.relative, derivative * self.hazard
        direct = (
            self.design * by_predictor.sum(axis=1, keepdims=True),
            self.timed * (by_predictor @ baseline.log_time)[:, None],
        )
        by_coefficients = np.hstack(direct) + by_baseline @ baseline.gradient.reshape(len(baseline.hazard), p)
        # Predictors' units can differ by many powers of ten, so it is the correlations that are factored.
        covariance = self.cause.covariance.reshape(p, p)
        se = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
        values, vectors = np.linalg.eigh(covariance / np.outer(se, se))
        root = se[:, None] * vectors * np.sqrt(np.maximum(values, 0))
        return np.hstack((by_baseline * np.sqrt(baseline.variance), by_coefficients @ root))


def _batches(strata: Integers) -> Iterator[tuple[int, Integers]]:
    """Rows of one stratum, few enough at a time that memory does not grow with rows times intervals."""
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            yield int(stratum), rows[start : start + _ROWS_AT_ONCE]


def _read(columns: Columns, predictor: Predictor) -> Array | Integers:
    """A predictor's numbers, or each patient's position among its levels."""
    variable = columns[predictor.name]
    values = variable.numbers() if predictor.range else variable.values
    if lacking := int(np.isnan(values).sum()):
        raise InputError(
            f"“{predictor.name}” is missing for {counted(lacking, 'patient')}. A risk needs every predictor: "
            "fill it in, or leave those rows out."
        )
    if predictor.range:
        return values
    codes = np.full(len(values), -1)
    for code, level in enumerate(predictor.levels):
        codes[variable.equals(level)] = code
    if (codes < 0).any():
        unknown = variable.take(np.flatnonzero(codes < 0)).factor().labels[0]
        raise InputError(
            f"The model knows no level “{unknown}” of “{predictor.name}”. It has "
            f"{listed(map(quoted, predictor.levels), 12)}."
        )
    return codes
