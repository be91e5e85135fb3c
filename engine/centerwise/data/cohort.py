"""The checked patients that every analysis starts from."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from centerwise.values import Result

CENSORED, EVENT, COMPETING = 0, 1, 2


class Exclusion(Result):
    """Rows left out for one reason. A row counts under the first reason that applies."""

    reason: str
    rows: int


class Flow(Result):
    """From the rows of the file to the patients analyzed. The counts add up."""

    rows: int
    exclusions: tuple[Exclusion, ...]
    patients: int


@dataclass(frozen=True)
class Factor:
    """A categorical variable: `labels[codes[i]]` is patient i's level. Every level occurs."""

    codes: NDArray[np.int64]
    labels: tuple[str, ...]

    def subset(self, positions: NDArray[np.int64]) -> "Factor":
        """Some of the patients, without the levels that no longer occur."""
        codes = self.codes[positions]
        occurs = np.bincount(codes, minlength=len(self.labels)) > 0
        return Factor((np.cumsum(occurs) - 1)[codes], tuple(compress(self.labels, occurs)))


@dataclass(frozen=True)
class Index:
    """The index of each patient, as it stands in the file. For a categorical one, the codes of `levels`."""

    name: str
    values: NDArray[np.float64]
    levels: tuple[str, ...] | None = None
    role: Literal["prognostic", "treatment"] = "prognostic"
    higher_is_worse: bool = True
    developed_here: bool = False

    def subset(self, positions: NDArray[np.int64]) -> "Index":
        """Some of the patients, without the levels that no longer occur."""
        if self.levels is None:
            return replace(self, values=self.values[positions])
        factor = Factor(self.values.astype(np.int64), self.levels).subset(positions)
        return replace(self, values=factor.codes.astype(np.float64), levels=factor.labels)


@dataclass(frozen=True)
class Cohort:
    """One entry a patient, in the order of the file.

    Attributes
    ----------
    time, entry
        A patient is at risk over (entry, time], or from time zero inclusive where `entry` is None.
    status
        CENSORED, EVENT or COMPETING.
    columns
        The covariates and any other column that was asked for, each float64 or categorical. Only
        a column that was asked for as optional has missing values.
    rows
        Each patient's position in the table.
    notes
        What the user should know about how the data were read, in plain sentences.
    incomplete
        How many rows each center lost to missing values. Such a center may have no patient left.
    """

    time: NDArray[np.float64]
    status: NDArray[np.int8]
    entry: NDArray[np.float64] | None
    center: Factor | None
    index: Index | None
    strata: Factor | None
    covariates: tuple[str, ...]
    columns: pd.DataFrame
    rows: NDArray[np.int64]
    flow: Flow
    unit: str | None = None
    notes: tuple[str, ...] = ()
    incomplete: dict[str, int] = field(default_factory=dict)

    @property
    def event(self) -> NDArray[np.bool_]:
        """Who had the event of interest."""
        return self.status == EVENT

    @property
    def has_competing(self) -> bool:
        """Whether hazard ratios are cause-specific."""
        return bool((self.status == COMPETING).any())

    def subset(self, patients: ArrayLike, reason: str = "Not in this subset") -> "Cohort":
        """The patients at a mask, or at positions that may repeat. Levels left empty are dropped."""
        chosen = np.asarray(patients)
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        columns = self.columns.take(positions).reset_index(drop=True)
        for name, dtype in columns.dtypes.items():
            if isinstance(dtype, pd.CategoricalDtype):
                columns[name] = columns[name].cat.remove_unused_categories()
        left_out = len(self.time) - len(positions)
        exclusions = self.flow.exclusions + ((Exclusion(reason=reason, rows=left_out),) if left_out else ())
        return replace(
            self,
            time=self.time[positions],
            status=self.status[positions],
            entry=None if self.entry is None else self.entry[positions],
            center=self.center and self.center.subset(positions),
            index=self.index and self.index.subset(positions),
            strata=self.strata and self.strata.subset(positions),
            columns=columns,
            rows=self.rows[positions],
            flow=Flow(rows=self.flow.rows, exclusions=exclusions, patients=len(positions)),
        )
