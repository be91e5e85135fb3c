"""What a result looks like, apart from where it is shown.

The dashboard, the terminal, the HTML report and the spreadsheet export each render these same blocks,
so their words and numbers cannot differ. Every string is plain text, never markup.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

from centerwise.figures.theme import Figure

_FIGURE = re.compile(
    r"[<>≥≤]?\s?([-−+]?\d[\d,]{0,30}(?:\.\d+)?(?:e[-+]?\d\d?)?)%?(?:\s*(?:\(.*\)|to .*))?|–|"
)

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

    @property
    def numeric(self) -> list[bool]:
        """Which columns are set to the right: those after the first whose cells are mostly figures."""
        figures = (
            [not isinstance(cell, str) or bool(_FIGURE.fullmatch(cell)) for cell in row] for row in self.rows
        )
        counts = [*map(sum, zip(*figures, strict=True))] or [0] * len(self.columns)
        return [position > 0 and 2 * count > len(self.rows) for position, count in enumerate(counts)]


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


def cell_value(cell: str | int | Number) -> float | None:
    """The finite number that a cell holds. Text holds none."""
    if not isinstance(cell, Number):
        return None if isinstance(cell, str) else int(cell)
    return float(cell.value) if cell.value is not None and math.isfinite(cell.value) else None


def leading_number(text: str) -> float | None:
    """The figure with which a cell of text such as "1.2 (0.9 to 1.6)" begins."""
    figure = _FIGURE.fullmatch(text)
    return float(figure[1].replace("−", "-").replace(",", "")) if figure and figure[1] else None
