"""Missing values in words, figures and tables."""

from centerwise.development.missingness import Missingness
from centerwise.figures.missingness import missing_patterns, missing_shares
from centerwise.formatting import counted, decimal, percent
from centerwise.report.blocks import Block, Chart, Note, Number, Section, Table
from centerwise.report.wording import p_text


def missingness_sections(result: Missingness) -> tuple[Section, ...]:
    """What is missing and in which patterns. There is no section where nothing is."""
    if not result.gaps:
        return ()
    incomplete = result.patients - result.complete
    shown = len(result.patterns)
    rest = (
        f" The {shown} commonest of {result.pattern_count:,} are shown."
        if shown < result.pattern_count
        else ""
    )
    blocks: list[Block] = [
        Note(
            f"{incomplete:,} of {counted(result.patients, 'patient')} "
            f"({percent(incomplete / result.patients)}) "
            f"{'lacks' if incomplete == 1 else 'lack'} at least one predictor. The complete cases hold "
            f"{result.complete_events:,} of the {counted(result.events, 'event')}. {_little(result)}"
        ),
        *_warnings(result),
        Chart(
            "missing-shares",
            "Missing values by predictor",
            "Complete predictors are not listed.",
            missing_shares(result),
        ),
        Chart(
            "missing-patterns",
            "Patterns of missing values",
            f"Each column is one pattern, with its missing predictors in orange.{rest}",
            missing_patterns(result),
        ),
    ]
    return Section("Missing values", tuple(blocks)), Section(
        "Missing values in detail", _tables(result), technical=True
    )


def _little(result: Missingness) -> str:
    test = result.little
    if test is None:
        return (
            "Little’s test of whether they are missing completely at random cannot be computed "
            "for these data."
        )
    figures = f"χ² {decimal(test.statistic, 1)} on {test.df:,} df, {p_text(test.p)}"
    if test.p < 0.05:
        return (
            f"By Little’s test ({figures}) the values are not missing completely at random: the complete cases "
            "differ from the other patients, so imputation is the safer choice."
        )
    return (
        f"Little’s test ({figures}) finds no sign that missingness depends on the recorded values. No test can "
        "show that it does not depend on the missing ones."
    )


def _warnings(result: Missingness) -> list[Note]:
    sentences = []
    for gap in result.gaps:
        if 2 * gap.missing > result.patients:
            sentences.append(
                f"“{gap.name}” is missing for most patients, so its effect rests on few of them."
            )
        if gap.centers_without:
            sentences.append(
                f"“{gap.name}” was never recorded at {gap.centers_without:,} of "
                f"{counted(result.centers, 'center')}."
            )
    return [Note(" ".join(sentences), "caution")] if sentences else []


def _tables(result: Missingness) -> tuple[Table, ...]:
    def share(count: int) -> Number:
        return Number(count / result.patients, percent(count / result.patients, 1))

    return (
        Table(
            "missing-columns",
            "Incomplete predictors",
            ("Predictor", "Missing", "Share"),
            tuple((gap.name, gap.missing, share(gap.missing)) for gap in result.gaps),
        ),
        Table(
            "missing-pattern-counts",
            "Commonest patterns",
            ("Missing predictors", "Patients", "Share", "Events"),
            tuple(
                (", ".join(p.missing) or "None", p.patients, share(p.patients), p.events)
                for p in result.patterns
            ),
        ),
    )
