"""The Develop a model and External validation pages."""

from playwright.sync_api import expect

import centerwise as cw
from centerwise.formatting import decimal


def develop(dashboard):
    page = dashboard.page
    dashboard.settle()
    page.get_by_role("button", name="Develop the model").click()
    page.locator("#development[data-phase=ready]").wait_for()
    return page.locator("#development .stat-value").first


def test_from_predictors_to_a_second_file(dashboard, server, tmp_path):
    page = dashboard.page
    dashboard.open_example("rotterdam", "Develop a model")
    candidates = page.get_by_label("Candidate predictors", exact=True).and_(page.locator("input"))
    candidates.press("Backspace")
    expect(page.locator("#development-plan")).to_contain_text("enough for 13 candidate")
    page.keyboard.press("Escape")
    dashboard.select("Candidate predictors", "hormon")
    page.keyboard.press("Escape")
    dashboard.settle()
    dashboard.select("age", "Spline, my knots")
    expect(page.locator("#development .problem")).to_contain_text("at least three knots for “age”")
    page.get_by_label("Knots of age").fill("40,5 55,5 70")
    expect(page.locator("#development .problem")).to_contain_text("with decimal commas, as in 40; 55,5; 70")
    page.get_by_label("Knots of age").fill("40; 55,0; 70")
    expect(page.locator("#development-plan")).to_contain_text("enough for 13 candidate parameters")

    options = {"splines": ["age", "nodes", "pgr"], "knots": {"age": [40, 55, 70]}, "unit": "days"}
    options["predictors"] = ["er", "meno", "size", "grade", "hormon"]
    result = cw.develop(cw.example("rotterdam"), time="rtime", event="recur", **options)
    expect(develop(dashboard)).to_have_text(decimal(result.validation.c_index.corrected, 3))

    other = cw.example("gbsg")
    tested = cw.validate_model(result.model, other, time="rfstime", event="status").tested
    renamed = other.assign(hormon=other.hormon.map({0: "none", 1: "tamoxifen"})).rename(
        columns={"size": "mm"}
    )
    renamed.assign(surname="Simulated-Surname").to_csv(tmp_path / "other.csv", index=False)
    page.get_by_role("link", name="Test it on other patients").click()
    other.assign(pgr=other.pgr.astype(str).replace("0", "<1")).to_csv(tmp_path / "limits.csv", index=False)
    dashboard.choose_file(tmp_path / "limits.csv")
    expect(page.locator("#development-external .problem")).to_contain_text("Correct this in the second file")
    page.get_by_role("button", name="Remove this file").click()
    dashboard.choose_file(tmp_path / "other.csv")
    expect(page.locator("#development-external")).to_contain_text("Which column holds “size”?")
    dashboard.select("Column for size", "mm")
    expect(page.get_by_label("Cut size at")).to_have_value("20, 50")
    expect(page.locator("#development-external .problem")).to_contain_text("has the value “none”")
    dashboard.select("hormon: read none as", "0")
    dashboard.select("hormon: read tamoxifen as", "1")
    external = page.locator("#development-external .stat-value").first
    expect(external).to_have_text(decimal(tested.c_index.value, 3))

    expect(page.locator("#development-external")).to_contain_text("may identify a patient: “surname”")
    stored = [path for path in next(server.data.rglob(dashboard.study_id)).rglob("*") if path.is_file()]
    assert not any(b"Simulated-Surname" in path.read_bytes() for path in stored)

    page.reload()
    expect(external).to_have_text(decimal(tested.c_index.value, 3))
    page.get_by_role("button", name="Show code").click()
    expect(page.locator(".shown-code pre")).to_contain_text("cw.validate_model")
    page.keyboard.press("Escape")
    dashboard.go("Develop a model")
    dashboard.select("Selection", "Backward")
    expect(page.locator("#development")).to_have_attribute("data-phase", "outdated")
    dashboard.go("External validation")
    expect(page.locator(".empty")).to_contain_text("Develop the model again")
    expect(page.get_by_role("button", name="Remove this file")).to_be_visible()
