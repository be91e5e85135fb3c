"""A worker process: it takes orders from one lane, one at a time."""

import multiprocessing
import os
import signal
import sqlite3
import threading
import time
from contextlib import suppress

from numba.core.event import Listener, register
from redis import RedisError

import centerwise_app.shell.reading  # noqa: F401  It declares the job that reads an upload.
from centerwise.progress import Update
from centerwise_app.errors import RefusedError, explain, may_pass
from centerwise_app.jobs.job import JOBS
from centerwise_app.jobs.queue import Lane, Order, Queue, Report
from centerwise_app.logs import configure_logging, log
from centerwise_app.pages import discover_pages
from centerwise_app.settings import Settings
from centerwise_app.store.results import Results
from centerwise_app.store.studies import Studies
from centerwise_app.upkeep import keep_purging, warm_up_soon

LONG_LANE_NICENESS = 5
IDLE_POLL = 0.01
REPORT_EVERY = 0.1
ENDING_ATTEMPTS = 30
COMPILING = "Preparing the calculations for this computer, just this once"
# Drawing a partial result costs the browser as much as drawing the final one, so quick jobs send none.
FIRST_PARTIAL_AFTER, PARTIAL_EVERY = 0.4, 1.0


class _Compiler(Listener):
    """Knows when numba is compiling, which makes a first result many times slower than the next."""

    at_work = 0

    def on_start(self, event: object) -> None:
        self.at_work += 1

    def on_end(self, event: object) -> None:
        self.at_work -= 1


_COMPILER = _Compiler()
register("numba:compile", _COMPILER)


class _Withdrawn(BaseException):
    """Not an Exception, so that no analysis mistakes it for a failed fit and carries on."""


class _Reporter(threading.Thread):
    """Publishes a job's progress, so that reporting it costs the job nothing."""

    def __init__(self, queue: Queue, order: Order, report: Report, results: Results) -> None:
        super().__init__(daemon=True)
        self._queue, self._order, self._report, self._results = queue, order, report, results
        self._update = Update(0.0, "")
        self._partial = self._saved = None
        self._withdrawn = False
        self._finished = threading.Event()

    def progress(self, update: Update) -> None:
        if self._withdrawn:
            raise _Withdrawn
        self._update = update
        if update.partial is not None:
            self._partial = update.partial

    def run(self) -> None:
        due = time.monotonic() + FIRST_PARTIAL_AFTER
        while not self._finished.wait(REPORT_EVERY):
            try:
                current = self._queue.order(self._order.slot)
                self._withdrawn = current is None or current.id != self._order.id
                partial, update = self._partial, self._update
                if partial is not None and partial is not self._saved and time.monotonic() >= due:
                    self._results.save_partial(self._order.id, partial.model_dump_json().encode())
                    self._saved, due = partial, time.monotonic() + PARTIAL_EVERY
                    self._report.partials += 1
                self._report.fraction = float(update.fraction)
                self._report.message = COMPILING if _COMPILER.at_work else update.message
                self._queue.publish(self._order.id, self._report)
            except Exception:
                # The work goes on: its result is saved with the study even if the queue is lost.
                log.exception("Progress could not be reported")
                self._finished.wait(5)

    def finish(self) -> None:
        self._finished.set()
        self.join()
        self._results.partial(self._order.id).unlink(missing_ok=True)


class Worker:
    """Does what orders ask, with the rights of the user who placed them."""

    def __init__(self, settings: Settings, supervisor: str) -> None:
        self.studies = Studies(settings)
        self.queue = Queue(settings, self.perform)
        self._supervisor = supervisor

    def perform(self, order: Order) -> None:
        """Run an order and say how it ended."""
        report = Report(state="running", supervisor=self._supervisor, pid=os.getpid(), started=time.time())
        self.queue.publish(order.id, report)
        try:
            self._compute(order, report)
            ending = Report(state="done")
        except _Withdrawn:
            ending = Report(state="failed", message="Canceled.")
        except Exception as error:
            ending = Report(state="failed", message=explain(error), may_pass=may_pass(error))
        # Until it hears the ending, the page shows the job as running, so a brief outage is waited out.
        for _ in range(ENDING_ATTEMPTS):
            with suppress(RedisError, sqlite3.Error):
                return self.queue.publish(order.id, ending)
            time.sleep(1)

    def _compute(self, order: Order, report: Report) -> None:
        job = JOBS[order.job]
        study, request = job.restore(
            self.studies.open(order.user, order.study), order.specification, order.request
        )
        if job.key(study, request).partition("-")[2] != order.key.partition("-")[2]:
            raise RefusedError(
                "The data changed meanwhile, or the worker runs another release of Centerwise."
            )
        reporter = _Reporter(self.queue, order, report, study.results(job.name))
        reporter.start()
        try:
            job.run(study, request, reporter.progress, order.key)
        finally:
            reporter.finish()

    def step(self, lane: Lane) -> bool:
        """Take the next order in a lane, if there is one."""
        huey = self.queue.lanes[lane]
        if task := huey.dequeue():
            huey.execute(task)
        return task is not None


def _end_with_supervisor() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def work(settings: Settings, lane: Lane, supervisor: str) -> None:
    """The life of a worker."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    configure_logging(settings)
    discover_pages()
    worker = Worker(settings, supervisor)
    keep_purging(worker.studies.memory.purge)
    if lane == "short":
        warm_up_soon(settings)
    else:
        os.nice(LONG_LANE_NICENESS)
    while True:
        try:
            if not worker.step(lane):
                time.sleep(IDLE_POLL if lane == "short" else 10 * IDLE_POLL)
        except Exception as error:
            log.error("The queue cannot be read: %s", type(error).__name__)
            time.sleep(2)
