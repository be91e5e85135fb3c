"""The frailty fit through the Python interface, beside mgcv and coxme. Breslow ties, as mgcv has no other."""

import numpy as np
import pandas as pd

import centerwise as cw
from benchmarks.harness import SHARED, compare, measure, peak_megabytes, run_r, seconds
from benchmarks.trials import trial

COLUMNS = {"time": "time", "event": "event", "center": "center", "index": "x", "ties": "breslow"}


def mode_seconds(table):
    return seconds(lambda: cw.fit_frailty(table, **COLUMNS))


def mode_beside_mgcv(name, table, goal):
    peer, fit = run_r("mgcv.R", table=table), cw.fit_frailty(table, **COLUMNS)
    compare(f"Mode, {name}", mode_seconds(table), "mgcv", peer["seconds"], goal)
    measure("  largest difference from mgcv's variances", np.abs(fit.variances - peer["variances"]).max(), "")
    return peer["seconds"]


def mode_megabytes(patients, centers):
    """Of a whole process that makes the trial and finds its mode."""
    return peak_megabytes(
        f"from benchmarks.frailty import *; cw.fit_frailty(trial({patients}, {centers}), **COLUMNS)"
    )


def run():
    usual = trial(2500, 63)
    mgcv = mode_beside_mgcv("2,500 x 63", usual, 200)
    compare("Mode, 2,500 x 63", mode_seconds(usual), "coxme", run_r("coxme.R", table=usual)["seconds"], 200)
    compare("Whole result, 2,500 x 63", seconds(lambda: cw.validate(usual, **COLUMNS)), "mgcv's fit", mgcv, 4)
    scored = usual.assign(x=usual.x + np.random.default_rng(0).normal(size=len(usual)))
    four = seconds(lambda: cw.validate(scored, **COLUMNS, cutpoints="quartiles"))
    compare("Whole result, four groups, 2,500 x 63", four, "mgcv's fit", mgcv, 1)

    large = mode_beside_mgcv("25,000 x 200", trial(25000, 200), 1000)
    million = mode_seconds(trial(1_000_000, 500))
    compare("Mode, 1,000,000 x 500", million, "mgcv at 25,000 x 200", large, 20)
    measure("Ten times the patients, time", million / mode_seconds(trial(100_000, 500)), "times", 12)
    smaller, larger = (mode_megabytes(patients, 500) for patients in (100_000, 1_000_000))
    measure("Peak memory, 1,000,000 x 500", larger, "MB", 2048)
    measure("Ten times the patients, memory", larger / smaller, "times", 12)

    if (path := SHARED / "data" / "ist.csv").exists():
        raw = pd.read_csv(path).dropna(subset="TD")
        stroke = pd.DataFrame(
            {"time": raw.TD, "event": raw.DIED, "center": raw.HOSPNUM, "x": (raw.RCONSC != "F") * 1}
        )
        peer = run_r("coxme.R", 0.1, 0.05, table=stroke)["seconds"]
        compare(
            "Whole result, ist.csv",
            seconds(lambda: cw.validate(stroke, **COLUMNS)),
            "coxme at fixed variances",
            peer,
            1,
        )
