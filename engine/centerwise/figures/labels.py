"""Users' names along an axis: shortened so that they still differ, and given room."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from centerwise.figures.theme import text


def short_labels(labels: Sequence[str], most: int) -> list[str]:
    """Each in at most `most` characters, but whole where two would then read the same."""
    shared = Counter(word for label in labels for word in set(label.split()))
    short = [label if len(label) <= most else _shortened(label.split(), shared, most) for label in labels]
    times = Counter(short)
    return [each if times[each] == 1 else label for each, label in zip(short, labels, strict=True)]


def _shortened(words: list[str], shared: Counter[str], most: int) -> str:
    """The words that most names share go first, such as “University Hospital”. The last one loses its middle."""
    kept, short = list(words), " ".join(words)
    for at in sorted(range(len(words)), key=lambda at: (shared[words[at]], at), reverse=True)[:-1]:
        if len(short) <= most:
            break
        kept[at] = ""
        short = "".join(" ".join(run).rstrip(",") if stays else "…" for stays, run in groupby(kept, bool))
    if len(short) > most:
        short = short.strip("…")
    end = most // 3
    return short if len(short) <= most else f"{short[: most - end - 1]}…{short[-end:]}"


def room_for(labels: Sequence[str], size: int = 13) -> int:
    """About how many pixels of margin the longest needs, at this font size."""
    widths = (
        sum(0.54 if letter.islower() or not letter.isalnum() else 0.68 for letter in each) for each in labels
    )
    return round(size * max(widths, default=0)) + 30


def named_ticks(positions: Sequence[float], labels: Sequence[str]) -> dict[str, Any]:
    """The options of an axis with a label at each position. The labels are escaped here."""
    return {"tickvals": list(positions), "ticktext": [text(label) for label in labels]}
