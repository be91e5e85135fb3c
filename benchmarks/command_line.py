"""Whole commands, start-up included."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.frailty import trial
from benchmarks.harness import duration, measure, seconds

PROGRAM = str(Path(sys.executable).with_name("centerwise"))
OUTCOME = "trial.csv --time time --event event"
COMMANDS = {
    "validate": f"validate {OUTCOME} --center center --index x --cutpoints 0.5 --json",
    "validate --report": f"validate {OUTCOME} --center center --index x --cutpoints 0.5 --report report.html",
    "performance": f"performance {OUTCOME} --center center --index x --json",
    "scan": f"scan {OUTCOME} --center center --index x --json",
    "develop": f"develop {OUTCOME} --predictors x,age --splines age --bootstrap 200 --json",
}


def timed(command, folder):
    arguments = [PROGRAM, *command.split()]
    return seconds(lambda: subprocess.run(arguments, cwd=folder, check=True, capture_output=True), budget=1)


def run():
    with tempfile.TemporaryDirectory() as folder:
        measure("centerwise --help", timed("--help", folder), most=0.3)
        for patients, centers in ((250, 10), (2500, 63), (25000, 200)):
            table, rng = trial(patients, centers, 13, share_poor=0.5), np.random.default_rng(0)
            table = table.assign(x=table.x + rng.normal(0, 0.6, patients), age=rng.normal(60, 10, patients))
            table.to_csv(Path(folder, "trial.csv"), index=False)
            times = ", ".join(
                f"{name} {duration(timed(command, folder))}" for name, command in COMMANDS.items()
            )
            print(f"{patients:,} x {centers}: {times}", flush=True)
