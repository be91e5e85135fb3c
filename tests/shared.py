"""Public data and R's answers, which live beside the checkout and not in it."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared_file(name):
    """The path of a shared file, or a skip that says it is absent."""
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def reference(name):
    """R's answers for one data set."""
    return json.loads(shared_file(f"reference/{name}.json").read_text())
