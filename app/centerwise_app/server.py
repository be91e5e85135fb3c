"""The web server, gunicorn, with this machine's workers beside it."""

import os
import socket
import subprocess
import sys
from typing import Any
from urllib.parse import urlencode

from gunicorn.app.base import BaseApplication

from centerwise.errors import InputError
from centerwise_app.loading import loading
from centerwise_app.logs import configure_logging
from centerwise_app.settings import Settings
from centerwise_app.store.files import private_folder
from centerwise_app.upkeep import keep_purging, warm_up_soon

# Most are idle in a poll for a job's news.
THREADS = 32
# By then the first screen has been sent, and any compiling has fallen to a worker.
WARM_UP_AFTER = 3.0


class _Gunicorn(BaseApplication):
    def __init__(self, settings: Settings, options: dict[str, Any]) -> None:
        self._settings, self._options = settings, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Imported in each web process, so that the parent which forks them never runs a thread.
        with loading():
            from centerwise_app.application import create_application

            application = create_application(self._settings)
        warm_up_soon(self._settings, after=WARM_UP_AFTER)
        keep_purging(application.extensions["centerwise"].forget_deleted)
        return application


def _listen(settings: Settings) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port}: {reason}. "
            "Choose another with --host or --port."
        ) from None


def _link(settings: Settings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    base = settings.public_url or f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"
    return (
        base.rstrip("/")
        + "/"
        + (f"?{urlencode({'token': settings.access_token()})}" if settings.access == "token" else "")
    )


def serve(settings: Settings, open_browser: bool) -> None:
    """Serve until interrupted."""
    try:
        private_folder(settings.home)
        private_folder(settings.local)
        link = _link(settings)
    except OSError as error:
        raise InputError(
            f"Cannot write to {error.filename}: {error.strerror}. Set CENTERWISE_DATA_DIR."
        ) from None
    listener = _listen(settings)
    os.umask(0o077)
    configure_logging(settings)
    # The supervisor ends when this process does, even if this one is killed.
    command = [sys.executable, "-m", "centerwise_app.jobs.supervisor", str(os.getpid())]
    supervisor = subprocess.Popen(command, stdin=subprocess.PIPE, text=True)
    assert supervisor.stdin
    with supervisor.stdin as pipe:
        pipe.write(settings.model_dump_json())

    def announce(arbiter: Any) -> None:
        print(
            f"Centerwise is running. Open this link, and press Ctrl+C here to stop:\n\n  {link}\n", flush=True
        )
        if open_browser:
            subprocess.Popen([sys.executable, "-m", "webbrowser", "-t", link], stdout=subprocess.DEVNULL)

    def stop_workers(arbiter: Any) -> None:
        supervisor.terminate()
        supervisor.wait()

    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": settings.processes,
        "worker_class": "gthread",
        "threads": THREADS,
        "timeout": 120,
        # The default of 2 s is about a user's pause, so requests would race the closing of their connection.
        "keepalive": 75,
        "graceful_timeout": 2,
        "loglevel": "warning",
        "control_socket_disable": True,
        "when_ready": announce,
        "on_exit": stop_workers,
    }
    _Gunicorn(settings, options).run()
