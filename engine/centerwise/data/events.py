"""Which values of the event column are the event."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from centerwise.data.checks import check_missing_codes
from centerwise.data.cohort import CENSORED, COMPETING, EVENT
from centerwise.data.columns import Columns
from centerwise.data.problems import DataProblem, option, quoted, with_counts
from centerwise.data.specification import OutcomeSpec
from centerwise.data.text import name_words
from centerwise.data.variables import Variable

MAX_EVENT_VALUES = 30

_YES = {"1", "1.0", "yes", "y", "true", "t", "oui", "ja", "si", "sí"}
_NO = {"0", "0.0", "no", "n", "false", "f", "non", "nein", "nee"}
_HAPPENED = re.compile(
    r"event|dead|death|died|deceased|relapsed?|recurrence|recurred|progress(ed|ion)|fail(ed|ure)"
)
_DID_NOT = re.compile(r"censored|censor|alive|living|no (event|relapse|recurrence|progression)|event free")
_NAME_SAYS_CENSORED = re.compile(
    r"(?<!un)(?<!not )(?<!li)[cz]ens(?!us)|cnsr|alive|living|surviv(ed|or)|^surv(ival)?$"
    r"|free$|^no |^lost|ltfu"
)


@dataclass(frozen=True)
class EventCoding:
    """The values of an event column with their rows, and the reading proposed for them.

    `doubt` says why the proposal needs the user's word, and is empty where there is one reading only.
    """

    counts: dict[str, int]
    events: tuple[str, ...]
    doubt: str = ""


def propose_coding(columns: Columns, name: str) -> EventCoding:
    """The likeliest reading of an event column."""
    variable = columns[name]
    counts = _tally(variable)
    words = {label: " ".join(name_words(label)) if label[0].isalpha() else label for label in counts}
    yes = tuple(label for label in counts if words[label] in _YES)
    no = tuple(label for label in counts if words[label] in _NO)
    if variable.name.upper() == "CNSR" and all(label.isdigit() for label in counts):
        is_adam = columns.find("AVAL") or columns.find("PARAMCD")
        return EventCoding(
            counts, no, "" if is_adam else "In CDISC data, 0 is the event in a column of this name."
        )
    happened = tuple(label for label in counts if _HAPPENED.fullmatch(words[label]))
    did_not = tuple(label for label in counts if _DID_NOT.fullmatch(words[label]))
    if len(happened) <= 1 and len(happened) + len(did_not) == len(counts):
        return EventCoding(counts, happened)
    if _NAME_SAYS_CENSORED.search(" ".join(name_words(variable.name))):
        return EventCoding(counts, no, "Its name suggests that it marks patients without the event.")
    if len(yes) + len(no) == len(counts):
        return EventCoding(counts, yes)
    if list(counts) == ["1", "2"]:
        return EventCoding(counts, ("2",), "With 1 and 2, either can be the event.")
    likely = tuple(
        label
        for label in counts
        if _HAPPENED.match(words[label]) and not _DID_NOT.search(words[label]) and "free" not in words[label]
    )
    return EventCoding(counts, likely or yes, "These values can be read in more than one way.")


def event_status(columns: Columns, outcome: OutcomeSpec) -> tuple[NDArray[np.int8], bool]:
    """Each row's status, -1 where it is missing, and whether the column is plain 0 and 1.

    The whole column is read, so that a subgroup in which one value happens not to occur reads the same.
    """
    variable = columns[outcome.event]
    if variable.levels is None and not outcome.event_values and not outcome.competing_values:
        is_one = variable.values == 1
        is_plain = is_one.any() and (is_one | (variable.values == 0)).all() and not is_one.all()
        if is_plain and not _NAME_SAYS_CENSORED.search(" ".join(name_words(variable.name))):
            return is_one.astype(np.int8), True
    coding = propose_coding(columns, outcome.event)
    found = with_counts(coding.counts, coding.counts.values(), MAX_EVENT_VALUES)
    has = f"Column {quoted(variable.name)} has {found}."
    if not outcome.event_values and coding.doubt:
        raise DataProblem(
            f"{has} {coding.doubt}",
            f"Name the values that are the event with {option('event-value', 'event_values')}.",
        )
    status = np.where(variable.missing, -1, CENSORED).astype(np.int8)
    for code, values in (
        (EVENT, outcome.event_values or coding.events),
        (COMPETING, outcome.competing_values),
    ):
        for value in values:
            rows = variable.equals(value)
            if not rows.any():
                raise DataProblem(f"No row has the event value {quoted(value)}. {has}")
            if code == COMPETING and (status[rows] == EVENT).any():
                raise DataProblem(
                    f"The value {quoted(value)} cannot be both the event and a competing event."
                )
            status[rows] = code
    check_missing_codes(variable, among=status == CENSORED)
    return status, False


def _tally(variable: Variable) -> dict[str, int]:
    distinct = variable.distinct()
    if not 0 < distinct <= MAX_EVENT_VALUES:
        holds = f"has {distinct:,} different values" if distinct else "is empty"
        raise DataProblem(f"Column {quoted(variable.name)} {holds}, so it cannot say who had the event.")
    return variable.tally()


def coding_note(variable: Variable, status: NDArray[np.int8]) -> str:
    """Which values were read as what, with their rows."""
    factor = variable.factor()
    parts = []
    for code, meaning in ((EVENT, "the event"), (COMPETING, "a competing event"), (CENSORED, "censored")):
        counts = np.bincount(factor.codes[status == code], minlength=len(factor.labels))
        if labels := [factor.labels[level] for level in np.flatnonzero(counts)]:
            parts.append(f"{with_counts(labels, counts[counts > 0], MAX_EVENT_VALUES)} as {meaning}")
    return f"Column {quoted(variable.name)} was read with {'; '.join(parts)}."
