"""Round times and steps, and what to call them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from centerwise.data.cohort import Cohort
from centerwise.formatting import plain

YEAR = {"days": 365.25, "weeks": 52.0, "months": 12.0, "years": 1.0}
_CALENDAR_STEPS = (1, 3, 6, 12, 24, 60, 120)  # months


def round_step(span: float, most: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that covers `span` in at most `most` steps."""
    steps = 10.0 ** np.floor(np.log10(span / most)) * np.array([1, 2, 5, 10])
    return float(steps[np.argmax(span / steps <= most * (1 + 1e-9))])


def tidy(values: ArrayLike) -> NDArray[np.float64]:
    """Multiples of a round step without their binary dust: 0.3, not 0.30000000000000004."""
    return np.array([float(f"{value:.12g}") for value in np.asarray(values)])


def round_times(end: float, unit: str | None, most: int) -> NDArray[np.float64]:
    """At most `most` evenly spaced times up to `end`: whole months or years where the unit allows."""
    if unit in YEAR and 0.45 <= end / YEAR[unit] <= 10 * most:
        months = end / YEAR[unit] * 12
        step = next(step for step in _CALENDAR_STEPS if months / step <= most)
        times = np.arange(step, months + step, step) * YEAR[unit] / 12
        times = times.round() if unit == "days" else tidy(times)
    else:
        times = tidy(round_step(end, most) * np.arange(1, most + 1))
    return times[times <= end]


def _years(counts: ArrayLike, unit: str) -> tuple[float, ...]:
    """Whole years in a unit, to the day."""
    return tuple((YEAR[unit] * np.asarray(counts)).round().tolist())


def time_ticks(cohort: Cohort) -> tuple[float, ...]:
    """Up to eight round times from zero to the end of follow-up. Long spans of days or months go by years."""
    end, unit = float(cohort.time.max()), cohort.unit or ""
    if end <= 0:
        return (0.0,)
    by_years = unit in YEAR and end >= 2 * YEAR[unit]
    span = end / YEAR[unit] if by_years else end
    step = max(round_step(span, 7.9), by_years)
    counts = step * np.arange(int(span / step) + 1)
    return _years(counts, unit) if by_years else tuple(tidy(counts).tolist())


def default_times(cohort: Cohort) -> tuple[float, ...]:
    """1, 2 and 5 years, or other round times, while a tenth of the patients are still followed."""
    reach, unit = float(np.quantile(cohort.time, 0.9)), cohort.unit or ""
    if unit in YEAR and (years := tuple(time for time in _years((1, 2, 5), unit) if time <= reach)):
        return years
    ticks = [tick for tick in time_ticks(cohort)[1:] if tick <= reach] or [float(f"{reach:.2g}")]
    return tuple(dict.fromkeys((ticks[0], ticks[(len(ticks) - 1) // 2], ticks[-1])))


def default_horizon(cohort: Cohort) -> float:
    """The last round time with an event before it and a quarter still followed, or the median event time."""
    end, events = float(np.quantile(cohort.time, 0.75)), cohort.time[cohort.event]
    last = max(round_times(end, cohort.unit, 8), default=-np.inf) if end > 0 else -np.inf
    return float(last if last >= events.min() else np.median(events))


def time_words(time: float, unit: str | None) -> str:
    """For example "5 years" for 1826 days, "90 days", or "time 1000" where the unit is unknown."""
    if unit not in YEAR:
        return f"time {plain(time)}"
    months = time / YEAR[unit] * 12
    whole = round(months)
    # In days, a month is rounded to the day, and a year is counted as 365 days as often as 365.25.
    slack = max(0.51, time / 1400) if unit == "days" else 1e-6
    if whole >= 1 and abs(months - whole) * YEAR[unit] / 12 <= slack:
        if whole % 12 == 0:
            time, unit = whole // 12, "years"
        elif time != 30:
            time, unit = whole, "months"
    return f"{time:.6g} {unit[:-1] if time == 1 else unit}"
