"""The simulation behind the default pooling: bias, false heterogeneity and coverage for a new center.

A normal index has a log hazard ratio that varies between centers, and so does the baseline hazard. Times
are exponential and censoring is uniform. Each center's true C and true observed over expected come from
numerical integration, not from the code under test.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from centerwise.data.cohort import Factor
from centerwise.performance.assessment import assess_score
from centerwise.performance.follow_up import FollowUp

HORIZON, CENSORING = 1.0, (0.5, 3.0)


@dataclass(frozen=True)
class Design:
    """`sizes` repeats over the centers. `slope_sd` and `baseline_sd` are the true heterogeneity."""

    centers: int = 50
    sizes: tuple[int, ...] = (12,)
    slope: float = 0.8
    slope_sd: float = 0.0
    baseline_sd: float = 0.0
    hazard: float = 0.5
    binary: bool = False

    def predicted(self, index):
        return -np.expm1(-self.hazard * HORIZON * np.exp(self.slope * index))

    def effects(self, rng, count):
        return rng.normal(0, self.baseline_sd, count), rng.normal(self.slope, self.slope_sd, count)

    def __str__(self):
        sizes = str(self.sizes[0]) if len(self.sizes) == 1 else f"{min(self.sizes)}-{max(self.sizes)}"
        index = "binary" if self.binary else "normal"
        return (
            f"{self.centers} x {sizes}, {index}, hazard {self.hazard}, "
            f"slope {self.slope} (SD {self.slope_sd}), baseline SD {self.baseline_sd}"
        )


UNEQUAL = (4, 6, 8, 12, 15, 20, 30, 50, 100, 200)
DESIGNS = (
    Design(),
    Design(hazard=0.12),
    Design(slope=1.5),
    Design(binary=True),
    Design(sizes=UNEQUAL),
    Design(slope_sd=0.2, baseline_sd=0.2),
    Design(slope_sd=0.4, baseline_sd=0.4),
    Design(slope_sd=0.4, baseline_sd=0.4, hazard=0.12),
    Design(slope_sd=0.4, baseline_sd=0.4, binary=True),
    Design(sizes=UNEQUAL, slope_sd=0.3, baseline_sd=0.3),
    Design(centers=30, sizes=(100,), slope_sd=0.3, baseline_sd=0.3),
    Design(centers=6, sizes=(200,), slope_sd=0.3, baseline_sd=0.3),
)


def trial(design, rng):
    """The follow-up, index and center of one simulated trial."""
    center = np.repeat(np.arange(design.centers), np.resize(design.sizes, design.centers))
    baseline, slope = design.effects(rng, design.centers)
    index = rng.binomial(1, 0.3, len(center)) if design.binary else rng.normal(size=len(center))
    onset = rng.exponential(size=len(center)) / (
        design.hazard * np.exp(baseline[center] + slope[center] * index)
    )
    end = rng.uniform(*CENSORING, len(center))
    centers = Factor(center, tuple(map(str, range(design.centers))))
    return FollowUp.of(np.minimum(onset, end), onset <= end), index.astype(float), centers


def true_values(design, baseline, slope):
    """C, calibration slope and observed over expected at a center of endless size."""
    if design.binary:
        index, mass = np.array([0.0, 1.0]), np.array([0.7, 0.3])
    else:
        index = np.linspace(-4.5, 4.5, 91)
        mass = np.exp(-(index**2) / 2) / np.exp(-(index**2) / 2).sum()
    rate = design.hazard * np.exp(baseline + slope * index)
    # A pair is comparable if its first event comes before the earlier of its two censoring times.
    ends = CENSORING[1] - np.ptp(CENSORING) * np.sqrt((np.arange(20) + 0.5) / 20)
    both = rate[:, None] + rate
    first = np.outer(mass * rate, mass) / both * (1 - np.exp(-both[..., None] * ends).mean(axis=2))
    c = (first * (1 + np.sign(index[:, None] - index)) / 2).sum() / first.sum()
    return c, slope / design.slope, mass @ -np.expm1(-rate * HORIZON) / (mass @ design.predicted(index))


@cache
def population(design):
    """The true values at 4,000 new centers: (centers, 3)."""
    if not design.slope_sd:
        return np.array([true_values(design, 0, design.slope)])
    axes = (
        np.linspace(-5, 5, 15) * design.baseline_sd,
        design.slope + np.linspace(-5, 5, 31) * design.slope_sd,
    )
    grid = [[true_values(design, baseline, slope) for slope in axes[1]] for baseline in axes[0]]
    return RegularGridInterpolator(axes, np.array(grid))(design.effects(np.random.default_rng(0), 4000))


def simulate(design, pooling, trials, seed=1):
    """For C, slope and ratio, means over trials: bias, tests that find heterogeneity, coverage and width."""
    rng, truth, rows = np.random.default_rng(seed), population(design), []
    # The ratio is pooled on the log scale, so its target is the geometric mean.
    target = (*truth[:, :2].mean(axis=0), np.exp(np.log(truth[:, 2]).mean()))
    for _ in range(trials):
        follow_up, index, center = trial(design, rng)
        result = assess_score(
            follow_up, index, HORIZON, center=center, risk=design.predicted(index), pooling=pooling
        )
        measures = (result.centers.concordance, result.centers.slope, result.centers.ratio)
        rows.append(
            [_judged(m.pooled, new, aim) for m, new, aim in zip(measures, truth.T, target, strict=True)]
        )
    keys = ("bias", "heterogeneous", "coverage", "width")
    means = zip(("C", "slope", "O/E"), np.mean(rows, axis=0), strict=True)
    return {name: dict(zip(keys, values, strict=True)) for name, values in means}


def _judged(pooled, new, target):
    low, high = pooled.prediction
    return pooled.estimate.value - target, pooled.p < 0.05, np.mean((low <= new) & (new <= high)), high - low


def run(trials=400):
    print(f"{trials} trials a row. Bias; trials with p < 0.05 for heterogeneity; new centers covered; width.")
    for design in DESIGNS:
        print(design, flush=True)
        for pooling in ("stabilized", "reml", "reml-untransformed"):
            cells = [
                f"{name} {m['bias']:+.3f} {m['heterogeneous']:4.0%} {m['coverage']:6.1%} {m['width']:.2f}"
                for name, m in simulate(design, pooling, trials).items()
            ]
            print(f"  {pooling:19}" + " | ".join(cells[:1] if pooling == "reml-untransformed" else cells))
