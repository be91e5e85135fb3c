"""Refusals that the user can settle with a choice, and the wording that they share."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from centerwise.errors import InputError
from centerwise.formatting import counted

LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Remedy:
    """One way to settle a problem. `changes` are fields of a CohortSpec or of its OutcomeSpec."""

    label: str
    changes: Mapping[str, Any]


class DataProblem(InputError):
    """Data that can be read in more than one way.

    The message is the cause and then the option to set. A page shows the cause and offers the remedies.
    """

    def __init__(self, cause: str, advice: str = "", remedies: Sequence[Remedy] = ()) -> None:
        super().__init__(f"{cause} {advice}".strip())
        self.cause = cause
        self.remedies = tuple(remedies)


def option(flag: str, keyword: str | None = None) -> str:
    """An option as the command line and Python each name it."""
    return f"--{flag} ({keyword or flag.replace('-', '_')}= in Python)"


def recode_option(column: str, value: str, to: str | None = None) -> str:
    """The option that reads a value as another, or as missing."""
    if to is None:
        return option(f"missing {shlex.quote(f'{column}={value}')}", "missing")
    return option(f"recode {shlex.quote(f'{column}={value}={to}')}", "recode")


def quoted(text: str) -> str:
    """A name or a cell within a sentence."""
    return f"“{text}”" if len(text) <= LONGEST_QUOTE else f"“{text[:LONGEST_QUOTE]}…”"


def listed(items: Iterable[str], most: int = 8) -> str:
    """For example "a, b and c", or "a, b and 5 more"."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def with_counts(labels: Iterable[str], counts: Iterable[int], most: int = 12) -> str:
    """For example "“0” (26 rows) and “1” (34 rows)"."""
    pairs = zip(labels, counts, strict=True)
    return listed((f"{quoted(label)} ({counted(int(count), 'row')})" for label, count in pairs), most)
