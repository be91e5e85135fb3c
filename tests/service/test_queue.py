"""The queue's rules, with a worker that the test steps by hand."""

import subprocess
import sys
import time

import pytest

from centerwise.data.groups import GroupSpec
from centerwise.progress import Progress
from centerwise.values import Result
from centerwise_app.errors import RefusedError
from centerwise_app.jobs import queue as queue_module
from centerwise_app.jobs.job import job
from centerwise_app.jobs.queue import NO_WORKER, QUEUE_LOST, WORKER_LOST, Queue, Report
from centerwise_app.jobs.worker import Worker
from centerwise_app.settings import Settings
from centerwise_app.store.study import Study


class Seen(Result):
    cutpoints: tuple[float, ...]
    has_cohort: bool


@job("look", uses=("groups",))
def look(study: Study, request: None, progress: Progress) -> Seen:
    return Seen(cutpoints=study.specification.groups.cutpoints, has_cohort=bool(study.specification.cohort))


@pytest.fixture
def worker(studies):
    return Worker(studies.settings, "supervisor")


def test_a_job_sees_what_it_declared_as_it_was_when_ordered(studies, worker):
    study = studies.from_example("ann", "lung")
    order = worker.queue.submit(look, study, None)
    studies.open("ann", study.id).update(groups=GroupSpec(cutpoints=(1,)))
    worker.step("short")
    assert worker.queue.report(order).state == "done"
    assert look.cached(study) == Seen(cutpoints=(2,), has_cohort=False)
    assert look.cached(studies.open("ann", study.id)) is None


def test_only_the_newest_request_of_a_page_is_computed(studies, worker):
    study = studies.from_example("ann", "lung")
    for number in (1, 3, 2):
        study.stamp = ("tab", number)
        study.update(groups=GroupSpec(cutpoints=(number,)))
        worker.queue.submit(look, study, None)
    while worker.step("short"):
        pass
    (result,) = (study.folder / "results" / "look").iterdir()
    assert look.load(result).cutpoints == (3,)


def test_a_worker_checks_access_again(studies, worker):
    study = studies.from_example("ann", "lung")
    study.share(["bob"])
    order = worker.queue.submit(look, studies.open("bob", study.id), None)
    study.share([])
    worker.step("short")
    assert "has not been shared with you" in worker.queue.report(order).message


def test_the_queue_is_bounded_for_each_user_and_for_all(studies, tmp_path):
    queue = Queue(Settings(data_dir=tmp_path, max_jobs=3, max_jobs_per_user=2))

    def submit(user):
        return queue.submit(look, studies.from_example(user, "lung"), None)

    orders = [submit("ann"), submit("ann")]
    with pytest.raises(RefusedError, match="already have 2"):
        submit("ann")
    orders.append(submit("bob"))
    with pytest.raises(RefusedError, match="queue is full"):
        submit("carl")
    queue.cancel(orders[0].slot)
    assert [queue.place_in_line(order) for order in orders[1:]] == [1, 2]


def test_an_order_that_can_never_finish_is_noticed(studies, worker, monkeypatch):
    queue = worker.queue
    order = queue.submit(look, studies.from_example("ann", "lung"), None)
    assert queue.stranded(order) is None
    order.placed -= 60
    assert queue.stranded(order) == NO_WORKER
    queue.beat("supervisor", ("short",))
    assert queue.stranded(order) is None
    queue.lanes["short"].flush()
    assert queue.stranded(order) == QUEUE_LOST

    queue.publish(order.id, Report(state="running", supervisor="supervisor"))
    assert queue.report(order).state == "running"
    monkeypatch.setattr(queue_module, "SILENT_TOO_LONG", 0)
    time.sleep(0.01)
    assert queue.report(order).message == WORKER_LOST


def test_a_deleted_study_leaves_no_trace_on_the_board(studies, worker):
    study = studies.from_example("ann", "lung")
    order = worker.queue.submit(look, study, None)
    worker.queue.publish(order.id, Report(state="failed", message="Wilhelmina is not a number."))
    studies.delete("ann", study.id)
    worker.queue.sweep(studies.folders.exists)
    assert not any(b"Wilhelmina" in path.read_bytes() for path in studies.settings.local.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked on Linux only")
def test_workers_are_copies_of_a_process_with_no_thread_and_their_supervisor_loads_no_engine():
    assert _output("import sys, centerwise_app.jobs.supervisor; print('pandas' in sys.modules)") == "False"
    assert (
        _output("import psutil, centerwise_app.jobs.prototype; print(psutil.Process().num_threads())") == "1"
    )


def _output(code):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.strip()
