"""The order of levels that nobody has declared. The first is the reference, and the last the highest.

A saved study does not record this order and relies on it, so a change here needs a migration.
"""

import re
from collections.abc import Sequence
from itertools import product

from centerwise.data.text import natural_key

_MIDDLE = "intermediate|medium|moderate|middle|mid|average|standard"
_SCALES = (
    ("very low", "low", "low intermediate|intermediate low", _MIDDLE, "high intermediate|intermediate high",
     "high", "very high"),
    ("very good|very favou?rable", "good|favou?rable", _MIDDLE, "poor|bad|adverse|unfavou?rable", "very poor"),
    ("none|no|absent|normal", "mild|slight", "moderate", "severe|marked", "very severe|critical"),
    ("small", _MIDDLE, "large"),
)  # fmt: skip
_CONTROL = re.compile(
    r"(placebo|control|sham|observation|untreated|none|no treatment|usual care|standard( of)? care|standard)"
    r"( arm| group)?"
)
_INTERVAL = re.compile(r"(<=?|≤|>=?|≥)?\s*(-?\d+(?:\.\d+)?)(?:\s*(?:-|–|to)\s*[<≤=]*\s*\d+(?:\.\d+)?)?\D*")


def level_order(labels: Sequence[str]) -> list[int]:
    """The positions of the labels: along a scale such as low to high, or else naturally, a control first."""
    natural = sorted(range(len(labels)), key=lambda position: natural_key(labels[position]))
    if len(labels) > 12:
        return natural
    split = [re.findall(r"[^\W_]+", label.casefold()) for label in labels]
    words = [" ".join(parts) for parts in split]
    # Words that every label has, as in "low risk of progression", say nothing of the order.
    telling = [
        " ".join(word for word in parts if word != "risk" and not all(word in other for other in split))
        for parts in split
    ]
    for scale, texts in product(_SCALES, (words, telling)):
        steps = [[step for step, names in enumerate(scale) if re.fullmatch(names, text)] for text in texts]
        if all(steps):
            return sorted(natural, key=steps.__getitem__)
    bounds = [found for label in labels if (found := _INTERVAL.fullmatch(label))]
    if len(bounds) == len(labels):
        starts = [(float(each[2]), {"<": -1, "≤": -1, ">": 1}.get((each[1] or " ")[0], 0)) for each in bounds]
        return sorted(natural, key=starts.__getitem__)
    return sorted(natural, key=lambda position: not _CONTROL.fullmatch(words[position]))
