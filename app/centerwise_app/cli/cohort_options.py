"""The options that say how to read a file and make a cohort of it, for every command that takes one."""

import functools
import inspect
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from centerwise.errors import InputError
from centerwise_app.cli.options import comma_list, option, parts_of

if TYPE_CHECKING:
    import pandas as pd

Command = Callable[..., None]


def _panel(panel: str, *options: tuple[str, Any, str, str | None, str]) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind is bool else None,
            annotation=Annotated[kind, option(metavar, text, flag, panel=panel)],
        )
        for name, kind, flag, metavar, text in options
    ]


_ONE, _SEVERAL = str | None, list[str] | None

# fmt: off
_OUTCOME = _panel(
    "Outcome and center",
    ("time", _ONE, "--time", "COLUMN", "Time to the event or to censoring."),
    ("event", _ONE, "--event", "COLUMN", "Whether the event happened."),
    ("center", _ONE, "--center", "COLUMN", "Where the patient was treated."),
    ("event_values", _SEVERAL, "--event-value", "VALUE", "A value that is the event. Repeat for several."),
    ("competing_values", _SEVERAL, "--competing-value", "VALUE", "A value that is a competing event."),
    ("unit", _ONE, "--unit", "UNIT", "Of the time: days, weeks, months or years."),
    ("start", _ONE, "--start", "COLUMN", "With --end, two dates in place of --time."),
    ("end", _ONE, "--end", "COLUMN", "The date of the event or of last follow-up."),
    ("date_order", _ONE, "--date-order", "ORDER", "day-first or month-first."),
    ("entry", _ONE, "--entry", "COLUMN", "Delayed entry: when observation began."),
    ("censor_at", float | None, "--censor-at", "TIME", "End all follow-up at this time."),
    ("strata", _ONE, "--strata", "COLUMN", "A separate baseline hazard for each value."),
    ("code_centers", bool, "--code-centers", None, "Show centers as C01, C02, ... and not by name."),
)
_INDEX = _panel(
    "Index",
    ("index", _ONE, "--index", "COLUMN", "The prognostic index."),
    ("score", _SEVERAL, "--score", "TERM",
     "Build the index from terms: 'size > 3', '2 * grade = 2 | 3', '0.03 * age', '0.9 * log(bili)'."),
    ("score_constant", float | None, "--score-constant", "NUMBER", "Added to the score."),
    ("score_cap", float | None, "--score-cap", "NUMBER", "Higher scores count as this."),
    ("score_name", _ONE, "--score-name", "NAME", "What to call the score."),
    ("higher_is_better", bool, "--higher-is-better", None, "A higher index means a better outlook."),
    ("treatment", bool, "--treatment", None, "The column of --index is a treatment arm."),
    ("covariates", _SEVERAL, "--covariates", "A,B", "Columns to adjust for."),
)
_ROWS = _panel(
    "Rows and values",
    ("where", _SEVERAL, "--where", "CONDITION", "Keep rows such as 'age >= 65' or 'stage = T1 | T2'."),
    ("parameter", _ONE, "--parameter", "PARAMCD", "The endpoint to analyze in CDISC ADaM data."),
    ("missing", _SEVERAL, "--missing", "COLUMN=VALUE", "Read a value as missing: age=999."),
    ("recode", _SEVERAL, "--recode", "COLUMN=VALUE=NEW", "Read a value as another: 'crp=<5=2.5'."),
    ("categorical", _SEVERAL, "--categorical", "A,B", "Columns whose numbers are categories."),
    ("numeric", _SEVERAL, "--numeric", "A,B", "Columns with value labels to read as their numbers."),
    ("patient", _ONE, "--patient", "COLUMN", "The patient id, which must not repeat."),
    ("allow_repeated_ids", bool, "--allow-repeated-ids", None, "Rows with one id are different patients."),
    ("drop_negative_times", bool, "--drop-negative-times", None, "Leave out rows with a negative time."),
)
_READING = _panel(
    "Reading the file (found by itself unless given)",
    ("sheet", _ONE, "--sheet", "NAME", "The sheet of a workbook."),
    ("header_row", int | None, "--header-row", "N", "The row of column names, counted from 1."),
    ("separator", _ONE, "--separator", "CHARACTER", "Or comma, semicolon, tab, bar or space."),
    ("decimal", _ONE, "--decimal", "MARK", "The decimal mark: . or ,"),
    ("encoding", _ONE, "--encoding", "NAME", "Such as utf-8, cp1250 or cp1251."),
    ("text_columns", _SEVERAL, "--text-columns", "A,B", "Columns to keep exactly as written."),
)
# fmt: on
_FILE = inspect.Parameter(
    "file",
    inspect.Parameter.KEYWORD_ONLY,
    annotation=Annotated[Path, typer.Argument(help="A CSV, TSV, Excel, SPSS, Stata, SAS or Parquet file.")],
)
_COMMA_LISTS = ("covariates", "categorical", "numeric", "text_columns")


@dataclass(frozen=True)
class CohortOptions:
    """What the user typed. Nothing is read or checked until it is asked for."""

    file: Path
    reading: dict[str, Any]
    typed: dict[str, Any]

    def table(self) -> "pd.DataFrame":
        """Read the file."""
        from centerwise.data.reading import read

        return read(self.file, **self.reading)

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as the keywords of the Python API."""
        keywords = dict(self.typed)
        if keywords.pop("higher_is_better", False):
            keywords["higher_is_worse"] = False
        if keywords.pop("treatment", False):
            keywords["role"] = "treatment"
        for text in keywords.pop("missing", ()):
            column, value = parts_of(text, "--missing COLUMN=VALUE")
            keywords.setdefault("missing", {}).setdefault(column, []).append(value)
        for text in keywords.pop("recode", ()):
            column, value, new = parts_of(text, "--recode COLUMN=VALUE=NEW")
            keywords.setdefault("recode", {}).setdefault(column, {})[value] = new
        return keywords

    def require(self, roles: Sequence[str]) -> None:
        """Refuse a command that names no column for a role, and suggest those that the file seems to have."""
        stand_ins = {"time": ("start", "end"), "index": ("score",)}
        lacking = [role for role in roles if self.typed.keys().isdisjoint((role, *stand_ins.get(role, ())))]
        if not lacking:
            return
        from centerwise.data.problems import listed, quoted
        from centerwise.data.profiles import profile_table, suggest_columns

        table = self.table()
        likely = dict(suggest_columns(profile_table(table)))
        offered = [*stand_ins["time"], *lacking] if "time" in lacking and not likely["time"] else lacking
        guess = " ".join(f"--{role} {shlex.quote(likely[role])}" for role in offered if likely[role])
        raise InputError(
            f"Say which column is which with {listed(f'--{role}' for role in lacking)}. "
            f"The columns are {listed(map(quoted, table.columns), 30)}."
            + (f"\nPerhaps: {guess}" if guess else "")
        )


def with_cohort_options(*needed: str, index: bool = True) -> Callable[[Command], Command]:
    """Give a command the shared options. Its first parameter receives them as a CohortOptions.

    `needed` names the roles, beside the time and the event, that the command cannot do without.
    """
    shared = [*_OUTCOME, *(_INDEX if index else ()), *_ROWS]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(file: Path, **values: Any) -> None:
            reading, typed = (_given(values, parameters) for parameters in (_READING, shared))
            cohort = CohortOptions(file, reading, typed)
            cohort.require(("time", "event", *needed))
            command(cohort, **values)

        _, *own = inspect.signature(command, eval_str=True).parameters.values()
        parameters = [_FILE, *shared, *(each.replace(kind=each.KEYWORD_ONLY) for each in own), *_READING]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _given(values: dict[str, Any], parameters: list[inspect.Parameter]) -> dict[str, Any]:
    """Take some options out of `values`, and keep those that were typed."""
    taken = {each.name: values.pop(each.name) for each in parameters}
    return {
        name: comma_list(value) if name in _COMMA_LISTS else value
        for name, value in taken.items()
        if value is not None and value is not False
    }
