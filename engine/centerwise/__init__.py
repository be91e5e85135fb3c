"""Centerwise: does this prognostic index work at every center, and would it work at mine?

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "CenterwiseError": "errors",
    "InputError": "errors",
    "FitError": "errors",
    "read": "data.reading",
    "example": "data.examples",
    "Specification": "analysis.specification",
    "fit_frailty": "analysis.api",
    "validate": "analysis.api",
    "compare_groups": "analysis.api",
    "check_sensitivity": "analysis.api",
    "scan_cutpoints": "analysis.scan",
    "assess": "analysis.performance",
    "develop": "analysis.development",
    "validate_model": "analysis.external",
    "load_model": "development.model",
    "simulate": "analysis.simulation",
    "describe_patients": "analysis.patients",
    "code_centers": "analysis.center_coding",
    "load_specification": "analysis.saved",
    "write_report": "report.api",
    "figures_of": "report.api",
    "tables_of": "report.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'centerwise' has no attribute {name!r}")
    return getattr(import_module(f"centerwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
