"""axe-core finds nothing on any page, menu or dialog."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def violations(page):
    found = Axe().run(page).response["violations"]
    return [f"{page.title()}: {rule['id']}: {rule['nodes'][0]['html'][:200]}" for rule in found]


def opened(page, role):
    """Those of a menu or a dialog, once it has faded in."""
    expect(page.get_by_role(role)).to_have_css("opacity", "1")
    return violations(page)


def test_every_page_passes_axe(dashboard, page):
    dashboard.open_example("lung")
    titles = page.get_by_role("navigation").locator("a").evaluate_all("links => links.map(a => a.title)")[1:]
    assert {"Data", "Across centers", "Guided tour"} <= set(titles)
    found = []
    page.get_by_role("button", name="Show code").click()
    found += opened(page, "dialog")
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    for _ in range(2):  # A list gets a new id at each opening.
        page.get_by_role("combobox", name="Find your center").click()
        found += opened(page, "listbox")
        page.keyboard.press("Escape")
        page.get_by_role("listbox").wait_for(state="detached")
    rename = dashboard.manage("Rename")
    found += opened(page, "menu")
    rename.click()
    found += opened(page, "dialog")
    page.get_by_role("button", name="Cancel").click()
    for title in titles:
        dashboard.go(title)
        found += violations(page)
    dashboard.visit("/")
    found += violations(page)
    dashboard.context.clear_cookies()
    assert page.goto(dashboard.url).status == 401
    dashboard.complaints[:] = [complaint for complaint in dashboard.complaints if "401" not in complaint]
    assert found + violations(page) == []
