"""Driving the dashboard in Chromium, as a user would."""

import os
import re
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.servers import program

# Generous, since a first run compiles the kernels.
PATIENCE_MS = 120_000
expect.set_options(timeout=60_000)

SETTLED = """() => document.querySelector("#content > *")
    && !document.querySelector(`.skeleton, [data-dash-is-loading=true], [data-phase=loading],
        [data-phase=busy], [data-phase=partial], .dash-graph--pending`)
    && [...document.querySelectorAll(".chart")].every(chart => chart.querySelector(".main-svg"))"""


@contextmanager
def chromium():
    """The browser named by $CHROMIUM, or the one on the path."""
    names = (os.environ.get("CHROMIUM"), "google-chrome", "chromium-browser", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program(*names))


class Dashboard:
    """One user's browser. `page` is Playwright's; `complaints` holds console errors and outside requests."""

    def __init__(self, browser, url, width=1280, height=800, **context):
        self.url = url
        self.context = browser.new_context(viewport={"width": width, "height": height}, **context)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.complaints = []
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self.complaints.append(f"uncaught: {error}"))
        self.page.on("request", self._requested)

    def _logged(self, message):
        if message.type == "error":
            self.complaints.append(f"console: {message.text[:500]}")

    def _requested(self, request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname not in ("127.0.0.1", "localhost"):
            self.complaints.append(f"outside request: {request.url}")

    def settle(self):
        """Wait until nothing is being computed or drawn."""
        while True:
            self.page.wait_for_function(SETTLED, polling=50)
            self.page.wait_for_timeout(150)
            if self.page.evaluate(SETTLED):
                return

    def visit(self, path="/"):
        """Load an address, such as "/lab"."""
        self.page.goto(self.url + path)
        self.settle()

    def go(self, title):
        """Follow the side navigation."""
        self.page.get_by_role("navigation").get_by_role("link", name=re.compile(f"^{title}")).first.click()
        self.page.get_by_role("heading", level=1, name=title).wait_for()
        self.settle()

    @property
    def study_id(self):
        return re.search(r"/study/(\w+)", self.page.url).group(1)

    def _home(self):
        if self.page.url.rstrip("/") != self.url:
            self.page.goto(self.url + "/")

    def open_example(self, key, page=None):
        """Open a fresh copy of an example, and then the page with this title."""
        self._home()
        self.page.locator(f"[data-example={key}]").click()
        self.page.locator(".page").wait_for()
        self.go(page) if page else self.settle()

    def choose_file(self, path, zone="[data-upload]"):
        """Give a file to a drop zone on the current page."""
        with self.page.expect_file_chooser() as chooser:
            self.page.locator(zone).first.click()
        chooser.value.set_files(path)

    def upload(self, path):
        """Start a study from a file, and wait for its Data page."""
        self._home()
        self.choose_file(path)
        self.page.locator(".page:not(:has(#read))").wait_for()
        self.settle()

    def select(self, label, option):
        """Pick from a `select` or a `multi_select`."""
        self.page.get_by_label(label, exact=True).and_(self.page.locator("input")).click(force=True)
        self.page.get_by_role("option", name=option, exact=True).click()

    def manage(self, action):
        """Open the study's menu, and return one of its items."""
        self.page.get_by_role("button", name="Manage").first.click()
        return self.page.get_by_role("menuitem", name=action)

    def download(self, locator):
        """Click something, and return the path of the file that it saves."""
        with self.page.expect_download() as download:
            locator.click()
        return download.value.path()
