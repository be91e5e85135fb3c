"""The Data page, from upload to a saved cohort."""

import json
import math
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.shared import reference, shared_file

FILES = Path(__file__).parents[1] / "input" / "files"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(dashboard):
    press(dashboard.page, "Confirm")
    expect(dashboard.page.locator(".data-saved")).to_be_visible()
    dashboard.settle()


def headline(page):
    return page.locator("#data-review .headline")


def set_rule(dashboard, row, column, values=(), test=None, limit=None):
    page = dashboard.page
    row.get_by_label("Column", exact=True).first.click()
    page.get_by_role("option", name=column, exact=True).click()
    dashboard.settle()
    if test:
        row.get_by_label("Test", exact=True).first.click()
        page.get_by_role("option", name=test, exact=True).click()
    if values:
        row.locator(".rule-values input").first.click(force=True)
        for value in values:
            page.get_by_role("option", name=value, exact=True).click()
        page.keyboard.press("Escape")
    if limit:
        row.get_by_label("Value", exact=True).fill(limit)
    dashboard.settle()


def study_folder(server, dashboard):
    return next(server.log.parent.rglob(dashboard.study_id))


@pytest.mark.parametrize(
    ("name", "how_read"),
    [
        ("european.csv", "semicolon-separated text · decimal comma · Western European · names in row 3"),
        ("status_1_2.csv", "comma-separated text · decimal point · UTF-8"),
        ("typed_by_hand.csv", "comma-separated"),
        ("dates_day_first.csv", "comma-separated"),
        ("missing_codes.sav", "SPSS"),
        ("title_rows.xlsx", "sheet “Patients”"),
    ],
)
def test_one_trial_saved_many_ways(dashboard, page, name, how_read):
    dashboard.upload(FILES / name)
    expect(page.locator(".data-file")).to_contain_text(how_read)
    expect(headline(page)).to_have_text("60 patients in 4 centers, with 34 events.")
    expect(page.locator("[data-table=by-center]")).to_contain_text("Besançon")


def test_suggestions_and_doubtful_codings_are_saved_only_once_confirmed(dashboard, page, server, tmp_path):
    table = pd.read_csv(FILES / "clean.csv")
    table.assign(censored=1 - table["event"], Surname=[f"Name{n}" for n in table["id"]]).to_csv(
        tmp_path / "a.csv", index=False
    )
    dashboard.upload(tmp_path / "a.csv")
    folder = study_folder(server, dashboard)

    def saved():
        return json.loads((folder / "study.json").read_text())["specification"]["cohort"]

    expect(page.locator(".badge.suggested:visible")).to_have_count(4)
    assert saved() is None
    confirm(dashboard)
    assert saved()["outcome"]["event"] == "event"
    assert not list(folder.glob("*.csv"))
    assert pd.read_parquet(next(folder.glob("*.parquet"))).columns.tolist() == [*table.columns, "censored"]

    dashboard.select("Event column", "censored")
    expect(page.locator("#data-coding")).to_contain_text("Its name suggests")
    expect(page.locator("#data-confirm")).to_be_visible()
    assert saved()["outcome"]["event"] == "event"
    confirm(dashboard)
    assert (saved()["outcome"]["event"], saved()["outcome"]["event_values"]) == ("censored", ["0"])


def test_the_allard_index_by_clicks(dashboard, page):
    expected = reference("multicentre_bladder_allard")
    dashboard.upload(shared_file("data/bladder.csv"))
    page.get_by_text("Build a score").click()
    terms = [("NOTUM", {"test": "is above", "limit": "0"}), ("TUM3CM", {"values": "1"})]
    terms += [("TLOCC", {"values": "1"}), ("GLOCAL", {"values": "12"})]
    for position, (column, how) in enumerate(terms):
        if position:
            press(page, "Add a term")
        set_rule(dashboard, page.locator(".rule-of-score").nth(position), column, **how)
    page.get_by_label("Cap the score at").fill("1")
    counts = expected["counts"]
    patients = page.locator("[data-table=score] tbody tr").first.locator("td")
    expect(patients).to_have_text(["Patients", str(counts["n"] - counts["x1"]), str(counts["x1"])])
    confirm(dashboard)
    expect(page.locator(".rule-of-score")).to_have_count(4)
    dashboard.go("Risk groups")
    expect(page.locator(".answer")).to_contain_text(
        f"{math.exp(expected['coxph']['efron']['coef']['x']):.2f}"
    )


def test_cdisc_pilot(dashboard, page):
    dashboard.upload(shared_file("formats/adtte.xpt"))
    expect(headline(page)).to_have_text("254 patients in 17 centers, with 152 events.")
    page.get_by_text("Build a score").click()
    set_rule(dashboard, page.locator(".rule-of-score"), "TRTA", ["Placebo"], test="is not")
    confirm(dashboard)
    dashboard.go("Risk groups")
    expect(page.locator(".answer")).to_contain_text("4.52")


def test_problems_are_settled_by_clicks_and_survive_a_reload(dashboard, page, tmp_path):
    rows = [
        f"{n},{'AB'[n % 2]},01/0{1 + n % 9}/2020,01/0{1 + n % 9}/2021,{n % 3 % 2},{n % 7},{40 + n}"
        for n in range(30)
    ]
    rows += [
        "30,A,01/01/2020,01/01/2019,1,1,50",
        "31,A,01/01/2020,01/01/2021,1,<5,50",
        "32,B,01/01/2020,01/01/2021,0,1,999",
    ]
    (tmp_path / "a.csv").write_text("\n".join(["id,site,randomized,last_seen,died,score,age", *rows]))
    dashboard.upload(tmp_path / "a.csv")
    for remedy in ("Day first", "Leave these rows out", "Read “<5” as missing", "Read 999 as missing"):
        press(page, remedy)
        dashboard.settle()
    press(page, "Subgroups, horizon and other options")
    for _ in range(2):
        press(page, "Add a filter")
        dashboard.settle()
    set_rule(dashboard, page.locator(".rule-of-filter").nth(0), "site", ["A"])
    set_rule(dashboard, page.locator(".rule-of-filter").nth(1), "age", limit="45")
    page.locator(".rule-of-filter").nth(0).get_by_role("button", name="Remove").click()
    expect(page.locator(".rule-of-filter")).to_have_count(1)
    dashboard.settle()
    confirm(dashboard)
    page.reload()
    expect(page.locator("[data-table=flow] tbody td")).to_have_text(
        [
            *("Rows in the file", "33"),
            *("Outside the filter: age ≥ 45", "−5"),
            *("Missing age, which a filter needs", "−1"),
            *("Missing index (score)", "−1"),
            *("Negative time", "−1"),
            *("Patients analyzed", "25"),
        ]
    )


def test_an_unreadable_file_is_explained_and_read_again(dashboard, page, tmp_path):
    (tmp_path / "a.csv").write_text("1,2,3\n4,5,6\n")
    dashboard.upload(tmp_path / "a.csv")
    expect(page.get_by_role("alert").first).to_contain_text("Row 1 holds values")
    page.get_by_label("Row of column names").fill("1")
    press(page, "Read again")
    expect(page.locator(".data-file")).to_contain_text("1 row, 3 columns")
    expect(page.locator(".data-todo")).to_have_text("Choose the time column and the event column.")


def test_markup_formulas_and_dots_stay_text(dashboard, page, tmp_path):
    markup, formula = "<img src=x id=hit>", "=1+1"
    table = pd.read_csv(FILES / "clean.csv").replace({"Liège": markup, "Zürich": formula})
    table["event"] = table["event"].map({0: "<b id=hit>well</b>", 1: "died"})
    table.rename(columns={"score": "<i id=hit>ph.score</i>"}).to_csv(tmp_path / "a.csv", index=False)
    dashboard.upload(tmp_path / "a.csv")
    expect(page.locator("[data-table=preview]")).to_contain_text("<i id=hit>ph.score</i>")
    expect(page.locator("[data-table=preview] .ag-row").first).to_contain_text("1.1")
    expect(page.locator("[data-table=by-center]")).to_contain_text(markup)
    expect(page.locator("[data-table=by-center]")).to_contain_text(formula)
    expect(page.locator("#data-coding")).to_contain_text("<b id=hit>well</b>")
    expect(page.locator("#hit")).to_have_count(0)
