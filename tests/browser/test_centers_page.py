"""From a file to the answer across centers."""

import math
import re

import pytest
from playwright.sync_api import expect

import centerwise as cw
from centerwise.formatting import ratio, ratio_range
from tests.shared import reference, shared_file
from tests.trials import simulated_trial

BLADDER = {"time": "years", "event": "recurrence", "center": "center", "index": "adverse_characteristics"}
FIGURES = ("density-0", "effects-0", "joint", "marginals", "spread", "forest-0")


def range_for(**options):
    return ratio_range(cw.validate(cw.example("bladder"), **BLADDER, **options).new_center[0].hr_interval)


def choose_columns(dashboard, *columns):
    for role, column in zip(("Time", "Event", "Center", "Index"), columns, strict=True):
        dashboard.select(f"{role} column", column)
        dashboard.settle()
    dashboard.page.get_by_role("button", name="Confirm").click()
    expect(dashboard.page.locator("#data-form")).not_to_contain_class("unconfirmed")


def expect_figures(page):
    for key in FIGURES:
        expect(page.locator(f"[data-chart={key}] .main-svg").first).to_be_visible()


def test_curves_follow_the_slider_the_box_and_the_presets(dashboard, page):
    dashboard.open_example("bladder", "Risk groups")
    table, box = page.locator("[data-table=groups]"), page.get_by_label("Cutpoint 1")
    page.get_by_role("slider").press("ArrowRight")
    expect(box).to_have_value("2")
    expect(table).to_contain_text(f"{(cw.example('bladder').adverse_characteristics >= 2).sum():,}")
    box.fill("3.0")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", "3")
    box.fill("9")
    expect(page.get_by_role("alert")).to_contain_text("No patient is in the group “≥ 9”")
    page.get_by_role("button", name="Each value").click()
    expect(table).to_contain_text("≥ 4")
    page.get_by_role("button", name="Remove one").click()
    expect(table).to_contain_text("≥ 3")
    page.reload()
    expect(page.get_by_label("Cutpoint 3")).to_have_value("3")
    page.get_by_role("button", name="Baseline characteristics by group").click()
    expect(page.locator("#groups-baseline")).to_contain_text("age")


def test_the_answer_follows_the_controls_and_survives_a_reload(dashboard, page):
    dashboard.open_example("bladder", "Across centers")
    answer = page.locator(".answer")
    expect(answer).to_contain_text(range_for(cutpoints=1))
    expect_figures(page)
    page.get_by_label("Cutpoint 1").fill("2")
    dashboard.select("Adjust for", "treatment")
    page.get_by_label("A hazard ratio that matters").fill("1.5")
    expect(answer).to_contain_text("above 1.5")
    expected = range_for(cutpoints=2, covariates=["treatment"])
    expect(answer).to_contain_text(expected)
    page.reload()
    expect(answer).to_contain_text(expected)
    page.get_by_role("button", name="Estimates and moments").click()
    expect(page.locator("[data-table=moments]")).to_contain_text("Gauss-Hermite")
    dashboard.go("Sensitivity")
    expect(page.locator("[data-table=models]")).to_contain_text("Center only")


def test_a_picked_center_is_marked_everywhere_and_shows_its_curves(dashboard, page):
    dashboard.open_example("uneven", "Across centers")
    expect(page.locator(".headline")).to_contain_text("may not work at every center")
    dashboard.select("Find your center", "Center 07")
    for key in ("density-0", "effects-0"):
        expect(page.locator(f"[data-chart={key}] .textpoint").get_by_text("Center 07")).to_be_visible()
    expect(page.get_by_role("heading", name="Curves at Center 07")).to_be_visible()
    dashboard.go("Performance")
    expect(page.locator(".picked .headline")).to_contain_text("At Center 07")
    expect(page.locator("[data-chart=performance-concordance-case-mix] .textpoint")).to_have_text("Center 07")
    dashboard.go("Across centers")
    row = page.locator("[data-chart=forest-0] .point").first
    row.scroll_into_view_if_needed()
    row.click(force=True)
    expect(page.get_by_label("Find your center", exact=True).first).not_to_have_value("Center 07")
    expect(page.locator(".picked .headline")).to_contain_text(re.compile(r"At Center (?!07)\d+,"))


def test_a_center_is_found_by_name_when_an_adjustment_costs_another_all_its_patients(
    dashboard, page, tmp_path
):
    table = simulated_trial(1, 400, 6).assign(age=lambda rows: (rows.index % 40).where(rows.center > 0))
    table.assign(x=table.x + table.index % 2).to_csv(tmp_path / "trial.csv", index=False)
    dashboard.upload(tmp_path / "trial.csv")
    choose_columns(dashboard, "time", "event", "center", "x")
    dashboard.go("Across centers")
    dashboard.select("Adjust for", "age")
    page.keyboard.press("Escape")
    expect(page.locator(".answer")).to_contain_text("Adjusted for age")
    dashboard.select("Find your center", "3")
    expect(page.locator(".picked")).to_contain_text(f"It has {(table.center == 3).sum()} patients")
    expect(page.locator("[data-chart=effects-0] .textpoint")).to_have_text("3")
    # A pick scrolls the page to its answer, which would carry off a list opened meanwhile.
    expect(page.locator(".picked")).to_be_in_viewport()
    page.locator(".picked").hover()  # which waits until it has stopped moving
    dashboard.select("Find your center", "0")
    expect(page.locator(".picked")).to_contain_text("No patient of center 0 is in this analysis")

    page.get_by_role("button", name="Each value").click()
    page.get_by_role("tab", name="≥ 2 vs < 1").first.click()
    expect(page.locator("[data-chart=density-1] .main-svg").first).to_be_visible()
    expect(page.locator("[data-chart=density-0]")).to_have_count(0)


def test_a_small_real_trial_from_upload_to_figures(dashboard, page):
    dashboard.upload(shared_file("data/bladder0.csv"))
    choose_columns(dashboard, "Surtime", "Status", "Center", "Tustat")
    dashboard.go("Across centers")
    expect_figures(page)
    page.get_by_role("button", name="Estimates and moments").click()
    page.locator("[data-table=variances]").wait_for()
    expected = reference("multicentre_bladder0_tustat")["beta_integrated"]["efron"]
    shown = [
        float(row.locator("td").nth(1).inner_text())
        for row in page.locator("[data-table=variances] tbody tr").all()
    ]
    assert shown == pytest.approx([expected["var_centre"], expected["var_index"]], abs=1e-3)


def test_a_large_real_trial_with_a_categorical_index(dashboard, page):
    dashboard.upload(shared_file("data/ist.csv"))
    choose_columns(dashboard, "TD", "DIED", "HOSPNUM", "RCONSC")
    dashboard.go("Risk groups")
    expect(page.locator("#groups-histogram .point")).to_have_count(3)
    for level, group in (("F", "Group 1"), ("D", "Group 2"), ("U", "Group 2")):
        dashboard.select(level, group)
        dashboard.settle()
    expected = reference("multicentre_ist")["coxph"]["efron"]["coef"]["x"]
    expect(page.locator(".answer")).to_contain_text(ratio(math.exp(expected)))
    dashboard.go("Across centers")
    expect(page.locator(".answer")).to_contain_text("19,433 patients")
    expect_figures(page)


def test_a_long_analysis_is_cancelled_and_labels_stay_text(dashboard, page, tmp_path):
    table, markup = simulated_trial(1, 20000, 400), '<a href="/x">x</a>'
    table.assign(center=[f"{markup}{code}" for code in table.center]).to_csv(
        tmp_path / "trial.csv", index=False
    )
    dashboard.upload(tmp_path / "trial.csv")
    choose_columns(dashboard, "time", "event", "center", "x")
    dashboard.go("Across centers")
    page.locator("[data-chart=effects-0] .point").first.click(force=True)
    expect(page.locator("[data-chart=effects-0] .textpoint").get_by_text(markup)).to_be_visible()
    assert page.locator(".chart a[*|href]").count() == 0
    page.get_by_role("navigation").get_by_role("link", name="Sensitivity").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Run again")).to_be_visible()
