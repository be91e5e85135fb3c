"""Results and progress in a terminal. Users' text is never read as markup or as a terminal's commands."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.text import Text

    from centerwise.progress import Progress
    from centerwise.report.blocks import Answer, Block, Section, Table

_COLORS = {"good": "green", "caution": "yellow", "bad": "red", "neutral": ""}
PIPED_WIDTH = 160


def printable(text: str) -> str:
    """Text without control characters."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "�", text)


def print_sections(sections: Iterable["Section"], technical: bool = True) -> None:
    """Print every block but the charts."""
    from rich.console import Console
    from rich.text import Text

    console = Console()
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    for section in sections:
        parts = [part for block in section.blocks for part in _parts(block, section.title)]
        if parts and (technical or not section.technical):
            for part in ([_text(section.title, "bold underline")] if section.title else []) + parts:
                console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)
                console.print()


def print_json(value: Any) -> None:
    """Print results, or plain values that hold them. What is not a number becomes null."""
    from pydantic_core import to_json

    print(to_json(value, inf_nan_mode="null").decode())


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on standard error, if that is a terminal, which goes when the work is done."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        yield lambda update: bar.update(
            task, completed=update.fraction, description=printable(update.message)
        )


def _text(text: str, style: str = "") -> "Text":
    from rich.text import Text

    return Text(printable(text), style)


def _parts(block: "Block", heading: str) -> list["RenderableType"]:
    from centerwise.report.blocks import Answer, Code, Note, Table

    match block:
        case Answer():
            return _answer(block)
        case Note():
            return [_text(block.text, _COLORS[block.tone])]
        case Table():
            return [
                *([_text(block.title, "bold")] if block.title not in ("", heading) else []),
                _table(block),
                *([_text(block.note, "dim")] if block.note else []),
            ]
        case Code():
            return [_text(block.title, "bold"), _text(block.text)]
    return []


def _answer(answer: "Answer") -> list["RenderableType"]:
    from rich.table import Table

    stats = Table.grid(padding=(0, 2))
    for stat in answer.stats:
        stats.add_row(_text(stat.label), _text(stat.value, "bold"), _text(stat.note, "dim"))
    headline = _text(answer.headline, f"bold {_COLORS[answer.tone]}")
    return [headline, *map(_text, answer.details), *([stats] if answer.stats else [])]


def _table(block: "Table") -> "RenderableType":
    from rich import box
    from rich.table import Table

    from centerwise.report.blocks import cell_text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(block.columns):
        words = all(isinstance(row[position], str) for row in block.rows)
        table.add_column(_text(name), justify="left" if words else "right", overflow="fold")
    for row in block.rows:
        table.add_row(*(_text(cell_text(cell)) for cell in row))
    return table
