"""The Data page: how the file was read, which column is which, and who is analyzed."""

from typing import Any

from centerwise_app import ui
from centerwise_app.pages.data import review
from centerwise_app.pages.data.file import file_card, unreadable
from centerwise_app.pages.data.form import form_card


def layout(study: ui.Study) -> list[Any]:
    """The file, the form, and what follows from them."""
    if not study.record.table:
        return unreadable(study)
    return [file_card(study), form_card(study), review.layout()]


PAGE = ui.Page(
    "data", "Data", "Say which column is which, and see who is analyzed.", 10, layout, needs="upload"
)
