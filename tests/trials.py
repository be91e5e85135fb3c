"""Trials for tests: the shared ones prepared as R's reference prepared them, and seeded simulated ones."""

import numpy as np
import pandas as pd

from centerwise.models.cox import risk_sets
from centerwise.models.frailty import FrailtyModel
from tests.shared import shared_file


def _allard(raw):
    return (raw.NOTUM > 0) + raw.TUM3CM + raw.TLOCC + (raw.GLOCAL > 0)


def _stroke(raw):
    return raw.TD, raw.DIED, raw.HOSPNUM, raw.RCONSC != "F"


_PREPARED = {
    "lung": (
        "lung",
        lambda r: (r.time, r.status - 1, r.inst, (r["ph.ecog"] >= 2).where(r["ph.ecog"].notna())),
    ),
    "bladder0_tustat": ("bladder0", lambda r: (r.Surtime, r.Status, r.Center, r.Tustat)),
    "bladder0_chemo_adjusted": ("bladder0", lambda r: (r.Surtime, r.Status, r.Center, r.Chemo, r.Tustat)),
    "bladder_allard": ("bladder", lambda r: (r.surtime, r.status == 1, r.center, _allard(r) >= 1)),
    "ovarian_centres": ("ovarian_centres", lambda r: (r.timeT, r.statusT, r.trialID, r.trt)),
    "eortc": ("eortc", lambda r: (r.y, r.uncens, r.center, r.trt)),
    "ist_italy": ("ist", lambda r: _stroke(r[r.COUNTRY == "ITAL"])),
    "ist": ("ist", _stroke),
}
SHARED_TRIALS = list(_PREPARED)


def shared_trial(name):
    """Columns time, event, center, x and, where the reference adjusts for it, Tustat."""
    file, prepare = _PREPARED[name]
    columns = prepare(pd.read_csv(shared_file(f"data/{file}.csv")))
    table = pd.DataFrame(dict(zip(("time", "event", "center", "x", "Tustat"), columns, strict=False)))
    return table.dropna().astype(float).astype({"center": int, "event": int})


def simulated_trial(seed, patients=600, centers=15, share=0.5, deviations=(0.3, 0.25), log_hr=0.7):
    """A trial from the paper's model, with columns time, event, center and x."""
    rng = np.random.RandomState(seed)
    center, x = rng.randint(centers, size=patients), rng.binomial(1, share, patients)
    effects = rng.normal(0, deviations, (centers, 2))[center]
    onset = rng.exponential(size=patients) / (0.1 * np.exp(effects[:, 0] + (log_hr + effects[:, 1]) * x))
    end = rng.uniform(4, 10, patients)
    return pd.DataFrame(
        {"time": np.minimum(onset, end), "event": (onset <= end) * 1, "center": center, "x": x}
    )


def model_of(table, ties="efron", slopes=(0,), entry=None, strata=None):
    """The frailty model on every column after time, event and center."""
    names = [name for name in table.columns if name not in ("time", "event", "center")]
    sets, _ = risk_sets(table.time.to_numpy(float), table.event, ties=ties, entry=entry, strata=strata)
    center = np.unique(table.center, return_inverse=True)[1]
    return FrailtyModel(sets, center, table[names].to_numpy(float), names, slopes)
