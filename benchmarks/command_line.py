"""Whole commands on every input, start-up included."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import grid, measure, seconds
from benchmarks.trials import CUTPOINT, studies

PROGRAM = str(Path(sys.executable).with_name("centerwise"))
OUTCOME = "trial.csv --time time --event event --center center"


def commands(covariates):
    index = f"{OUTCOME} --index x" + (f" --covariates {','.join(covariates)}" if covariates else "")
    cut, predictors = f"{index} --cutpoints {CUTPOINT}", ",".join(["x", "sex", *covariates])
    return {
        "`validate`": f"validate {cut}",
        "`validate --report --tables`": f"validate {cut} --report report.html --tables tables.xlsx",
        "`validate --sensitivity`": f"validate {cut} --sensitivity",
        "`scan`": f"scan {index}",
        "`performance`": f"performance {index}",
        "`develop`, 200 resamples": f"develop {OUTCOME} --predictors {predictors} --splines age --bootstrap 200",
        "`simulate`, 10 trials": f"simulate --like {OUTCOME} --index x --cutpoint {CUTPOINT} --replicates 10",
    }


def call(command, folder, **environment):
    subprocess.run(
        [PROGRAM, *command.split()], cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )


def run():
    with tempfile.TemporaryDirectory() as folder:
        measure("centerwise --help", seconds(lambda: call("--help", folder)), most=0.3)
        columns = {}
        for name, table, covariates in studies():
            table.to_csv(Path(folder, "trial.csv"), index=False)
            if not columns:
                start = time.perf_counter()
                call(commands([])["`validate`"], folder, NUMBA_CACHE_DIR=f"{folder}/cold")
                measure("The first validate after an install", time.perf_counter() - start)
            columns[name] = {
                label: seconds(lambda command=command: call(command, folder), budget=1)
                for label, command in commands(covariates).items()
            }
    grid("Command", columns)
