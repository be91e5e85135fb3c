"""How many new centers fall inside the headline's 95% range, and inside the paper's plug-in range."""

import numpy as np
from scipy.special import ndtr

from centerwise.models.cox import risk_sets
from centerwise.models.frailty import FrailtyModel
from centerwise.posterior.predictive import CorrelatedPosterior
from centerwise.progress import in_threads
from centerwise.simulation.generator import generate
from centerwise.simulation.specification import Design
from centerwise.values import Z95

TRIALS = 500

# Center sizes (None for the paper's 35), share in the poor group, both variances, their correlation.
SETTINGS = [
    (None, 0.84, 0.095, 0.016, 0),
    (None, 0.50, 0.08, 0.04, 0),
    (None, 0.50, 0.08, 0.08, 0),
    (None, 0.16, 0.08, 0.08, 0.6),
    (None, 0.84, 0.25, 0.16, -0.8),
    (None, 0.84, 0.15, 0.08, -0.9),
    ((20,) * 20, 0.60, 0.08, 0.16, 0),
    ((120,) * 5, 0.50, 0.08, 0.08, 0),
]


def shares_covered(design, seed):
    """The true share of new centers within one trial's headline range, and within its plug-in range."""
    trial = generate(design, seed)
    model = FrailtyModel(risk_sets(trial.time, trial.event)[0], trial.center, trial.x, ["x"], [0])
    fit = model.mode()
    headline = np.log(CorrelatedPosterior(model).predictive().new_center().ratio().interval)
    plug_in = fit.log_hr[0] + np.array([-Z95, Z95]) * fit.index_variance[0] ** 0.5
    return np.diff(ndtr((np.array([headline, plug_in]) - design.log_hr) / design.index_variance**0.5))[:, 0]


def run():
    for sizes, share, center, index, correlation in SETTINGS:
        design = Design(
            share_poor=share, center_variance=center, index_variance=index, correlation=correlation,
            **({"center_sizes": sizes} if sizes else {}),
        )  # fmt: skip
        shares = np.array(list(in_threads(lambda seed, d=design: shares_covered(d, seed), range(TRIALS))))
        (headline, plug_in), error = shares.mean(axis=0), shares[:, 0].std(ddof=1) / TRIALS**0.5
        print(
            f"{len(design.center_sizes)} centers, share {share}, variances {center} and {index}, correlation "
            f"{correlation}: headline {headline:.1%} (± {error:.1%}), plug-in {plug_in:.1%}  "
            f"goal 92%: {'met' if headline >= 0.92 else 'MISSED'}",
            flush=True,
        )
