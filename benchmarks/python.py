"""Every feature through Python, on every input."""

import tempfile
from pathlib import Path

import numpy as np

import centerwise as cw
from benchmarks.harness import duration, grid, seconds
from benchmarks.trials import CUTPOINT, studies, study

OUTCOME = {"time": "time", "event": "event", "center": "center"}
COLUMNS = OUTCOME | {"index": "x"}


def features(table, covariates, folder):
    """Each feature's name, and a call that does its work."""
    columns = COLUMNS | {"covariates": covariates}
    cut = columns | {"cutpoints": [CUTPOINT]}
    terms = OUTCOME | {"predictors": ["x", "sex", *covariates], "splines": ["age"]}
    table.to_csv(folder / "trial.csv", index=False)
    result, model = cw.validate(table, **cut), cw.develop(table, **terms, bootstrap=0).model
    risk = table.assign(risk=model.risk(table, [2])["risk"].to_numpy())
    holed = table.assign(age=table.age.mask(np.arange(len(table)) % 5 == 0))
    return {
        "Read a CSV": lambda: cw.read(folder / "trial.csv"),
        "Risk groups": lambda: cw.compare_groups(table, **cut),
        "Mode": lambda: cw.fit_frailty(table, **cut),
        "Whole result": lambda: cw.validate(table, **cut),
        "Its figures": lambda: cw.figures_of(result),
        "Cutpoint scan": lambda: cw.scan_cutpoints(table, **columns),
        "Sensitivity": lambda: cw.check_sensitivity(table, **cut),
        "Performance": lambda: cw.assess(risk, **columns, risk="risk", horizon=2),
        "Develop, 200 resamples": lambda: cw.develop(table, **terms, bootstrap=200),
        "Develop, 10 imputations": lambda: cw.develop(holed, **terms, impute=10, bootstrap=0),
        "Validate a saved model": lambda: cw.validate_model(model, table, **OUTCOME),
        "Every patient's risk": lambda: model.risk(table, [2]),
        "Simulate 10 such trials": lambda: cw.simulate(table, **cut, replicates=10),
        "Report, with its analyses": lambda: cw.write_report(table, folder / "report.html", **cut),
    }


def models():
    """Other models of the usual trial."""
    table, rng = study(2500, 63), np.random.default_rng(7)
    yield "Continuous index", table, {}
    yield "Four groups", table, {"cutpoints": "quartiles"}
    yield "Eight groups", table, {"cutpoints": np.quantile(table.x, np.arange(1, 8) / 8).tolist()}
    cut = {"cutpoints": [CUTPOINT]}
    yield "30 strata", table.assign(trial=rng.integers(30, size=2500)), cut | {"strata": "trial"}
    yield (
        "Delayed entry",
        table.assign(entry=table.time * rng.uniform(0, 0.9, 2500)),
        cut | {"entry": "entry"},
    )


def run():
    with tempfile.TemporaryDirectory() as folder:
        columns = {
            name: {
                feature: seconds(work, budget=0.5)
                for feature, work in features(table, covariates, Path(folder)).items()
            }
            for name, table, covariates in studies()
        }
    grid("Python", columns)
    for name, table, options in models():
        whole = seconds(lambda t=table, o=options: cw.validate(t, **COLUMNS, **o), budget=0.5)
        print(f"Whole result, 2,500 x 63. {name}: {duration(whole)}", flush=True)
