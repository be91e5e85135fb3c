"""The bootstrap's speed beside rms::validate, and how much of the optimism of selection it removes."""

import numpy as np
import pandas as pd

import centerwise as cw
from benchmarks.harness import compare, measure, run_r, seconds
from centerwise.analysis.cohorts import cohort_of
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


def speed():
    """R starts from a fitted model, and so do we. Our resamples also give the calibration curve."""
    table = cw.example("rotterdam")
    table = table.assign(
        time=np.where(table.recur == 1, table.rtime, table.dtime), event=np.maximum(table.recur, table.death)
    )
    peer = run_r("validate.R", RESAMPLES, table=table)
    for name, options, key in CASES:
        specification = development_specification(MODEL | options | {"bootstrap": RESAMPLES})
        spec = specification.development
        horizon = Horizon(Procedure(cohort_of(table, specification, required=spec.columns), spec), 1826)

        def validate(workers=None, horizon=horizon):
            return Bootstrap(horizon, "patients").run(lambda done: None, workers)

        theirs, ours, work = peer[key], validate(), f"{RESAMPLES} resamples of rotterdam, {name}"
        compare(work, seconds(validate), "rms", theirs["seconds"], goal=30)
        compare("  on one thread", seconds(lambda validate=validate: validate(1)), "rms", theirs["seconds"])
        measure(
            "  all of cw.develop",
            seconds(lambda specification=specification: cw.develop(table, specification)),
        )
        print(
            f"  corrected C {ours.c_index.corrected:.4f} (rms {theirs['c_index']:.4f}), "
            f"slope {ours.slope.corrected:.3f} (rms {theirs['slope']:.3f})"
        )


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
