"""axe-core finds nothing on any page."""

from axe_playwright_python.sync_playwright import Axe


def violations(page):
    found = Axe().run(page).response["violations"]
    return [f"{page.title()}: {rule['id']}: {rule['nodes'][0]['html'][:200]}" for rule in found]


def test_every_page_passes_axe(dashboard, page):
    dashboard.open_example("lung")
    titles = page.get_by_role("navigation").locator("a > span:nth-child(2)").all_inner_texts()[1:]
    assert {"Data", "Across centers", "Guided tour"} <= set(titles)
    found = []
    for title in titles:
        dashboard.go(title)
        found += violations(page)
    dashboard.visit("/")
    found += violations(page)
    dashboard.context.clear_cookies()
    assert page.goto(dashboard.url).status == 401
    dashboard.complaints[:] = [complaint for complaint in dashboard.complaints if "401" not in complaint]
    assert found + violations(page) == []
