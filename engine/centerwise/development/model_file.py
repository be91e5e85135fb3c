"""The envelope of a saved model: its format, version and checksum."""

import hashlib
import json
from typing import Any

from centerwise.errors import InputError

FORMAT = "centerwise-model"
VERSION = 1
LARGEST_FILE = 50 * 2**20


def _checksum(content: Any) -> str:
    # Every number is hashed as a float, so that a tool which rewrites 1.0 as 1 does no damage.
    canonical = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def seal(content: dict[str, Any]) -> str:
    """The text of a model file."""
    envelope = {"format": FORMAT, "version": VERSION, "sha256": _checksum(content), "model": content}
    return json.dumps(envelope, allow_nan=False, separators=(",", ":")) + "\n"


def damaged(cause: str) -> InputError:
    """The error for a model file that cannot be trusted."""
    return InputError(f"This model file is damaged: {cause}. Download it again from the study that made it.")


def unseal(text: str | bytes) -> Any:
    """The content of a model file whose format, version and checksum are in order."""
    if len(text) > LARGEST_FILE:
        raise InputError(f"This is not a Centerwise model file: it is larger than {LARGEST_FILE >> 20} MB.")
    try:
        envelope = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(
            "This is not a Centerwise model file, or it was cut short: it is not valid JSON. Use the file "
            "from “Download the model” on a study’s Calculator page."
        ) from None
    if not isinstance(envelope, dict) or envelope.get("format") != FORMAT:
        raise InputError(
            "This is not a Centerwise model file. Use the file from “Download the model” on a study’s "
            "Calculator page."
        )
    version = envelope.get("version")
    if not isinstance(version, int) or version < 1:
        raise damaged("it has no version number")
    if version > VERSION:
        raise InputError(
            f"This model was saved by a newer Centerwise, in format {version}, and this one reads format "
            f"{VERSION}. Update Centerwise to use it."
        )
    if envelope.get("sha256") != _checksum(envelope.get("model")):
        raise damaged("its content has changed since it was saved")
    return envelope["model"]
