"""The simulated trials that every interface is timed on."""

import numpy as np

from centerwise.simulation.generator import generate
from centerwise.simulation.specification import Design

CUTPOINT = 5
COVARIATES = [f"z{column}" for column in range(20)]


def trial(patients, centers, seed=2027, **design):
    """Like the paper's, with centers of uneven size: the columns time, event, center and a binary x."""
    rng = np.random.default_rng(seed)
    shares = rng.lognormal(0, 0.7, centers)
    sizes = 2 + rng.multinomial(patients - 2 * centers, shares / shares.sum())
    options = {"share_poor": 0.84, "center_variance": 0.095, "index_variance": 0.04} | design
    return generate(Design().model_copy(update={"center_sizes": tuple(sizes), **options}), seed).table()


def study(patients, centers, seed=808, **design):
    """A `trial` whose x is a score of about 40 values, with age and sex beside it."""
    table, rng = trial(patients, centers, seed, share_poor=0.5, **design), np.random.default_rng(seed)
    return table.assign(
        x=np.round(10 * (table.x + rng.normal(0, 0.6, patients))),
        age=rng.normal(60, 10, patients).round(),
        sex=rng.choice(["f", "m"], patients),
    )


def studies():
    """Each input's name, its table, and the covariates to adjust for. Times are continuous unless tied."""
    usual, rng = study(2500, 63), np.random.default_rng(8)
    yield "250 x 10", study(250, 10), []
    yield "2,500 x 63", usual, []
    yield "25,000 x 200", study(25000, 200), []
    yield "25,000 x 5", study(25000, 5), []
    yield "25,000 x 1,000", study(25000, 1000), []
    yield "Rare events", study(25000, 200, event_rate=0.001), []
    yield "Tied times", usual.assign(time=np.ceil(usual.time)), []
    yield "20 covariates", usual.assign(**{name: rng.normal(size=2500) for name in COVARIATES}), COVARIATES
