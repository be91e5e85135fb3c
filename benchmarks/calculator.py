"""The calculator: how often its intervals cover the true risk, and how soon it answers."""

import numpy as np

from benchmarks.harness import measure, seconds
from centerwise.development.bedside import Case, outlook
from centerwise.report.calculator import patient_sections
from tests.development.frozen import example_model, simulated, trial_model, true_risk

TRIALS = 400
SETTINGS = {
    "one event": (0.0, 0.0, None, {}),
    "competing event": (0.0, 0.2, None, {}),
    "30% of x imputed": (0.0, 0.0, None, {"imputations": 10}),
    "known center": (0.4, 0.0, "C0", {"frailty": "normal"}),
    "new center": (0.4, 0.0, None, {"frailty": "normal"}),
}


def coverage():
    print(f"{TRIALS} simulated trials of 1,000 patients: bias of the 5-year risk, and coverage of the")
    print("95% intervals of the risk, its absolute reduction and its relative reduction")
    for name, (spread, competing, center, options) in SETTINGS.items():
        errors, covered = [], []
        for seed in range(TRIALS):
            table, effects = simulated(seed, 1000, spread=spread, competing=competing)
            rng = np.random.default_rng([seed, 1])
            if "imputations" in options:
                table["x"] = table.x.mask(rng.random(len(table)) < 0.15 + 0.4 * table.status)
            effect = effects[0] if center else rng.normal(0, spread)
            without, given = (true_risk(5, 0.8, treated, effect, competing) for treated in (0, 1))
            benefit = outlook(trial_model(table, **options), Case({"x": 0.8}, 5, center)).benefit
            estimates = (benefit.treated.risk, benefit.absolute, benefit.relative)
            truths = (given, without - given, 1 - given / without)
            errors.append(benefit.treated.risk.value - given)
            covered.append(
                [e.interval[0] <= t <= e.interval[1] for e, t in zip(estimates, truths, strict=True)]
            )
        print(f"{name:18}{np.mean(errors):+.4f}", *(f"{share:7.1%}" for share in np.mean(covered, axis=0)))


def run():
    coverage()
    model = example_model("terms")
    measure(
        "One patient's whole page, 8 predictors",
        seconds(lambda: patient_sections(model, outlook(model, Case()))),
        most=0.1,
    )
