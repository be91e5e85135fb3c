"""Keeps a machine's workers running, and holds their jobs to the limits of time and memory.

It computes nothing itself, so it stays responsive when a worker is stuck in compiled code.
"""

import multiprocessing
import os
import secrets
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from centerwise.formatting import plain
from centerwise_app.jobs.queue import LANES, WORKER_LOST, Lane, Queue, Report
from centerwise_app.logs import configure_logging, log
from centerwise_app.settings import MEGABYTE, Settings
from centerwise_app.store.folders import Folders

TICK = 0.25
SWEEP_QUEUE_EVERY, SWEEP_STUDIES_EVERY = 5.0, 600.0
# Long enough for a first compilation, which cannot be interrupted and would only start again.
TIME_TO_WITHDRAW = 60.0

# One idle process imports the engine, and each worker starts as a copy of it. macOS cannot fork safely.
_PROCESSES: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")


def _work(settings: Settings, lane: Lane, supervisor: str) -> None:
    from centerwise_app.jobs.worker import work  # The supervisor has no use for the pages that this loads.

    work(settings, lane, supervisor)


class Supervisor:
    """Workers never come from a process that has served a request or run a thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._id = secrets.token_hex(8)
        self._queue, self._folders = Queue(settings), Folders(settings)
        self._counts = {"short": settings.short_workers, "long": settings.long_workers}
        self._workers: dict[BaseProcess, Lane] = {}
        self._withdrawn: dict[str, float] = {}
        self._due = {"queue": 0.0, "studies": 0.0}

    def run(self, parent: int | None) -> None:
        """Supervise until told to stop, or until the process `parent` ends."""
        while parent in (None, os.getppid()):
            self._replace_dead()
            try:
                self._sweep_studies()
                self._queue.beat(self._id, tuple(lane for lane in LANES if self._counts[lane]))
                self._check_jobs()
                if self._is_due("queue", SWEEP_QUEUE_EVERY):
                    self._queue.sweep(self._folders.exists)
            except Exception as error:
                log.error("The workers cannot be supervised: %s", type(error).__name__)
                time.sleep(2)
            time.sleep(TICK)

    def _is_due(self, chore: str, every: float) -> bool:
        if time.monotonic() < self._due[chore]:
            return False
        self._due[chore] = time.monotonic() + every
        return True

    def _sweep_studies(self) -> None:
        if self._is_due("studies", SWEEP_STUDIES_EVERY):
            self._folders.sweep()

    def _replace_dead(self) -> None:
        for process in [process for process in self._workers if not process.is_alive()]:
            log.warning("A %s-lane worker ended with status %s", self._workers.pop(process), process.exitcode)
        for lane in LANES:
            for _ in range(self._counts[lane] - list(self._workers.values()).count(lane)):
                arguments = (self._settings, lane, self._id)
                process = _PROCESSES.Process(target=_work, args=arguments, daemon=True)
                process.start()
                self._workers[process] = lane

    def _check_jobs(self) -> None:
        board = self._queue.board()
        running = {
            order_id: report
            for order_id, report in board.reports.items()
            if report.state == "running" and report.supervisor == self._id
        }
        unwanted = running.keys() - {order.id for order in board.orders}
        self._withdrawn = {order_id: self._withdrawn.get(order_id, time.time()) for order_id in unwanted}
        workers = {process.pid: process for process in self._workers}
        for order_id, report in running.items():
            process = workers.get(report.pid)
            reason = (
                self._reason_to_stop(order_id, report, self._workers[process]) if process else WORKER_LOST
            )
            if reason:
                if process:
                    process.kill()
                    process.join()
                self._queue.publish(order_id, Report(state="failed", message=reason))

    def _reason_to_stop(self, order_id: str, report: Report, lane: Lane) -> str | None:
        settings, now = self._settings, time.time()
        seconds = settings.short_job_seconds if lane == "short" else settings.long_job_seconds
        if now - report.started > seconds:
            return f"This was stopped at the server's time limit of {plain(seconds)} seconds. Ask for less."
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(report.pid).memory_info().rss > settings.job_memory_mb * MEGABYTE:
                return f"This was stopped at the server's memory limit of {settings.job_memory_mb:,} MB."
        return "Canceled." if now - self._withdrawn.get(order_id, now) > TIME_TO_WITHDRAW else None


def supervise(settings: Settings, parent: int | None = None) -> None:
    """Run this machine's workers. They end when this process does."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    os.umask(0o077)
    configure_logging(settings)
    _PROCESSES.set_forkserver_preload(["centerwise_app.jobs.prototype"])
    Supervisor(settings).run(parent)


if __name__ == "__main__":
    supervise(Settings.model_validate_json(sys.stdin.read()), parent=int(sys.argv[1]))
