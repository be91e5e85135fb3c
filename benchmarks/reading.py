"""From a file in each format to a checked cohort, beside R's read.csv, and how the cost grows with the rows."""

import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from benchmarks.harness import compare, duration, measure, peak_megabytes, run_r, seconds
from centerwise.data.building import build_cohort
from centerwise.data.keywords import cohort_spec
from centerwise.data.profiles import profile_table
from centerwise.data.reading import read
from tests.browser.driving import Dashboard, chromium
from tests.input.code_pages import LANGUAGES, trial_text
from tests.servers import Server

DURATION = cohort_spec(time="days", event="died", center="center", index="score")
DATES = cohort_spec(start="randomized", end="last_seen", event="died", center="center", index="score")
WRITERS = {
    "CSV": lambda table, path: table.to_csv(path, index=False),
    "European CSV": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", encoding="cp1252"
    ),
    "Excel": lambda table, path: table.to_excel(path, index=False, engine="xlsxwriter"),
    "SPSS": pyreadstat.write_sav,
    "Stata": pyreadstat.write_dta,
    "SAS transport": pyreadstat.write_xport,
    "Parquet": pd.DataFrame.to_parquet,
}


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


def each_format(path):
    for rows, centers in ((250, 10), (2500, 63), (25_000, 200), (250_000, 500)):
        table, times = registry(rows, centers), {}
        for name, write in WRITERS.items():
            if name != "Excel" or rows < 100_000:  # Writing the largest workbook would take half a minute.
                write(table, path)
                times[name] = seconds(lambda: read(path), budget=0.3)
        listed = ", ".join(f"{name} {duration(time)}" for name, time in times.items())
        print(f"Read {rows:,} rows: {listed}", flush=True)


def large_files(path):
    costs = []
    for rows in (200_000, 2_000_000):
        WRITERS["CSV"](registry(rows), path)
        size = f"{rows:,} rows"
        costs.append(seconds(lambda: read(path)))
        peer = run_r("reading.R", path)["seconds"]
        work = f"Read a CSV, {size}, {path.stat().st_size / 1e6:.0f} MB"
        compare(work, costs[-1], "read.csv", peer, goal=20)
        peak = peak_megabytes(f"import centerwise as cw; cw.read({str(path)!r})")
        measure(f"Peak memory of reading, {size}", peak, "MB")
        table = read(path)
        measure(f"Column profiles, {size}", seconds(lambda t=table: profile_table(t), budget=0.5))
        for name, spec in (("a duration", DURATION), ("two dates", DATES)):
            measure(
                f"Cohort from {name}, {size}", seconds(lambda t=table, s=spec: build_cohort(t, s), budget=0.5)
            )
    measure("Reading ten times the rows", costs[1] / costs[0], "times", most=12)


def code_pages(path):
    """How often a file that is not Unicode is read as it was written, with 3 centers or 8."""
    for language, (encoding, *_) in LANGUAGES.items():
        texts = [trial_text(language, *case) for case in product(range(5), (3, 8), (False, True))]
        right = 0
        for text in texts:
            path.write_bytes(text.encode(encoding))
            right += read(path).to_csv(index=False, lineterminator="\r\n") == text
        print(f"{language} in {encoding}: {right} of {len(texts)} files read right", flush=True)


def run():
    numbers = registry(2500, 63).assign(center=lambda table: table["center"].factorize()[0])
    measure(
        "Cohort, 2,500 rows of numbers",
        seconds(lambda: build_cohort(numbers.iloc[:, 1:], DURATION)),
        most=0.001,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "registry.xlsx")  # pandas wants this ending for Excel, and the reader ignores it.
        each_format(path)
        code_pages(path)
        path = path.with_suffix(".csv")
        large_files(path)
        WRITERS["European CSV"](registry(1_000_000), path)
        measure("Read a European CSV, 1,000,000 rows", seconds(lambda: read(path)))
        preview, wait = upload_beside_another_user(path, Path(folder))
        measure("The same file, from upload to preview", preview)
        measure("Another user's slowest page meanwhile", wait)
