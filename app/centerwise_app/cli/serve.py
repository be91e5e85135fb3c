"""`centerwise serve`."""

import sys
from typing import Annotated

import typer


def command(
    host: Annotated[str | None, typer.Option(help="The address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.  [default: 8050]")] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Open to all, with examples only and no uploads.")
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open the link in a browser, if run from a terminal.")] = True,
) -> None:
    """Start the dashboard and its workers."""
    from centerwise_app.server import serve
    from centerwise_app.settings import Settings

    settings = Settings.load(host=host, port=port, access="demo" if demo else None)
    serve(settings, open_browser=browser and sys.stdout.isatty())
