"""The calculator: how often its intervals cover the true risk, and how soon it answers."""

import numpy as np

from benchmarks.harness import measure, seconds
from centerwise.development.bedside import Case, outlook
from centerwise.report.calculator import patient_sections
from tests.development.frozen import example_model, simulated, trial_model, true_risk

TRIALS = 1000
# Centers, the SD of their effects, the competing hazard, known centers asked about, and the model.
SETTINGS = {
    "one event": (25, 0.0, 0.0, 0, {}),
    "competing event": (25, 0.0, 0.2, 0, {}),
    "30% of x imputed": (25, 0.0, 0.0, 0, {"imputations": 10}),
    "10 known of 25": (25, 0.4, 0.0, 10, {"frailty": "normal"}),
    "new center, from 25": (25, 0.4, 0.0, 0, {"frailty": "normal"}),
    "new center, from 6": (6, 0.2, 0.0, 0, {"frailty": "normal"}),
}


def coverage():
    print(f"{TRIALS} simulated trials of 1,000 patients: bias of the 5-year risk, and coverage of the")
    print("95% intervals of the risk, its absolute reduction and its relative reduction")
    for name, (centers, spread, competing, known, options) in SETTINGS.items():
        errors, covered = [], []
        for seed in range(TRIALS):
            table, effects = simulated(seed, 1000, centers, spread, competing)
            rng = np.random.default_rng([seed, 1])
            if "imputations" in options:
                table["x"] = table.x.mask(rng.random(len(table)) < 0.15 + 0.4 * table.status)
            model = trial_model(table, **options)
            asked = {f"C{c}": effects[c] for c in range(known)} or {None: rng.normal(0, spread)}
            for center, effect in asked.items():
                without, given = (true_risk(5, 0.8, treated, effect, competing) for treated in (0, 1))
                benefit = outlook(model, Case({"x": 0.8}, 5, center)).benefit
                estimates = (benefit.treated.risk, benefit.absolute, benefit.relative)
                pairs = zip(estimates, (given, without - given, 1 - given / without), strict=True)
                errors.append(benefit.treated.risk.value - given)
                covered.append([each.interval[0] <= truth <= each.interval[1] for each, truth in pairs])
        print(f"{name:21}{np.mean(errors):+.4f}", *(f"{share:7.1%}" for share in np.mean(covered, axis=0)))


def run():
    coverage()
    model = example_model("terms")
    measure(
        "One patient's whole page, 8 predictors",
        seconds(lambda: patient_sections(model, outlook(model, Case()))),
        most=0.1,
    )
