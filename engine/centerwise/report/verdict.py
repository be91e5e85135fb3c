"""The answer across centers, in plain words."""

from typing import Literal

import numpy as np

from centerwise.analysis.centers import Details, NewCenter, Validation
from centerwise.data.groups import Term
from centerwise.formatting import counted, percent, plain, ratio, ratio_range
from centerwise.models.frailty import LARGEST_VARIANCE
from centerwise.models.shape import out_of_order
from centerwise.posterior.priors import FEWEST_FOR_FLAT
from centerwise.report.blocks import Answer, Note, Stat, Tone
from centerwise.report.prose import series
from centerwise.report.wording import cautions, hazard_ratio, p_text, side

Finding = Literal["holds", "on average", "unclear", "reversed"]

_INDEX: dict[Finding, tuple[str, Tone]] = {
    "holds": ("The index holds across centers, and should work at a new one.", "good"),
    "on average": ("The index works on average, but it may not work at every center.", "caution"),
    "unclear": ("These data do not show that the index works, even at an average center.", "caution"),
    "reversed": ("The index runs the other way from the direction that was declared for it.", "bad"),
}
_TREATMENT: dict[Finding, tuple[str, Tone]] = {
    "holds": ("The treatment effect points the same way across centers.", "neutral"),
    "on average": ("There is a treatment effect on average, but it may not hold at every center.", "caution"),
    "unclear": ("These data show no clear treatment effect at an average center.", "neutral"),
}


def direction(term: Term, new: NewCenter) -> int:
    """+1 if the ratio ought to be above 1. Where no direction was declared, the average decides."""
    return term.expected_sign or (1 if new.average.value >= 1 else -1)


def _finding(term: Term, new: NewCenter) -> Finding:
    """An index holds if the whole 95% range at a new center lies on the expected side of 1."""
    if direction(term, new) * side(new.hr_interval) > 0:
        return "holds"
    return ("unclear", "on average", "reversed")[direction(term, new) * side(new.average.interval)]


def _misplaced(result: Validation) -> list[tuple[int, int]]:
    return out_of_order(result.terms, result.fit.coefficients, result.fit.covariance)


def _findings(result: Validation) -> list[Finding]:
    return [_finding(term, new) for term, new in zip(result.terms, result.new_center, strict=True)]


def objection(result: Validation) -> str | None:
    """Why the hazard ratios can carry no verdict, across centers or at any one."""
    findings = _findings(result)
    if "reversed" not in findings and set(findings) != {"unclear"} and _misplaced(result):
        return "The groups differ, but not in the order of the index."
    if result.details and (result.details.straight_share < 0.5 or result.details.extreme_share > 0.5):
        return "One hazard ratio does not describe this index. Compare groups instead."
    return None


def _headline(result: Validation) -> tuple[str, Tone]:
    if reason := objection(result):
        return reason, "caution"
    findings, texts = _findings(result), _TREATMENT if result.wording.treatment else _INDEX
    if len(set(findings)) == 1:
        return texts[findings[0]]
    of = f"of its {len(findings)} comparisons"
    subject = "The treatment effect" if result.wording.treatment else "The index"
    if reversed_ := findings.count("reversed"):
        return f"The index runs the other way in {reversed_} {of}.", "bad"
    if held := findings.count("holds"):
        return f"{subject} holds across centers in {held} {of}.", "caution"
    return (
        f"{subject} shows on average in {findings.count('on average')} {of}, but may not at every center.",
        "caution",
    )


def _chances(term: Term, new: NewCenter, threshold: float | None) -> list[tuple[str, float]]:
    """Each claim about the ratio at a new center, in the expected direction, with its probability."""
    up = direction(term, new) > 0
    above = [(1.0, new.p_above_one), *([(threshold, new.p_above_threshold or 0.0)] if threshold else [])]
    return [(f"{'above' if up else 'below'} {plain(value)}", p if up else 1 - p) for value, p in above]


def _a_chance(p: float) -> str:
    text = percent(p)
    return f"{'an' if text.startswith(('8', '11', '18')) else 'a'} {text} chance"


def answer(result: Validation) -> Answer:
    """The headline, a sentence for each term, and the numbers behind them."""
    name, several = hazard_ratio(result.wording), len(result.terms) > 1
    details, stats = [], []
    for term, new in zip(result.terms, result.new_center, strict=True):
        chances = _chances(term, new, result.options.threshold)
        claims = " and ".join(f"{_a_chance(p)} that it is {claim}" for claim, p in chances)
        average, expected = ratio(new.average.value), ratio_range(new.hr_interval)
        if several:
            details.append(f"“{term.name}”: {name} {average} on average. At a new center there is {claims}.")
            stats.append(Stat(term.name, expected, "95% range at a new center"))
            continue
        details += [
            f"The {name} for “{term.name}” is {average} at an average center.",
            f"At a new center expect {expected}, with {claims}.",
        ]
        stats += [
            Stat("At a new center", expected, f"95% range of the {name}"),
            *(Stat(f"Chance that it is {claim}", percent(p), "at a new center") for claim, p in chances),
            Stat("At an average center", average, f"95% interval {ratio_range(new.average.interval)}"),
        ]
    left_out = result.flow.rows - result.patients
    counts = f"{counted(result.patients, 'patient')}, {counted(result.events, 'event')}"
    stats.append(
        Stat("Centers", f"{result.centers:,}", counts + (f", {left_out:,} left out" if left_out else ""))
    )
    for low, high in _misplaced(result) if several else ():
        found = "better" if result.wording.higher_is_worse else "worse"
        details.append(
            f"The group “{result.group_labels[high]}” does {found} than “{result.group_labels[low]}”."
        )
    if adjusted := result.fit.names[len(result.terms) :]:
        details.append(f"Adjusted for {'; '.join(adjusted)}.")
    if result.strata:
        details.append(f"Each of the {result.strata:,} strata has its own baseline hazard.")
    headline, tone = _headline(result)
    return Answer(headline, tuple(details), tuple(stats), tone)


def _drifting(details: Details, terms: int) -> list[str]:
    """In a large trial a trivial drift is significant, so it must also change the ratio by a quarter."""
    return [
        f"“{term.name}” ({p_text(term.test.p)})"
        for term in details.hazards.terms[:terms]
        if term.test.p < 0.01 / terms and np.ptp(term.smooth) > 0.22
    ]


def warnings(result: Validation) -> tuple[Note, ...]:
    """What a reader must know before trusting the answer."""
    texts = []
    if (few := min(new.informative_centers for new in result.new_center)) < FEWEST_FOR_FLAT:
        which = f"There are only {few} centers"
        if few < result.centers:
            which = (
                f"Only {few} of the {result.centers:,} centers have events on both sides of the comparison"
            )
        texts.append(
            f"{which}. That says little about how centers differ, so the range is wide and leans on the prior."
        )
    if result.fit.variances.max() > 0.99 * LARGEST_VARIANCE:
        texts.append(
            f"The paper's model has no finite mode for these data: its variance is shown at the limit of the search, "
            f"{LARGEST_VARIANCE:g}. The range at a new center does not depend on it."
        )
    if result.details and result.details.extreme_share > 0.5:
        texts.append(
            f"One patient's value accounts for {percent(result.details.extreme_share)} of the variance of "
            f"“{result.wording.index}”, so neither the ratio per standard deviation nor its range can be trusted. "
            "Correct the value, take the logarithm, or choose cutpoints."
        )
    share = result.details.straight_share if result.details else 1.0
    if bent := share < 0.8:
        texts.append(
            f"The log hazard is not a straight line in “{result.wording.index}”: a line captures only "
            f"{percent(share)} of what a curve does. That understates the index, and can make centers seem to "
            "differ. Look for skew or a mistyped value, and take the logarithm or compare groups one by one."
        )
    # A misfitted line also fails the test of proportional hazards, whose advice would then mislead.
    if result.details and not bent and (drifting := _drifting(result.details, len(result.terms))):
        ratios = "ratio for {} clearly changes" if len(drifting) == 1 else "ratios for {} clearly change"
        texts.append(
            f"The hazard {ratios.format(series(drifting))} over time. The ratios here are averages over "
            "follow-up, and centers that follow patients for longer can differ for that reason alone. Read the "
            "curves, or censor at the time that matters to you. The tests are under Proportional hazards."
        )
    return (*cautions(result.wording), *(Note(text, "caution") for text in texts))
