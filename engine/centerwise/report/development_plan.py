"""What is known before a model is fitted: the patients, and whether they are enough."""

from centerwise.data.cohort import Flow
from centerwise.data.timeline import time_words
from centerwise.development.results import Plan
from centerwise.development.sample_size import ANTICIPATED, SampleSize
from centerwise.formatting import counted, decimal, percent
from centerwise.report.blocks import Answer, Note, Section, Stat, Table


def plan_sections(plan: Plan) -> tuple[Section, ...]:
    """The sample size in a sentence, and what should be settled before fitting."""
    return (Section("", (size_answer(plan), *plan_cautions(plan))),)


def size_answer(plan: Plan) -> Answer:
    """Whether there are enough patients for the candidate parameters."""
    size = plan.size
    enough, candidates = size.patients >= size.needed, counted(size.parameters, "candidate parameter")
    advice: tuple[str, ...] = ()
    if enough:
        headline = f"{size.patients:,} patients are enough for {candidates}."
    else:
        headline = f"{counted(size.patients, 'patient')} {'is' if size.patients == 1 else 'are'} few for {candidates}."
        affordable = max(size.parameters * size.patients // size.for_shrinkage, 1)
        advice = (
            f"Unless the predictors are strong, expect over-fitting beyond about {counted(affordable, 'parameter')}. "
            "Drop weak candidates, straighten splines, or use principal components and shrinkage. Selection "
            "does not help: every candidate counts.",
        )
    stats = (
        events_stat(size),
        Stat("Minimum sample size", f"{size.needed:,}", "Riley's criteria"),
        Stat("Expected shrinkage", decimal(size.expected_shrinkage), "0.90 or more is good"),
    )
    return Answer(headline, advice, stats, "good" if enough else "caution")


def events_stat(size: SampleSize) -> Stat:
    """Events per candidate parameter."""
    each = size.events_per_parameter
    return Stat("Events per parameter", decimal(each, 1 if each < 20 else 0), counted(size.events, "event"))


def plan_cautions(plan: Plan) -> list[Note]:
    """Rare levels, and patients lost to missing predictors."""
    notes = [Note(text, "caution") for text in plan.cautions]
    missing = plan.missing
    if (lost := missing.patients - plan.size.patients) > 0:
        worst = sorted(missing.gaps, key=lambda gap: -gap.missing)[:3]
        text = (
            f"{lost:,} of {counted(missing.patients, 'patient')} ({percent(lost / missing.patients)}) "
            f"{'is' if lost == 1 else 'are'} left out for a missing predictor "
            f"({', '.join(f'{gap.name}: {gap.missing:,}' for gap in worst)}). Multiple imputation would keep them."
        )
        notes.append(Note(text, "caution" if lost > 0.05 * missing.patients else "neutral"))
    return notes


def size_table(plan: Plan) -> Table:
    """Riley's three criteria."""
    size = plan.size
    return Table(
        "development-size",
        "Minimum sample size",
        ("Riley's criterion", "Patients needed"),
        (
            ("Shrinkage of 0.90 or more", size.for_shrinkage),
            ("Optimism in R² of 0.05 or less", size.for_optimism),
            (
                f"Overall risk at {time_words(plan.horizon, plan.unit)} known to within 0.05",
                size.for_overall_risk,
            ),
        ),
        f"For {counted(size.parameters, 'candidate parameter')} and an anticipated Nagelkerke R² of "
        f"{ANTICIPATED}, the usual planning value. A stronger model needs fewer patients.",
    )


def flow_note(flow: Flow, events: int, notes: tuple[str, ...]) -> Note:
    """Who was analyzed, who was left out, and how the file was read."""
    left_out = "; ".join(f"{part.reason}: {part.rows:,}" for part in flow.exclusions)
    counts = f"{counted(flow.patients, 'patient')} with {counted(events, 'event')}"
    counts += (
        f", of {counted(flow.rows, 'row')}. Left out: {left_out}." if left_out else ". No row was left out."
    )
    return Note(" ".join((counts, *notes)))
