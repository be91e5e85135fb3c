"""The analysis across centers on inputs of other shapes, through Python."""

import numpy as np

import centerwise as cw
from benchmarks.frailty import COLUMNS, trial
from benchmarks.harness import duration, seconds

COLUMNS = COLUMNS | {"ties": "efron"}


def shapes():
    rng, usual = np.random.default_rng(7), trial(2500, 63, 7)
    noise = {f"z{column}": rng.normal(size=2500) for column in range(20)}
    yield "250 x 10", trial(250, 10, 7), {}
    yield "2,500 x 63", usual, {}
    yield "25,000 x 200", trial(25000, 200, 7), {}
    yield "25,000 x 5", trial(25000, 5, 7), {}
    yield "25,000 x 1,000", trial(25000, 1000, 7), {}
    yield "25,000 x 2,000", trial(25000, 2000, 7), {}
    yield "250,000 x 500", trial(250000, 500, 7), {}
    yield "times in whole years", usual.assign(time=np.ceil(usual.time / usual.time.max() * 10)), {}
    yield "rare events, 25,000 x 200", trial(25000, 200, 7, event_rate=0.001), {}
    yield "continuous index", usual.assign(x=usual.x + noise["z0"]), {}
    yield "eight groups", usual.assign(x=rng.integers(8, size=2500)), {"cutpoints": "values"}
    yield "20 covariates", usual.assign(**noise), {"covariates": list(noise)}
    yield "30 strata", usual.assign(trial=rng.integers(30, size=2500)), {"strata": "trial"}
    yield "delayed entry", usual.assign(entry=usual.time * rng.uniform(0, 0.9, 2500)), {"entry": "entry"}


def run():
    for name, table, options in shapes():
        times = [
            duration(seconds(lambda work=work, t=table, o=options: work(t, **COLUMNS, **o), budget=0.5))
            for work in (cw.compare_groups, cw.fit_frailty, cw.validate)
        ]
        print("{}: curves {}, mode {}, whole result {}".format(name, *times), flush=True)
