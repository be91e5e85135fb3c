"""Options that several commands share."""

import re
from typing import Annotated, Any

import typer

from centerwise.errors import InputError


def option(metavar: str | None, text: str, *flags: str, panel: str | None = None) -> Any:
    """An option, which `--help` lists under the heading `panel`."""
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


AsJson = Annotated[bool, option(None, "Print the numbers as one JSON object.", "--json", panel="Output")]
Details = Annotated[bool, option(None, "Print the technical tables too.", "--details", panel="Output")]
Ties = Annotated[str | None, option("METHOD", "efron (default) or breslow.")]
Levels = Annotated[
    list[str] | None, option("A,B|C", "The levels of a categorical index, lowest first. | joins two.")
]


def comma_list(texts: list[str] | None) -> tuple[str, ...]:
    """The names in an option that may be repeated, or hold several with commas between them."""
    return tuple(name.strip() for text in texts or () for name in text.split(",") if name.strip())


def parts_of(text: str, form: str) -> list[str]:
    """The parts of a text written as in "--recode COLUMN=VALUE=NEW". Only the VALUE may hold an equals sign."""
    if not (found := re.fullmatch("([^=]+)=(.+)" + "=([^=]+)" * (form.count("=") - 1), text)):
        raise InputError(f"“{text}” should be written as in {form}.")
    return [part.strip() for part in found.groups()]


def level_groups(levels: list[str] | None) -> list[list[str]]:
    """The groups that a `Levels` option names."""
    return [group.split("|") for group in comma_list(levels)]
