"""The parts of a page that show results: at once from the web process, or from the queue."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from centerwise.errors import CenterwiseError
from centerwise.report.blocks import Section
from centerwise_app.callbacks import STUDY_ID, callback, clientside_callback
from centerwise_app.components.blocks import draw
from centerwise_app.components.controls import empty_state, problem
from centerwise_app.errors import explain
from centerwise_app.jobs.job import Job, code_version
from centerwise_app.jobs.manager import handle_of
from centerwise_app.jobs.queue import Order, slot_of
from centerwise_app.services import open_study, services
from centerwise_app.store.files import digest
from centerwise_app.store.study import Study

Parts = Iterable[Section | Component]
Dependencies = Sequence[Input | State]
Phase = Literal["ready", "empty", "idle", "busy", "partial", "outdated", "stopped", "failed"]

POLL_PAUSE_MS = 10


class NotReady(CenterwiseError):
    """Raised by a panel's function when the user has yet to choose something. It is shown as an invitation."""

    def __init__(self, title: str, text: str = "", *actions: Component) -> None:
        super().__init__(title)
        self.state = empty_state(title, text, *actions)


def _instead(error: Exception) -> Component:
    return error.state if isinstance(error, NotReady) else problem(explain(error))


def _skeleton() -> Component:
    return html.Div(className="skeleton")


class LivePanel:
    """Shows `show(study, *inputs)`, for work that takes a few hundredths of a second."""

    def __init__(self, name: str, show: Callable[..., Parts], inputs: Dependencies = ()) -> None:
        self.id = name

        @callback(output=Output(name, "children"), inputs=[Input("study-id", "data"), list(inputs)])
        def refresh(study_id: str, values: Sequence[Any]) -> Any:
            try:
                return draw(show(open_study(study_id), *values), name)
            except Exception as error:
                return _instead(error)

    def layout(self) -> Component:
        """Where it stands on the page."""
        return html.Div(_skeleton(), id=self.id, className="panel-body")


@dataclass(frozen=True)
class _View:
    """What a job panel shows. `content` names the body, so that one already on the page is not sent again."""

    phase: Phase
    message: str = ""
    body: Any = no_update
    content: Any = no_update
    order: Order | None = None


class JobPanel:
    """Shows `present(result, *view)` for a job, and everything that comes before a result.

    Parameters
    ----------
    ask
        `ask(study, *inputs)` saves the controls with `study.update` and returns the job's request, if it has one.
    view
        Inputs that change how the result is shown, not the result.
    button
        The label of a button that starts the work. Without one, it starts whenever it is needed.
    invitation
        What stands in the result's place until the button is first pressed.

    Attributes
    ----------
    finished
        An input for other callbacks: true while a result that is up to date is on the page.
    """

    def __init__(
        self,
        job: Job[Any],
        present: Callable[..., Parts],
        *,
        ask: Callable[..., Any] = lambda study: None,
        inputs: Dependencies = (),
        view: Dependencies = (),
        button: str = "",
        invitation: str = "",
        name: str = "",
    ) -> None:
        self.id = name or job.name
        self._job, self._present, self._ask = job, present, ask
        self._button, self._invitation = button, invitation
        self.finished = Input(self._part("finished"), "data")
        self._declare(list(inputs), list(view))

    def _part(self, part: str) -> str:
        return f"{self.id}-{part}"

    def layout(self) -> Component:
        """Where it stands on the page."""
        part = self._part
        bar = [
            html.Span(id=part("message"), className="job-message", role="status"),
            html.Span("Starting", id=part("activity"), className="job-activity"),
            html.Progress(id=part("progress"), max=1, title="Progress"),
            dmc.Button("Cancel", id=part("cancel"), variant="default", size="xs", className="job-cancel"),
            dmc.Button(self._button or "Run again", id=part("run"), className="job-run"),
        ]
        stores = ("content", "handle", "status", "news", "followed", "finished")
        children = [
            html.Div(bar, className="job-bar"),
            html.Div(_skeleton(), id=part("body"), className="panel-body"),
            *(dcc.Store(id=part(store)) for store in stores),
        ]
        phase: dict[str, Any] = {"data-phase": "loading"}
        return html.Div(
            children, id=self.id, className="job manual" if self._button else "job automatic", **phase
        )

    def _declare(self, inputs: list[Input | State], view: list[Input | State]) -> None:
        part = self._part
        # The body has this one writer, which always reads the controls as they are now: a late answer
        # to an older request can prompt it, but can never be shown.
        callback(
            output=[
                Output(self.id, "data-phase"),
                Output(part("message"), "children"),
                Output(part("body"), "children"),
                *(Output(part(store), "data") for store in ("content", "handle", "finished")),
            ],
            inputs=[
                inputs,
                view,
                [
                    Input(part("news"), "data"),
                    Input(part("run"), "n_clicks"),
                    Input(part("cancel"), "n_clicks"),
                ],
                [STUDY_ID, State(part("content"), "data"), State(part("finished"), "data")],
            ],
        )(self._refresh)
        callback(
            Output(part("followed"), "data"),
            Input(part("handle"), "data"),
            background=True,
            progress=[Output(part("status"), "data")],
            interval=POLL_PAUSE_MS,
            prevent_initial_call=True,
        )(lambda handle: handle)
        clientside_callback(
            ClientsideFunction("centerwise", "showProgress"),
            Output(part("activity"), "children"),
            Output(part("progress"), "value"),
            Output(part("news"), "data"),
            Input(part("status"), "data"),
            State(part("news"), "data"),
            prevent_initial_call=True,
        )

    def _refresh(self, values: Sequence[Any], view: Sequence[Any], _: Any, held: Sequence[Any]) -> list[Any]:
        study_id, content, finished = held
        triggers = {prop.rpartition(".")[0].removeprefix(f"{self.id}-") for prop in ctx.triggered_prop_ids}
        try:
            study = open_study(study_id)
            # News must not save this tab's controls over what the user has since chosen in another.
            study.saving = triggers != {"news"}
            shown = self._decide(study, self._ask(study, *values), view, triggers, content)
        except Exception as error:
            phase: Phase = "empty" if isinstance(error, CenterwiseError) else "failed"
            shown = _View(phase, body=_instead(error), content=None)
            if not isinstance(error, NotReady) and "run" in triggers:
                shown = _View("failed", body=shown.body, content=None)
        handle = handle_of(shown.order) if shown.order and triggers != {"news"} else no_update
        now_finished = shown.content if shown.phase == "ready" else None
        changed = no_update if now_finished == finished else now_finished
        return [shown.phase, shown.message, shown.body, shown.content, handle, changed]

    def _decide(
        self, study: Study, request: Any, view: Sequence[Any], triggers: set[str], content: Any
    ) -> _View:
        job, results = self._job, study.results(self._job.name)
        key = job.key(study, request)
        slot = slot_of(study.user, study.id, job.name)

        def show(phase: Phase, path: Any, message: str = "", order: Order | None = None) -> _View | None:
            name = digest(
                f"{path.name}{order and phase == 'partial' and queue.report(order).partials}", repr(view)
            )
            if name == content:
                return _View(phase, message, content=name, order=order)
            result = job.load(path)
            return result and _View(phase, message, draw(self._present(result, *view), self.id), name, order)

        queue = services().queue
        if "cancel" in triggers:
            queue.cancel(slot)
        # The order is read before the result is sought, so that one which ends in between is not missed.
        order = queue.order(slot)
        report = order and queue.report(order)
        under_way = order if report and not report.over else None
        if (path := results.find(key)) and (ready := show("ready", path)):
            results.mark_shown(path)
            if under_way and under_way.key != key and not self._button:
                queue.cancel(slot)
            return ready
        if "run" in triggers or not (self._button or "cancel" in triggers or triggers == {"news"}):
            order = under_way = queue.submit(job, study, request)
        elif order and report and order.key == key and report.state == "failed":
            return _View("failed", body=problem(report.message), content=None)
        if (
            under_way
            and under_way.key == key
            and (partial := show("partial", results.partial(under_way.id), "", order))
        ):
            return partial
        earlier = results.latest(code_version()) if self._button else None
        if under_way and under_way.key != key and self._button:
            message = "Still working with the earlier settings."
            return (earlier and show("busy", earlier, message, order)) or _View("busy", message, order=order)
        if under_way and under_way.key == key:
            waiting = _View("busy", order=order) if content else _View("busy", body=_skeleton(), order=order)
            return (earlier and show("busy", earlier, "", order)) or waiting
        if earlier and (
            outdated := show("outdated", earlier, "Out of date: these results are for other settings.")
        ):
            return outdated
        if "cancel" in triggers or triggers == {"news"} and not self._button:
            return _View("stopped", body=empty_state("Stopped", "Nothing was changed."), content=None)
        return _View(
            "idle", body=empty_state("Ready when you are", self._invitation, symbol="play"), content=None
        )
