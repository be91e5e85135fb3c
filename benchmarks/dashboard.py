"""The dashboard in Chromium, timed inside the page: from a click or a key to the last figure drawn."""

import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.harness import grid, measure
from benchmarks.trials import studies
from tests.browser.driving import SETTLED, Dashboard, chromium
from tests.servers import Server

PAGES = (
    *("Risk groups", "Cutpoint scan", "Across centers", "Sensitivity", "Performance"),
    *("Develop a model", "External validation", "Calculator", "Report", "Data"),
)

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


def open_trial(dashboard, path, covariates):
    """Returns the seconds from choosing the file to its Data page."""
    dashboard.visit("/")
    start = time.perf_counter()
    dashboard.upload(path)
    waited = time.perf_counter() - start
    for role, column in (("Time", "time"), ("Event", "event"), ("Center", "center"), ("Index", "x")):
        dashboard.select(f"{role} column", column)
        dashboard.settle()
    dashboard.page.get_by_role("button", name="Confirm").click()
    dashboard.page.locator("#data-form:not(.unconfirmed)").wait_for()
    dashboard.settle()
    if covariates:
        dashboard.go("Across centers")
        pick_all(dashboard, "Adjust for", covariates)
        dashboard.go("Risk groups")
        dashboard.page.get_by_role("slider").press("ArrowRight")  # so that no result is ready
        dashboard.settle()
        dashboard.go("Data")
    return waited


def pick_all(dashboard, label, names):
    for name in names:
        dashboard.select(label, name)
        dashboard.page.keyboard.press("Escape")
        dashboard.settle()


def press(dashboard, button, panel):
    """The seconds from a button to its panel's finished result."""
    click = dashboard.page.get_by_role("button", name=button).first.click
    return timed(dashboard.page, click, f"document.querySelector('#{panel}[data-phase=ready]')")[1]


def work_through(dashboard, path, covariates):
    """The seconds of each step of an analysis, the first time."""
    page, steps = dashboard.page, {}
    for title in PAGES[:5]:
        steps[f"First visit to {title}"] = visit(dashboard, title)[1]
    dashboard.go("Develop a model")
    pick_all(dashboard, "Candidate predictors", ["x", "age", "sex", *covariates])
    steps["Develop a model, 200 resamples"] = press(dashboard, "Develop the model", "development")
    dashboard.go("External validation")
    start = time.perf_counter()
    dashboard.choose_file(path)
    page.locator("#development-external[data-phase=ready]").wait_for()
    dashboard.settle()
    steps["A second file, to its validation"] = time.perf_counter() - start
    dashboard.go("Calculator")
    page.evaluate("window.before = document.querySelector('.headline').textContent")
    male = page.get_by_role("radiogroup", name="sex", exact=True).get_by_text("m", exact=True)
    changed = "document.querySelector('.headline')?.textContent !== window.before"
    steps["A change in the calculator"] = timed(page, male.click, changed)[1]
    steps["First visit to Report"] = visit(dashboard, "Report")[1]
    start = time.perf_counter()
    dashboard.download(page.get_by_role("link", name="Download the report"))
    steps["Download the report"] = time.perf_counter() - start
    return steps


def time_study(dashboard, path, covariates):
    """Each step's seconds, each finished page's, and the size of its data."""
    steps = {"Upload to the Data page": open_trial(dashboard, path, covariates)}
    steps |= work_through(dashboard, path, covariates)
    visit(dashboard, PAGES[-1])
    rounds = [[visit(dashboard, title) for title in PAGES] for _ in range(3)]
    in_view, whole, kilobytes = np.median(rounds, axis=0).T
    dashboard.go("Risk groups")
    steps["A step of the slider, to new curves"] = move_cutpoint(dashboard, "curves", "ArrowRight")
    dashboard.go("Across centers")
    steps["A step, to the final figures"] = move_cutpoint(dashboard, "forest-0", "ArrowLeft")
    pages = dict(zip(PAGES, whole.tolist(), strict=True))
    pages["The slowest, what is in view"] = float(in_view.max())
    pages["The largest page's data"] = f"{kilobytes.max():.0f} kB"
    return steps, pages


def time_lab(dashboard):
    dashboard.go("Simulation lab")
    measure("Simulation lab, 250 trials of each of its designs", press(dashboard, "Simulate", "lab"))
    again = []
    for _ in range(3):
        dashboard.go("Saved model")
        again.append(visit(dashboard, "Simulation lab")[1])
    measure("Simulation lab, once finished", statistics.median(again), most=0.5)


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
            steps, pages = {}, {}
            for name, table, covariates in studies():
                table.to_csv(folder / "trial.csv", index=False)
                steps[name], pages[name] = time_study(dashboard, folder / "trial.csv", covariates)
            grid("Browser", steps)
            grid("A finished page, in at most 0.5 s", pages)
            time_lab(dashboard)
