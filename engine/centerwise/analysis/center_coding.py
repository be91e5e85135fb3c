"""Taking the names of centers out of a table and its specification, before anything is exported.

`CohortSpec.code_centers` codes the center column. Names can also sit in other columns, in headers and in the
specification. Those are replaced here in the input, so that no result or figure ever sees one.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from centerwise.analysis.provenance import Origin
from centerwise.analysis.specification import Specification
from centerwise.data.centers import center_codes
from centerwise.data.columns import LABEL_NUMBERS, Columns
from centerwise.data.limits import MAX_CENTERS
from centerwise.data.scores import holds
from centerwise.data.specification import Condition, Recode
from centerwise.data.text import clean
from centerwise.data.variables import Variable
from centerwise.errors import InputError

SHORTEST_NAME = 3
"""A name with fewer letters, such as "A" or "12", is not looked for inside other text."""

_CATCH_ALLS = {"other", "others", "unknown", "none", "rest"}
"""A center may be called so, but the same word in another column does not mean that center."""

_COLUMN_FIELDS = {
    *("column", "columns", "time", "start", "end", "event", "entry", "center", "covariates", "strata"),
    *("patient", "categorical", "numeric", "risk", "compare", "treatment", "log_time", "interactions"),
}


class _Coder:
    """The codes of one table's centers, and the columns and headers that would give them away."""

    def __init__(self, table: pd.DataFrame, center: str) -> None:
        self.columns = Columns(table)
        self.center = self.columns.resolve(center)
        self._variable = self.columns[self.center].as_levels()
        self.labels = {self.center: center_codes(self._variable)}
        self.set_names(self.labels[self.center])
        for name in self.columns.names:
            if name != self.center and (labels := self._telling_values(name)):
                self.labels[name] = labels
        self.headers = {name: new for name in self.columns.names if (new := self.scrub(name)) != name}

    def set_names(self, codes: dict[str, str]) -> None:
        self._codes = {_words(name): code for name, code in codes.items() if _is_word(name) and name != code}
        self._longest = max(map(len, self._codes), default=0)

    def scrub(self, text: str) -> str:
        """Free text with each center's name replaced, whatever its case and the marks between its words."""
        words, at, done, parts = list(re.finditer(r"[^\W_]+", text)), 0, 0, []
        while at < len(words):
            for end in range(min(at + self._longest, len(words)), at, -1):
                if code := self._codes.get(tuple(word[0].casefold() for word in words[at:end])):
                    parts += [text[done : words[at].start()], code]
                    done, at = words[end - 1].end(), end - 1
                    break
            at += 1
        return "".join(parts) + text[done:]

    def _telling_values(self, name: str) -> dict[str, str]:
        """In a column that follows the center, the values of one center alone; in any, those with a name."""
        if self.columns.series(name).dtype.kind in "biufmM":
            return {}
        variable, centers = self.columns[name], self._variable.positions
        levels, codes = variable.levels or (), self.labels[self.center]
        if len(levels) > MAX_CENTERS:  # identifiers or free text, which no result shows
            return {}
        known = (variable.positions >= 0) & (centers >= 0)
        value, center = np.divmod(
            np.unique(variable.positions[known] * len(centers) + centers[known]), len(centers)
        )
        named = {level: new for level in levels if (new := self.scrub(level)) != level}
        if len(set(center)) == len(center) > len(codes) / 2:
            alone, names = np.bincount(value)[value] == 1, self._variable.levels or ()
            pairs = zip(value[alone], center[alone], strict=True)
            return named | {
                levels[at]: codes[names[own]] for at, own in pairs if levels[at] != codes[names[own]]
            }
        return named

    def table(self) -> pd.DataFrame:
        table = self.columns.table.rename(columns=str)
        for name, labels in self.labels.items():
            factor = self.columns[name].factor()
            new = [labels.get(label, label) for label in factor.labels]
            # Other columns keep their order of levels, and so their reference. The centers' would hint at names.
            order = sorted(new) if name == self.center else list(dict.fromkeys(new))
            column = pd.Categorical(np.array([*new, None], dtype=object)[factor.codes], order)
            table[name] = column.astype(object) if name == self.center else column
        numbers = table.attrs.get(LABEL_NUMBERS, {})
        table.attrs[LABEL_NUMBERS] = {
            self.scrub(name): numbers[name] for name in numbers.keys() - self.labels
        }
        return table.rename(columns=self.headers)


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in re.findall(r"[^\W_]+", text))


def _is_word(name: str) -> bool:
    return sum(letter.isalpha() for letter in name) >= SHORTEST_NAME and name.casefold() not in _CATCH_ALLS


def code_centers(table: pd.DataFrame, center: str) -> pd.DataFrame:
    """A copy of a table with codes for its centers, C01 the largest, in every column and header that names them."""
    return _Coder(table, center).table()


class _Translation:
    """A specification's values, as they read in the coded table."""

    def __init__(self, coder: _Coder, recodes: tuple[Recode, ...]) -> None:
        self.coder, self.recoded = coder, Columns(coder.columns.table, recodes)
        self.labels = {
            name: {label: labels.get(label) or coder.scrub(label) for label in self._levels(name).tally()}
            for name, labels in coder.labels.items()
        }
        # Merged centers are coded as the cohort codes them: by their size after merging.
        self.labels[coder.center] = center_codes(self._levels(coder.center))
        self.recodes = [recode for name in coder.labels for recode in self._recodes(name)]
        renamed = {recode["value"]: recode["to"] or "a center" for recode in self._recodes(coder.center)}
        names = {name: renamed.get(code, code) for name, code in coder.labels[coder.center].items()}
        coder.set_names(names | self.labels[coder.center])

    def _levels(self, name: str) -> Variable:
        return self.recoded[name].as_levels()

    def _recodes(self, name: str) -> list[dict[str, Any]]:
        before, after = self.coder.columns[name].factor(), self._levels(name).factor()
        recodes = []
        for old, new in np.unique(np.column_stack((before.codes, after.codes))[before.codes >= 0], axis=0):
            value = self.coder.labels[name].get(before.labels[old], before.labels[old])
            to = None if new < 0 else self.labels[name][after.labels[new]]
            recodes += [{"column": name, "value": value, "to": to}] * (to != value)
        return recodes

    def of(self, specification: Specification) -> Specification:
        fields = specification.model_dump(exclude={"external", "simulation"})
        cohort, find = fields["cohort"], self.coder.columns.find
        kept = [recode for recode in cohort["recodes"] if find(recode["column"]) not in self.labels]
        cohort |= {
            "recodes": kept + sorted(self.recodes, key=lambda each: each["to"] is not None),
            "code_centers": False,
        }
        index = cohort["index"] and cohort["index"]["column"]
        fields["groups"]["levels"] = self._values(index, fields["groups"]["levels"])
        return Specification(**self._walk(fields, ""), external=specification.external)

    def _values(self, column: str | None, values: Any) -> Any:
        labels = self.labels.get(self.coder.columns.find(column or "") or "", {})
        if isinstance(values, str):
            return next(
                (new for old, new in labels.items() if old.casefold() == clean(values).casefold()), values
            )
        return values and [self._values(column, value) for value in values]

    def _walk(self, part: Any, field: str) -> Any:
        if isinstance(part, str):
            own = self.coder.columns.find(part) if field in _COLUMN_FIELDS else None
            return (
                self.coder.headers.get(own, part)
                if own
                else self.coder.scrub(part)
                if field == "name"
                else part
            )
        if isinstance(part, list | tuple):
            return [self._walk(each, field) for each in part]
        if not isinstance(part, dict):
            return part
        if self.coder.columns.find(part.get("column") or "") in self.labels:
            levels = {
                key: self._values(part["column"], part[key]) for key in part.keys() & {"reference", "levels"}
            }
            part = self._condition(Condition(**part)) if "operator" in part else part | levels
        return {key: self._walk(value, key) for key, value in part.items()}

    def _condition(self, condition: Condition) -> dict[str, Any]:
        """By the codes that meet it, since "site < 10" means nothing among codes."""
        name, negative = self.recoded.resolve(condition.column), condition.operator == "!="
        factor = self._levels(name).factor()
        met = holds(self.recoded, condition, np.arange(len(factor.codes)))
        codes = {
            self.labels[name][factor.labels[at]] for at in np.unique(factor.codes[met == (not negative)])
        }
        if not codes:
            codes, negative = set(self.labels[name].values()), not negative
        return {"column": condition.column, "operator": "!=" if negative else "=", "values": sorted(codes)}


def without_names(
    table: pd.DataFrame, specification: Specification, origin: Origin
) -> tuple[pd.DataFrame, Specification, Origin]:
    """What an export may be made from. Where names are to be coded, it holds none outside the center column.

    The table and the specification come back as they are unless they name a center elsewhere. Then the table
    is `code_centers`' copy, and `Origin.coded_by` says so. The files' names are withheld either way.
    """
    cohort = specification.cohort
    if not (cohort and cohort.center and cohort.code_centers):
        return table, specification, origin
    coder = _Coder(table, cohort.center)
    translation = _Translation(coder, cohort.recodes)
    coded = translation.of(specification)
    sheet, texts = origin.reading.sheet, origin.reading.text_columns
    reading = {"sheet": sheet and coder.scrub(sheet), "text_columns": tuple(map(coder.scrub, texts))}
    changes = {"title": coder.scrub(origin.title), "file": "", "second_file": ""}
    origin = origin.model_copy(update=changes | {"reading": origin.reading.model_copy(update=reading)})
    if specification.external and coder.scrub(text := specification.external.model_dump_json()) != text:
        raise InputError(
            "The settings for the second file name a center, and cannot be coded. "
            "Take that name out of them, or leave out the validation on the second file."
        )
    plain = specification.model_copy(
        update={"cohort": cohort.model_copy(update={"code_centers": False}), "simulation": None}
    )
    if coded == plain and len(coder.labels) == 1 and not coder.headers:
        return table, specification, origin
    if coder.center in coder.headers:
        raise InputError(
            f"The column “{coder.center}” has a center's name in its own. Rename it in the file."
        )
    return coder.table(), coded, origin.model_copy(update={"coded_by": coder.center})
