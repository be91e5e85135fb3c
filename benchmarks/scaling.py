"""What ten times the patients cost each feature, at a fixed number of centers."""

import tempfile
from pathlib import Path

from benchmarks.harness import grid, peak_megabytes, seconds
from benchmarks.python import features
from benchmarks.trials import study

CENTERS, SIZES, MOST = 63, (2500, 25000, 250000), 12
# Too long at the largest size to repeat, or past the limit of a simulated trial.
UP_TO_THE_MIDDLE = ("Cutpoint scan", "Sensitivity", "Simulate 10 such trials")


def megabytes(patients, folder):
    """The peak of a process that runs every feature at this size."""
    return peak_megabytes(
        "from benchmarks.scaling import *\n"
        f"for name, work in works({patients}, Path({str(folder)!r})).items(): work()"
    )


def works(patients, folder):
    everything = features(study(patients, CENTERS), [], folder)
    return {
        name: work
        for name, work in everything.items()
        if patients < SIZES[-1] or name not in UP_TO_THE_MIDDLE
    }


def growth(smaller, larger):
    return f"{larger / smaller:.1f}" + (" MISSED" if larger > MOST * smaller else "") if larger else "–"


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        costs = [
            {feature: seconds(work) for feature, work in works(patients, folder).items()}
            | {"Peak memory of all these": megabytes(patients, folder)}
            for patients in SIZES
        ]
    columns = {
        f"From {patients:,}": {
            feature: growth(cost, larger.get(feature)) for feature, cost in smaller.items()
        }
        for patients, smaller, larger in zip(SIZES, costs, costs[1:], strict=False)
    }
    grid(f"Ten times the patients, at most {MOST} times the cost", columns)
