"""Real processes on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests

TOKEN = "a-token-for-the-tests"
PROXY_SECRET = "a-secret-for-the-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(*names):
    """The path of a program. Its absence skips a test on a laptop and fails it in CI."""
    path = os.pathsep.join((os.environ["PATH"], "/usr/sbin"))
    if found := next(filter(None, (shutil.which(name, path=path) for name in names if name)), None):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[-1]} is not installed")


def wait_until(condition, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return value


class Process:
    """A program that runs until the block ends, with its output in a file."""

    def __init__(self, command, log, port=None, env=None):
        self.command, self.log, self.port, self.env = command, log, port, env

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env)
        if self.port:
            wait_until(self._listening)
        return self

    def _listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def family(self):
        """The process and all that it started."""
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.process.pid)
            return [parent, *parent.children(recursive=True)]
        return []

    def stop(self):
        family = self.family() if self.process.poll() is None else []
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()


def environment(folder, rehearsal=False, **settings):
    """This process's environment with exactly these settings, and in a rehearsal the page made for tests."""
    settings = {"data_dir": folder / "data", "cache_dir": folder / "cache"} | settings
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CENTERWISE_")}
    if rehearsal:
        kept["PYTHONPATH"] = str(Path(__file__).parent / "rehearsal")
    return kept | {f"CENTERWISE_{name.upper()}": str(value) for name, value in settings.items()}


class Server(Process):
    """`centerwise serve`. Keywords are settings."""

    def __init__(self, folder, *options, **settings):
        small = {"web_processes": 1, "short_workers": 1, "long_workers": 1, "log_error_text": True}
        settings = {"port": free_port(), "token": TOKEN} | small | settings
        command = [sys.executable, "-m", "centerwise_app", "serve", *options]
        super().__init__(command, folder / "server.log", settings["port"], environment(folder, **settings))
        self.data = folder / "data"
        self.url = f"http://127.0.0.1:{self.port}"
        self.link = f"{self.url}/?token={TOKEN}"

    def start(self):
        super().start()
        assert requests.get(f"{self.url}/healthz", timeout=90).ok, self.log.read_text()
        return self


def redis_server(folder):
    """A Redis or Valkey server that saves nothing."""
    port = free_port()
    command = [
        program("valkey-server", "redis-server"),
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
    ]
    return Process([*command, "--dir", str(folder)], folder / "redis.log", port)
