"""How a model's terms and forms were chosen, and the screen for treatment modifiers."""

from centerwise.development.results import Development
from centerwise.formatting import percent
from centerwise.report.blocks import Block, Note, Number, Section, Table
from centerwise.report.development_cells import fixed, p_cell, ratio_cell
from centerwise.report.development_methods import selection_method
from centerwise.report.prose import series


def selection_section(result: Development) -> Section:
    """Each step of selection, each comparison of forms, and how often the resamples agreed."""
    rule, blocks = result.plan.spec.selection, list[Block]()
    if rule.direction != "none":
        stepdown = rule.direction == "stepdown"
        rows = tuple(
            (
                number,
                "Add" if step.added else "Drop",
                step.label,
                step.df,
                fixed(step.statistic, 3 if stepdown else 2),
            )
            for number, step in enumerate(result.steps, 1)
        )
        columns = ("Step", "Move", "Term", "df", "R² left" if stepdown else "χ²")
        method = selection_method(result)
        blocks.append(
            Table("development-steps", "Steps", columns, rows, method)
            if rows
            else Note(f"{method} No step helped.")
        )
    if result.forms:
        blocks.append(
            Table(
                "development-forms",
                "Forms compared",
                (
                    "Predictor",
                    "Form",
                    "df",
                    "Deviance above the best",
                    "p against the most complex",
                    "Chosen",
                ),
                tuple(
                    (
                        label,
                        trial.form,
                        trial.df,
                        fixed(trial.deviance, 2),
                        p_cell(trial.p),
                        "yes" if trial.chosen else "",
                    )
                    for label, trials in result.forms.items()
                    for trial in trials
                ),
                "By AIC, the least deviance plus twice the df wins. By the closed test, the simplest form with p "
                "of 0.05 or more does. FP lists a fractional polynomial's powers, where 0 is the logarithm.",
            )
        )
    if result.validation and blocks:
        blocks.append(
            Table(
                "development-stability",
                "Choices in the resamples",
                ("Term", "In the model", "Kept", "Commonest forms"),
                tuple(
                    (
                        term.label,
                        "yes" if term.label in result.selected else "no",
                        Number(term.kept, percent(term.kept)),
                        "; ".join(f"{form} {percent(share)}" for form, share in list(term.forms.items())[:3]),
                    )
                    for term in result.validation.stability
                    if term.forms or rule.direction != "none"
                ),
                f"{percent(result.validation.same_terms)} of the resamples chose exactly this model's terms."
                * (rule.direction != "none"),
            )
        )
    return Section("How the terms were chosen", tuple(blocks), technical=True)


def modifier_section(result: Development) -> Section:
    """The screen for predictors that change the treatment's effect."""
    title, screen = "Does the treatment's effect depend on the patient?", result.modifiers
    if screen is None or not (screen.modifiers or screen.not_estimable):
        return Section(title, ())
    clear = [each.name for each in screen.modifiers if each.adjusted_p < 0.05]
    possible = [each.name for each in screen.modifiers if each.test.p < 0.05]
    if clear:
        verdict = Note(
            f"The effect of {screen.treatment} varies with {series(clear)}, even allowing for the number of tests.",
            "caution",
        )
    elif possible:
        verdict = Note(
            f"It may vary with {series(possible)}, but among this many tests that could be chance."
        )
    else:
        verdict = Note(f"No predictor shows a sign of modifying the effect of {screen.treatment}.")
    table = Table(
        "development-modifiers",
        f"Each predictor with {screen.treatment} and their interaction",
        (
            "Predictor",
            "Its hazard ratio",
            "p",
            "Treatment's hazard ratio",
            "Interaction",
            "Its p",
            "Holm's p",
        ),
        tuple(
            (
                each.name,
                ratio_cell(each.effect),
                p_cell(each.effect_test.p),
                ratio_cell(each.treatment),
                ratio_cell(each.interaction),
                p_cell(each.test.p),
                p_cell(each.adjusted_p),
            )
            for each in screen.modifiers
        ),
        "One model a row, with centered coding and 95% intervals. Ratios are per unit; a term of several columns has "
        "only its test. An interaction that you add because of this screen is a choice that the bootstrap cannot "
        "repeat: list every plausible one as a candidate instead."
        + (f" Not estimable: {', '.join(screen.not_estimable)}." if screen.not_estimable else ""),
    )
    return Section(title, (verdict, table))
