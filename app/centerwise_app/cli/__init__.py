"""The command line.

Each module here that defines `command` is a command of that name. All are imported for `--help`, so
each imports the engine inside its function.
"""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from centerwise import __version__
from centerwise.errors import CenterwiseError


def _print_version(asked: bool) -> None:
    if asked:
        print(f"centerwise {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Does this prognostic index work at every center, and would it work at mine?"""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with status 2 and a message."""
    # Typer's own tracebacks would print local variables, which hold patients.
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_options)
    for module in pkgutil.iter_modules(__path__):
        if command := getattr(import_module(f"{__name__}.{module.name}"), "command", None):
            app.command(module.name)(command)
    try:
        app(arguments, prog_name="centerwise")
    except CenterwiseError as error:
        from centerwise_app.cli.output import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
