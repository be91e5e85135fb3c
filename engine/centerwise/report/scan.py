"""A scan of cutpoints in words, figures and tables."""

from centerwise.analysis.scan import Candidate, Scan
from centerwise.figures.scan import ratio_figure, statistic_figure, wins_figure
from centerwise.formatting import (
    NOT_AVAILABLE,
    counted,
    decimal,
    p_value,
    percent,
    plain,
    ratio,
    ratio_estimate,
    ratio_range,
)
from centerwise.report.blocks import Answer, Chart, Note, Number, Section, Stat, Table, Tone
from centerwise.report.wording import hazard_ratio, model_text, p_text
from centerwise.values import Estimate


def _travel(scan: Scan, best: Candidate) -> tuple[str, Tone]:
    """Whether the best cutpoint, or any other, would hold at a new center."""
    if scan.centers < 2:
        return (
            "Without several centers, nothing can be said of how a cutpoint would fare at a new one.",
            "neutral",
        )
    if not scan.finished:
        return "The ranges at a new center are being computed.", "neutral"
    if not any(each.new_center for each in scan.candidates):
        return "No cutpoint has a range at a new center; the note below says why.", "caution"
    holding, side = scan.holding, "above" if best.statistic > 0 else "below"
    if not holding:
        return (
            f"At no cutpoint does the range at a new center stay {side} 1: none travels reliably.",
            "caution",
        )
    assert holding[0].new_center is not None
    return (
        f"The range at a new center stays {side} 1 at {len(holding)} of "
        f"{counted(len(scan.candidates), 'cutpoint')}, and is furthest from it at "
        f"{plain(holding[0].cutpoint)} ({ratio_range(holding[0].new_center.hr_interval)}). The ranges make "
        "no allowance for the search.",
        "good" if any(each is best for each in holding) else "caution",
    )


def _answer(scan: Scan) -> Answer:
    best, index, cut = scan.best, scan.wording.index, plain(scan.best.cutpoint)
    candidate = next(each for each in scan.candidates if each.cutpoint == best.cutpoint)
    travel, tone = _travel(scan, candidate)
    tried = counted(best.candidates, "cutpoint")
    details = [travel]
    if best.corrected_p < 0.05:
        headline = f"“{index}” separates patients best at {cut}."
        details.insert(0, "The difference is larger than a search would find by chance.")
        if (best.statistic > 0) != scan.wording.higher_is_worse and not scan.wording.treatment:
            tone = "caution"
            fares = "worse" if best.statistic > 0 else "better"
            details.insert(0, f"Patients at or above it fare {fares}, the opposite of what was declared.")
    else:
        headline, tone = f"No cutpoint on “{index}” does better than a search could do by chance.", "caution"
        details = [
            f"The best is {cut}, with {p_text(best.p)} taken alone. But among {tried} of a useless index, one "
            f"would look as good in {percent(best.corrected_p)} of trials."
        ]
    if best.candidates > 1 and best.corrected_p < 0.05:
        wins = (
            f"The cutpoint {cut} came out best in {percent(candidate.wins)} of {best.resamples:,} resamples"
        )
        details.append(wins + (", so other data could well favor another." if candidate.wins < 0.5 else "."))
    stats = [
        Stat("Best cutpoint, data-driven", f"≥ {cut}", f"{percent(candidate.share_above)} of patients"),
        Stat("Corrected p-value", p_value(best.corrected_p), f"for a search over {tried}"),
        Stat(
            f"Corrected {hazard_ratio(scan.wording)}",
            ratio(best.corrected_hazard_ratio),
            f"apparent {ratio(best.hazard_ratio.value)}, {model_text(best)}",
        ),
    ]
    if candidate.new_center:
        stats.append(
            Stat("At a new center", ratio_range(candidate.new_center.hr_interval), "95%, uncorrected")
        )
    return Answer(headline, tuple(details), tuple(stats), tone)


def _estimate(estimate: Estimate | None) -> Number:
    return Number(estimate.value, ratio_estimate(estimate)) if estimate else Number(None, NOT_AVAILABLE)


def _candidates(scan: Scan) -> Table:
    columns = ["Cutpoint", "At or above", "Log-rank statistic", "Best in", "Cox hazard ratio"]
    rows = []
    for each in scan.candidates:
        row = [
            Number(each.cutpoint, plain(each.cutpoint)),
            Number(each.share_above, percent(each.share_above)),
            Number(each.statistic, decimal(each.statistic)),
            Number(each.wins, percent(each.wins)),
            _estimate(each.hazard_ratio),
        ]
        if scan.centers > 1:
            ends = each.new_center.hr_interval if each.new_center else (None, None)
            row += [
                _estimate(each.new_center.average if each.new_center else None),
                *(Number(e, ratio(e)) for e in ends),
            ]
        rows.append(tuple(row))
    if scan.centers > 1:
        columns += ["At an average center", "New center, from", "New center, to"]
    note = (
        f"The statistic and the Cox hazard ratio are {model_text(scan.best)}. No row allows for the search."
    )
    return Table("scan-candidates", "Every candidate", tuple(columns), tuple(rows), note)


def _tests(scan: Scan) -> Table:
    best, classic = scan.best, scan.maxstat
    tests = [
        (
            f"Corrected for the search, {model_text(best)}",
            best.cutpoint,
            abs(best.statistic),
            best.corrected_p,
        ),
        ("Uncorrected, and so too small", best.cutpoint, abs(best.statistic), best.p),
    ]
    note = ""
    if classic:
        tests += [
            ("maxstat, Lausen and Schumacher 1992", classic.cutpoint, classic.statistic, classic.p_1992),
            ("maxstat, Lausen and others 1994", classic.cutpoint, classic.statistic, classic.p_1994),
        ]
        note = (
            "The maxstat rows are for reconciling with R. They try every value of the index and ignore "
            "centers, strata and covariates, so differences between centers can pass for an effect. R "
            f"names their split by the value below it, {plain(classic.highest_below)}."
        )
    rows = tuple(
        (name, Number(cutpoint, plain(cutpoint)), Number(size, decimal(size)), Number(p, p_value(p)))
        for name, cutpoint, size, p in tests
    )
    return Table(
        "scan-tests", "Maximally selected log-rank tests", ("Test", "Cutpoint", "Statistic", "p"), rows, note
    )


def _notes(scan: Scan) -> list[Note]:
    notes = []
    if stuck := [each for each in scan.candidates if each.obstacle]:
        where = ", ".join(plain(each.cutpoint) for each in stuck)
        notes.append(Note(f"There is no range at a new center at {where}. {stuck[0].obstacle}", "caution"))
    if scan.wording.developed_here:
        words = "The index was developed on these same patients, which the correction does not cover."
        notes.append(Note(words, "caution"))
    left_out = "".join(f" Left out: {each.rows:,} ({each.reason})." for each in scan.flow.exclusions)
    centers = f" at {counted(scan.centers, 'center')}" if scan.centers else ""
    counts = f"{counted(scan.flow.patients, 'patient')}{centers}, {counted(scan.events, 'event')}.{left_out}"
    return [*notes, Note(" ".join((counts, *scan.notes)))]


def scan_sections(scan: Scan) -> tuple[Section, ...]:
    """The answer, the hazard ratio at each cutpoint, the evidence for the best, and the tables."""
    reading = (
        "Each point is the hazard ratio at an average center, and the pale band is where a new center's "
        "would lie. A cutpoint travels well if that band is narrow and clear of 1; a hollow point's band "
        "includes 1."
        if scan.centers > 1
        else "Each point is the hazard ratio of the patients at or above a cutpoint against those below it."
    )
    charts = (
        Chart("scan-ratio", "Hazard ratio at each cutpoint", reading, ratio_figure(scan), wide=True),
        Chart(
            "scan-statistic",
            "Is the best cutpoint more than luck?",
            "Trying many cutpoints raises the bar: only a peak above the upper line counts.",
            statistic_figure(scan),
        ),
        Chart(
            "scan-wins",
            "Would other data pick the same one?",
            "How often each cutpoint came out best when the patients were resampled.",
            wins_figure(scan),
        ),
    )
    return (
        Section("", (_answer(scan),)),
        Section("", (*charts, *_notes(scan))),
        Section("Tests and candidates", (_tests(scan), _candidates(scan)), technical=True),
    )
