"""Dates written as text, whose order of day and month is settled by the data or by the user."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.data.problems import DataProblem, Remedy, listed, option, quoted
from centerwise.data.specification import DateOrder, Recode
from centerwise.data.text import UNKNOWN_WORDS
from centerwise.data.variables import Variable

YEARS = (1900, 2200)
"""Real dates lie between these years. Databases write 1900-01-01 or 9999-12-31 for "no date"."""

_CLOCK = re.compile(r"[T :](\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?(?:Z| ?UTC|[-+]\d\d:?\d\d)?$")
_NAMED_MONTH = [f"{form} {year}" for year in ("%Y", "%y") for form in ("%d %b", "%d %B", "%b %d", "%B %d")]
_SETTLED_FORMS = ("%Y %m %d", *_NAMED_MONTH)
_FORMS: dict[DateOrder, tuple[str, ...]] = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
}


def looks_like_dates(texts: Sequence[str]) -> bool:
    """Whether most of some texts are dates in one order or the other."""
    return len(texts) > 0 and any(np.mean(~np.isnan(days)) > 0.5 for days in _readings(texts)[1].values())


def read_dates(
    variables: Sequence[Variable], order: DateOrder | None
) -> tuple[list[NDArray[np.float64]], list[str]]:
    """Columns of dates as days since 1970, all read in one order, and a note that names it.

    Times of day count only where every column has them.
    """
    variables = [variable.as_levels() for variable in variables]
    used = [np.flatnonzero(variable.counts()) for variable in variables]
    texts = [
        (variable.levels or ())[p]
        for variable, part in zip(variables, used, strict=True)
        for p in part.tolist()
    ]
    owners = np.repeat(np.arange(len(variables)), [len(part) for part in used])
    settled, readings = _readings(texts)
    is_blank = np.array([text.casefold() in UNKNOWN_WORDS for text in texts], dtype=bool)
    unread = {name: np.isnan(days) & ~is_blank for name, days in readings.items()}
    chosen = order or min(unread, key=lambda name: unread[name].sum())
    if unread[chosen].any():
        owner = owners[unread[chosen]][0]
        bad = np.flatnonzero(unread[chosen] & (owners == owner))
        as_read = f" in {chosen} order" if any(not other[bad].all() for other in unread.values()) else ""
        raise _unreadable(variables[owner].name, [texts[position] for position in bad], as_read)
    depends = np.isnan(settled) & ~is_blank
    differs = depends & (readings["day-first"] != readings["month-first"])
    if order is None and differs.any() and not any(part.any() for part in unread.values()):
        raise DataProblem(
            f"A date such as {quoted(texts[int(differs.argmax())])} can be read day first or month first, "
            "and no date in these columns settles it.",
            f"Set {option('date-order')} to day-first or month-first.",
            [Remedy(name.replace("-", " ").capitalize(), {"date_order": name}) for name in _FORMS],
        )
    clock = np.array([_time_of_day(text) for text in texts])
    has_clock = all(clock[owners == owner].any() for owner in range(len(variables)))
    is_valid_both_ways = ~(unread["day-first"] | unread["month-first"])
    columns = []
    for owner, (variable, part) in enumerate(zip(variables, used, strict=True)):
        own = owners == owner
        _check_half_converted(
            variable.name, settled[own], differs[own] & is_valid_both_ways[own], depends[own]
        )
        days = np.full(len(variable.levels or ()) + 1, np.nan)
        days[part] = readings[chosen][own] + has_clock * clock[own]
        columns.append(days[variable.positions])
    return columns, [f"Dates were read {chosen.replace('-', ' ')}."] if depends.any() else []


def _readings(texts: Sequence[str]) -> tuple[NDArray[np.float64], dict[DateOrder, NDArray[np.float64]]]:
    """The days of the texts that need no order, and of all texts under each order."""
    parts = (re.findall(r"\d+|[^\W\d]+", _CLOCK.sub("", text)) for text in texts)
    spaced = pd.Index(
        [re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", " ".join(part)) for part in parts], dtype=str
    )
    settled = _days(spaced, _SETTLED_FORMS, np.full(len(texts), np.nan))
    return settled, {order: _days(spaced, forms, settled.copy()) for order, forms in _FORMS.items()}


def _days(spaced: pd.Index, forms: Sequence[str], days: NDArray[np.float64]) -> NDArray[np.float64]:
    for form in forms:
        if (unread := np.isnan(days)).any():
            dates = pd.to_datetime(spaced[unread], format=form, errors="coerce")
            # pandas reads the word "now" in any format.
            is_real = (dates.year > YEARS[0]) & (dates.year < YEARS[1]) & spaced[unread].str.contains(" ")
            days[unread] = np.where(is_real, dates.to_numpy("datetime64[D]").astype(np.int64), np.nan)
    return days


def _time_of_day(text: str) -> float:
    if not (found := _CLOCK.search(text)):
        return 0.0
    hour = int(found[1]) % 12 + 12 * (found[4].lower() == "pm") if found[4] else int(found[1])
    return (hour * 3600 + int(found[2]) * 60 + float(found[3] or 0)) / 86400


def _check_half_converted(
    name: str, settled: NDArray[np.float64], either_way: NDArray[np.bool_], depends: NDArray[np.bool_]
) -> None:
    """A spreadsheet set to the other order swaps day and month where it can, and leaves the rest as text."""
    converted = pd.to_datetime(settled[~np.isnan(settled)], unit="D")
    if len(converted) >= 5 and converted.day.max() <= 12 and depends.any() and not either_way.any():
        raise DataProblem(
            f"Column {quoted(name)} mixes real dates, all in the first 12 days of a month, with dates left "
            "as text. A spreadsheet has probably swapped day and month in the real ones. Export them again."
        )


def _unreadable(name: str, texts: Sequence[str], as_read: str) -> DataProblem:
    recodes = tuple(Recode(column=name, value=text) for text in texts[:20])
    return DataProblem(
        f"Column {quoted(name)} should hold dates{as_read}, but has {listed(map(quoted, texts), 5)}.",
        f"Correct the file, or read a value as missing with {option('missing')}.",
        [Remedy("Read as missing", {"recodes": recodes})] if len(texts) <= 20 else [],
    )
