"""Simulated trials with a numeric index."""

import numpy as np
import pandas as pd


def scored_trial(seed, patients, centers=10, *, log_hr=0.0, tied=False, confounded=False):
    """The hazard steps up by `log_hr` above an index of 0.5. If `confounded`, sicker centers score higher."""
    rng = np.random.default_rng(seed)
    center = rng.integers(centers, size=patients)
    baseline = rng.normal(0, 0.4, centers)[center] * confounded
    x = rng.normal(size=patients) + 1.5 * baseline
    onset = rng.exponential(size=patients) / (0.15 * np.exp(baseline + log_hr * (x > 0.5)))
    end = rng.uniform(3, 9, patients)
    index = x.round().clip(-2, 2) if tied else x
    return pd.DataFrame(
        {"time": np.minimum(onset, end), "event": (onset <= end) * 1, "center": center, "x": index}
    )
