"""The data sets that ship with Centerwise. CREDITS.md gives the source and license of the real ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from centerwise.data.examples import simulated
from centerwise.errors import InputError


@dataclass(frozen=True)
class Example:
    """A data set and what to say about it."""

    key: str
    title: str
    description: str
    credit: str
    simulated: bool
    table: Callable[[], pd.DataFrame]


def _real(key: str, title: str, description: str, study: str) -> Example:
    credit = f"{study}. From the R package survival, LGPL 2 or later."
    return Example(
        key, title, description, credit, False, partial(pd.read_csv, Path(__file__).with_name(f"{key}.csv"))
    )


EXAMPLES = {
    entry.key: entry
    for entry in (
        Example(
            "bladder",
            "Simulated bladder cancer trial",
            "An index that travels: four adverse tumor characteristics in 2,501 patients at 63 centers.",
            "Simulated, after the design and estimates of Legrand et al.",
            True,
            simulated.bladder,
        ),
        Example(
            "uneven",
            "Simulated trial with an uneven index",
            "An index that does not travel: strong on average, yet it fails at some of the 30 centers.",
            "Simulated.",
            True,
            simulated.uneven,
        ),
        _real(
            "lung",
            "Advanced lung cancer",
            "Real data: ECOG performance status and survival in 228 patients at 18 institutions.",
            "North Central Cancer Treatment Group; Loprinzi et al., J Clin Oncol 1994",
        ),
        _real(
            "pbc",
            "Primary biliary cholangitis",
            "Real data for developing a model: 418 patients at one clinic, with missing values.",
            "Mayo Clinic, 1974-84; Therneau and Grambsch 2000",
        ),
        _real(
            "rotterdam",
            "Rotterdam breast cancer",
            "Real data for developing a model: 2,982 patients with primary breast cancer.",
            "Rotterdam tumour bank; Royston and Altman, BMC Med Res Methodol 2013",
        ),
        _real(
            "gbsg",
            "German breast cancer trial",
            "Real data for validating the Rotterdam model: 686 node-positive patients.",
            "German Breast Cancer Study Group, 1984-89; Royston and Altman 2013",
        ),
    )
}


def example(key: str) -> pd.DataFrame:
    """The table of an example: "bladder" or "uneven" (simulated); "lung", "pbc", "rotterdam" or "gbsg" (real)."""
    if key not in EXAMPLES:
        raise InputError(f"There is no example “{key}”. The examples are {', '.join(EXAMPLES)}.")
    return EXAMPLES[key].table()
