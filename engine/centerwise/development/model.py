"""A finished model without its patients: it scores new ones, gives their absolute risk, and can be saved."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError, model_validator

from centerwise.data.columns import Columns
from centerwise.data.text import label_of
from centerwise.development.absolute_risk import Risks, cloglog, frailty_nodes, incidence
from centerwise.development.hazards import Cause, Centers, Hazards
from centerwise.development.model_file import LARGEST_FILE, damaged, seal, unseal
from centerwise.development.predictor import Predictor
from centerwise.development.terms import LogTime, Terms, coefficient_names
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise.kernels.cox import Array
from centerwise.values import Floats, Integers, Result

_ROWS_AT_ONCE = 2000


class Model(Result):
    """A prognostic model. Make one with `centerwise.develop`, or read one with `centerwise.load_model`.

    Attributes
    ----------
    outcome
        The study's event column, followed by " = " and its values unless they are just 1.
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
        return coefficient_names(self.terms, self.log_time)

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
            covered &= each.covers(each.read(source))
        return pd.DataFrame(
            {"patient": table.index[patient], "time": when, **columns, "extrapolated": ~covered[patient]}
        )

    def design(self, table: pd.DataFrame) -> Array:
        """The design matrix of patients who have every predictor."""
        columns, frame = Columns(table), {}
        for each in self.predictors:
            values = each.read(columns)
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
        return self.strata.read(Columns(table)).astype(np.int64)

    def risks(self, design: Array, times: Array, stratum: int = 0, center: str | None = None) -> Risks:
        """The risk of each row of a design at that row's time."""
        if center is not None and self.centers is None:
            raise InputError("This model has no center frailty, so its risk is the same at every center.")
        shares = self._shares(times, stratum)
        effect, spread = self.centers.effect(center) if self.centers else (0.0, 0.0)
        event = Hazards(self.event, stratum, design, self._timed, shares)
        competing = Hazards(self.competing, stratum, design, [], shares) if self.competing else None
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
        return seal(self.model_dump(mode="json"))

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
        content = unseal(text)
        try:
            model = cls.model_validate(content)
            seal(content)  # refuses NaN and infinity
            model.design(pd.DataFrame([{each.name: each.typical for each in model.predictors}]))
        except (ValidationError, ValueError, TypeError, LookupError, ArithmeticError, InputError):
            raise damaged("its parts do not fit together") from None
        return model

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        columns, centers = len(self.terms.names), self.centers
        intervals = [len(baseline.hazard) for baseline in self.event.baselines]
        sound = [
            tuple(predictor.name for predictor in self.predictors) == self.terms.columns,
            all(0 <= position < columns for position in self._timed),
            (np.diff(self.times, prepend=0) > 0).all(),
            self.score_edges.shape == (len(self.score_counts) + 1,),
            not centers or centers.effects.shape == centers.effect_variances.shape == (len(centers.labels),),
            len(intervals) == (len(self.strata.levels) if self.strata else 1),
            max(intervals, default=0) <= len(self.times),
            self.event.has_shape(columns + len(self._timed), intervals),
            not self.competing or self.competing.has_shape(columns, intervals),
        ]
        if not all(sound):
            raise ValueError("the parts of the model do not fit together")
        return self


def load_model(path: str | PathLike[str]) -> Model:
    """Read a file written by `Model.save`, or downloaded from the Calculator page."""
    try:
        with Path(path).open("rb") as file:
            return Model.from_json(file.read(LARGEST_FILE + 1))
    except OSError as error:
        raise InputError(f"“{path}” cannot be read: {error.strerror}.") from None


def _batches(strata: Integers) -> Iterator[tuple[int, Integers]]:
    """Rows of one stratum, few enough at a time that memory does not grow with rows times intervals."""
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            yield int(stratum), rows[start : start + _ROWS_AT_ONCE]
