"""Sorting the flat keywords of the Python API, the command line and the dashboard's controls."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel


def stated(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None. The others keep their defaults."""
    return {name: value for name, value in options.items() if value is not None}


def take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Remove these names from the options, and return the `stated` ones among them."""
    return stated({name: options.pop(name, None) for name in names})


def several(value: Any) -> tuple[Any, ...]:
    """An option that takes a list, given a list or one item. Text and a specification are each one item."""
    one = isinstance(value, str | BaseModel) or not isinstance(value, Iterable)
    return (value,) if one else tuple(value)
