"""What every command shares."""

import socket
import subprocess
import sys

import pytest

from centerwise.report.blocks import Answer, Section, Table
from centerwise_app.cli import main
from centerwise_app.cli.output import print_sections


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "centerwise_app", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "serve" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "dash", "numba", "pydantic"}


def test_users_text_is_printed_as_it_is(capsys):
    text = "[bold]x[/bold] :smile: [/oops]"
    print_sections([Section(text, (Answer(f"\x1b[2J{text}"), Table("t", "", (text,), ((text,),))))])
    printed = capsys.readouterr().out
    assert printed.count(text) == 4
    assert "\x1b" not in printed


def test_a_busy_port_and_a_worker_without_a_queue_are_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in (
            (["serve", "--port", str(taken.getsockname()[1])], "Choose another with --host or --port"),
            (["worker"], "Set CENTERWISE_QUEUE_URL"),
        ):
            with pytest.raises(SystemExit, match="2"):
                main(arguments)
            assert message in capsys.readouterr().err
