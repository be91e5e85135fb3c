"""One simulated trial from its design."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from centerwise.simulation.specification import Design


class SimulatedTrial(NamedTuple):
    """One entry a patient. `x` is 1 in the poor group, and `effects` (centers, 2) are the true ones."""

    time: NDArray[np.float64]
    event: NDArray[np.int64]
    center: NDArray[np.int64]
    x: NDArray[np.int64]
    effects: NDArray[np.float64]

    def table(self) -> pd.DataFrame:
        """The columns time, event, center and x."""
        return pd.DataFrame({"time": self.time, "event": self.event, "center": self.center, "x": self.x})


def generate(design: Design, seed: int | np.random.SeedSequence) -> SimulatedTrial:
    """Exponential event times, censored at the end of the trial."""
    rng, patients = np.random.default_rng(seed), design.patients
    center = np.repeat(np.arange(len(design.center_sizes)), design.center_sizes)
    effects = rng.standard_normal((len(design.center_sizes), 2))
    effects[:, 1] = design.correlation * effects[:, 0] + np.sqrt(1 - design.correlation**2) * effects[:, 1]
    effects *= np.sqrt([design.center_variance, design.index_variance])
    x = (rng.permutation(patients) < round(design.share_poor * patients)).astype(np.int64)
    hazard = design.event_rate * np.exp(effects[center, 0] + (design.log_hr + effects[center, 1]) * x)
    onset = rng.standard_exponential(patients) / hazard
    end = design.follow_up + design.accrual * rng.random(patients)
    return SimulatedTrial(np.minimum(onset, end), (onset <= end).astype(np.int64), center, x, effects)
