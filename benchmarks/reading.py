"""From a file to a checked cohort, beside R's read.csv, and how the cost grows with the rows."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import compare, measure, peak_megabytes, run_r, seconds
from centerwise.data.building import build_cohort
from centerwise.data.keywords import cohort_spec
from centerwise.data.profiles import profile_table
from centerwise.data.reading import read
from tests.browser.driving import Dashboard, chromium
from tests.servers import Server

DURATION = cohort_spec(time="days", event="died", center="center", index="score")
DATES = cohort_spec(start="randomized", end="last_seen", event="died", center="center", index="score")


def registry(rows, centers=500):
    """Twelve columns of the kinds that a registry exports, about 100 bytes a row."""
    rng = np.random.default_rng(0)
    calendar = pd.date_range("2010-01-01", periods=8000).strftime("%d/%m/%Y")
    start, days = rng.integers(0, 3000, rows), rng.integers(0, 5000, rows)
    return pd.DataFrame(
        {
            "id": "P" + pd.Series(np.arange(rows)).astype(str).str.zfill(8),
            "center": pd.Index([f"Hôpital {number}" for number in range(centers)])[
                rng.integers(0, centers, rows)
            ],
            "randomized": calendar[start],
            "last_seen": calendar[start + days],
            "days": days,
            "died": rng.integers(0, 2, rows),
            "score": rng.normal(size=rows),
            "age": np.where(rng.random(rows) < 0.05, np.nan, rng.integers(20, 95, rows)),
            "sex": pd.Index(["Female", "Male"])[rng.integers(0, 2, rows)],
            "stage": pd.Index(["I", "II", "III", "IV"])[rng.integers(0, 4, rows)],
            "size": rng.gamma(2, 10, rows).round(1),
            "marker": rng.lognormal(size=rows).round(6),
        }
    )


def upload_beside_another_user(path, folder):
    """Seconds from choosing the file to its preview, and another user's slowest change of page meanwhile."""
    with Server(folder) as server, chromium() as browser:
        uploader, other = Dashboard(browser, server.url), Dashboard(browser, server.url)
        for dashboard in (uploader, other):
            dashboard.page.goto(server.link)
        other.open_example("bladder", "Risk groups")
        start, waits = time.perf_counter(), [0.0]
        uploader.choose_file(path)
        while not uploader.page.locator("[data-table=preview] .ag-row").count():
            before = time.perf_counter()
            other.go(("Risk groups", "Data")[len(waits) % 2])
            waits.append(time.perf_counter() - before)
        return time.perf_counter() - start, max(waits)


def run():
    numbers = registry(2500, 63).assign(center=lambda table: table["center"].factorize()[0])
    measure(
        "Cohort, 2,500 rows of numbers",
        seconds(lambda: build_cohort(numbers.iloc[:, 1:], DURATION)),
        most=0.001,
    )
    with tempfile.TemporaryDirectory() as folder:
        path, costs = Path(folder, "registry.csv"), []
        for rows in (200_000, 2_000_000):
            registry(rows).to_csv(path, index=False)
            table = read(path)
            size = f"{rows:,} rows"
            costs.append(seconds(lambda: read(path)))
            peer = run_r("reading.R", path)["seconds"]
            compare(f"Read a CSV, {size}, {path.stat().st_size / 1e6:.0f} MB", costs[-1], "read.csv", peer)
            measure(
                f"Peak memory of reading, {size}",
                peak_megabytes(f"import centerwise as cw; cw.read({str(path)!r})"),
                "MB",
            )
            measure(f"Column profiles, {size}", seconds(lambda table=table: profile_table(table)))
            for name, spec in (("a duration", DURATION), ("two dates", DATES)):
                measure(f"Cohort from {name}, {size}", seconds(lambda t=table, s=spec: build_cohort(t, s)))
        measure("Reading ten times the rows", costs[1] / costs[0], "times", most=12)
        registry(1_000_000).to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252")
        measure(
            "Read 1,000,000 rows with semicolons, decimal commas, Windows-1252", seconds(lambda: read(path))
        )
        preview, wait = upload_beside_another_user(path, Path(folder))
        measure("The same file, from upload to preview", preview)
        measure("Another user's slowest page meanwhile", wait)
