"""The dashboard in Chromium, timed inside the page: from a click or a key to the last figure drawn."""

import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.frailty import trial
from benchmarks.harness import duration, measure
from tests.browser.driving import SETTLED, Dashboard, chromium
from tests.servers import Server

PAGES = ("Data", "Risk groups", "Cutpoint scan", "Across centers", "Sensitivity", "Performance", "Report")
SIZES = ((250, 10), (2500, 63), (25000, 200))

# The figures in view are drawn first, so a page is usable before it is finished.
IN_VIEW = """() => { const seen = selector => [...document.querySelectorAll(selector)]
        .filter(element => element.getBoundingClientRect().top < innerHeight);
    return !seen(".skeleton").length && seen(".chart").every(chart => chart.querySelector(".main-svg")); }"""

# Resolves with the seconds from the next click or key to the first frame at which each condition holds.
STOPWATCH = """conditions => { window.stopwatch = new Promise(resolve => {
    const start = () => { const began = performance.now();
        resolve(Promise.all(conditions.map(holds => new Promise(stop => {
            const check = () => holds() ? stop((performance.now() - began) / 1000) : requestAnimationFrame(check);
            requestAnimationFrame(check); })))); };
    for (const kind of ["click", "keydown"]) addEventListener(kind, start, { once: true, capture: true });
}); }"""


def timed(page, act, done):
    """Seconds until `done` holds and the figures in view are drawn, and until all are."""
    conditions = ", ".join(f"() => ({done}) && ({settled})()" for settled in (IN_VIEW, SETTLED))
    page.evaluate(f"({STOPWATCH})([{conditions}])")
    act()
    return page.evaluate("window.stopwatch")


def visit(dashboard, title):
    """`timed` for a change of page, and the kilobytes that its callbacks sent."""
    page, link = dashboard.page, dashboard.page.get_by_role("navigation").get_by_role("link", name=title)
    page.evaluate("performance.setResourceTimingBufferSize(1e5); performance.clearResourceTimings()")
    seconds = timed(page, link.click, f"document.querySelector('h1')?.textContent === '{title}'")
    sent = "performance.getEntriesByType('resource').filter(r => r.name.includes('_dash-update'))"
    kilobytes = page.evaluate(f"{sent}.reduce((sum, r) => sum + r.transferSize, 0)") / 1000
    dashboard.settle()
    return *seconds, kilobytes


def move_cutpoint(dashboard, chart, key):
    """The median seconds from a step of the slider until `chart` is redrawn and nothing is pending."""
    page, times = dashboard.page, []
    drawing = f"[...document.querySelectorAll('[data-chart={chart}] .js-line')].map(p => p.getAttribute('d')).join()"
    page.get_by_role("slider").focus()
    for _ in range(7):
        page.evaluate(f"window.before = {drawing}")
        times.append(timed(page, lambda: page.keyboard.press(key), f"{drawing} !== window.before")[1])
        dashboard.settle()
    return statistics.median(times)


def open_trial(dashboard, folder, patients, centers):
    table = trial(patients, centers, 11, share_poor=0.5)
    table["x"] = np.round(10 * (table.x + np.random.default_rng(0).normal(0, 0.6, patients)))
    table.to_csv(folder / "trial.csv", index=False)
    dashboard.upload(folder / "trial.csv")
    for role, column in (("Time", "time"), ("Event", "event"), ("Center", "center"), ("Index", "x")):
        dashboard.select(f"{role} column", column)
        dashboard.settle()
    dashboard.page.get_by_role("button", name="Confirm").click()
    dashboard.page.locator("#data-form:not(.unconfirmed)").wait_for()
    dashboard.settle()


def first_answer(browser, folder, name):
    start = time.perf_counter()
    with Server(folder) as server:
        dashboard = Dashboard(browser, server.url)
        dashboard.page.goto(server.link)
        dashboard.page.locator("[data-example=bladder]").wait_for()
        measure(f"{name}: from the command to the first screen", time.perf_counter() - start)
        dashboard.open_example("bladder", "Across centers")
        measure(f"{name}: from the command to an example's answer", time.perf_counter() - start)
        dashboard.context.close()


def run():
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "cold")):
            first_answer(browser, folder, "Nothing compiled yet")
        first_answer(browser, folder, "Later starts")
        with Server(folder) as server:
            dashboard = Dashboard(browser, server.url)
            dashboard.page.goto(server.link)
            for patients, centers in SIZES:
                size, usual = f"{patients:,} x {centers}", patients == 2500
                open_trial(dashboard, folder, patients, centers)
                first = {title: visit(dashboard, title)[1] for title in (*PAGES[1:], PAGES[0])}
                again = [
                    {title: visit(dashboard, title) for title in (*PAGES[1:], PAGES[0])} for _ in range(3)
                ]
                for title in PAGES:
                    in_view, whole, kilobytes = np.median([each[title] for each in again], axis=0)
                    work = f"{title}, {size}: first visit {duration(first[title])}, {kilobytes:.0f} kB"
                    measure(f"{work}; once finished, in view {duration(in_view)}, all", whole, most=0.5)
                dashboard.go("Risk groups")
                curves = move_cutpoint(dashboard, "curves", "ArrowRight")
                measure(f"Cutpoint to curves, {size}", curves, most=0.2 if usual else None)
                dashboard.go("Across centers")
                final = move_cutpoint(dashboard, "forest-0", "ArrowLeft")
                measure(f"Cutpoint to final figures, {size}", final, most=1 if usual else None)
