"""Managing studies, the tour and the presentation view."""

import shutil

from playwright.sync_api import expect

from centerwise_app.access import TOKEN_USER
from centerwise_app.settings import Settings
from centerwise_app.shell.listing import AT_A_TIME
from centerwise_app.store.studies import Studies


def test_a_study_is_renamed_copied_exported_deleted_and_imported(dashboard, page, server, tmp_path):
    name = "<b>Lung</b> / été"
    dashboard.open_example("lung")
    first, answer = dashboard.study_id, page.locator("#centers .answer").inner_text()
    dashboard.manage("Rename").click()
    page.get_by_role("dialog").get_by_label("Name").fill(" ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("A study needs a name.")
    page.get_by_role("dialog").get_by_label("Name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#header .study-name")).to_have_text(name)
    dashboard.settle()
    exported = shutil.copy(dashboard.download(dashboard.manage("Export")), tmp_path / "lung.centerwise")
    page.keyboard.press("Escape")

    dashboard.manage("Duplicate").click()
    expect(page.locator("#header .study-name")).to_have_text(f"{name} (copy)")
    page.go_back()
    expect(page.locator("#header .study-name")).to_have_text(name)
    dashboard.settle()
    dashboard.manage("Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator(".studies")).to_contain_text(f"{name} (copy)")
    assert not (server.data / "studies" / first).exists()

    dashboard.upload(exported)
    dashboard.go("Across centers")
    expect(page.locator("#centers .answer")).to_have_text(answer, use_inner_text=True)


def test_an_old_study_is_found_by_name_and_one_deleted_elsewhere_leaves_the_screen(dashboard, page, server):
    studies = Studies(Settings(data_dir=server.data))
    old = studies.from_example(TOKEN_USER, "lung")
    old.rename("Winter cohort")
    for _ in range(AT_A_TIME):
        studies.from_example(TOKEN_USER, "pbc")
    dashboard.visit("/")
    expect(page.locator(".studies li")).to_have_count(AT_A_TIME)
    expect(page.locator(".studies")).not_to_contain_text("Winter")
    page.get_by_label("Find a study").fill("cohort winter")
    page.get_by_role("link", name="Winter cohort").click()
    page.locator(".answer").wait_for()
    dashboard.settle()

    studies.delete(TOKEN_USER, old.id)
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator("#content")).to_contain_text("This study does not exist")
    expect(page.locator(".answer, .controls")).to_have_count(0)


def test_the_tour_sets_two_answers_side_by_side_and_a_study_can_be_presented(dashboard, page):
    page.get_by_role("link", name="Take the two-minute tour").click()
    for chart in ("curves", "effects-0", "density-0"):
        for trial in ("bladder", "uneven"):
            expect(page.locator(f"[data-chart={trial}-{chart}] .main-svg").first).to_be_visible()
        expect(page.locator("#tour")).not_to_contain_text("plug-in")
        page.keyboard.press("PageDown")
    expect(page.locator(".headline")).to_contain_text(
        ["holds across centers", "may not work at every center"]
    )

    page.locator("[data-example=uneven]").click()
    expect(page.locator("#header")).to_contain_text("Simulated data")
    dashboard.settle()
    figure = dashboard.download(page.get_by_role("button", name="Download as SVG").first)
    assert "Simulated data" in figure.read_text()

    size = "headline => parseFloat(getComputedStyle(headline).fontSize)"
    usual = page.locator(".headline").evaluate(size)
    page.get_by_role("button", name="Present").click()
    expect(page.locator(".controls")).to_be_hidden()
    assert page.locator(".headline").evaluate(size) > 1.2 * usual
    page.keyboard.press("Escape")
    expect(page.locator(".controls")).to_be_visible()
