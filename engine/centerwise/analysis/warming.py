"""Compiling the kernels, or loading them, before a user needs them."""

import numpy as np
import pandas as pd

from centerwise.analysis.api import compare_groups, validate
from centerwise.analysis.development import develop
from centerwise.analysis.examples import example_specification
from centerwise.analysis.performance import assess
from centerwise.data.examples import example


def warm_first_answer() -> None:
    """The kernels behind the pages that a study opens with."""
    table, specification = example("uneven").head(400), example_specification("uneven")
    compare_groups(table, specification)
    validate(table, specification)


def warm_up() -> None:
    """Every kernel, the most used first."""
    warm_first_answer()
    rng, rows = np.random.default_rng(0), np.arange(60)
    table = pd.DataFrame({name: rng.random(60) for name in "txz"} | {"e": rows % 4 > 0, "c": rows % 3})
    assess(table, time="t", event="e", center="c", index="x", risk="x", horizon=0.5)
    for patients, imputations in ((table, 0), (table.assign(z=table.z.where(table.z > 0.1)), 2)):
        develop(
            patients,
            time="t",
            event="e",
            predictors=["x", "z"],
            keep="x",
            select="aic",
            impute=imputations,
            bootstrap=0 if imputations else 2,
        )
