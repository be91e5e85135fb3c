"""Levels too rare for a hazard ratio, found before a fit would blame another term."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.development.candidates import Candidates
from centerwise.development.terms import Categorical, as_level
from centerwise.errors import FitError, InputError
from centerwise.formatting import counted

FEW_EVENTS = 5


def check_levels(candidates: Candidates, observed: pd.DataFrame, event: NDArray[np.bool_]) -> list[str]:
    """A caution for each level with few events. A number with two values has two levels.

    Raises
    ------
    FitError
        Naming a level with no event, whose hazard ratio would be zero.
    """
    notes = []
    for predictor, (term, *_) in zip(candidates.spec.predictors, candidates.options, strict=False):
        name = predictor.column
        codes, levels = pd.factorize(observed[name], sort=True)
        if name == candidates.spec.treatment and len(levels) > 2 and not isinstance(term, Categorical):
            raise InputError(f"The treatment “{name}” must have two values, or be categorical.")
        if len(levels) > 2 and not isinstance(term, Categorical):
            continue
        patients, events = np.bincount(codes + 1)[1:], np.bincount(codes + 1, event)[1:]
        for code in np.flatnonzero(events < FEW_EVENTS):
            level = as_level(levels[code])
            among = f"among its {counted(patients[code], 'patient')}"
            if not events[code]:
                raise FitError(
                    f"The level “{level}” of “{name}” has no event {among}, so its hazard ratio would be zero "
                    f"(a monotone likelihood). Merge it with another level, or leave “{name}” out."
                )
            notes.append(
                f"The level “{level}” of “{name}” is rare, with {counted(int(events[code]), 'event')} {among}. "
                "Its hazard ratio is unstable: consider merging it with another level."
            )
    return notes
