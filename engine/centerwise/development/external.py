"""A frozen model on a second file, whose columns may be named and coded otherwise."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from centerwise.data.cohort import Cohort, Flow
from centerwise.data.text import clean, label_key
from centerwise.data.timeline import YEAR
from centerwise.development.holdout import Tested, judge
from centerwise.development.intervals import spelled_intervals
from centerwise.development.model import Model
from centerwise.development.predictor import Predictor
from centerwise.development.specification import SourceSpec
from centerwise.development.terms import as_level
from centerwise.errors import InputError
from centerwise.formatting import counted, plain
from centerwise.performance.follow_up import FollowUp
from centerwise.values import Result

FAR = 0.1
"""A share of patients outside the model's range that is worth a caution."""
LONGER = 3
"""Median follow-up this many times the model's longest suggests days read as months, or the like."""


class External(Result):
    """How a model did on other patients. `readings` says how each of its columns was found among theirs."""

    tested: Tested
    horizon: float
    unit: str | None
    expected_c: float | None
    readings: dict[str, str]
    flow: Flow
    notes: tuple[str, ...]
    cautions: tuple[str, ...]


def validate_on(model: Model, cohort: Cohort, sources: Sequence[SourceSpec]) -> External:
    """Score a cohort that holds the `sources`, one for each of the model's inputs, with nothing refitted."""
    frame, readings, cautions, notes = pd.DataFrame(), {}, [], list(cohort.notes)
    for predictor, source in zip(model.inputs, sources, strict=True):
        values = cohort.columns[source.source]
        spelled = spelled_intervals(predictor.levels)
        if spelled and not (source.cutpoints or source.recode or _is_text(values)):
            source = source.model_copy(update=spelled._asdict())
        frame[predictor.name], readings[predictor.name] = _read(predictor, source, values)
        if predictor.range is not None:
            low, high = predictor.range
            if (outside := ~frame[predictor.name].between(low, high)).mean() > FAR:
                cautions.append(
                    f"“{predictor.name}” is outside the model's range, {plain(low)} to {plain(high)}, for "
                    f"{counted(int(outside.sum()), 'patient')}, whose risks are extrapolated. "
                    "Check its unit and coding."
                )

    if model.simulated:
        cautions.append("The model was developed on simulated data.")
    if model.competing and not cohort.has_competing:
        cautions.append(
            "The model allows for competing events, and the second file marks none. If its patients had any, "
            "mark them: read as censoring, they make the observed risks too high."
        )
    elif cohort.has_competing and not model.competing:
        notes.append("The model does not allow for competing events, and the observed risks here do.")

    if model.unit in YEAR and cohort.unit in YEAR:
        factor = YEAR[model.unit] / YEAR[cohort.unit]
    else:
        factor = 1.0
        notes.append("The times in both files are taken to be in the same unit.")
    time, entry = cohort.time * factor, None if cohort.entry is None else cohort.entry * factor
    if np.median(time) > LONGER * model.times[-1]:
        cautions.append("Follow-up is many times longer than in the model's study. Check the unit of time.")
    strata = model.stratum(frame)
    # Past the time that a tenth of the patients reach, the observed risks are mostly noise.
    end = min(float(np.quantile(time, 0.9)), *(model.follow_up(stratum) for stratum in np.unique(strata)))
    horizon = max(
        (each for each in (*model.landmarks, model.horizon) if each <= min(end, model.horizon)), default=0
    )
    risk = model.risk(frame, horizon).risk.to_numpy() if horizon else None
    if risk is None:
        cautions.append("Follow-up is too short to check the predicted risks. Check the unit of time.")
    tested = judge(
        FollowUp.of(time, cohort.status, entry),
        strata,
        np.asarray(model.score(frame)),
        risk,
        horizon or end,
        "efron",
    )
    return External(
        tested=tested,
        horizon=horizon or end,
        unit=model.unit,
        expected_c=model.c_index,
        readings=readings,
        flow=cohort.flow,
        notes=tuple(notes),
        cautions=tuple(cautions),
    )


def _is_text(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _read(predictor: Predictor, source: SourceSpec, values: pd.Series) -> tuple[pd.Series, str]:
    """The column as the model wants it, and how it was read."""
    name, reading = f"“{source.source}” in the second file", source.source
    if source.factor != 1 or source.cutpoints:
        if _is_text(values):
            raise InputError(f"{name} is not numeric, so it cannot be cut or multiplied.")
        values = values * source.factor
        reading += f" × {plain(source.factor)}" if source.factor != 1 else ""
    if source.cutpoints:
        if len(source.levels) != len(source.cutpoints) + 1 or (np.diff(source.cutpoints) <= 0).any():
            raise InputError(f"To cut {name}, give rising cutpoints and one level more than cutpoints.")
        interval = np.searchsorted(
            source.cutpoints, values, side="left" if source.upper_inclusive else "right"
        )
        values, sign = pd.Series(np.array(source.levels)[interval]), "≤" if source.upper_inclusive else "<"
        parts = [
            f"“{level}” if {sign} {plain(cut)}"
            for level, cut in zip(source.levels, source.cutpoints, strict=False)
        ]
        reading += f": {', '.join(parts)}, else “{source.levels[-1]}”"
    elif source.recode or _is_text(values) or predictor.range is None:
        codes, found = pd.factorize(values)
        labels, changes = (
            [as_level(each) for each in found],
            {label_key(clean(old)): clean(new) for old, new in source.recode},
        )
        spellings = {label_key(level): level for level in predictor.levels}
        labels = [changes.get(label_key(label), label) for label in labels]
        values = pd.Series(np.array([spellings.get(label_key(label), label) for label in labels])[codes])
        reading += "".join(f"; “{old}” as “{new}”" for old, new in source.recode)
    read = values if predictor.range is None else pd.to_numeric(values, errors="coerce")
    if (unknown := ~read.isin(predictor.levels) if predictor.range is None else read.isna()).any():
        wanted = ", ".join(f"“{level}”" for level in predictor.levels) or "numbers"
        raise InputError(
            f"{name} has the value “{values[unknown].iloc[0]}”, but the model's “{predictor.name}” takes "
            f"{wanted}. Say which value stands for which, or where to cut the numbers."
        )
    return read, reading
