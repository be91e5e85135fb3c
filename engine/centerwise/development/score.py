"""A developed model's score, as a study's specification holds it."""

from typing import Self

from pydantic import model_validator

from centerwise.development.terms import Terms
from centerwise.values import Spec


class ScoreSpec(Spec):
    """The score as it was when it was made the index: later work on the model does not move it.

    It is in use while the cohort's index column is `name`, so choosing another index sets it aside.
    """

    name: str = "Model score"
    terms: Terms
    coefficients: tuple[float, ...]

    @model_validator(mode="after")
    def _has_its_coefficients(self) -> Self:
        if len(self.coefficients) != len(self.terms.names):
            raise ValueError("A score needs one coefficient for each column of its terms.")
        return self
