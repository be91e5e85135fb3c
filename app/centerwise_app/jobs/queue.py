"""The huey queues, and the board in huey's storage on which jobs are followed.

A user has one slot for each job of each study. The web server writes the slot's `Order`, so a newer
request replaces the older by overwriting it, and cancels by deleting it. The worker writes a `Report`
under the order's own id, so the two never write the same entry.
"""

import secrets
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from huey import Huey, RedisHuey
from huey.constants import EmptyData
from huey.serializer import JSONSerializer
from huey.storage import SqliteStorage
from pydantic import BaseModel, Field
from redis import ConnectionPool, RedisError

from centerwise.formatting import counted
from centerwise_app.errors import RefusedError
from centerwise_app.settings import Settings
from centerwise_app.stamps import Stamp, is_later
from centerwise_app.store.files import digest, private_folder

if TYPE_CHECKING:  # The supervisor, which imports this, has no use for the engine.
    from centerwise_app.jobs.job import Job
    from centerwise_app.store.study import Study

Lane = Literal["short", "long"]
LANES: tuple[Lane, ...] = ("short", "long")
SILENT_TOO_LONG = 10.0
FORGOTTEN_AFTER = 900.0
WORKER_LOST = "The worker stopped before it had finished. Your study is safe."
QUEUE_LOST = "The job queue lost this request, as it does when the server restarts. Your study is safe."
NO_WORKER = "No worker is running, so nothing can be computed. Your study is safe. Tell your administrator."


class Order(BaseModel):
    """What a worker is asked to do. It holds no rows."""

    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    placed: float = Field(default_factory=time.time)
    user: str
    study: str
    job: str
    lane: Lane
    key: str
    specification: str
    request: str
    stamp: Stamp | None

    @property
    def slot(self) -> str:
        """Its entry on the board."""
        return slot_of(self.user, self.study, self.job)


class Report(BaseModel):
    """A whole snapshot of an order's progress. `partials` counts the unfinished results saved so far."""

    state: Literal["waiting", "running", "done", "failed"]
    message: str = ""
    fraction: float = 0.0
    partials: int = 0
    may_pass: bool = True
    supervisor: str = ""
    pid: int = 0
    started: float = 0.0
    written: float = Field(default_factory=time.time)

    @property
    def over(self) -> bool:
        """Whether nothing more will happen."""
        return self.state in ("done", "failed")


class Heartbeat(BaseModel):
    """A supervisor's sign of life."""

    lanes: tuple[Lane, ...]
    written: float = Field(default_factory=time.time)


@dataclass(frozen=True)
class Board:
    """Everything on the board at one moment."""

    orders: list[Order]
    reports: dict[str, Report]
    heartbeats: dict[str, Heartbeat]

    def unfinished(self) -> list[Order]:
        """The orders that wait or run."""
        return [
            order for order in self.orders if order.id not in self.reports or not self.reports[order.id].over
        ]


Entry = TypeVar("Entry", bound=BaseModel)


def slot_of(user: str, study_id: str, job: str) -> str:
    """The name of a slot. No user can form another's."""
    return f"order:{study_id}:{job}:{digest(user)}"


def _silent(heartbeat: Heartbeat | None) -> bool:
    return heartbeat is None or time.time() - heartbeat.written > SILENT_TOO_LONG


class _ErasingStorage(SqliteStorage):
    """A failure's message can quote a cell, so deleted entries are overwritten."""

    def _create_connection(self) -> sqlite3.Connection:
        connection = super()._create_connection()
        connection.execute("pragma secure_delete=on")
        return connection


class Queue:
    """SQLite by default, Redis or Valkey when a URL is set. Only workers give `perform`."""

    def __init__(self, settings: Settings, perform: Callable[[Order], None] | None = None) -> None:
        self._settings = settings
        self.lanes = {lane: self._huey(lane) for lane in LANES}
        self._board = self._huey("board").storage

        def run(slot: str, order_id: str) -> None:
            order = self.order(slot)
            if perform and order and order.id == order_id:
                perform(order)

        self._enqueue = {lane: huey.task(name="run")(run) for lane, huey in self.lanes.items()}

    def _huey(self, name: str) -> Huey:
        options: dict[str, Any] = {
            "name": f"centerwise_{name}",
            "results": False,
            "serializer": JSONSerializer(),
        }
        if url := self._settings.queue_url:
            pool = ConnectionPool.from_url(url, socket_timeout=5, socket_connect_timeout=2)
            return RedisHuey(connection_pool=pool, **options)
        file = private_folder(self._settings.local) / "queue.sqlite"
        return Huey(storage_class=_ErasingStorage, filename=str(file), fsync=False, **options)

    def submit(self, job: "Job[Any]", study: "Study", request: Any) -> Order:
        """Queue the work in place of the slot's older order, unless that is the same work and under way."""
        specification, request_json = job.inputs(study, request)
        order = Order(
            user=study.user,
            study=study.id,
            job=job.name,
            lane=job.lane,
            key=job.key(study, request),
            specification=specification,
            request=request_json,
            stamp=study.stamp,
        )
        if (older := self.order(order.slot)) and is_later(older.stamp, order.stamp):
            return older
        if older and older.key == order.key and not self.report(older).over:
            order = older.model_copy(update={"stamp": order.stamp})
            self._put(order.slot, order)
            return order
        self._check_limits(order, [other for other in self.board().unfinished() if other.slot != order.slot])
        self._put(order.slot, order)
        try:
            self._enqueue[order.lane](order.slot, order.id)
        except Exception:
            self.cancel(order.slot)
            raise
        return order

    def _check_limits(self, order: Order, others: list[Order]) -> None:
        settings = self._settings
        own = [other for other in others if other.user == order.user]
        if (
            order.lane == "long"
            and sum(other.lane == "long" for other in own) >= settings.max_long_jobs_per_user
        ):
            running = counted(settings.max_long_jobs_per_user, "long computation")
            raise RefusedError(f"You already have {running} under way. Wait for one to end, or cancel it.")
        if len(own) >= settings.max_jobs_per_user:
            raise RefusedError(
                f"You already have {counted(len(own), 'computation')} under way. Try again shortly."
            )
        # Replaced orders stay in huey's queue until a worker discards them, so they are bounded too.
        if (
            sum(other.lane == order.lane for other in others) >= settings.max_jobs
            or self.lanes[order.lane].pending_count() >= 100 * settings.max_jobs
        ):
            raise RefusedError("The server is busy and its queue is full. Try again in a moment.")

    def order(self, slot: str) -> Order | None:
        """The latest order in a slot."""
        return self._get(slot, Order)

    def cancel(self, slot: str) -> None:
        """Withdraw an order. Its worker notices at its next report of progress."""
        self._board.delete_data(slot)

    def abandon(self, slot: str, stamp: Stamp | None) -> None:
        """Withdraw an order that is no longer needed, unless a later request placed it."""
        # The result that made it needless is on disk, and can be shown even if the queue is lost.
        with suppress(RedisError, sqlite3.Error):
            if (order := self.order(slot)) and not is_later(order.stamp, stamp):
                self.cancel(slot)

    def report(self, order: Order) -> Report:
        """How the order stands. One whose worker's machine has gone silent has failed."""
        report = self._get(f"report:{order.id}", Report) or Report(state="waiting")
        if report.state == "running" and _silent(self._get(f"heartbeat:{report.supervisor}", Heartbeat)):
            return Report(state="failed", message=WORKER_LOST)
        return report

    def place_in_line(self, order: Order) -> int:
        """1 for the next to start."""
        board = self.board()
        return sum(
            other.lane == order.lane and other.placed <= order.placed and other.id not in board.reports
            for other in board.orders
        )

    def stranded(self, order: Order) -> str | None:
        """Why a waiting order will never start, if it will not."""
        if time.time() - order.placed < SILENT_TOO_LONG:
            return None
        if all(_silent(beat) or order.lane not in beat.lanes for beat in self.board().heartbeats.values()):
            return NO_WORKER
        if not any(task.args[1] == order.id for task in self.lanes[order.lane].pending()):
            time.sleep(1)  # A worker may have taken it this instant.
            return QUEUE_LOST if self.report(order).state == "waiting" else None
        return None

    def publish(self, order_id: str, report: Report) -> None:
        """Replace an order's report."""
        self._put(f"report:{order_id}", report.model_copy(update={"written": time.time()}))

    def beat(self, supervisor: str, lanes: tuple[Lane, ...]) -> None:
        """Say that a supervisor and its workers are alive."""
        self._put(f"heartbeat:{supervisor}", Heartbeat(lanes=lanes))

    def board(self) -> Board:
        """Read every entry."""
        board = Board([], {}, {})
        for key, value in self._board.result_items().items():
            kind, _, name = (key if isinstance(key, str) else key.decode()).partition(":")
            if kind == "order":
                board.orders.append(Order.model_validate_json(value))
            elif kind == "report":
                board.reports[name] = Report.model_validate_json(value)
            else:
                board.heartbeats[name] = Heartbeat.model_validate_json(value)
        return board

    def sweep(self, exists: Callable[[str], bool]) -> None:
        """Clear away the orders of deleted studies, and entries that no one will read again."""
        board, now = self.board(), time.time()
        wanted = set()
        for order in board.orders:
            report = board.reports.get(order.id)
            if report and report.state == "running" and _silent(board.heartbeats.get(report.supervisor)):
                self.publish(order.id, Report(state="failed", message=WORKER_LOST))
            patience = FORGOTTEN_AFTER if report and report.state == "failed" else SILENT_TOO_LONG
            expired = report and report.over and now - report.written > patience
            if not exists(order.study) or (expired and self.order(order.slot) == order):
                self.cancel(order.slot)
            else:
                wanted.add(order.id)
        for order_id, report in board.reports.items():
            if order_id not in wanted and (report.over or _silent(board.heartbeats.get(report.supervisor))):
                self._board.delete_data(f"report:{order_id}")
        for name, heartbeat in board.heartbeats.items():
            if _silent(heartbeat):
                self._board.delete_data(f"heartbeat:{name}")
        if isinstance(self._board, SqliteStorage):
            self._board.sql("pragma wal_checkpoint(truncate)")

    def _get(self, key: str, kind: type[Entry]) -> Entry | None:
        value = self._board.peek_data(key)
        return None if value is EmptyData else kind.model_validate_json(value)

    def _put(self, key: str, entry: BaseModel) -> None:
        self._board.put_data(key, entry.model_dump_json().encode())
