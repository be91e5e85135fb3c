"""What each column of a table seems to be, and which columns to suggest for each role."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from centerwise.data.checks import PATIENT_ID
from centerwise.data.columns import Columns
from centerwise.data.dates import looks_like_dates
from centerwise.data.events import MAX_EVENT_VALUES
from centerwise.data.problems import DataProblem
from centerwise.data.scores import measured
from centerwise.data.specification import CohortSpec, Unit
from centerwise.data.text import name_words
from centerwise.data.times import DAYS_IN
from centerwise.values import Result

Kind = Literal["number", "category", "date", "text", "empty"]

SAMPLE_ROWS = 3_000

_IDENTIFIERS = {
    "a name": r"^((first|last|given|family|full|middle|maiden|patient|pt) ?)?name$|surname|initials"
    r"|^(pre)?nom$|^(vor|nach)name$",
    "a date of birth": r"\bdob\b|birth ?(date|day|dt)|date (of )?birth|brthdt|geburtsdat|date (de )?naiss",
    "a personal number": r"\b(ssn|bsn|mrn|passport)\b|\b(nhs|cpr|chart|insurance) (no|nr|number)\b"
    r"|social security|medical record",
    "contact details": r"address|street|\bzip ?(code)?\b|post ?(al)? ?code|phone|\bfax\b|\be ?mail",
}
DIRECT_IDENTIFIERS = frozenset(_IDENTIFIERS)
"""What a column can reveal that points to a person without any key."""

# For each role, patterns of the words in a name, likeliest first.
_ROLES = {
    "time": (
        r"^(time|aval|t|days|weeks|months|years)$",
        r"(sur|surv|survival|fu|follow ?up|os|pfs|dfs|rfs|event) ?(time|days|weeks|months|years)|^time",
        r"time|follow ?up|duration|\b(days|weeks|months|tte|td)\b",
    ),
    "event": (
        r"^(event|status|cnsr|e)$",
        r"^(event|status)|died|dead|death|recur|relapse|(vital|survival|os|pfs|dfs|rfs) ?status|event$",
        r"status|outcome|cens|progress|fail",
    ),
    "center": (
        r"^(cent(er|re|ro)|zentrum|site ?(id)?|hospital|inst(itution)?|clinic)$",
        r"cent(er|re)\b|^cent(er|re)|^hosp|^site\b|^inst|^clinic\b|^trial ?id$|^cluster",
    ),
    "index": (r"score|index|^pi$|prognos", r"risk|^lp$|adverse"),
    "start": (r"random|^start|inclu|enrol|registr|baseline|^entry", r"diagnos|surgery|admi"),
    "end": (r"last|^end|^stop|^adt$|^exit|follow ?up", r"death|event|cens"),
}


class Profile(Result):
    """One column, judged from a sample of its rows.

    Attributes
    ----------
    distinct
        Within the sample.
    identifier
        What it seems to reveal about a patient, such as "a name", or empty.
    """

    name: str
    kind: Kind
    distinct: int
    missing: int
    identifier: str = ""


class Suggestions(Result):
    """Columns that look right for each role. They are for the user to confirm."""

    time: str | None = None
    start: str | None = None
    end: str | None = None
    event: str | None = None
    center: str | None = None
    index: str | None = None
    unit: Unit | None = None


def profile_table(table: pd.DataFrame) -> tuple[Profile, ...]:
    """A profile of each column. The cost hardly grows with the rows."""
    rows = np.unique(np.linspace(0, len(table) - 1, min(len(table), SAMPLE_ROWS)).astype(np.int64))
    sample = Columns(table.take(rows))
    missing = table.isna().sum().tolist()
    return tuple(_profile(sample, name, count) for name, count in zip(sample.names, missing, strict=True))


def suggest_columns(profiles: tuple[Profile, ...]) -> Suggestions:
    """Match the names and kinds of the columns to the roles. No column is suggested twice."""
    fits = {
        "event": lambda column: column.kind in ("number", "category") and column.distinct <= MAX_EVENT_VALUES,
        "time": lambda column: column.kind == "number",
        "center": lambda column: column.kind in ("number", "category", "text") and not column.identifier,
        "index": lambda column: column.kind in ("number", "category") and column.distinct > 1,
        "start": lambda column: column.kind == "date" and column.identifier != "a date of birth",
        "end": lambda column: column.kind == "date",
    }
    chosen: dict[str, str] = {}
    for role, is_fit in fits.items():
        free = [column.name for column in profiles if is_fit(column) and column.name not in chosen.values()]
        matches = (name for pattern in _ROLES[role] for name in free if re.search(pattern, _spaced(name)))
        if (name := next(matches, None)) is not None:
            chosen[role] = name
    unit = next((unit for unit in DAYS_IN if unit[:-1] in chosen.get("time", "").casefold()), None)
    return Suggestions(**chosen, unit=unit)


def names_an_outcome(name: str) -> bool:
    """Whether a column is named like a follow-up time or an event, and so is no baseline characteristic."""
    return any(re.search(pattern, _spaced(name)) for pattern in (*_ROLES["time"], *_ROLES["event"][:2]))


def column_problems(
    table: pd.DataFrame, spec: CohortSpec, profiles: tuple[Profile, ...]
) -> list[DataProblem]:
    """Stray text and likely missing codes in columns of numbers, which would stop any analysis of them."""
    columns = Columns(table, spec.recodes)
    settled = {
        columns.find(name)
        for name in (*spec.categorical, spec.center, spec.outcome.time, spec.outcome.event)
        if name is not None
    }
    problems = []
    for profile in profiles:
        if profile.kind == "number" and not profile.identifier and profile.name not in settled:
            try:
                measured(columns[profile.name], may_be_levels=True)
            except DataProblem as problem:
                problems.append(problem)
    return problems


def _profile(sample: Columns, name: str, missing: int) -> Profile:
    variable = sample[name]
    distinct, present = variable.distinct(), int((~variable.missing).sum())
    is_varied = distinct > max(20, 0.6 * present)
    levels = list(variable.levels or ())
    kind: Kind = "text" if is_varied else "category"
    if not present:
        kind = "empty" if missing >= len(variable.values) else "text"
    elif variable.looks_numeric:
        kind = "number"
    elif all(any(map(str.isdigit, level)) for level in levels[:1]) and looks_like_dates(levels[:20]):
        kind = "date"
    identifier = next(
        (what for what, pattern in _IDENTIFIERS.items() if re.search(pattern, _spaced(name))), ""
    )
    # These names mean other things too, such as pelvic inflammatory disease, unless no value repeats.
    is_serial = distinct == present > 20 and re.search(r"\b(p?id|obs)$", _spaced(name))
    if is_serial or PATIENT_ID.fullmatch(name):
        identifier = identifier or "a patient id"
    elif kind == "text" and present:
        identifier = identifier or "free text or an id"
    elif kind == "date":
        identifier = identifier or "exact dates"
    return Profile(name=name, kind=kind, distinct=distinct, missing=missing, identifier=identifier)


def _spaced(name: str) -> str:
    return " ".join(name_words(name))
