"""What all the tests share."""

import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch, tmp_path_factory):
    """No test sees the settings, or the studies, of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("CENTERWISE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CENTERWISE_DATA_DIR", str(tmp_path_factory.getbasetemp() / "default-data"))
