"""A model written out in full: to be read, and to be pasted into a spreadsheet."""

from collections.abc import Callable, Mapping

import numpy as np

from centerwise.data.timeline import time_words
from centerwise.development.bedside import Outlook
from centerwise.development.model import Model
from centerwise.development.terms import Categorical, Component, Numeric, Term
from centerwise.formatting import plain

Indicator = Callable[[Categorical, int], str]


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'}{plain(abs(value))}" if value else ""


def _formulas(term: Term, symbols: Mapping[str, str], indicator: Indicator) -> list[str]:
    """A formula for each of the term's design columns, in the notation that all spreadsheets share."""
    if isinstance(term, Numeric):
        basis = (
            _spline(symbols[term.column], term.knots) if term.knots else _powers(symbols[term.column], term)
        )
        return [column + _signed(-center) for column, center in zip(basis, term.center, strict=True)]
    if isinstance(term, Categorical):
        return [indicator(term, level) + _signed(-center) for level, center in enumerate(term.center, 1)]
    if isinstance(term, Component):
        parts = zip(term.columns, term.means, term.weights, strict=True)
        return [
            "".join(
                f"{_signed(w) or '+0'}*({symbols[name]}{_signed(-mean)})" for name, mean, w in parts
            ).lstrip("+")
        ]
    left, right = (_formulas(side, symbols, indicator) for side in (term.left, term.right))
    return [f"({one})*({other})" for one in left for other in right]


def _powers(x: str, term: Numeric) -> list[str]:
    z = f"({x}{_signed(term.shift)})" if term.shift else x
    z = z if term.scale == 1 else f"({z}/{plain(term.scale)})"
    columns = [f"LN({z})" if p == 0 else z if p == 1 else f"{z}^({plain(p)})" for p in term.powers]
    if len(columns) == 2 and term.powers[0] == term.powers[1]:
        columns[1] = f"{columns[0]}*LN({z})"
    return columns


def _spline(x: str, knots: tuple[float, ...]) -> list[str]:
    *inner, before, last = knots

    def cube(knot: float) -> str:
        return f"MAX({x}{_signed(-knot)},0)^3"

    return [x] + [
        f"({cube(knot)}-{plain((last - knot) / (last - before))}*{cube(before)}"
        f"+{plain((before - knot) / (last - before))}*{cube(last)})/{plain((last - knots[0]) ** 2)}"
        for knot in inner
    ]


def _columns(model: Model, symbols: Mapping[str, str], indicator: Indicator) -> list[str]:
    return [formula for term in model.terms.terms for formula in _formulas(term, symbols, indicator)]


def written(model: Model) -> str:
    """The risk score in the predictors' names, one term a line, and how it gives a risk."""
    names = {each.name: each.name for each in model.predictors}
    columns = _columns(model, names, lambda term, level: f"[{term.column} is {term.levels[level]}]")

    def total(name: str, coefficients: np.ndarray, formulas: list[str]) -> str:
        lines = [f"  {_signed(b) or '+0'} * ({f})" for b, f in zip(coefficients, formulas, strict=True)]
        return "\n".join([f"{name} =", *(lines or ["  0"])])

    fixed, changing = np.split(model.event.coefficients, [len(columns)])
    parts, exponent = [total("score", fixed, columns)], "score"
    if model.log_time:
        parts.append(total("drift", changing, [columns[position] for position in model.log_time.positions]))
        exponent += f" + drift * LN(t/{plain(model.log_time.origin)})"
    if model.centers:
        exponent += " + center effect"
    if model.competing:
        parts.append(total("competing score", model.competing.coefficients, columns))
    if model.competing or model.log_time:
        parts.append(f"hazard(t) = baseline hazard(t) * EXP({exponent})")
        if model.competing:
            parts[-1] += "\ncompeting hazard(t) = its baseline hazard(t) * EXP(competing score)"
        parts[-1] += "\nrisk(t) = the sum up to t of hazard * probability of no event of any kind so far"
    else:
        parts.append(f"risk(t) = 1 - baseline survival(t) ^ EXP({exponent})")
    return "\n\n".join(parts)


class _Sheet:
    """Rows of cells, with a tab between cells as a spreadsheet expects of pasted text."""

    def __init__(self) -> None:
        self.rows: list[str] = []

    @property
    def next(self) -> int:
        return len(self.rows) + 1

    def add(self, label: str = "", *cells: str | float) -> int:
        """Append a row and return its number. The label may be anyone's text."""
        self.rows.append(
            "\t".join((_inert(label), *(c if isinstance(c, str) else f"{c:.12g}" for c in cells)))
        )
        return len(self.rows)


def _inert(text: str) -> str:
    """Text that stays one cell of text when it is pasted."""
    text = " ".join(text.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def spreadsheet(model: Model, outlook: Outlook) -> str:
    """Text to paste at cell A1, filled in for the outlook's patient, stratum and center.

    A category is typed as its level's number, so that no one's text becomes part of a formula.
    """
    sheet, cells = _Sheet(), {}
    sheet.add("Predictor", "Value")
    for each in model.predictors:
        value = outlook.values[each.name]
        if each.range:
            row = sheet.add(each.name, float(value))
        else:
            key = "; ".join(f"{number} for {level}" for number, level in enumerate(each.levels, 1))
            row = sheet.add(each.name, each.levels.index(str(value)) + 1, _inert(f"Type {key}"))
        cells[each.name] = f"B{row}"

    sheet.add()
    sheet.add("Term", "Value", "Coefficient", *(["Competing coefficient"] if model.competing else []))
    first = sheet.next
    columns = _columns(model, cells, lambda term, level: f"IF({cells[term.column]}={level + 1},1,0)")
    for j, formula in enumerate(columns):
        sheet.add(
            model.names[j], f"={formula}", *(c.coefficients[j] for c in (model.event, model.competing) if c)
        )
    last = sheet.next - 1

    def total(label: str, column: str) -> str:
        products = f"=SUMPRODUCT(B{first}:B{last},{column}{first}:{column}{last})"
        return f"B{sheet.add(label, products if columns else 0)}"

    sheet.add()
    score = total("Risk score", "C")
    competing = total("Competing score", "D") if model.competing else ""
    drift = ""
    if model.log_time:
        pairs = zip(model.log_time.positions, model.event.coefficients[len(columns) :], strict=True)
        products = "+".join(f"B{first + j}*({b:.12g})" for j, b in pairs)
        drift = f"B{sheet.add('Drift with log time', f'={products}')}"
    weight = multiplier = ""
    if model.centers:
        sheet.add()
        sheet.add(
            "A new center" if outlook.center is None else f"Center {outlook.center}",
            "Hazard multiplier",
            "Weight",
        )
        rows = [sheet.add("", m, w) for m, w in zip(*model.multipliers(outlook.center), strict=True)]
        multiplier, weight = f"*B{rows[0]}:B{rows[-1]}", f"C{rows[0]}:C{rows[-1]}*"

    def averaged(formula: str) -> str:
        return f"SUMPRODUCT({weight}{formula})" if weight else formula

    sheet.add()
    if model.strata:
        sheet.add(f"Baseline where {model.strata.name} is {model.strata.levels[outlook.stratum]}")
    baseline = model.event.baselines[outlook.stratum]
    survival = np.exp(-np.cumsum(baseline.hazard))
    shown = np.isin(model.times[: len(survival)], (*model.landmarks, outlook.time))
    if not (model.competing or model.log_time):
        sheet.add("Time", "Risk", "Baseline survival")
        for k in np.flatnonzero(shown):
            risk = averaged(f"C{sheet.next}^(EXP({score}){multiplier})")
            sheet.add(time_words(model.times[k], model.unit), f"=1-{risk}", survival[k])
        return "\n".join(sheet.rows)

    others = model.competing.baselines[outlook.stratum].hazard if model.competing else np.zeros(len(survival))
    sheet.add(
        "Time",
        "Risk",
        "Baseline survival",
        "Hazard in the interval",
        *(["Competing hazard"] if competing else []),
    )
    start = sheet.add("Start", 0, 1, 0, *([0] if competing else []))
    for k in np.flatnonzero(shown | (baseline.hazard + others > 0)):
        row = sheet.next
        exponent = f"{score}+{drift}*({baseline.log_time[k]:.12g})" if drift else score
        hazards = [f"={baseline.hazard[k]:.12g}*EXP({exponent})"]
        if competing:
            hazards.append(f"={others[k]:.12g}*EXP({competing})")
            own = f"D{row}{multiplier}"
            before = f"EXP(-SUM(D{start}:D{row - 1}){multiplier}-SUM(E{start}:E{row - 1}))"
            gained = averaged(f"{before}*(1-EXP(-{own}-E{row}))*{own}/({own}+E{row})")
            risk = f"=B{row - 1}+{gained}" if baseline.hazard[k] else f"=B{row - 1}"
        else:
            risk = f"=1-EXP(-SUM(D{start}:D{row}))"
        sheet.add(time_words(model.times[k], model.unit), risk, survival[k], *hazards)
    return "\n".join(sheet.rows)
