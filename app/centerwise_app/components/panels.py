"""The parts of a page that show results: at once from the web process, or from the queue."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from centerwise.errors import CenterwiseError
from centerwise.report.blocks import Section
from centerwise_app.callbacks import STUDY_ID, callback, clientside_callback, reload_page
from centerwise_app.components.blocks import draw
from centerwise_app.components.controls import empty_state, problem, skeleton
from centerwise_app.components.scenes import Cause, Scene, decide
from centerwise_app.errors import NotFoundError, explain, may_pass
from centerwise_app.jobs.job import Job
from centerwise_app.jobs.manager import handle_of
from centerwise_app.services import current_user, open_study, services
from centerwise_app.store.files import digest

Parts = Iterable[Section | Component]
Dependencies = Sequence[Input | State]

POLL_PAUSE_MS = 10


class NotReady(CenterwiseError):
    """Raised when the user has yet to choose something. A panel shows it as an invitation."""

    def __init__(self, title: str, text: str = "", *actions: Component) -> None:
        super().__init__(title)
        self.state = empty_state(title, text, *actions)


def _instead(error: Exception) -> Component:
    if isinstance(error, NotFoundError):
        reload_page()
    return error.state if isinstance(error, NotReady) else problem(explain(error))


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
        return html.Div(skeleton(), id=self.id, className="panel-body")


@dataclass
class _Seen:
    """What the browser last heard from a panel.

    Dash drops an answer when its callback has fired again meanwhile, and with it what fired it the first
    time. So what has happened is found by comparing with this, and not from the trigger.
    """

    runs: int = 0
    cancels: int = 0
    key: str | None = None
    content: str | None = None
    handle: str | None = None
    finished: str | None = None
    canceled: bool = False

    def cause(self, before: "_Seen", only_news: bool) -> Cause:
        if self.cancels > before.cancels:
            return "cancel"
        if self.runs > before.runs:
            return "run"
        if not only_news or self.key != before.key:
            return "settings"
        return "news of a cancel" if before.canceled else "news"


class JobPanel:
    """Shows `present(result, *view)` for a job, and everything that comes before a result.

    Parameters
    ----------
    ask
        `ask(study, *inputs)` saves the controls with `study.update` and returns the job's request, if any.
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
        stores = ("seen", "handle", "status", "news", "followed", "finished")
        children = [
            html.Div(bar, className="job-bar"),
            html.Div(skeleton(), id=part("body"), className="panel-body"),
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
                *(Output(part(store), "data") for store in ("seen", "handle", "finished")),
            ],
            inputs=[
                inputs,
                view,
                [
                    Input(part("news"), "data"),
                    Input(part("run"), "n_clicks"),
                    Input(part("cancel"), "n_clicks"),
                ],
                [STUDY_ID, State(part("seen"), "data")],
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

    def _refresh(
        self, values: Sequence[Any], view: Sequence[Any], signals: Sequence[Any], held: Sequence[Any]
    ) -> list[Any]:
        study_id, before = held[0], _Seen(**held[1] or {})
        now = _Seen(runs=signals[1] or 0, cancels=signals[2] or 0)
        only_news = set(ctx.triggered_prop_ids) == {f"{self._part('news')}.data"}
        try:
            study = open_study(study_id)
            # News must not save this tab's controls over what the user has since chosen in another.
            study.saving = not only_news
            request = self._ask(study, *values)
            now.key = self._job.key(study, request)
            invitation = self._invitation if self._button else None
            cause = now.cause(before, only_news)
            now.canceled = cause in ("cancel", "news of a cancel")
            scene = decide(self._job, study, request, cause, invitation)
            body, now.content = self._body(scene, view, before.content)
        except Exception as error:
            scene, body = Scene("failed" if may_pass(error) else "empty"), _instead(error)
        now.handle = handle_of(scene.order) if scene.order else None
        now.finished = now.content if scene.phase == "ready" else None
        handle = now.handle if now.handle not in (None, before.handle) else no_update
        finished = no_update if now.finished == before.finished else now.finished
        return [scene.phase, scene.message, body, asdict(now), handle, finished]

    def _body(self, scene: Scene, view: Sequence[Any], content: str | None) -> tuple[Any, str | None]:
        """The body and a name for it, by which one that is already on the page is not sent again."""
        if scene.notice is not None:
            return scene.notice, None
        if path := scene.result:
            name = digest(self.id, current_user(), str(path), str(scene.partials), repr(view))
            if name == content:
                return no_update, name

            def paint() -> list[Component] | None:
                result = self._job.load(path)
                return None if result is None else draw(self._present(result, *view), self.id)

            drawn = paint() if scene.partials else services().drawings.get(path, name, paint)
            if drawn is not None:
                return drawn, name
        # Whatever result is on the page stays, faded, until there is a newer one.
        return (no_update, content) if content else (skeleton(), None)
