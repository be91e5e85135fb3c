"""Developing a model: its speed beside rms::validate and on other shapes, and the optimism that is removed."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

import centerwise as cw
from benchmarks.harness import compare, measure, run_r, seconds
from centerwise.analysis.development import development_cohorts
from centerwise.analysis.development_keywords import development_specification
from centerwise.development.optimism import Bootstrap
from centerwise.development.prediction import Horizon
from centerwise.development.procedure import Procedure

RESAMPLES = 200
TRIALS = 100
SPLINES = ["age", "nodes", "pgr", "er"]
MODEL = {
    "time": "time",
    "event": "event",
    "predictors": [*SPLINES, "meno", "hormon", "chemo", "size", "grade"],
    "splines": SPLINES,
}
CASES = (
    ("no selection", {}, "none"),
    ("backward by Wald AIC, as rms", {"select": "aic", "test": "wald"}, "backward"),
    ("backward by exact AIC, which rms does not do", {"select": "aic"}, "backward"),
)


def beside_rms():
    """R starts from a fitted model, and so do we. Our resamples also give the calibration curve."""
    table = cw.example("rotterdam")
    table = table.assign(
        time=np.where(table.recur == 1, table.rtime, table.dtime), event=np.maximum(table.recur, table.death)
    )
    peer = run_r("validate.R", RESAMPLES, table=table)
    for name, options, key in CASES:
        specification = development_specification(MODEL | options | {"bootstrap": RESAMPLES})
        spec = specification.development
        horizon = Horizon(Procedure(development_cohorts(table, specification)[1], spec), 1826)

        def validate(workers=None, horizon=horizon):
            return Bootstrap(horizon, "patients").run(lambda done: None, workers)

        theirs, ours, work = peer[key], validate(), f"{RESAMPLES} resamples of rotterdam, {name}"
        compare(work, seconds(validate), "rms", theirs["seconds"], goal=30)
        compare(
            "  on one thread",
            seconds(lambda validate=validate: validate(1)),
            "rms",
            theirs["seconds"],
            goal=30,
        )
        measure(
            "  all of cw.develop",
            seconds(lambda specification=specification: cw.develop(table, specification)),
        )
        print(
            f"  corrected C {ours.c_index.corrected:.4f} (rms {theirs['c_index']:.4f}), "
            f"slope {ours.slope.corrected:.3f} (rms {theirs['slope']:.3f})"
        )


def patients(count, centers=63, predictors=8, rate=0.15, missing=0.0):
    """Simulated patients. Four predictors matter, one of them is skewed, and three may lack values."""
    rng = np.random.default_rng(7)
    x, center = rng.normal(size=(count, predictors)), rng.integers(centers, size=count)
    hazard = rate * np.exp(x[:, :4] @ (0.4, 0.3, 0.2, 0.1) + rng.normal(0, 0.3, centers)[center])
    onset, end = rng.exponential(1 / hazard), rng.uniform(2, 10, count)
    x[:, 1] = np.exp(x[:, 1])
    x[:, :3][rng.random((count, 3)) < missing] = np.nan
    return (
        pd.DataFrame(x).add_prefix("x").assign(time=np.minimum(onset, end), event=onset < end, center=center)
    )


def develop(table, **options):
    """Every predictor, the first two as splines, with 200 resamples unless the options say otherwise."""
    names = [name for name in table if name.startswith("x")]
    return cw.develop(table, time="time", event="event", predictors=names, splines=names[:2], **options)


def shapes():
    usual, wide, scattered = patients(2500), patients(2500, predictors=40), patients(25000, 1000)
    frailty = {"center": "center", "frailty": "normal"}
    yield "times in whole years", usual.assign(time=np.ceil(usual.time)), {}
    yield "rare events, 25,000 patients", patients(25000, rate=0.001), {}
    yield "40 predictors", wide, {}
    yield "backward selection", usual, {"select": "aic"}
    yield "backward selection among 40", wide, {"select": "aic"}
    yield "two fractional polynomials", usual, {"fp2": ["x2", "x3"]}
    yield "a term in log time", usual, {"log_time": "x2"}
    yield "10 imputations in every resample", patients(2500, missing=0.15), {"impute": 10}
    yield "frailty, 63 centers, both bootstraps", usual, frailty
    yield "frailty, 25,000 x 1,000, 10 resamples of each", scattered, frailty | {"bootstrap": 10}
    yield (
        "leaving out each center, 25,000 x 1,000",
        scattered,
        {"center": "center", "by_center": True, "bootstrap": 0},
    )


def megabytes(work):
    """The peak of the arrays that `work()` holds. Those inside kernels are counted too."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def speed():
    beside_rms()
    print(f"All of cw.develop, with {RESAMPLES} resamples of 2,500 patients and 8 predictors unless stated:")
    before = None
    for count in (250, 2500, 25_000, 250_000):
        table = patients(count)
        cost = seconds(partial(develop, table), budget=0.5), megabytes(partial(develop, table, bootstrap=10))
        measure(f"  {count:,} patients, {cost[1]:.3g} MB", cost[0])
        if before:
            measure("    ten times the patients, time", cost[0] / before[0], "times", 12)
            measure("    ten times the patients, memory", cost[1] / before[1], "times", 12)
        before = cost
    for name, table, options in shapes():
        measure(f"  {name}", seconds(partial(develop, table, **options), budget=0.5))


def noise(trials=TRIALS):
    """30 predictors unrelated to the outcome of 200 patients, so that the true C is 0.5."""
    names, outcome, rows = [f"x{j}" for j in range(30)], {"time": "time", "event": "event"}, []
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        event, end = rng.exponential(1, 200), rng.exponential(2, 200)
        table = pd.DataFrame(rng.normal(size=(200, 30)), columns=names)
        table = table.assign(time=np.minimum(event, end), event=event < end)
        result = cw.develop(
            table, predictors=names, select="aic", bootstrap=100, folds=10, seed=seed, **outcome
        )
        final = result.selected and cw.develop(table, predictors=result.selected, bootstrap=100, **outcome)
        rows.append(
            {
                "terms kept": len(result.selected),
                "apparent C": result.c_index,
                "corrected C, final model only": final.validation.c_index.corrected if final else 0.5,
                "corrected C, selection repeated": result.validation.c_index.corrected,
                "10-fold cross-validated C": result.cross_validation.c_index.value,
                "corrected slope (true 0)": result.validation.slope.corrected if final else np.nan,
            }
        )
    print(f"Backward AIC among 30 noise predictors, mean (standard error) of {trials} simulated trials:")
    for name, values in pd.DataFrame(rows).items():
        print(f"  {name}: {values.mean():.3f} ({values.sem():.3f})")


def run():
    speed()
    noise()
