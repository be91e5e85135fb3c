"""The paper's whole simulation study, beside mgcv's point estimates on one trial of each block."""

import statistics
import time

import centerwise as cw
from benchmarks.harness import compare, run_r
from centerwise.analysis.simulation import AGREEMENT
from centerwise.figures.simulation import setting_name
from centerwise.simulation.generator import generate
from centerwise.simulation.paper import PAPER_DESIGNS, PAPER_REPLICATES


def run():
    sample = [PAPER_DESIGNS[3 * block + block % 3] for block in range(7)]
    peer = statistics.mean(
        run_r("mgcv.R", table=generate(d, at).table())["seconds"] for at, d in enumerate(sample)
    )
    cw.simulate(paper=True, replicates=2)
    wall, cpu = time.perf_counter(), time.process_time()
    result = cw.simulate(paper=True)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    fits = len(PAPER_DESIGNS) * PAPER_REPLICATES
    compare(
        f"{fits:,} fits with moments", wall, "mgcv's point estimates, scaled from 7 trials", fits * peer, 30
    )
    compare("  in CPU time over all threads", cpu, "mgcv", fits * peer)
    for setting in result.settings:
        for parameter, found in setting.estimates.items():
            for name, distance in found.difference.items():
                if abs(distance) > AGREEMENT:
                    values = f"{getattr(found, name):.4f}, printed {found.printed[name]:.4f}"
                    print(f"  not reproduced: {setting_name(setting)}, {parameter} {name}: {values}")
