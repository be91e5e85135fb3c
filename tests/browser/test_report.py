"""The Report page, the report that it gives, and "Show code"."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import centerwise as cw
from centerwise.report.blocks import Answer, blocks_of
from centerwise.report.results import sections_of
from tests.reports.exports import Report, run, unzipped

TABLES = """() => [...document.querySelectorAll("[data-table] table")].map(
    table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent)))"""


def shown_code(page):
    page.get_by_role("button", name="Show code").click()
    code = page.locator(".shown-code pre").inner_text()
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    return code


def test_the_report_and_the_code_have_each_pages_numbers(dashboard, page, new_dashboard, tmp_path):
    dashboard.open_example("lung", "Across centers")
    page.get_by_label("A hazard ratio that matters").fill("1.5")
    expect(page.locator(".answer")).to_contain_text("above 1.5")
    dashboard.settle()
    said, tables = [], []
    for title, variable in (
        ("Across centers", "centers"),
        ("Risk groups", "groups"),
        ("Performance", "performance"),
    ):
        dashboard.go(title)
        answer = page.locator(".answer").first
        words = answer.locator(".headline, .detail, .stat-value").all_text_contents()
        result = run(shown_code(page))[0][variable]
        again = next(blocks_of(sections_of(result), Answer))
        assert words == [again.headline, *again.details, *(stat.value for stat in again.stats)]
        assert cw.tables_of(result)
        said, tables = said + words, tables + page.evaluate(TABLES)

    dashboard.go("Report")
    file = shutil.copy(
        dashboard.download(page.get_by_role("link", name="Download the report")), tmp_path / "a.html"
    )
    report = Report(file.read_bytes())
    assert len(tables) > 3
    assert [table for table in tables if table not in report.tables] == []
    assert [words for words in said if words not in report.text] == []
    assert "Loprinzi" in report.text

    reader = new_dashboard("", offline=True)
    reader.page.goto(file.as_uri())
    reader.page.wait_for_selector("body[data-drawn]")
    assert reader.page.locator("figure:has(.main-svg)").count() == reader.page.locator("figure").count() > 8
    svg, png = (reader.download(reader.page.get_by_label(f"figure 1 as {kind}")) for kind in ("SVG", "PNG"))
    assert "Number at risk" in svg.read_text("utf-8")
    assert png.read_bytes().startswith(b"\x89PNG")
    reader.page.emulate_media(media="print")
    fits = "boxes => boxes.every(box => box.scrollWidth <= box.clientWidth + 1)"
    assert reader.page.locator(".scroll").evaluate_all(fits)
    assert reader.page.pdf().startswith(b"%PDF")
    # Any other request, or any console error, is a complaint that fails the test.
    reader.complaints.remove(f"outside request: {file.as_uri()}")


def test_coded_centers_are_in_no_download(dashboard, page):
    def downloads():
        files = {}
        for link in page.locator("#report [data-download]").all():
            kind, content = link.get_attribute("data-download"), dashboard.download(link).read_bytes()
            files[kind] = repr(unzipped(content)) if content.startswith(b"PK") else content.decode()
        return files

    dashboard.open_example("uneven", "Report")
    named = page.get_by_role("link", name="Download the report").evaluate("link => link.href")
    assert re.search(r"Center \d\d", page.request.get(named).text())
    page.get_by_role("switch").check()
    page.locator("#report [data-download][href*=coded]").first.wait_for()
    dashboard.settle()
    files = downloads() | {"the earlier link": page.request.get(named).text()}
    assert len(files) == 6
    assert [kind for kind, text in files.items() if re.search(r"Center \d\d", text)] == []
    assert all("C01" in files[kind] for kind in ("report-report", "report-excel", "report-csv"))


def test_a_model_joins_the_report_and_the_calculator_shows_its_code(dashboard, page):
    dashboard.open_example("pbc", "Report")
    expect(page.get_by_label("Across centers")).to_be_disabled()
    page.get_by_label("The developed model").check()
    expect(page.locator(".report-contents")).to_contain_text("The developed model")
    report = Report(dashboard.download(page.get_by_role("link", name="Download the report")).read_bytes())
    assert "risk(t) =" in report.text

    dashboard.go("Calculator")
    before = page.locator(".answer").first.inner_text()
    page.get_by_label("age", exact=True).fill("70,5")
    expect(page.locator(".answer").first).not_to_have_text(before, use_inner_text=True)
    variables, _ = run(shown_code(page))
    assert variables["patient"].age.item() == 70.5
    shown = [float(share) for share in re.findall(r"([\d.]+)%", page.locator(".answer").first.inner_text())]
    assert pytest.approx(100 * variables["risk"].risk.item(), abs=0.5) in shown
