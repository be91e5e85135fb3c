"""From pbc.csv to a patient's risk, and from the model's file to the same risk."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from centerwise.data import examples

PBC = Path(examples.__file__).with_name("pbc.csv")
REFERENCE = Path(__file__).parents[1] / "reference"
SURVFIT = json.loads((REFERENCE / "absolute_risk.json").read_text())


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def pick(page, group, option):
    page.get_by_role("radiogroup", name=group, exact=True).get_by_text(option, exact=True).click()


def expect_survfits_risk(dashboard, model):
    """Enter R's second patient, a man of 62 with a bilirubin of 5, and ask about five years."""
    page = dashboard.page
    page.get_by_label("age", exact=True).fill("62.0001234")
    page.get_by_label("bili", exact=True).fill("5,0")
    pick(page, "sex", "m")
    dashboard.select("Risk by", "5 years")
    risk, lower, upper = (f"{SURVFIT[model][part][4]:.0%}" for part in ("risk", "lower", "upper"))
    expect(page.locator(".headline")).to_have_text(
        re.compile(f"^This patient’s risk .* by 5 years is {risk}")
    )
    expect(page.locator(".stat").first).to_contain_text(f"{lower} to {upper}")


def test_from_pbc_csv_to_a_patients_risk(dashboard, page, server):
    dashboard.upload(PBC)
    dashboard.select("Unit", "Days")
    pick(page, "Meaning of 2", "Event")
    pick(page, "Meaning of 1", "Censored")
    expect(page.locator("#data-review .headline")).to_contain_text("161 events")
    press(page, "Confirm")
    expect(page.locator(".data-saved")).to_be_visible()
    dashboard.go("Calculator")
    expect(page.get_by_text("Develop a model first")).to_be_visible()

    dashboard.go("Develop a model")
    for name in ("age", "bili", "sex"):
        dashboard.select("Candidate predictors", name)
        page.keyboard.press("Escape")
        dashboard.settle()
    dashboard.select("bili", "Logarithm")
    dashboard.settle()
    press(page, "Develop the model")
    expect(page.locator("#development")).to_have_attribute("data-phase", "ready")
    dashboard.go("Calculator")
    expect(page.locator(".headline")).to_contain_text("A typical patient’s risk")
    expect_survfits_risk(dashboard, "plain")
    press(page, "Nomogram")
    expect(page.locator("[data-chart=nomogram]")).to_contain_text("Risk by 5 years")
    saved = dashboard.download(page.get_by_role("link", name="Download the model"))
    for path in server.log.parent.rglob("*"):
        assert not path.is_file() or b"62.0001234" not in path.read_bytes()

    press(page, "Use the score as the index")
    page.get_by_role("heading", level=1, name="Risk groups").wait_for()
    page.reload()
    expect(page.locator("#content")).to_contain_text("Model score")
    expect(page.locator("#content")).to_contain_text(re.compile("developed on these", re.IGNORECASE))
    dashboard.go("Data")
    dashboard.go("Calculator")
    expect(page.get_by_role("link", name="The score is the index")).to_be_visible()
    expect(page.get_by_label("age", exact=True)).to_have_value("")

    dashboard.visit("/model")
    dashboard.choose_file(saved)
    expect_survfits_risk(dashboard, "plain")
    press(page, "Open another")
    expect(page.locator(".drop-zone")).to_be_visible()


def test_a_saved_model_alone_and_slips_at_the_bedside(dashboard, page, server):
    dashboard.visit("/model")
    dashboard.choose_file(PBC)
    expect(page.locator(".problem")).to_contain_text("not a Centerwise model file")
    assert not [path for path in server.log.parent.rglob("*.csv") if "desk" in str(path)]

    dashboard.choose_file(REFERENCE / "model-version-1.json")
    pick(page, "edema", "0")
    expect_survfits_risk(dashboard, "strata")
    press(page, "Show code")
    expect(page.locator(".shown-code pre")).to_contain_text("62.0001234")
    page.keyboard.press("Escape")
    page.get_by_label("age", exact=True).fill("96")
    expect(page.locator(".note.tone-caution")).to_contain_text("“age” is 96, outside the range")
    page.get_by_label("bili", exact=True).fill("0")
    expect(page.locator(".problem")).to_contain_text("“bili” must be above 0")
    expect(page.locator(".headline")).to_have_count(0)
    press(page, "Clear")
    expect(page.locator(".headline")).to_contain_text("A typical patient’s risk")
    press(page, "Open another")
    expect(page.locator(".drop-zone")).to_be_visible()
