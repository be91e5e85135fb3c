"""`centerwise simulate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from centerwise_app.cli.options import AsJson, option
from centerwise_app.cli.output import print_json, print_sections, progress_bar

_design = partial(option, panel="Your own design")
_trial = partial(option, panel="Copy the design of a trial")


def command(
    paper: Annotated[bool, typer.Option("--paper", help="The 21 settings of the paper's Table 4.")] = False,
    replicates: Annotated[int, option("N", "Trials for each setting (default 250).")] = 250,
    seed: Annotated[int, option("N", "The same seed gives the same result (default 1).")] = 1,
    workers: Annotated[int | None, typer.Option(metavar="N", min=1, max=256, help="Threads.")] = None,
    as_json: AsJson = False,
    center_sizes: Annotated[
        str | None, _design("SIZES", "Such as '120,85,10x40'. Default: the paper's.")
    ] = None,
    share_poor: Annotated[float | None, _design("SHARE", "Patients in the poor group (0.5).")] = None,
    hazard_ratio: Annotated[float | None, _design("RATIO", "Poor against good (2.09).")] = None,
    center_variance: Annotated[
        float | None, _design("VARIANCE", "Of the log baseline hazard (0.08).")
    ] = None,
    index_variance: Annotated[float | None, _design("VARIANCE", "Of the log hazard ratio (0.04).")] = None,
    correlation: Annotated[float | None, _design("RHO", "Between the two effects (0).")] = None,
    event_rate: Annotated[float | None, _design("RATE", "A year, in the good group (0.0969).")] = None,
    accrual: Annotated[float | None, _design("YEARS", "Over which patients enter (2.92).")] = None,
    follow_up: Annotated[float | None, _design("YEARS", "After the last has entered (6.68).")] = None,
    like: Annotated[
        Path | None, _trial("FILE", "Take sizes, groups, event rate and follow-up from it.")
    ] = None,
    time: Annotated[str | None, _trial("COLUMN", "Time to the event or to censoring.")] = None,
    event: Annotated[str | None, _trial("COLUMN", "Whether the event happened.")] = None,
    event_values: Annotated[
        list[str] | None, _trial("VALUE", "A value that is the event.", "--event-value")
    ] = None,
    unit: Annotated[
        str | None, _trial("UNIT", "Of the time: days, weeks, months or years.", "--unit")
    ] = None,
    center: Annotated[str | None, _trial("COLUMN", "Where the patient was treated.")] = None,
    index: Annotated[str | None, _trial("COLUMN", "The prognostic index.")] = None,
    cutpoint: Annotated[
        float | None, _trial("VALUE", "Where the poor group starts. Default: the median.")
    ] = None,
) -> None:
    """Simulate trials: the paper's study, or your own design.

    For your own, it says what heterogeneity between centers the design could detect.
    """
    from centerwise.analysis.simulation import simulate
    from centerwise.data.reading import read
    from centerwise.report.simulation import simulation_sections

    with progress_bar() as progress:
        result = simulate(
            read(like) if like else None,
            paper=paper,
            replicates=replicates,
            seed=seed,
            workers=workers,
            progress=progress,
            center_sizes=center_sizes,
            share_poor=share_poor,
            hazard_ratio=hazard_ratio,
            center_variance=center_variance,
            index_variance=index_variance,
            correlation=correlation,
            event_rate=event_rate,
            accrual=accrual,
            follow_up=follow_up,
            time=time,
            event=event,
            event_values=event_values,
            unit=unit,
            center=center,
            index=index,
            cutpoints=cutpoint,
        )
    if as_json:
        print_json(result.summary())
    else:
        print_sections(simulation_sections(result))
