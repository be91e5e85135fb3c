"""One center, picked by its name: would the index work at mine?"""

import math

from centerwise.analysis.centers import Validation
from centerwise.analysis.groups import CenterCurves
from centerwise.figures.groups import center_curves_figure
from centerwise.figures.picking import size_text
from centerwise.formatting import decimal, ratio, ratio_range
from centerwise.performance.assessment import Assessment
from centerwise.report.blocks import Answer, Block, Chart, Stat, Tone
from centerwise.report.performance_centers import scales
from centerwise.report.prose import series
from centerwise.report.verdict import direction, objection
from centerwise.report.wording import center_text, hazard_ratio, side

_BLENDED = "blend its own patients with what the other centers show."


def _headline(result: Validation, sides: list[int], name: str) -> tuple[str, Tone]:
    """`sides` has, for each comparison, 1 if its interval lies on the expected side of 1, and -1 on the other."""
    which = "" if len(set(sides)) == 1 else f" in {{}} of its {len(sides)} comparisons"
    if result.wording.treatment:
        clear = len(sides) - sides.count(0)
        return f"At {name}, the arms {'differ' if clear else 'do not clearly differ'}.", "neutral"
    if objection(result):
        return f"At {name}, as in the whole trial, these ratios cannot say that the index works.", "caution"
    if against := sides.count(-1):
        return f"At {name}, the index runs the other way{which.format(against)}.", "bad"
    if held := sides.count(1):
        return f"At {name}, the index should work{which.format(held)}.", "caution" if which else "good"
    return f"At {name}, these data cannot confirm that the index works.", "caution"


def own_center_blocks(result: Validation, curves: CenterCurves) -> tuple[Block, ...]:
    """The model's hazard ratios at the center, and the curves of its own patients."""
    assert result.details is not None
    at, name = result.center_labels.index(curves.center), center_text(curves.center)
    measure, several = hazard_ratio(result.wording), len(result.terms) > 1
    stats, sides = [], []
    for term, new, observed in zip(result.terms, result.new_center, result.details.observed, strict=True):
        low, middle, high = observed.hazard_ratio[:, at].tolist()
        label = term.name if several else measure.capitalize()
        stats.append(Stat(label, ratio(middle), f"95% interval {ratio_range((low, high))}"))
        sides.append(direction(term, new) * side((low, high)))
    own = [group for group in curves.own if group]
    size = size_text(sum(group.patients for group in own), sum(group.events for group in own))
    if not several:
        baseline = result.details.observed[0].baseline_risk[1, at]
        stats.append(Stat("Baseline risk", ratio(baseline), "times the average center's"))
    empty = [f"“{each.label}”" for each, group in zip(curves.pooled, curves.own, strict=True) if not group]
    lacking = f", with nobody in the group {series(empty, 'or')}" if empty and result.terms[0].pair else ""
    detail = f"It has {size}{lacking}. These {measure + 's' if several else 'estimates'} {_BLENDED}"
    headline, tone = _headline(result, sides, name)
    chart = Chart(
        "center-curves",
        f"Curves at {name}",
        "Solid lines are this center's patients; dotted lines are all centers together. Any band is a 95% interval.",
        center_curves_figure(curves),
        wide=True,
    )
    return Answer(headline, (detail,), tuple(stats), tone), chart


def own_performance(result: Assessment, center: str) -> Answer:
    """The best estimate of each measure at the center, beside that from its own patients alone."""
    assert result.centers is not None
    centers, at, stats, details = result.centers, result.centers.labels.index(center), [], []
    for name, values in centers.measures.items():
        title, (best, low, high), own = scales(result)[name].title, values.shrunken[:, at], values.own[0, at]
        if math.isnan(best):
            details.append(f"{title} has no best estimate: {values.reasons[at] or 'too few centers'}.")
        else:
            alone = "" if math.isnan(own) else f"; {decimal(own)} on its own"
            stats.append(Stat(title, decimal(best), f"95% interval {decimal(low)} to {decimal(high)}{alone}"))
    if stats:
        details.insert(0, f"These best estimates {_BLENDED}")
    size = size_text(centers.patients[at], centers.events[at])
    return Answer(f"At {center_text(center)}: {size}.", tuple(details), tuple(stats))
