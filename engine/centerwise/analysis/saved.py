"""A specification as a file, which `centerwise run` and `load_specification` read."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from centerwise import __version__
from centerwise.analysis.parts import Part
from centerwise.analysis.specification import Specification
from centerwise.data.formats.options import ReadOptions
from centerwise.data.keywords import checked
from centerwise.errors import InputError
from centerwise.values import Spec

FORMAT = 1
LARGEST = 2**22


class Saved(Spec):
    """Everything but the data.

    Attributes
    ----------
    fingerprint
        Of the data that it was made on.
    coded_by
        As in `Origin`.
    """

    format: int = FORMAT
    centerwise: str = __version__
    parts: tuple[Part, ...] = ()
    fingerprint: str | None = None
    reading: ReadOptions = ReadOptions()
    coded_by: str | None = None
    specification: Specification

    def to_json(self) -> str:
        """With every default written out, so that a later default cannot change the analysis."""
        return self.model_dump_json(indent=2) + "\n"

    def brief(self) -> dict[str, Any]:
        """For print: what differs from this version's defaults."""
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={"specification"})
        return {
            "format": self.format,
            "centerwise": self.centerwise,
            **fields,
            "specification": chosen(self.specification),
        }


def chosen(specification: Specification) -> dict[str, Any]:
    """The fields that differ from their defaults. A score comes whole, as its terms are known by such fields."""
    score = specification.score and {"score": specification.score.model_dump(mode="json")}
    return specification.model_dump(mode="json", exclude_defaults=True) | (score or {})


def load_saved(path: str | PathLike[str]) -> Saved:
    """Read a file, refusing one that a newer Centerwise wrote."""
    name = Path(path).name
    try:
        with Path(path).expanduser().open("rb") as file:
            fields = json.loads(file.read(LARGEST))
        newer, _ = fields["format"] > FORMAT, fields["specification"]
    except OSError as error:
        raise InputError(f"The specification “{name}” cannot be opened: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"“{name}” is not a specification saved by Centerwise.") from None
    if newer:
        raise InputError(
            f"“{name}” was saved by a newer Centerwise (format {fields['format']}; this one reads up to "
            f"{FORMAT}). Upgrade Centerwise to run it."
        )
    return checked(Saved, **fields)


def load_specification(path: str | PathLike[str]) -> Specification:
    """The specification in a file from the Report page, which any analysis takes in place of its options."""
    return load_saved(path).specification
