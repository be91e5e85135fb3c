"""The server's log and the audit log. Neither may hold a patient's value."""

import json
import logging
import os
import traceback
from datetime import UTC, datetime

from centerwise_app.settings import Settings

log = logging.getLogger("centerwise")


class _WithoutErrorText(logging.Formatter):
    """An exception's text can quote a cell, so only its type and its place in the code are written."""

    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and (error := record.exc_info[1]):
            frames = "".join(traceback.format_tb(error.__traceback__))
            record.exc_text = f"{frames}{type(error).__name__}"
        return super().format(record)


def configure_logging(settings: Settings) -> None:
    """Send warnings and errors to standard error."""
    handler = logging.StreamHandler()
    formatter = logging.Formatter if settings.log_error_text else _WithoutErrorText
    handler.setFormatter(formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def audit(settings: Settings, user: str, action: str, study: str = "", **details: object) -> None:
    """Record who did what. A study is named by its id, as its name could identify a patient."""
    if settings.demo:
        return
    entry = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "user": user, "action": action}
    line = json.dumps(entry | ({"study": study} if study else {}) | details) + "\n"
    try:
        with os.fdopen(
            os.open(settings.home / "audit.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "w"
        ) as file:
            file.write(line)
    except OSError:
        # On a full disk users must still be able to export and delete.
        log.error("The audit log could not be written: %s", line.strip())
