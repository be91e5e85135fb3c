"""The cells that the tables of a developed model share."""

from centerwise.formatting import NOT_AVAILABLE, decimal, p_value, ratio_estimate
from centerwise.report.blocks import Number
from centerwise.values import Estimate

BLANK = Number(None, "")


def fixed(value: float | None, digits: int = 3) -> Number:
    """Fixed decimals."""
    return Number(value, decimal(value, digits))


def figures(value: float) -> Number:
    """Four significant figures, for a coefficient in any unit."""
    return Number(value, f"{value:z#.4g}".rstrip("."))


def p_cell(p: float | None) -> Number:
    """A p-value, or nothing."""
    return BLANK if p is None else Number(p, p_value(p))


def ratio_cell(ratio: Estimate | None) -> Number:
    """A ratio with its interval. One for a small unit gets the digits that tell its ends apart."""
    if ratio is None:
        return Number(None, NOT_AVAILABLE)
    low, high = ratio.interval
    if ratio.value < 0.1 or high - low >= 0.05:
        return Number(ratio.value, ratio_estimate(ratio))
    digits = next((digits for digits in range(3, 9) if high - low >= 5 * 10.0**-digits), 9)
    return Number(ratio.value, f"{ratio.value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})")
