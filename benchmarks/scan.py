"""The scan's speed beside mgcv, how often its test rejects a useless index, and the bias of its hazard ratio."""

import numpy as np
from scipy.special import ndtr

import centerwise as cw
from benchmarks.frailty import COLUMNS
from benchmarks.harness import compare, measure, run_r, seconds
from benchmarks.trials import trial
from centerwise.analysis.cohorts import cohort_of
from centerwise.analysis.keywords import specification_from
from centerwise.analysis.scan import corrected_for_scan, search_of
from centerwise.models.candidates import candidate_cutpoints
from centerwise.models.maxstat import maxstat
from tests.lab.trials import scored_trial

NULLS = (
    (100, 1, False, False),
    (600, 1, False, False),
    (600, 1, True, False),
    (600, 15, False, True),
    (600, 15, True, True),
)


def speed():
    table = trial(2500, 63)
    peer = run_r("mgcv.R", table=table)["seconds"]
    scored = table.assign(x=table.x + np.random.default_rng(0).normal(size=len(table)))
    assert len(candidate_cutpoints(scored.x.to_numpy(), 0.1)) == 50
    scan = seconds(lambda: cw.scan_cutpoints(scored, **COLUMNS))
    compare("Scan of 50 cutpoints, 2,500 x 63", scan, "five mgcv fits", 5 * peer, 1)
    specification = specification_from(scored, None, COLUMNS | {"cutpoints": [1]})
    cohort = cohort_of(scored, specification)
    measure(
        "Correction of one cutpoint", seconds(lambda: corrected_for_scan(cohort, specification)), most=0.15
    )


def false_positives(trials=2000):
    for patients, centers, tied, confounded in NULLS:
        rejected = []
        for seed in range(trials):
            table = scored_trial(seed, patients, centers, tied=tied, confounded=confounded)
            cohort = cohort_of(table, specification_from(table, None, dict(COLUMNS)))
            search = search_of(cohort, candidate_cutpoints(cohort.index.values, 0.1))
            largest, classic = (
                np.abs(search.statistics).max(),
                maxstat(cohort.time, cohort.event, cohort.index.values),
            )
            alone = 2 * ndtr(-largest)
            corrected = search.corrected_p(largest, seed) if alone < 0.05 else 1
            rejected.append(np.array([alone, classic.p_1992, classic.p_1994, corrected]) < 0.05)
        shares = "uncorrected {:.1%}, 1992 {:.1%}, 1994 {:.1%}, ours {:.1%}".format(
            *np.mean(rejected, axis=0)
        )
        print(f"No effect, {patients} x {centers}, {tied=}, {confounded=}: {shares}", flush=True)


def optimism(trials=100):
    """Against the hazard ratio that the chosen cutpoint has in a far larger trial."""
    columns = {"time": "time", "event": "event", "index": "x"}
    for log_hr in (0.0, 0.3, 0.7):
        population, errors = scored_trial(trials, 50_000, log_hr=log_hr), []
        cohort = cohort_of(population, specification_from(population, None, dict(columns)))
        grid = np.linspace(-1.6, 1.6, 33)
        search = search_of(cohort, grid.tolist())
        truths = [search.fit(at).coefficients[0] for at in range(len(grid))]
        for seed in range(trials):
            best = cw.scan_cutpoints(scored_trial(seed, 600, log_hr=log_hr), **columns).best
            found = np.log([best.hazard_ratio.value, best.corrected_hazard_ratio])
            errors.append(np.sign(found[0]) * (found - np.interp(best.cutpoint, grid, truths)))
        apparent, corrected = np.mean(errors, axis=0)
        print(
            f"Step of {log_hr}, 600 patients: log hazard ratio too large by {apparent:.3f}, corrected {corrected:.3f}"
        )


def run():
    speed()
    false_positives()
    optimism()
