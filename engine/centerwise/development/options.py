"""The forms that a predictor may take, learned from its values alone. Nothing here sees the outcome."""

import math
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from centerwise.development.intervals import spelled_intervals
from centerwise.development.knots import harrell_knots
from centerwise.development.specification import ComponentSpec, PredictorSpec
from centerwise.development.terms import Categorical, Component, Numeric, as_level
from centerwise.errors import InputError
from centerwise.formatting import plain
from centerwise.kernels.cox import Array

POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
MOST_LEVELS = 50


def options(predictor: PredictorSpec, column: pd.Series) -> tuple[Numeric, ...] | tuple[Categorical]:
    """The one form that was asked for, or all among which the outcome will choose, the straight line first."""
    observed, name = column.dropna(), predictor.column
    if observed.nunique() < 2:
        raise InputError(
            f"“{name}” does not vary among these patients, so it predicts nothing. Leave it out."
        )
    if predictor.form == "categorical" or isinstance(column.dtype, pd.CategoricalDtype):
        if predictor.form not in ("linear", "categorical"):
            raise InputError(f"“{name}” holds categories, so it can take no spline, logarithm or power.")
        return (_categorical(predictor, observed),)
    x = observed.to_numpy(dtype=np.float64)
    distinct = np.unique(x)

    def term(**shape: object) -> Numeric:
        bare = Numeric.model_validate({"column": name, **shape})
        center = bare.basis(distinct if len(distinct) == 2 else x).mean(axis=0)
        return bare.model_copy(update={"center": tuple(center.tolist())})

    if predictor.form == "log":
        return (term(powers=(0.0,), shift=_shift(distinct)),)
    if predictor.form == "spline":
        knots = _knots(predictor, x)
        if len(knots) < 3:
            raise InputError(
                f"“{name}” has too few distinct values for a spline. Make it linear or categorical."
            )
        return (term(knots=knots),)
    if predictor.form == "linear" or len(distinct) < 4:
        return (term(),)
    if predictor.form == "aic":
        knots = _knots(predictor, x)
        spline = (term(knots=knots),) if len(knots) >= 3 else ()
        return term(), term(powers=(0.0,), shift=_shift(distinct)), *spline
    powers: list[tuple[float, ...]] = [(power,) for power in POWERS if power != 1]
    if predictor.form == "fp2" and len(distinct) > 5:
        powers += combinations_with_replacement(POWERS, 2)
    shift, scale = _shift(distinct), 10.0 ** math.trunc(math.log10(np.ptp(distinct)))
    return term(), *(term(powers=power, shift=shift, scale=scale) for power in powers)


def _shift(distinct: Array) -> float:
    """Zero for positive values. Otherwise a round number that puts the least about one step above zero."""
    if distinct[0] > 0:
        return 0.0
    gap = distinct[1] - distinct[0]
    digits = -math.floor(math.log10(gap) + 1e-9)
    return round(math.ceil((gap - distinct[0]) * 10.0**digits - 1e-6) / 10.0**digits, digits)


def _knots(predictor: PredictorSpec, x: Array) -> tuple[float, ...]:
    if isinstance(predictor.knots, int):
        return harrell_knots(x, predictor.knots)
    knots = tuple(sorted(set(predictor.knots)))
    if not 3 <= len(knots) <= 10:
        raise InputError(f"The spline of “{predictor.column}” needs from 3 to 10 different knots.")
    if knots[1] <= x.min() or knots[-2] >= x.max():
        raise InputError(
            f"The inner knots of “{predictor.column}” must lie between its least and greatest values, "
            f"{plain(x.min())} and {plain(x.max())}."
        )
    return knots


def _categorical(predictor: PredictorSpec, observed: pd.Series) -> Categorical:
    name = predictor.column
    present = observed.astype("category").cat.remove_unused_categories().cat.categories
    if len(present) > MOST_LEVELS:
        raise InputError(
            f"“{name}” has {len(present):,} levels, and a categorical predictor may have {MOST_LEVELS}. "
            "Merge levels, or leave it out if it identifies patients."
        )
    levels = [as_level(level) for level in present]
    if spelled := spelled_intervals(levels):
        levels = list(spelled.levels)
    reference = levels[0] if predictor.reference is None else predictor.reference
    if reference not in levels:
        raise InputError(f"“{name}” has no level “{reference}”. Its levels are {', '.join(levels)}.")
    return Categorical(column=name, levels=(reference, *(level for level in levels if level != reference)))


def principal_components(group: ComponentSpec, frame: pd.DataFrame, prefix: str) -> tuple[Component, ...]:
    """The first components of the correlation matrix, each with variance 1 and its largest loading positive."""
    if not group.count < len(group.columns):
        raise InputError("Principal components need more columns than there are components to keep.")
    for name in group.columns:
        if isinstance(frame[name].dtype, pd.CategoricalDtype) or frame[name].nunique() < 2:
            raise InputError(f"“{name}” cannot enter a principal component: it must be a number that varies.")
    values = frame[list(group.columns)].to_numpy(dtype=np.float64)
    variances, loadings = np.linalg.eigh(np.corrcoef(values, rowvar=False))
    if variances[-group.count] < 1e-10:
        raise InputError(f"{', '.join(group.columns)} repeat each other: ask for fewer components.")
    components = []
    for order in range(1, group.count + 1):
        loading = loadings[:, -order] * np.sign(max(loadings[:, -order], key=abs))
        components.append(
            Component(
                label=f"{prefix}{order}",
                columns=group.columns,
                means=tuple(values.mean(axis=0)),
                weights=tuple(loading / values.std(axis=0, ddof=1) / np.sqrt(variances[-order])),
                explained=variances[-order] / len(variances),
            )
        )
    return tuple(components)
