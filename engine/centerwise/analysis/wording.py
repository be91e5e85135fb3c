"""The facts about a cohort that decide how its results are worded."""

from centerwise.analysis.correction import Correction
from centerwise.data.cohort import Cohort
from centerwise.data.groups import GroupSpec, index_of, is_continuous
from centerwise.values import Result


class Wording(Result):
    """What the text about a result needs to know of its cohort."""

    index: str
    treatment: bool
    higher_is_worse: bool
    competing: bool
    unit: str | None
    data_driven: bool
    developed_here: bool
    correction: Correction | None = None

    @classmethod
    def of(cls, cohort: Cohort, spec: GroupSpec) -> "Wording":
        """Read it off the cohort."""
        index = index_of(cohort)
        return cls(
            index=index.name,
            treatment=index.role == "treatment",
            higher_is_worse=index.higher_is_worse,
            competing=cohort.has_competing,
            unit=cohort.unit,
            data_driven=spec.data_driven and not is_continuous(index, spec),
            developed_here=index.developed_here,
        )
