"""Multiple imputation: its bias and coverage in simulated trials, and its speed beside R's mice."""

import numpy as np

from benchmarks.harness import compare, run_r, seconds
from centerwise.development.imputation import SWEEPS
from tests.development.incomplete import (
    TRUTH,
    bias_and_coverage,
    impute,
    incomplete_trial,
    pbc,
    trial_estimates,
)

TRIALS, IMPUTATIONS = 1000, 20


def accuracy():
    estimates = {"before deletion": [], "complete cases": [], "imputed": []}
    for seed in range(TRIALS):
        full, incomplete = incomplete_trial(seed)
        estimates["before deletion"].append(trial_estimates(full, 1, seed))
        estimates["complete cases"].append(trial_estimates(incomplete.dropna(), 1, seed))
        estimates["imputed"].append(trial_estimates(incomplete, IMPUTATIONS, seed))
    print(f"{TRIALS} simulated trials: bias (its Monte Carlo error), and coverage of the 95% interval")
    for method, results in estimates.items():
        error = np.std([result[0] for result in results], axis=0) / np.sqrt(TRIALS)
        for name, bias, coverage, se in zip(TRUTH, *bias_and_coverage(results), error, strict=True):
            print(f"{method:16}{name:11}{TRUTH[name]:5}  {bias:+.3f} ({se:.3f})  {coverage:.1%}")


def speed():
    table, cohort = pbc()
    ours = seconds(lambda: impute(cohort, table.columns[2:], IMPUTATIONS))
    theirs = run_r("mice.R", IMPUTATIONS, SWEEPS, table=table)["seconds"]
    compare(
        f"pbc, 17 predictors, {IMPUTATIONS} imputations of {SWEEPS} sweeps", ours, "mice", theirs, goal=20
    )


def run():
    accuracy()
    speed()
