"""What a result looks like, apart from where it is shown.

The dashboard, the terminal, the HTML report and the spreadsheet export each render these same blocks,
so their words and numbers cannot differ. Every string is plain text, never markup.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

from centerwise.figures.theme import Figure

Tone = Literal["good", "caution", "bad", "neutral"]


@dataclass(frozen=True)
class Stat:
    """A headline number."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Answer:
    """The result in plain words, which opens a page."""

    headline: str
    details: tuple[str, ...] = ()
    stats: tuple[Stat, ...] = ()
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Note:
    """A paragraph, or with another tone a warning."""

    text: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Chart:
    """A figure. `key` is unique on its page; one that is not `wide` shares a row with its neighbor."""

    key: str
    title: str
    how_to_read: str
    figure: Figure
    wide: bool = False


@dataclass(frozen=True)
class Number:
    """A table cell that reads as `text` and exports to a spreadsheet as `value`."""

    value: float | None
    text: str


@dataclass(frozen=True)
class Table:
    """A table. An `int` cell is a count."""

    key: str
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | int | Number, ...], ...]
    note: str = ""


@dataclass(frozen=True)
class Code:
    """Text in a fixed-width font, to be copied: an equation or a script."""

    title: str
    text: str


Block = Answer | Note | Chart | Table | Code
Kind = TypeVar("Kind", bound=Block)


@dataclass(frozen=True)
class Section:
    """Blocks under a heading, which may be empty. A technical section starts folded in the dashboard."""

    title: str
    blocks: tuple[Block, ...]
    technical: bool = False


def blocks_of(sections: Iterable[Section], kind: type[Kind]) -> Iterator[Kind]:
    """The blocks of one kind."""
    return (block for section in sections for block in section.blocks if isinstance(block, kind))


def cell_text(cell: str | int | Number) -> str:
    """How a table cell reads."""
    if isinstance(cell, Number):
        return cell.text
    return cell if isinstance(cell, str) else f"{cell:,}"
