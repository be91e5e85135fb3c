"""What can go wrong around an analysis, and how it is said."""

import errno
import sqlite3

from redis import RedisError

from centerwise.data.problems import DataProblem
from centerwise.errors import CenterwiseError
from centerwise_app.logs import log


class NotFoundError(CenterwiseError):
    """A study that does not exist and one that is someone else's look alike."""

    def __init__(self, message: str = "This study does not exist, or has not been shared with you.") -> None:
        super().__init__(message)


class RefusedError(CenterwiseError):
    """The user may not do this, or has reached a limit."""


def may_pass(error: BaseException) -> bool:
    """Whether the same request could succeed later, unlike one that the data cannot answer."""
    return isinstance(error, RefusedError) or not isinstance(error, CenterwiseError)


def explain(error: BaseException) -> str:
    """A sentence for the user about any error. Those that an administrator should see are logged."""
    if isinstance(error, DataProblem):
        return error.cause + (" Settle this on the Data page." if error.remedies else "")
    if isinstance(error, CenterwiseError):
        return str(error)
    log.error("Work failed", exc_info=error)
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or (
        getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    ):
        return (
            "The server's disk is full, so this could not be saved. Your earlier work is safe. "
            "Delete a study that you no longer need, or tell your administrator."
        )
    if isinstance(error, RedisError | sqlite3.Error):
        return "The job queue cannot be reached. Your study is safe. Try again, or tell your administrator."
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Your study is safe."
    return "Something went wrong in Centerwise itself. Your study is safe, and the server's log says where."
