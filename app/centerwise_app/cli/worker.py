"""`centerwise worker`."""

from typing import Annotated

import typer

from centerwise.errors import InputError


def command(
    short: Annotated[int | None, typer.Option(help="Workers for short jobs.  [default: 2]")] = None,
    long: Annotated[int | None, typer.Option(help="Workers for long jobs.  [default: 2]")] = None,
) -> None:
    """Lend this machine to a dashboard that runs elsewhere."""
    from centerwise_app.jobs.supervisor import supervise
    from centerwise_app.settings import Settings

    settings = Settings.load(short_workers=short, long_workers=long)
    if not settings.queue_url:
        raise InputError("Set CENTERWISE_QUEUE_URL to the Redis or Valkey server that the dashboard uses.")
    print(f"Working on the studies in {settings.home}. Press Ctrl+C to stop.", flush=True)
    supervise(settings)
