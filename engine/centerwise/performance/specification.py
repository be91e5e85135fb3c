"""Options of the assessment of discrimination and calibration."""

from typing import Literal

from centerwise.values import Spec

Pooling = Literal["stabilized", "reml", "reml-untransformed"]
RiskScale = Literal["risk", "risk-percent", "survival", "survival-percent"]


class PerformanceSpec(Spec):
    """What the index is held to.

    Expected risks come from at most one of `risk`, `baseline_survival` and `group_rates`.

    Attributes
    ----------
    horizon
        The time at which risks are compared. Expected risks need it stated; otherwise it defaults to a
        round time within follow-up.
    risk
        A column with each patient's prediction at the horizon.
    risk_scale
        What it holds: the risk of the event or the chance of being free of it, from 0 to 1 or in percent.
    baseline_survival
        The published share event-free at the horizon for a patient whose index is `baseline_index`.
    coefficient
        The published log hazard ratio for one unit of the index. With `baseline_survival` it defaults to
        1 (-1 where higher is better). Alone, it gives the calibration slope and nothing else.
    group_rates
        The published share event-free at the horizon in each risk group, lowest group first.
    group_sizes
        The patients in each group of the published cohort, to be shown beside these.
    group_labels
        The groups that these were given for. If stated, other groups are refused.
    grouped
        Assess the risk groups, and not the index before grouping.
    compare
        A column with a second index, to be compared on the same patients.
    pooling
        "stabilized" gives no center a weight from its own noisy standard error. "reml" is the textbook
        method, with C on the logit scale; "reml-untransformed" pools C itself.
    """

    horizon: float | None = None
    risk: str | None = None
    risk_scale: RiskScale = "risk"
    baseline_survival: float | None = None
    baseline_index: float = 0.0
    coefficient: float | None = None
    group_rates: tuple[float, ...] = ()
    group_sizes: tuple[int, ...] = ()
    group_labels: tuple[str, ...] = ()
    grouped: bool = False
    compare: str | None = None
    compare_higher_is_worse: bool = True
    pooling: Pooling = "stabilized"

    def for_another_index(self) -> "PerformanceSpec":
        """Without what was published about this one."""
        published = {
            "baseline_survival",
            "baseline_index",
            "coefficient",
            "group_rates",
            "group_sizes",
            "group_labels",
        }
        return PerformanceSpec(**self.model_dump(exclude=published))
