"""From many fitted trials to the statistics of the paper's Table 4, each with its Monte Carlo error."""

import numpy as np

from centerwise.kernels.cox import Array
from centerwise.values import Z95, Estimate, Result, wilson

PARAMETERS = ("log_hr", "center_variance", "index_variance")
STATISTICS = ("bias", "median", "empirical_sd", "model_sd")


class Statistics(Result):
    """As section 5 of the paper defines them. `model_sd` is the median of the model's standard deviations."""

    bias: float
    median: float
    empirical_sd: float
    model_sd: float


def _median(values: Array) -> tuple[float, float]:
    """With its standard error, from the order statistics that bound a 95% interval."""
    reach = min(Z95 / (2 * np.sqrt(len(values))), 0.5)
    low, median, high = np.quantile(values, [0.5 - reach, 0.5, 0.5 + reach])
    return median, (high - low) / (4 * reach * np.sqrt(len(values)))


def summarize_estimates(values: Array, model_sds: Array, truth: float) -> tuple[Statistics, Statistics]:
    """The statistics, and their Monte Carlo standard errors."""
    count, sd = len(values), values.std()
    (median, median_se), (model_sd, model_sd_se) = _median(values), _median(model_sds)
    # Estimates of a variance pile up at zero, so the error of their SD cannot assume a normal kurtosis.
    sd_se = np.sqrt(((values - values.mean()) ** 2).var() / count) / (2 * sd) if sd else 0.0
    return (
        Statistics(bias=values.mean() - truth, median=median, empirical_sd=sd, model_sd=model_sd),
        Statistics(bias=sd / np.sqrt(count - 1), median=median_se, empirical_sd=sd_se, model_sd=model_sd_se),
    )


def proportion(successes: int, trials: int) -> Estimate:
    """With Wilson's interval."""
    share, low, high = wilson(successes / trials, trials)
    return Estimate(value=share, interval=(low, high))
