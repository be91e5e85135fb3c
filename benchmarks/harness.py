"""Timing our code and R's in one run, and printing the ratio."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


def seconds(work, *, budget=2.0, most=200):
    """The median wall time of `work()` over about `budget` seconds, after one run that warms it up."""
    work()
    times = []
    while sum(times) < budget and len(times) < most:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_megabytes(code):
    """The peak memory of a fresh process that runs `code`. Linux only: `getrusage` would count our own peak too."""
    status = subprocess.check_output(
        [sys.executable, "-c", f"{code}\nprint(open('/proc/self/status').read())"], text=True
    )
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def run_r(script, *arguments, table=None):
    """Run `benchmarks/peers/<script>` and parse the JSON on its last line of output.

    A table is passed as the path of a CSV file, before the other arguments.
    """
    command = [os.environ.get("RSCRIPT", "Rscript"), str(Path(__file__).parent / "peers" / script)]
    with tempfile.TemporaryDirectory() as folder:
        if table is not None:
            command.append(f"{folder}/table.csv")
            table.to_csv(command[-1], index=False)
        done = subprocess.run(
            [*command, *map(str, arguments)],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    return json.loads(done.stdout.splitlines()[-1])


def duration(value):
    return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.3g} s"


def compare(work, ours, peer, theirs, goal=None):
    """Print one row: our time, the peer's, their ratio, and whether it reaches the `goal` ratio."""
    verdict = "" if goal is None else f"  goal {goal:g}x: {'met' if theirs / ours >= goal else 'MISSED'}"
    print(f"{work}: {duration(ours)}; {peer} {duration(theirs)}; {theirs / ours:,.1f}x{verdict}", flush=True)


def measure(work, value, unit="s", most=None):
    """Print one row that has no peer, and whether it stays within `most`."""
    verdict = (
        "" if most is None else f"  goal at most {most:g} {unit}: {'met' if value <= most else 'MISSED'}"
    )
    print(f"{work}: {duration(value) if unit == 's' else f'{value:.3g} {unit}'}{verdict}", flush=True)


def grid(corner, columns):
    """Print a Markdown table of {heading: {row: cell}}. Seconds are given as floats."""
    print(f"\n| {corner} | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for row in next(iter(columns.values())):
        cells = (column[row] for column in columns.values())
        print(
            f"| {row} | {' | '.join(duration(c) if isinstance(c, float) else c for c in cells)} |", flush=True
        )
