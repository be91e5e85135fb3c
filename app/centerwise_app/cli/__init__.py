"""The command line.

Each module here that defines `command` is a command of that name. All are imported for `--help`, so
each imports the engine inside its function.
"""

import atexit
import gc
import io
import pkgutil
import re
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from centerwise import __version__
from centerwise.errors import CenterwiseError
from centerwise_app.cli.output import printable

_EXAMPLE = """\b
To start the dashboard:  centerwise serve
To test an index:        centerwise validate trial.csv --time days --event died \\
                           --center site --index score --cutpoints 2"""


class _Command(TyperCommand):
    """Lists options under their headings. Typer does so only through rich, which is slow to load."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        panels: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if record := parameter.get_help_record(ctx):
                panels.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(record)
        for title, records in panels.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"centerwise {__version__}")
        raise typer.Exit


def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version)
    ] = False,
) -> None:
    """Does this prognostic index work at every center, and would it work at mine?"""
    if context.invoked_subcommand not in ("serve", "worker"):
        # Looking for cycles among the objects of the libraries, as they load and at exit, takes a third of a run.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with status 2 and a message."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # A pipe in the system's code page may have no "≥".
    # Typer's own tracebacks would print local variables, which hold patients.
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(epilog=_EXAMPLE)(_options)
    for module in pkgutil.iter_modules(__path__):
        if command := getattr(import_module(f"{__name__}.{module.name}"), "command", None):
            app.command(module.name, cls=_Command)(command)
    try:
        app(arguments, prog_name="centerwise")
    except CenterwiseError as error:
        message = re.sub(r" \(\w+= in Python\)", "", str(error))
        print(f"Error: {printable(message)}", file=sys.stderr)
        sys.exit(2)
