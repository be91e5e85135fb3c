"""A page whose jobs do what is typed, so that tests can hold one open or make it fail."""

import errno
import os
import time

import dash_mantine_components as dmc
from dash import Input

from centerwise.errors import FitError
from centerwise.figures.theme import figure, line
from centerwise.progress import Progress, Update
from centerwise.report.blocks import Answer, Chart, Code, Number, Section, Table
from centerwise.values import Result
from centerwise_app import ui


class Echo(Result):
    text: str
    rows: int
    pid: int
    finished: bool = True


def act(study: ui.Study, request: str, progress: Progress) -> Echo:
    table = study.table()
    echo = Echo(text=request, rows=len(table), pid=os.getpid())
    if request == "refuse":
        raise FitError("Too few events.")
    if request == "crash":
        raise ValueError(f"could not convert {table.iloc[0, 0]}")
    if request == "fill the disk":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if request == "fill the memory":
        _ballast = b"x" * 2**30
        time.sleep(60)
    if request.startswith("hold"):
        partial, deadline = echo.model_copy(update={"finished": False}), time.monotonic() + 120
        while not (study.folder / "release").exists() and time.monotonic() < deadline:
            progress(Update(0.5, "Holding", partial))
            time.sleep(0.02)
    return echo


def present(name):
    def sections(echo):
        rising = figure([line([0, 1], [1, len(echo.text)], echo.text)])
        rows = tuple((f"{echo.text} {number}", Number(number, f"{number:,}")) for number in range(990, 1030))
        state = "Final" if echo.finished else "So far"
        answer = Answer(f"{state}: {echo.text}", (f"{echo.rows} rows", f"pid {echo.pid}"))
        technical = (
            Chart(f"{name}-folded", "Folded", "Drawn when opened.", rising),
            Table(f"{name}-long", "Long", ("ph.ecog", "Count"), rows),
            Code("Code", echo.text),
        )
        return [
            Section("", (answer, Chart(name, "Line", "It rises.", rising))),
            Section(f"Details of {name}", technical, technical=True),
        ]

    return sections


def panel(name, lane, **options):
    job = ui.job(name, lane=lane)(act)
    inputs = [Input(f"{name}-text", "value")]
    return ui.JobPanel(job, present(name), ask=lambda study, text: text, inputs=inputs, **options)


QUICK = panel("quick", "short")
SLOW = panel("slow", "long", button="Start", invitation="It takes a while.")


def layout(study):
    fields = [dmc.TextInput(id=f"{name}-text", label=name, value=text) for name, text in START.items()]
    return [ui.controls(ui.row(*fields)), QUICK.layout(), SLOW.layout()]


START = {"quick": "first", "slow": "hold"}
PAGE = ui.Page("data", "Rehearsal", "Jobs that do as they are told.", 10, layout, needs="upload")
