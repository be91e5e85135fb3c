"""A cohort and its index terms, checked and turned into frailty models."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from centerwise.data.cohort import Cohort
from centerwise.data.covariates import covariate_matrix
from centerwise.data.groups import GroupSpec, index_design, index_of
from centerwise.errors import FitError, InputError
from centerwise.formatting import counted
from centerwise.models.cox import Ties, cohort_risk_sets, reweighted
from centerwise.models.frailty import FrailtyModel


class Trial:
    """The fixed effects are the index terms, then the covariates. Each index term has a random slope."""

    def __init__(self, cohort: Cohort, groups: GroupSpec, ties: Ties = "efron") -> None:
        if cohort.center is None:
            raise InputError("Comparing centers needs the column that says where each patient was treated.")
        if len(cohort.center.labels) < 2:
            raise InputError("All patients come from one center, so there is nothing to compare it with.")
        self.cohort, self.center = cohort, cohort.center
        if cohort.strata and len(
            np.unique(cohort.strata.codes * len(self.center.labels) + self.center.codes)
        ) == len(cohort.strata.labels):
            raise InputError(
                "Each stratum holds a single center, so centers cannot be compared. Remove the strata."
            )
        self.design = design = index_design(index_of(cohort), groups)
        self.sets, _ = cohort_risk_sets(cohort, ties)
        self.covariates, self.covariate_names = covariate_matrix(cohort)
        self.x = np.column_stack((design.matrix, self.covariates))
        self.names = (*(term.name for term in design.terms), *self.covariate_names)
        events = np.bincount(design.groups.codes, cohort.event)
        if design.terms[0].pair and events.any() and not events.all():
            raise FitError(
                f"No patient in the group “{design.groups.labels[events.argmin()]}” had the event, so its hazard "
                "ratio has no finite estimate. Move the cutpoint, or merge the group with its neighbor."
            )

    @cached_property
    def model(self) -> FrailtyModel:
        """The paper's model, on all patients."""
        return self._checked(
            FrailtyModel(self.sets, self.center.codes, self.x, self.names, range(len(self.design.terms)))
        )

    def compared(self, term: int) -> NDArray[np.bool_]:
        """The patients whom a term compares."""
        pair, codes = self.design.terms[term].pair, self.design.groups.codes
        return np.isin(codes, pair) if pair else np.ones(len(codes), dtype=bool)

    def term_model(
        self, term: int, *, without_center: int | None = None, reversed_: bool = False
    ) -> FrailtyModel:
        """A model of one term on the patients whom it compares; `reversed_` swaps its reference."""
        included = self.compared(term) & (self.center.codes != without_center)
        column = self.design.matrix[:, term]
        if reversed_:
            column = column[included].max() + column[included].min() - column
        # A covariate's level may not occur among these patients.
        varies = np.ptp(self.covariates[included], axis=0) > 0
        names = [name for name, kept in zip(self.covariate_names, varies, strict=True) if kept]
        x = np.column_stack((self.covariates[:, varies], column))
        model = FrailtyModel(
            reweighted(self.sets, included), self.center.codes, x, [*names, self.names[term]], [len(names)]
        )
        return self._checked(model)

    def _checked(self, model: FrailtyModel) -> FrailtyModel:
        if model.informative_centers < 2:
            name = model.cox.names[model.slopes[0]] if len(model.slopes) == 1 else index_of(self.cohort).name
            index = index_of(self.cohort)
            if len(np.unique(np.column_stack((self.center.codes, index.values)), axis=0)) == len(
                self.center.labels
            ):
                raise FitError(
                    f"“{index.name}” is the same for all patients of a center, so no center has an effect of its own "
                    "to compare. To adjust for a center's characteristic, make it a covariate."
                )
            raise FitError(
                f"“{name}” can be compared within {counted(model.informative_centers, 'center')}: the others have no "
                "events in one of its groups. At least 2 are needed to see whether it varies between centers. "
                "Try a cutpoint that gives more even groups."
            )
        return model
