"""The two simulated trials. No row is a real patient."""

import numpy as np
import pandas as pd


def _centers(rng: np.random.RandomState, patients: int, centers: int, unevenness: float) -> np.ndarray:
    shares = rng.lognormal(0, unevenness, centers)
    sizes = 3 + rng.multinomial(patients - 3 * centers, shares / shares.sum())
    return np.repeat(np.arange(centers), sizes)


def _follow(
    rng: np.random.RandomState, hazard: np.ndarray, shape: float, years: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Weibull times in years, to the day, censored uniformly within `years`."""
    onset = (rng.exponential(size=len(hazard)) / hazard) ** (1 / shape)
    end = rng.uniform(*years, len(hazard))
    return (np.ceil(np.minimum(onset, end) * 365.25) / 365.25).round(4), (onset <= end).astype(int)


def bladder() -> pd.DataFrame:
    """Shaped like the bladder database of Legrand et al.: its size, its mix of risk and its variances."""
    rng = np.random.RandomState(30781)  # this generator's stream is frozen across numpy versions
    center = _centers(rng, 2501, 63, 0.9)
    severity = rng.normal(size=(len(center), 1))
    adverse = 0.52 * severity + 0.85 * rng.normal(size=(len(center), 4)) > [0.1, 0.92, 0.15, -0.12]
    count = adverse.sum(axis=1)
    treated = rng.binomial(1, 0.6, len(center))
    baseline, slope = rng.normal(0, np.sqrt([[0.095], [0.016]]), (2, 63))
    effect = np.array([0, 0.52, 0.8, 1.0, 1.1])[count] + slope[center] * (count > 0)
    years, event = _follow(rng, 0.205 * np.exp(baseline[center] + effect - 0.25 * treated), 0.6, (2, 10))
    return pd.DataFrame(
        {
            "center": [f"Center {number + 1:02}" for number in center],
            "years": years,
            "recurrence": event,
            "adverse_characteristics": count,
            "several_tumors": adverse[:, 0].astype(int),
            "over_3_cm": adverse[:, 1].astype(int),
            "stage_t1": adverse[:, 2].astype(int),
            "grade_2_or_3": adverse[:, 3].astype(int),
            "age": rng.normal(65, 10, len(center)).clip(30, 92).round(),
            "treatment": np.where(treated, "Instillation", "Control"),
        }
    )


def uneven() -> pd.DataFrame:
    """A score that is strong at most centers and says nothing at about a quarter of them."""
    rng = np.random.RandomState(4)
    center = _centers(rng, 2400, 30, 0.45)
    score = rng.normal(50, 15, len(center)).clip(1, 99).round()
    slope = rng.normal(0.7, 0.1, 30)
    slope[rng.permutation(30)[:8]] = rng.normal(-0.1, 0.08, 8)
    predictor = rng.normal(0, 0.25, 30)[center] + slope[center] * (score - 50) / 15
    years, event = _follow(rng, 0.16 * np.exp(predictor), 0.9, (3, 9))
    return pd.DataFrame(
        {
            "center": [f"Center {number + 1:02}" for number in center],
            "years": years,
            "recurrence": event,
            "risk_score": score,
            "age": rng.normal(63, 11, len(center)).clip(25, 92).round(),
            "treatment": np.where(rng.binomial(1, 0.5, len(center)), "Experimental", "Control"),
        }
    )
