"""An assessment of performance in plain words."""

from centerwise.formatting import counted, decimal, percent, ratio, ratio_range
from centerwise.performance.assessment import Assessment
from centerwise.performance.calibration import Calibration
from centerwise.performance.pooling import Pooled
from centerwise.report.blocks import Answer, Note, Stat, Tone
from centerwise.values import Interval

CLOSE = (0.8, 1.25)
"""A ratio or slope within these is called close to 1."""

LARGE_GAP = 0.05
"""Of the mean gap between predicted risks and the calibration curve, which a slope of 1 can hide."""

_NOTICEABLE = 0.02  # a difference in C
FEW_FOLLOWED, FEW_EVENTS = 20, 100
_WORST_FIRST: tuple[Tone, ...] = ("bad", "caution", "neutral", "good")


def answer(result: Assessment, name: str, rival: str, when: str) -> Answer:
    """Does the score rank patients, would it at a new center, and are its risks right?"""
    centers, calibration = result.centers, result.calibration
    pooled = centers.concordance.pooled if centers else None
    c = (result.within or result.overall).harrell
    overall = result.overall.harrell
    # The verdict is on patients of one center. It must say so where all patients together tell another story.
    apart = abs(overall.value - c.value) >= _NOTICEABLE or _chance(overall.interval) != _chance(c.interval)
    patients = "patients within a center" if apart else "patients"
    headline, tone = _ranking(name[0].upper() + name[1:], patients, c.interval, pooled)
    details = [
        f"Of two patients{' at the same center' if result.within else ''}, it gives the worse outlook to the "
        f"one who has the event first {percent(c.value)} of the time. A coin would manage 50%."
    ]
    if apart:
        details.append(
            f"Over all patients that is {percent(overall.value)}, which also reflects how the centers differ."
        )
    stats = [
        Stat("C overall" if result.within else "Harrell's C", decimal(overall.value), _ci(overall.interval))
    ]
    if result.within:
        stats.append(Stat("C within centers", decimal(c.value), _ci(c.interval)))
    elif auc := result.overall.auc:
        stats.append(Stat(f"AUC at {when}", decimal(auc.value), _ci(auc.interval)))
    if pooled and pooled.prediction:
        stats.append(Stat("C at a new center", _range(pooled.prediction), "95% prediction interval"))
        details[0] += (
            " That share differs between centers by more than chance."
            if pooled.p < 0.05
            else " Its differences between centers are within what chance could give."
        )
    if calibration:
        ratios = centers.ratio.pooled if centers and centers.ratio else None
        verdict, level = _risks(result, calibration, ratios)
        headline, tone = f"{headline} {verdict}", min(tone, level, key=_WORST_FIRST.index)
        details.append(
            f"By {when}, {percent(calibration.observed.value, 1)} had the event, where "
            f"{percent(calibration.expected, 1)} was predicted."
        )
        if ratios and ratios.prediction:
            details[-1] += (
                f" At a new center, expect {ratio_range(ratios.prediction)} times the predicted events."
            )
        stats.append(
            Stat("Observed / expected", ratio(calibration.ratio.value), _ci(calibration.ratio.interval))
        )
    if result.slope and result.slope_is_calibration:
        stats.append(Stat("Calibration slope", decimal(result.slope.value), _ci(result.slope.interval)))
    if paired := [contrast for contrast in result.contrasts if contrast.measure == "harrell"]:
        difference = paired[-1].difference
        low, high = difference.interval
        how = "better than" if low > 0 else "worse than" if high < 0 else "not clearly better or worse than"
        details.append(
            f"It ranks patients {how} {rival}: the difference in "
            f"C{' within centers' if result.within else ''} is "
            f"{decimal(difference.value, 3)} ({_ci(difference.interval, 3)})."
        )
        if paired[-1].second.interval[1] < 0.5:
            details[-1] += f" But {rival} runs the wrong way round: check whether higher means worse in it."
    return Answer(headline, tuple(details), tuple(stats), tone)


def _range(interval: Interval, digits: int = 2) -> str:
    return f"{decimal(interval[0], digits)} to {decimal(interval[1], digits)}"


def _ci(interval: Interval, digits: int = 2) -> str:
    return f"95% interval {_range(interval, digits)}"


def _chance(interval: Interval) -> int:
    """1 if an interval of C lies above chance, -1 below it, and 0 across it."""
    return int(interval[0] > 0.5) - int(interval[1] < 0.5)


def _ranking(name: str, patients: str, interval: Interval, pooled: Pooled | None) -> tuple[str, Tone]:
    if _chance(interval) < 0:
        return (
            f"{name} ranks {patients} the wrong way round. Check whether a higher value means worse.",
            "bad",
        )
    if not _chance(interval):
        return f"{name} is not shown to rank {patients} better than chance.", "caution"
    works = f"{name} ranks {patients} better than chance"
    if pooled is None or pooled.prediction is None:
        return f"{works}.", "neutral"
    if pooled.prediction[0] > 0.5:
        return f"{works}, and should do so at a new center.", "good"
    if pooled.p < 0.05:
        return f"{works} on average, but at a new center it may not.", "caution"
    return (
        f"{works} on average, but these centers are too few or too small to vouch for a new one.",
        "caution",
    )


def _risks(result: Assessment, calibration: Calibration, ratios: Pooled | None) -> tuple[str, Tone]:
    """A fault is named when it is beyond chance and large; agreement, when a large fault is excluded."""
    level, slope = calibration.ratio, result.slope
    if slope and slope.interval[1] < 0:
        return "The predicted risks run the wrong way: check whether they are chances of survival.", "bad"
    faults, settled = [], True
    for measure, words in ((level, ("too high", "too low")), (slope, ("too extreme", "too close together"))):
        if measure is not None:
            low, high = measure.interval
            settled &= CLOSE[0] <= low and high <= CLOSE[1]
            if not low <= 1 <= high and not CLOSE[0] <= measure.value <= CLOSE[1]:
                faults.append(words[measure.value > 1])
    if faults:
        return f"The predicted risks are {' and '.join(faults)} for these patients.", "caution"
    curve = calibration.curve
    if (
        curve
        and curve.mean_error > LARGE_GAP
        and ((curve.low > curve.predicted) | (curve.high < curve.predicted)).any()
    ):
        return "The predicted risks are off for some patients: see the calibration curve.", "caution"
    overall = "are close overall" if settled else "show no clear large error overall"
    new = ratios.prediction if ratios and ratios.p < 0.05 else None
    if new and (new[0] < CLOSE[0] or new[1] > CLOSE[1]):
        return f"The predicted risks {overall}, but may be well off at a given center.", "caution"
    return f"The predicted risks {overall}.", "good" if settled else "neutral"


def cautions(result: Assessment, when: str) -> tuple[Note, ...]:
    """What limits or changes the meaning of the numbers."""
    notes = []
    if result.followed < max(FEW_FOLLOWED, 0.05 * result.patients):
        still = (
            f"Only {result.followed:,} of {result.patients:,} patients" if result.followed else "No patients"
        )
        notes.append(
            Note(
                f"{still} are still followed at {when}, so measures at that horizon are unsteady. Prefer an "
                "earlier one.",
                "caution",
            )
        )
    if result.events < FEW_EVENTS:
        words = (
            f"With {counted(result.events, 'event')}, every measure is imprecise: validation usually asks "
            f"for {FEW_EVENTS}."
        )
        notes.append(Note(words, "caution"))
    if result.competing and result.delayed_entry:
        notes.append(
            Note(
                "With both competing events and delayed entry, C, Royston's D and any slope are "
                "cause-specific, and predicted risks get no slope or smooth curve. "
                "Observed risks are cumulative incidences."
            )
        )
    elif result.competing:
        notes.append(
            Note(
                "Competing events are respected: observed risks are cumulative incidences, C and the AUC count a "
                "patient with a competing event as never having the event, and slopes are Fine and Gray's. "
                "Royston's D is cause-specific."
            )
        )
    return tuple(notes)
