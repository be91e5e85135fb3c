"""A screen for predictors that modify the treatment's effect (Tables 2.2 and 2.2a of the thesis)."""

import numpy as np

from centerwise.development.estimation import estimate
from centerwise.development.inference import Inference, WaldTest
from centerwise.development.procedure import Procedure
from centerwise.development.terms import Component, Interaction, Terms
from centerwise.errors import FitError
from centerwise.values import Estimate, Result


class Modifier(Result):
    """The model of the treatment, one predictor and their product, all centered.

    `effect`, `treatment` and `interaction` are hazard ratios for one unit of the column `name`, and None
    for a term of several columns. `adjusted_p` is the interaction's, by Holm's method over the screen.
    """

    name: str
    effect: Estimate | None
    effect_test: WaldTest
    treatment: Estimate | None
    interaction: Estimate | None
    test: WaldTest
    adjusted_p: float


class Screen(Result):
    """The predictors, the likeliest modifier first, and those whose interaction cannot be estimated."""

    treatment: str
    modifiers: tuple[Modifier, ...]
    not_estimable: tuple[str, ...]


def screen(procedure: Procedure) -> Screen | None:
    """Every candidate predictor in its chosen form, whether or not it was selected."""
    spec, built = procedure.spec, procedure.original
    if spec.treatment is None:
        return None
    mains = [term for term in built.layout.terms.terms if not isinstance(term, Component | Interaction)]
    treatment = next(term for term in mains if term.label == spec.treatment)
    rows, failed = [], []
    for term in (term for term in mains if term is not treatment):
        terms = Terms(terms=(term, treatment, Interaction(left=term, right=treatment)))
        designs, unit = (terms.design(frame) for frame in procedure.frames), np.eye(len(terms.names))
        procedure.pulse()
        try:
            fits = [
                estimate(procedure.sets, x, terms.names, spec.frailty, built.sample.center) for x in designs
            ]
        except FitError:
            failed.append(term.label)
            continue
        inference, columns = Inference(fits), [range(span.start, span.stop) for _, span in terms.spans()]
        ratios = [inference.ratio(unit[each[0]]) if len(each) == 1 else None for each in columns]
        rows.append(
            Modifier(
                name=term.names[0] if len(term.names) == 1 else term.label,
                effect=ratios[0],
                effect_test=inference.test(columns[0]),
                treatment=ratios[1],
                interaction=ratios[2],
                test=inference.test(columns[2]),
                adjusted_p=1,
            )
        )
    rows.sort(key=lambda row: row.test.p)
    adjusted = np.maximum.accumulate([min((len(rows) - k) * row.test.p, 1.0) for k, row in enumerate(rows)])
    modifiers = (
        row.model_copy(update={"adjusted_p": float(p)}) for row, p in zip(rows, adjusted, strict=True)
    )
    return Screen(treatment=spec.treatment, modifiers=tuple(modifiers), not_estimable=tuple(failed))
