"""Dash's background callbacks on the huey queue.

A panel's callback places the order, which saves a round trip. Its background callback then follows the
order: each poll waits here until there is news, so a result reaches the browser as soon as it exists.
"""

import time
from collections.abc import Callable
from typing import Any

import flask
from dash.background_callback.managers import BaseBackgroundCallbackManager

from centerwise_app.errors import explain
from centerwise_app.jobs.queue import Order, Queue, Report, slot_of
from centerwise_app.services import current_user, services

LONGEST_WAIT, LOOK_EVERY = 0.4, 0.01


def handle_of(order: Order) -> str:
    """What a page holds to follow an order. It names no user: a poll reaches only its sender's own slot."""
    return f"{order.study}.{order.job}.{order.id}"


def _await_news(queue: Queue, slot: str, order_id: str) -> Report:
    deadline, partials = time.monotonic() + LONGEST_WAIT, None
    while (order := queue.order(slot)) and order.id == order_id:
        report = queue.report(order)
        if report.over or partials not in (None, report.partials):
            return report
        if time.monotonic() > deadline:
            return _waiting(queue, order) if report.state == "waiting" else report
        partials = report.partials
        time.sleep(LOOK_EVERY)
    return Report(state="failed")


def _waiting(queue: Queue, order: Order) -> Report:
    if reason := queue.stranded(order):
        queue.publish(order.id, Report(state="failed", message=reason))
        return queue.report(order)
    place = queue.place_in_line(order)
    return Report(state="waiting", message=f"Waiting for a free worker: number {max(place, 1)} in line")


class HueyManager(BaseBackgroundCallbackManager):
    """For callbacks whose one argument is an order's handle and whose one progress output is its status."""

    def __init__(self) -> None:
        super().__init__(cache_by=None)

    def make_job_fn(
        self, fn: Callable[..., Any], progress: bool, key: str | None = None
    ) -> Callable[..., Any]:
        return fn

    def build_cache_key(self, fn: Any, args: Any, *_: Any, **__: Any) -> str:
        return str(args[0])

    def call_job_fn(self, key: str, job_fn: Callable[..., Any], args: Any, context: Any) -> str:
        return job_fn(*args)

    def get_progress(self, key: str) -> list[dict[str, Any]]:
        try:
            study_id, job, order_id = key.split(".")
            report = _await_news(services().queue, slot_of(current_user(), study_id, job), order_id)
        except Exception as error:
            report = Report(state="failed", message=explain(error))
        # Dash asks for the result next. Reading the board again could end the poll with the ending untold.
        flask.g.order_over = report.over
        news = (
            f"{key}:{'over' if report.over else report.partials}" if report.over or report.partials else None
        )
        return [{"message": report.message, "fraction": report.fraction, "news": news}]

    def get_result(self, key: str, job: str) -> Any:
        return key if flask.g.get("order_over") else self.UNDEFINED

    def get_updated_props(self, key: str) -> dict[str, Any]:
        return {}

    def job_running(self, job: str) -> bool:
        """Always true: `get_result` ends the polling."""
        return True

    def terminate_job(self, job: str) -> None:
        """Nothing: a page that stops following an order does not withdraw it."""
