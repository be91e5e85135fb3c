"""One real server and one browser for the whole session."""

import pytest

from tests.browser.driving import Dashboard, chromium
from tests.servers import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), max_long_jobs_per_user=8) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_dashboard(browser):
    """Makes a separate browser for each user. Any console error or outside request fails the test."""
    made = []

    def make(url, **options):
        made.append(Dashboard(browser, url, **options))
        return made[-1]

    yield make
    complaints = [complaint for dashboard in made for complaint in dashboard.complaints]
    for dashboard in made:
        dashboard.context.close()
    assert complaints == []


@pytest.fixture
def dashboard(server, new_dashboard):
    """Signed in to the shared server, at the home page. Any error that the server logs fails the test."""
    logged = len(server.log.read_text())
    made = new_dashboard(server.url)
    made.page.goto(server.link)
    yield made
    assert "Traceback" not in server.log.read_text()[logged:], server.log.read_text()[logged:]


@pytest.fixture
def page(dashboard):
    return dashboard.page
