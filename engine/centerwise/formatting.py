"""Numbers as they are written in sentences, tables and labels."""

import math

from centerwise.values import Estimate, Interval

NOT_AVAILABLE = "–"


def decimal(value: float | None, digits: int = 2) -> str:
    """Fixed decimals, with no negative zero."""
    if value is None or not math.isfinite(value):
        return NOT_AVAILABLE
    return f"{value:z,.{digits}f}"


def ratio(value: float | None) -> str:
    """A hazard ratio or the like: two decimals near 1, and never rounded to zero."""
    if value is None or not math.isfinite(value):
        return NOT_AVAILABLE
    if value < 0.1 or value >= 1e5:
        return f"{value:.2g}"
    return decimal(value, 2 if value < 10 else 1 if value < 100 else 0)


def plain(value: float) -> str:
    """A value that the user could have typed, such as a cutpoint or a time."""
    return f"{value:z.10g}"


def percent(share: float | None, digits: int = 0) -> str:
    """A share. One that is neither 0 nor 1 never rounds to 0% or 100%."""
    if share is None or not math.isfinite(share):
        return NOT_AVAILABLE
    least = 10.0**-digits
    if 0 < 100 * share < least / 2:
        return f"<{least:.{digits}f}%"
    if 0 < 100 * (1 - share) <= least / 2:
        return f">{100 - least:.{digits}f}%"
    return f"{100 * share:z.{digits}f}%"


def p_value(p: float | None) -> str:
    """A p-value without its name: "0.012" or "<0.001"."""
    if p is not None and p < 0.001:
        return "<0.001"
    return decimal(p, 3 if p is not None and p < 0.1 else 2)


def ratio_range(interval: Interval) -> str:
    """For example "1.73 to 2.52"."""
    return f"{ratio(interval[0])} to {ratio(interval[1])}"


def ratio_estimate(estimate: Estimate) -> str:
    """For example "2.09 (1.73 to 2.52)"."""
    return f"{ratio(estimate.value)} ({ratio_range(estimate.interval)})"


def decimal_estimate(estimate: Estimate, digits: int = 2) -> str:
    """For example "0.65 (0.62 to 0.69)"."""
    low, high = (decimal(end, digits) for end in estimate.interval)
    return f"{decimal(estimate.value, digits)} ({low} to {high})"


def percent_estimate(estimate: Estimate, digits: int = 1) -> str:
    """For example "83.2% (79.0% to 86.6%)"."""
    low, high = (percent(end, digits) for end in estimate.interval)
    return f"{percent(estimate.value, digits)} ({low} to {high})"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """For example "1 center" or "2,501 patients"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
