"""What a job panel should show, from the results that exist and the order that is under way."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from dash.development.base_component import Component

from centerwise_app.components.controls import empty_state, problem
from centerwise_app.jobs.job import Job, code_version
from centerwise_app.jobs.queue import Order, slot_of
from centerwise_app.services import services
from centerwise_app.store.study import Study

Phase = Literal["ready", "empty", "idle", "busy", "partial", "outdated", "stopped", "failed"]
Cause = Literal["settings", "run", "cancel", "news", "news of a cancel"]


@dataclass(frozen=True)
class Scene:
    """A panel's state. It shows the `notice`, or else the `result`, and follows the `order`."""

    phase: Phase
    message: str = ""
    notice: Component | None = None
    result: Path | None = None
    partials: int = 0
    order: Order | None = None


def decide(job: Job[Any], study: Study, request: Any, cause: Cause, invitation: str | None) -> Scene:
    """Place or withdraw an order if that is called for. Work with an `invitation` waits for its button."""
    queue, results = services().queue, study.results(job.name)
    key, slot = job.key(study, request), slot_of(study.user, study.id, job.name)
    automatic = invitation is None
    if cause == "cancel":
        queue.cancel(slot)
    if finished := results.find(key):
        results.mark_shown(finished)
        if automatic and cause == "settings":
            queue.abandon(slot, study.stamp)
        return Scene("ready", result=finished)

    wanted = cause == "run" or (automatic and cause == "settings")
    order = queue.submit(job, study, request) if wanted else queue.order(slot)
    earlier = None if automatic else results.latest(code_version())
    if order:
        report = queue.report(order)
        if order.key != key:
            if not (report.over or automatic):
                return Scene("busy", "Still working with the earlier settings.", result=earlier, order=order)
        elif report.state == "failed":
            return Scene(
                "failed" if report.may_pass or not automatic else "empty", notice=problem(report.message)
            )
        elif finished := results.find(key):
            return Scene("ready", result=finished)
        elif not report.over:
            partial = results.partial(order.id)
            if report.partials and partial.exists():
                return Scene("partial", result=partial, partials=report.partials, order=order)
            return Scene("busy", result=earlier, order=order)

    if earlier:
        return Scene("outdated", "Out of date: these results are for other settings.", result=earlier)
    if cause in ("cancel", "news of a cancel"):
        return Scene("stopped", notice=empty_state("Canceled", "Your settings are saved.", symbol="stop"))
    if automatic or (cause == "news" and not order):
        reason = "Another window asked for something newer, or the server restarted. Your study is safe."
        return Scene("stopped", notice=empty_state("Interrupted", reason, symbol="stop"))
    return Scene("idle", notice=empty_state("Not run yet", invitation or "", symbol="play"))
