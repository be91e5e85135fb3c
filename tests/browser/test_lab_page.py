"""The Simulation lab page."""

from playwright.sync_api import expect


def test_copy_a_study_simulate_it_then_stream_and_cancel_the_papers_study(dashboard, page):
    dashboard.open_example("lung")
    dashboard.visit("/lab")
    page.locator("#lab-study").click()
    page.get_by_role("option").first.click()
    expect(page.locator("#lab-meaning")).to_contain_text("at 18 centers")

    page.locator("#lab-sizes").fill("10 x forty")
    expect(page.locator("#lab .problem")).to_contain_text("“10 x forty” is not a center size")
    page.locator("#lab-sizes").fill("10 x 20")
    page.locator("#lab-replicates").get_by_text("50", exact=True).click()
    expect(page.locator("#lab-meaning")).to_contain_text("200 patients at 10 centers")
    page.get_by_role("button", name="Simulate").click()
    expect(page.locator("#lab")).to_have_attribute("data-phase", "ready")
    expect(page.locator(".headline")).to_contain_text("Probably not")

    page.get_by_text("The paper's Table 4").click()
    page.locator("#lab-replicates").get_by_text("1,000").click()
    expect(page.locator("#lab")).to_have_attribute("data-phase", "outdated")
    page.get_by_role("button", name="Simulate").click()
    expect(page.locator(".headline")).to_contain_text("of the 242 legible cells")
    expect(page.locator("#lab")).to_have_attribute("data-phase", "partial")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#lab")).to_have_attribute("data-phase", "outdated")
