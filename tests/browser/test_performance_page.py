"""The Performance page, from an upload and from an example."""

from playwright.sync_api import expect

import centerwise as cw
from centerwise.formatting import decimal_estimate
from tests.shared import reference, shared_file


def test_the_stroke_trial_gives_the_full_page(dashboard, page):
    dashboard.upload(shared_file("data/ist.csv"))
    for role, column in (("Time", "TD"), ("Event", "DIED"), ("Center", "HOSPNUM"), ("Index", "EXPD6")):
        dashboard.select(f"{role} column", column)
        dashboard.settle()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#data-form")).not_to_contain_class("unconfirmed")
    dashboard.go("Performance")
    expect(page.get_by_text("If it is a predicted risk")).to_be_visible()

    dashboard.select("Expected risks", "A column of predictions")
    expect(page.get_by_text("For what time are these predictions?")).to_be_visible()
    page.get_by_label("Horizon", exact=True).fill("1800")
    expect(page.get_by_role("alert")).to_contain_text("beyond follow-up")
    page.get_by_label("Horizon", exact=True).fill("180")
    expect(page.locator(".chart .main-svg:first-child")).to_have_count(5)
    theirs = reference("multicentre_ist")["discrimination_score"]
    for kind in ("harrell", "harrell_within_centre"):
        expect(page.locator("[data-table=performance-discrimination]")).to_contain_text(
            f"{theirs[kind]['c']:.3f} ("
        )
    expect(page.locator("[data-table=performance-pooled]")).to_contain_text("Centers, of 466")

    page.get_by_role("button", name="Centers that could not be assessed").click()
    expect(page.locator("[data-table=performance-left-out]")).to_contain_text("no events")


def test_published_rates_are_typed_in_and_kept(dashboard, page):
    dashboard.open_example("bladder", "Performance")
    expect(page.get_by_text("No expected risks were given")).to_be_visible()
    dashboard.select("Expected risks", "Published rates by risk group")
    for label, value in (("Horizon, in years", "2"), ("Event-free, < 1", "68.5"), ("Event-free, ≥ 1", "37")):
        page.get_by_label(label).fill(value)
    columns = {"time": "years", "event": "recurrence", "index": "adverse_characteristics"}
    result = cw.assess(cw.example("bladder"), **columns, cutpoints=[1], horizon=2, group_rates=[0.685, 0.37])
    calibration = page.locator("[data-table=performance-calibration]")
    expect(calibration).to_contain_text(decimal_estimate(result.calibration.ratio, 3))

    for key, first, rate in (("ArrowRight", "< 2", ""), ("ArrowLeft", "< 1", "68.5")):
        dashboard.go("Risk groups")
        page.get_by_role("slider").press(key)
        expect(page.locator("[data-table=groups]")).to_contain_text(first)
        dashboard.go("Performance")
        expect(page.get_by_label(f"Event-free, {first}")).to_have_value(rate)
    page.reload()
    expect(page.get_by_label("Event-free, < 1")).to_have_value("68.5")
    dashboard.settle()
    dashboard.select("Find your center", "Center 07")
    page.reload()
    page.get_by_role("tab", name="Observed over expected").click()
    expect(
        page.locator("[data-chart=performance-ratio-funnel] .textpoint").get_by_text("Center 07")
    ).to_be_visible()


def test_a_new_upload_has_the_same_groups_on_every_page_and_keeps_a_column_in_use(dashboard, page, tmp_path):
    table = cw.example("uneven").head(600).assign(rival=lambda each: each.risk_score % 7)
    table.to_csv(tmp_path / "trial.csv", index=False)
    dashboard.upload(tmp_path / "trial.csv")
    dashboard.select("Index column", "risk_score")
    dashboard.settle()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#data-form")).not_to_contain_class("unconfirmed")
    dashboard.go("Sensitivity")
    expect(page.locator(".answer")).to_contain_text(" vs < ")

    dashboard.go("Performance")
    dashboard.select("Compare with", "rival")
    expect(page.locator("#performance-body")).to_contain_text("rival")
    dashboard.go("Data")
    page.get_by_role("button", name="Stored columns").click()
    dashboard.select("Columns to delete for good", "rival")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Delete these columns").click()
    expect(page.get_by_text("Choose columns that are not in use.")).to_be_visible()
