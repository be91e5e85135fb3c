"""Queued work as a user meets it: progress, cancel, reload, limits and faults."""

import sys

import psutil
import pytest
from playwright.sync_api import expect

from tests.servers import Process, Server, environment, redis_server, wait_until

SECRET = "Wilhelmina"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    limits = {"job_memory_mb": 1000, "max_long_jobs_per_user": 2, "log_error_text": False}
    with Server(folder, rehearsal=True, **limits) as server:
        yield server


@pytest.fixture
def trial(tmp_path):
    (tmp_path / "trial.csv").write_text(f"name,time\n{SECRET},1\nB,2\nC,3\n")
    return tmp_path / "trial.csv"


@pytest.fixture
def rehearse(new_dashboard, trial):
    """Opens a new study on a server, and lets its held jobs go at the end."""
    folders = []

    def begin(server):
        user = new_dashboard(server.url)
        user.page.goto(server.link)
        user.upload(trial)
        user.folder = server.data / "studies" / user.study_id
        folders.append(user.folder)
        return user

    yield begin
    for folder in folders:
        (folder / "release").touch()


def press(user, panel, name):
    user.page.locator(f"#{panel}").get_by_role("button", name=name).click()


def shows(user, panel, text):
    expect(user.page.locator(f"#{panel}")).to_contain_text(text, use_inner_text=True)


def worker_of(user, server):
    """The process that holds the slow job, which must be one that the test started."""
    pid = int(user.page.locator("#slow").get_by_text("pid ").inner_text().split()[1])
    assert pid in [member.pid for member in server.family()]
    return psutil.Process(pid)


def test_a_long_job_streams_is_canceled_survives_a_reload_and_goes_out_of_date(stage, rehearse):
    user = rehearse(stage)
    shows(user, "slow", "It takes a while.")
    press(user, "slow", "Start")
    shows(user, "slow", "So far: hold")
    shows(user, "slow", "Holding")
    user.page.get_by_label("quick", exact=True).fill("not behind the long one")
    shows(user, "quick", "Final: not behind the long one")

    press(user, "slow", "Cancel")
    shows(user, "slow", "Canceled")
    wait_until(lambda: not list(user.folder.rglob(".partial-*")))
    with user.page.expect_response(lambda answer: "slow-body" in (answer.request.post_data or "")) as late:
        user.page.evaluate("dash_clientside.set_props('slow-news', {data: 'the order has gone'})")
    assert "Canceled" in late.value.text()

    press(user, "slow", "Start")
    shows(user, "slow", "So far: hold")
    user.page.reload()
    shows(user, "slow", "So far: hold")
    (user.folder / "release").touch()
    shows(user, "slow", "Final: hold")

    user.page.get_by_label("slow", exact=True).fill("other")
    shows(user, "slow", "Out of date")
    shows(user, "slow", "Final: hold")
    user.page.get_by_label("slow", exact=True).fill("hold")
    expect(user.page.locator("#slow")).to_have_attribute("data-phase", "ready")

    polls = []
    user.page.on("request", lambda request: "cacheKey" in request.url and polls.append(request))
    user.page.reload()
    user.settle()
    shows(user, "slow", "Final: hold")
    assert polls == []


def test_a_newer_request_replaces_the_older(stage, rehearse):
    user = rehearse(stage)
    field = user.page.get_by_label("quick", exact=True)
    field.fill("hold")
    shows(user, "quick", "So far: hold")
    field.fill("")
    field.press_sequentially("typed in a hurry", delay=35)
    user.settle()
    expect(user.page.locator("#quick .headline")).to_have_text("Final: typed in a hurry")
    expect(user.page.locator("#quick")).to_have_attribute("data-phase", "ready")


def test_the_line_is_visible_and_each_user_has_a_limit(stage, rehearse):
    first, second, third = (rehearse(stage) for _ in range(3))
    press(first, "slow", "Start")
    shows(first, "slow", "So far")
    press(second, "slow", "Start")
    shows(second, "slow", "number 1 in line")
    press(third, "slow", "Start")
    shows(third, "slow", "You already have 2 long computations under way")
    press(first, "slow", "Cancel")
    shows(second, "slow", "So far")


def test_failures_are_plain_messages_and_the_log_holds_no_patient(stage, rehearse):
    user = rehearse(stage)
    for typed, message in {
        "refuse": "Too few events.",
        "crash": "Something went wrong in Centerwise itself",
        "fill the disk": "The server's disk is full",
        "fill the memory": "memory limit of 1,000 MB",
        "fine": "Final: fine",
    }.items():
        user.page.get_by_label("quick", exact=True).fill(typed)
        shows(user, "quick", message)
        again = user.page.locator("#quick").get_by_role("button", name="Run again")
        expect(again).to_be_visible(visible=typed not in ("refuse", "fine"))
    assert "ValueError" in stage.log.read_text()
    assert SECRET not in stage.log.read_text() + (stage.data / "audit.log").read_text() + user.page.content()


def test_blocks_stay_text_fold_sort_and_download(stage, rehearse):
    user, markup = rehearse(stage), '<a href="x">a</a><img src=x>'
    user.page.locator("[data-chart=quick] .js-plotly-plot").evaluate("plot => plot.marked = true")
    user.page.get_by_label("quick", exact=True).fill(markup)
    shows(user, "quick", f"Final: {markup}")
    assert user.page.locator("[data-chart=quick] .js-plotly-plot").evaluate("plot => plot.marked")
    assert user.page.locator("[data-chart=quick-folded]").count() == 0

    press(user, "quick", "Details of quick")
    expect(user.page.locator("[data-chart=quick-folded] .main-svg").first).to_be_visible()
    user.page.get_by_text("Count", exact=True).click()
    user.page.get_by_text("Count", exact=True).click()
    expect(user.page.locator("[row-index='0'] .ag-cell").first).to_have_text(f"{markup} 1029")
    assert user.page.locator("#quick :is(a[href=x], img)").count() == 0

    chart = user.page.locator("[data-chart=quick]")
    assert user.download(chart.get_by_role("button", name="SVG")).read_bytes().startswith(b"<svg")
    assert (
        user.download(chart.get_by_role("button", name="Download as PNG")).read_bytes().startswith(b"\x89PNG")
    )


def test_killing_a_worker_and_then_the_server_loses_nothing(stage, rehearse):
    user = rehearse(stage)
    press(user, "slow", "Start")
    shows(user, "slow", "So far")
    worker_of(user, stage).kill()
    shows(user, "slow", "The worker stopped before it had finished")
    press(user, "slow", "Start")
    shows(user, "slow", "So far")

    family = stage.family()
    stage.process.kill()
    expect(user.page.locator("#connection")).to_contain_text("not answering")
    wait_until(lambda: not any(map(_alive, family)))
    with user.page.expect_event("load"):
        stage.start()
    shows(user, "quick", "3 rows")
    (user.folder / "release").touch()
    # The button returns once the old server's heartbeat is overdue.
    press(user, "slow", "Start")
    shows(user, "slow", "Final: hold")
    user.complaints[:] = [
        text for text in user.complaints if "ERR_" not in text and "not respond" not in text
    ]


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_worker_joins_through_redis_and_a_lost_queue_loses_nothing(tmp_path, rehearse):
    with redis_server(tmp_path) as redis:
        settings = {"rehearsal": True, "queue_url": f"redis://127.0.0.1:{redis.port}", "long_job_seconds": 4}
        command = [sys.executable, "-m", "centerwise_app", "worker", "--short", "1", "--long", "1"]
        worker = Process(command, tmp_path / "worker.log", env=environment(tmp_path, **settings))
        with worker, Server(tmp_path, short_workers=0, long_workers=0, **settings) as server:
            user = rehearse(server)
            shows(user, "quick", "Final: first")
            press(user, "slow", "Start")
            shows(user, "slow", "So far")
            assert worker_of(user, worker)
            shows(user, "slow", "time limit of 4 seconds")

            redis.stop()
            user.page.get_by_label("quick", exact=True).fill("second")
            shows(user, "quick", "The job queue cannot be reached")
            user.page.get_by_label("quick", exact=True).fill("first")
            shows(user, "quick", "Final: first")
            user.page.get_by_label("quick", exact=True).fill("second")
            shows(user, "quick", "The job queue cannot be reached")
            redis.start()
            press(user, "quick", "Run again")
            shows(user, "quick", "Final: second")
    assert not any(b"SQLite format" in path.read_bytes() for path in server.data.rglob("*") if path.is_file())
