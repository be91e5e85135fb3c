"""Twenty users move cutpoints for a minute while two long simulations run, on a server on loopback.

Times are the server's, from request to answer: drawing in the browser comes on top. The users share the
machine with the server.
"""

import json
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import centerwise as cw
from benchmarks.dash_client import DashClient
from benchmarks.harness import measure
from tests.servers import PROXY_SECRET, Server

USERS, SECONDS = 20, 60
MEAN_PAUSE = 1.0
MOST_SIMULATIONS = 20
MOVES_FOR_EACH_FULL_RESULT = 15


def _client(server, name):
    return DashClient(server.url, {"X-Forwarded-User": name, "X-Centerwise-Proxy-Secret": PROXY_SECRET})


class User:
    """Has a study of its own, and cutpoints that no other user tries."""

    def __init__(self, server, number):
        self.number, self.random = number, random.Random(number)
        self.curves, self.centers = _client(server, f"user-{number}"), _client(server, f"user-{number}")
        study = self.curves.open_example("uneven")
        self.curves.visit(f"{study}/groups")
        self.centers.visit(f"{study}/centers")
        self.scores = cw.example("uneven")["risk_score"]
        self.curve_times, self.result_times, self.errors, self.mixed_up = [], [], [], 0

    def _move(self, page):
        cutpoint = round(self.random.randrange(35, 65) + (self.number + 1) / 100, 2)
        page.set("grouping", data=page.props["grouping"]["data"] | {"cutpoints": [cutpoint]})
        return cutpoint

    def _check(self, shown, *expected):
        text = json.dumps(shown, ensure_ascii=False)
        if '"problem"' in text or '"figure"' not in text:
            self.errors.append(text[:300])
        elif not all(part in text for part in expected):
            self.mixed_up += 1

    def see_curves(self):
        cutpoint, start = self._move(self.curves), time.perf_counter()
        shown = self.curves.fire("groups-curves.children", "grouping.data")
        self.curve_times.append(time.perf_counter() - start)
        self.curves.fire("groups-histogram.figure", "grouping.data")
        self._check(shown, f"≥ {cutpoint:g}", f'"{(self.scores >= cutpoint).sum():,}')

    def see_full_result(self):
        cutpoint, start = self._move(self.centers), time.perf_counter()
        self.centers.fire("centers-body.children", "grouping.data")
        self.centers.follow("centers")
        self.result_times.append(time.perf_counter() - start)
        self._check(self.centers.props["centers-body"], f"≥ {cutpoint:g}")

    def work(self, deadline):
        while time.sleep(self.random.expovariate(1 / MEAN_PAUSE)) or time.monotonic() < deadline:
            wants_all = self.random.random() < 1 / MOVES_FOR_EACH_FULL_RESULT
            try:
                self.see_full_result() if wants_all else self.see_curves()
            except OSError as error:
                self.errors.append(repr(error))


def _simulate(server, number, done):
    """Keep a long simulation running and watched until `done`."""
    page = _client(server, f"statistician-{number}")
    page.visit("/lab")
    page.set("lab-mode", value="paper")
    page.set("lab-replicates", value="5000")
    for seed in range(1, MOST_SIMULATIONS + 1):
        page.set("lab-seed", value=seed)
        page.set("lab-run", n_clicks=seed)
        page.fire("lab-body.children", "lab-run.n_clicks")
        page.follow("lab", until=done.is_set)
        if page.phase("lab") != "ready":
            break
    return page.phase("lab") == "partial"


def _megabytes(server):
    return sum(process.memory_info().rss for process in server.family()) / 2**20


def run():
    defaults = {"web_processes": "", "short_workers": "", "long_workers": ""}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), access="proxy", proxy_secret=PROXY_SECRET, **defaults) as server,
        ThreadPoolExecutor(USERS + 2) as pool,
    ):
        users = [User(server, number) for number in range(USERS)]
        for user in users:
            user.see_curves()
            user.see_full_result()
            user.curve_times, user.result_times = [], []
        done = threading.Event()
        simulations = [pool.submit(_simulate, server, number, done) for number in range(2)]
        try:
            working = [pool.submit(user.work, time.monotonic() + SECONDS) for user in users]
            time.sleep(SECONDS / 2)
            halfway = _megabytes(server)
            for future in working:
                future.result()
            at_end = _megabytes(server)
        finally:
            done.set()
        assert all(future.result() for future in simulations), "a simulation did not run throughout"

    curves = [seconds for user in users for seconds in user.curve_times]
    results = [seconds for user in users for seconds in user.result_times]
    measure(f"Curves, median of {len(curves)}", np.median(curves))
    measure("Curves, 95th percentile", np.quantile(curves, 0.95), most=0.5)
    measure(f"Result across centers, median of {len(results)}", np.median(results))
    measure("Result across centers, 95th percentile", np.quantile(results, 0.95))
    errors = [error for user in users for error in user.errors]
    measure("Errors", len(errors), "answers", most=0)
    for error in set(errors):
        print(f"  {error}")
    measure("Mixed-up results", sum(user.mixed_up for user in users), "answers", most=0)
    measure(
        f"Growth of memory in the second half, from {halfway:,.0f} MB",
        100 * (at_end / halfway - 1),
        "%",
        most=5,
    )
