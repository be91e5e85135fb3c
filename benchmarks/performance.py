"""The numbers of the Performance page beside R's survival and metafor."""

import numpy as np
import pandas as pd

import centerwise as cw
from benchmarks.harness import SHARED, compare, run_r, seconds


def simulated(patients, centers):
    """Centers of unequal size, with no ties in time or prediction: the hardest case for counting pairs."""
    rng = np.random.default_rng(1)
    shares = rng.lognormal(0, 0.8, centers)
    center = rng.choice(centers, patients, p=shares / shares.sum())
    hazard = 0.3 * np.exp(rng.normal(0, 0.8, patients))
    onset = rng.exponential(size=patients) / (hazard * rng.lognormal(0, 0.3, centers)[center])
    end = rng.uniform(0.5, 4, patients)
    columns = {"time": np.minimum(onset, end), "event": (onset <= end) * 1, "center": center}
    return pd.DataFrame(columns | {"risk": -np.expm1(-hazard)})


def page(table, horizon):
    return cw.assess(
        table, time="time", event="event", center="center", index="risk", risk="risk", horizon=horizon
    )


def trials():
    yield "simulated", simulated(2_500, 63), 1
    yield "simulated", simulated(25_000, 200), 1
    if (path := SHARED / "data" / "ist.csv").exists():
        names = {"TD": "time", "DIED": "event", "HOSPNUM": "center", "EXPD6": "risk"}
        yield "International Stroke Trial", pd.read_csv(path)[list(names)].rename(columns=names).dropna(), 180


def run():
    for name, table, horizon in trials():
        result, theirs = page(table, horizon), run_r("performance.R", horizon, table=table)
        np.testing.assert_allclose(
            [result.overall.harrell.value, result.slope.value], theirs["numbers"], rtol=1e-5
        )
        ours = seconds(lambda table=table, horizon=horizon: page(table, horizon))
        work = f"{name}, {len(table):,} patients at {table.center.nunique()} centers"
        compare(work, ours, "survival and metafor", theirs["seconds"], goal=20)
