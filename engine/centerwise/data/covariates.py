"""The covariates of a cohort as the columns of a design matrix."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.data.cohort import Cohort


def covariate_matrix(cohort: Cohort) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    """A C-contiguous patients x terms matrix, and the names of its terms.

    A categorical covariate has an indicator for each level but its first, named as in "sex: M vs F".
    """
    terms: list[tuple[str, NDArray[np.generic]]] = []
    for name in cohort.covariates:
        column = cohort.columns[name].array
        if isinstance(column, pd.Categorical):
            reference, *others = column.categories
            terms += [
                (f"{name}: {level} vs {reference}", column.codes == code)
                for code, level in enumerate(others, 1)
            ]
        else:
            terms.append((name, column.to_numpy()))
    matrix = np.empty((len(cohort.time), len(terms)))
    for position, (_, values) in enumerate(terms):
        matrix[:, position] = values
    return matrix, tuple(name for name, _ in terms)
