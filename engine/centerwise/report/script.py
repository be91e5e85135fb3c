"""The Python that reproduces a result. Users' text appears only inside quoted literals."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from centerwise.analysis.development import without_index
from centerwise.analysis.development_keywords import development_specification
from centerwise.analysis.parts import Part, narrowed
from centerwise.analysis.provenance import Origin
from centerwise.analysis.saved import chosen
from centerwise.analysis.specification import Specification
from centerwise.data.keywords import cohort_spec
from centerwise.data.specification import CohortSpec, Condition, Points
from centerwise.development.specification import DevelopmentSpec, ExternalSpec
from centerwise.errors import InputError
from centerwise.simulation.specification import SimulationSpec

Keywords = dict[str, Any]

WIDTH = 88
FUNCTIONS: dict[Part, str] = {
    "patients": "describe_patients",
    "groups": "compare_groups",
    "scan": "scan_cutpoints",
    "centers": "validate",
    "sensitivity": "check_sensitivity",
    "performance": "assess",
}
_OF_A_SCORE = ("constant", "cap", "name")
_FORM_OPTIONS = {"spline": "splines", "log": "logs", "fp1": "fp1", "fp2": "fp2", "aic": "best_form"}
_IMPORT = "import centerwise as cw"
_SHOW = """# cw.figures_of(...) gives a result's figures in the same way, as plotly Figures.
for result in {}:
    for name, frame in cw.tables_of(result).items():
        print(name, frame.to_string(index=False), "", sep="\\n")"""


def script(parts: Iterable[Part], specification: Specification, origin: Origin) -> str:
    """Each part's result ends up in a variable of its name."""
    parts, spec = tuple(parts), specification
    assert spec.cohort is not None
    lines = [_table(origin)]
    if indexed := [part for part in parts if part in FUNCTIONS]:
        lines += _index_calls(indexed, narrowed(spec, indexed))
    if "development" in parts:
        lines.append(_development_call(without_index(spec.cohort), spec.development))
    if "external" in parts and spec.external:
        lines.append(_external_call(spec.external, origin))
    return "\n\n".join((_IMPORT, *lines, _SHOW.format(f"[{', '.join(parts)}]"))) + "\n"


def risk_script(
    model: str | tuple[Specification, Origin], values: Mapping[str, Any], time: float, center: str | None
) -> str:
    """One patient's risk, from a model's file or from the study that it is developed on."""
    if isinstance(model, str):
        lines = [_call("model = cw.load_model", [literal(model)])]
    else:
        spec, origin = model
        assert spec.cohort is not None
        call = _development_call(without_index(spec.cohort), spec.development)
        lines = [_table(origin), call + "\nmodel = development.model"]
    patient = _call("patient = pd.DataFrame", [literal({name: [value] for name, value in values.items()}, 4)])
    risk = _call("risk = model.risk", ["patient", literal(time)], {"center": center} if center else {})
    return "\n\n".join(("import pandas as pd", _IMPORT, *lines, f"{patient}\n{risk}\nprint(risk)")) + "\n"


def simulation_script(spec: SimulationSpec) -> str:
    """A simulation study."""
    design = {"paper": True} if spec.paper else _changed(spec.design)
    call = _call("simulation = cw.simulate", [], design | {"replicates": spec.replicates, "seed": spec.seed})
    return "\n\n".join((_IMPORT, call, _SHOW.format("[simulation]"))) + "\n"


def literal(value: Any, indent: int = 0) -> str:
    """A Python literal, over several lines where it is long."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else ascii(value)
    if isinstance(value, Mapping):
        return _wrapped(
            "{", [f"{literal(k)}: {literal(v, indent + 4)}" for k, v in value.items()], "}", indent
        )
    if isinstance(value, list | tuple):
        items = [literal(item, indent + 4) for item in value]
        if all(isinstance(item, int | float) for item in value) and len(items) > 12:
            items = [", ".join(items[at : at + 12]) for at in range(0, len(items), 12)]
        return _wrapped("[", items, "]", indent)
    return _number(value) if isinstance(value, float) else repr(value)


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _wrapped(opening: str, items: list[str], closing: str, indent: int) -> str:
    line = opening + ", ".join(items) + closing
    if "\n" not in line and len(line) + (indent and indent + 16) <= WIDTH:
        return line
    return "".join(
        (opening, "\n", *(f"{' ' * (indent + 4)}{item},\n" for item in items), " " * indent, closing)
    )


def _call(head: str, arguments: list[str], keywords: Keywords | None = None) -> str:
    named = [f"{name}={literal(value, 4)}" for name, value in (keywords or {}).items()]
    return _wrapped(f"{head}(", arguments + named, ")", 0)


def _changed(spec: BaseModel, *, only: Iterable[str] | None = None, but: Iterable[str] = ()) -> Keywords:
    fields = spec.model_dump(mode="json", exclude_defaults=True, exclude=set(but))
    return fields if only is None else {name: fields[name] for name in only if name in fields}


def _table(origin: Origin) -> str:
    if origin.example and not origin.file:
        line = _call("table = cw.example", [literal(origin.example)]) + "  # simulated" * origin.simulated
    else:
        line = _call("table = cw.read", [literal(origin.file or "trial.csv")], _changed(origin.reading))
        line = "# Put the name of your file here.\n" * (not origin.file) + line
    if origin.coded_by:
        line += "\n" + _call("table = cw.code_centers", ["table", literal(origin.coded_by)])
    return line


def _builds(make: Callable[[], Any], wanted: Any) -> bool:
    """Keywords are written only where they build the very same specification: a value may hold "|" or "<"."""
    try:
        return bool(make() == wanted)
    except InputError:
        return False


def _whole(name: str, spec: Specification) -> str:
    return _call(f"{name} = cw.Specification", [], chosen(spec))


def _condition(condition: Condition) -> str:
    return f"{condition.column} {condition.operator} {' | '.join(condition.values)}"


def _cohort_keywords(cohort: CohortSpec) -> Keywords:
    keywords = _changed(cohort.outcome) | _changed(cohort, but=("outcome", "index", "filters", "recodes"))
    if index := cohort.index:
        terms = [
            f"{_number(term.points)} * {_condition(term.condition)}".removeprefix("1 * ")
            if isinstance(term, Points)
            else f"{_number(term.coefficient)} * {f'log({term.column})' if term.log else term.column}"
            for term in index.terms
        ]
        keywords |= {"score": terms} if terms else {"index": index.column}
        keywords |= _changed(index, only=("role", "higher_is_worse"))
        keywords |= {f"score_{name}": value for name, value in _changed(index, only=_OF_A_SCORE).items()}
    if cohort.filters:
        keywords["where"] = [_condition(condition) for condition in cohort.filters]
    for recode in cohort.recodes:
        if recode.to is None:
            keywords.setdefault("missing", {}).setdefault(recode.column, []).append(recode.value)
        else:
            keywords.setdefault("recode", {}).setdefault(recode.column, {})[recode.value] = recode.to
    return keywords


def _is_cohort(keywords: Keywords, cohort: CohortSpec) -> bool:
    def unordered(spec: CohortSpec) -> tuple[Any, ...]:
        return spec.model_copy(update={"recodes": ()}), set(spec.recodes)

    return _builds(lambda: unordered(cohort_spec(**keywords)), unordered(cohort))


def _index_calls(parts: list[Part], spec: Specification) -> list[str]:
    assert spec.cohort is not None
    study = _cohort_keywords(spec.cohort)
    # A data-driven cutpoint is corrected by the scan's settings, which `validate` has no keywords for.
    needs_scan = spec.groups.data_driven and _changed(spec.scan)
    if spec.score or needs_scan or not _is_cohort(study, spec.cohort):
        calls = (_call(f"{part} = cw.{FUNCTIONS[part]}", ["table", "specification"]) for part in parts)
        return [_whole("specification", spec), "\n".join(calls)]
    study |= _changed(spec.groups)
    ties = _changed(spec.centers, only=["ties"])
    own: dict[Part, Keywords] = {
        "patients": {},
        "groups": ties,
        "scan": ties | _changed(spec.scan) | {"seed": spec.scan.seed},
        "centers": _changed(spec.centers),
        "sensitivity": _changed(spec.centers),
        "performance": ties | _changed(spec.performance),
    }
    if len(parts) == 1:
        return [_call(f"{parts[0]} = cw.{FUNCTIONS[parts[0]]}", ["table"], study | own[parts[0]])]
    calls = (_call(f"{part} = cw.{FUNCTIONS[part]}", ["table", "**study"], own[part]) for part in parts)
    return [_call("study = dict", [], study), "\n".join(calls)]


def _development_keywords(spec: DevelopmentSpec) -> Keywords:
    lists = defaultdict(list)
    for predictor in spec.predictors:
        for option in filter(
            None, ("predictors", _FORM_OPTIONS.get(predictor.form), predictor.keep and "keep")
        ):
            lists[str(option)].append(predictor.column)
    keywords: Keywords = {
        **lists,
        "knots": {each.column: each.knots for each in spec.predictors if "knots" in _changed(each)},
        "references": {each.column: each.reference for each in spec.predictors if each.reference},
        "impute": spec.imputations,
    }
    for group in spec.components:
        keywords |= {"components": group.columns, "component_count": group.count}
    keywords = {name: value for name, value in keywords.items() if value}
    selection = _changed(spec.selection)
    if selection.get("direction") in ("backward", "forward", "stepwise"):
        said = ["criterion", *["direction"] * (spec.selection.direction == "backward")]
        selection = {"select": spec.selection.criterion} | _changed(spec.selection, but=said)
    rest = _changed(spec, but=("predictors", "components", "imputations", "selection", "validation"))
    resampling = {"bootstrap": spec.validation.bootstrap} | _changed(spec.validation) | {"seed": spec.seed}
    return keywords | rest | selection | resampling


def _development_call(cohort: CohortSpec, spec: DevelopmentSpec) -> str:
    patients, model = _cohort_keywords(cohort), _development_keywords(spec)
    if _is_cohort(patients, cohort) and _builds(
        lambda: development_specification(patients | model).development, spec
    ):
        return _call("development = cw.develop", ["table"], patients | model)
    plan = _whole("plan", Specification(cohort=cohort, development=spec))
    return f"{plan}\ndevelopment = cw.develop(table, plan)"


def _external_call(spec: ExternalSpec, origin: Origin) -> str:
    if origin.second_example and not origin.second_file:
        read = _call("second = cw.example", [literal(origin.second_example)])
    else:
        read = _call("second = cw.read", [literal(origin.second_file or "second.csv")])
    keywords = _cohort_keywords(spec.cohort)
    sources = {source.column: _changed(source, but=["column"]) for source in spec.sources}
    columns = {name: fields if len(fields) > 1 else fields["source"] for name, fields in sources.items()}
    if columns := {name: source for name, source in columns.items() if source != name}:
        keywords["columns"] = columns
    return f"{read}\n{_call('external = cw.validate_model', ['development.model', 'second'], keywords)}"
