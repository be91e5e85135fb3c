"""The Cutpoint scan page."""

from playwright.sync_api import expect


def test_a_cutpoint_is_adopted_by_button_or_by_click_and_called_data_driven(dashboard, page):
    dashboard.open_example("bladder", "Cutpoint scan")
    expect(page.locator(".headline")).to_contain_text("separates patients best at")
    best = page.get_by_role("button", name="the best split")
    cutpoint = best.inner_text().split()[2].rstrip(",")
    best.click()
    expect(page.get_by_text(f"The cutpoint {cutpoint} is data-driven")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Risk groups")

    dashboard.go("Cutpoint scan")
    point = page.locator("[data-chart=scan-ratio] .point").nth(2)
    point.hover(force=True)
    page.locator("[data-chart=scan-ratio] .hovertext").wait_for()
    point.click(force=True)
    expect(page.get_by_text("The cutpoint 3 is data-driven")).to_be_visible()
