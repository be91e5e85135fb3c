"""What a module in `pages/` declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from centerwise_app.services import address
from centerwise_app.store.folders import DESK
from centerwise_app.store.study import Study


@dataclass(frozen=True)
class Page:
    """A page. Any instance at the top level of a module in `pages/` joins the navigation.

    Attributes
    ----------
    slug
        Its name in the address, and the name of its icon.
    lead
        A sentence under the title.
    needs
        What must be there before `layout` is called: the upload has been read, well or not ("upload"); an
        outcome has been chosen ("cohort"); and an index ("index"); and a center ("centers"). A page that
        needs "nothing" stands apart from the studies, and is given the user's desk, a study with no table.
    in_demo
        False for a page that is of no use without an upload.
    """

    slug: str
    title: str
    lead: str
    order: int
    layout: Callable[[Study], Any]
    needs: Literal["nothing", "upload", "cohort", "index", "centers"] = "cohort"
    in_demo: bool = True

    def lacks(self, study: Study) -> str | None:
        """What the user must do before this page has anything to show."""
        if self.needs in ("nothing", "upload"):
            return None
        cohort = study.specification.cohort
        if cohort is None or not study.record.table:
            return "Choose the outcome first"
        if self.needs != "cohort" and cohort.index is None:
            return "Choose the prognostic index first"
        if self.needs == "centers" and cohort.center is None:
            return "This page needs a column of centers"
        return None


def page_address(study: Study, slug: str) -> str:
    """The address of one of a study's pages."""
    return address(slug) if study.id == DESK else address("study", study.id, slug)
