"""Options that several commands share."""

from typing import Annotated, Any

import typer

from centerwise_app.cli.cohort_options import comma_list


def option(metavar: str, text: str, *flags: str) -> Any:
    """An option that takes a value."""
    return typer.Option(*flags, metavar=metavar, help=text)


AsJson = Annotated[bool, typer.Option("--json", help="Print the numbers as one JSON object.")]
Ties = Annotated[str | None, option("METHOD", "efron (default) or breslow.")]
Levels = Annotated[
    list[str] | None, option("A,B|C", "The levels of a categorical index, lowest first. | joins two.")
]


def level_groups(levels: list[str] | None) -> list[list[str]]:
    """The groups that a `Levels` option names."""
    return [group.split("|") for group in comma_list(levels)]


def print_json(value: Any) -> None:
    """Print results, or plain values that hold them. What is not a number becomes null."""
    from pydantic_core import to_json

    print(to_json(value, inf_nan_mode="null").decode())
