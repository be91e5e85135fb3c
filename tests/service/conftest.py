"""The application in this process, with no workers."""

import io

import pytest

from centerwise_app.application import create_application
from centerwise_app.settings import Settings
from centerwise_app.store.studies import Studies
from tests.servers import PROXY_SECRET, TOKEN

WAYS_IN = {
    "token": {"token": TOKEN},
    "proxy": {"proxy_secret": PROXY_SECRET},
    "oidc": {"oidc_issuer": "http://127.0.0.1", "oidc_client_id": "id", "oidc_client_secret": "secret"},
    "demo": {},
}


@pytest.fixture
def make_application(tmp_path):
    def make(access="token", **settings):
        return create_application(Settings(data_dir=tmp_path, access=access, **WAYS_IN[access] | settings))

    return make


@pytest.fixture
def studies(tmp_path):
    return Studies(Settings(data_dir=tmp_path))


@pytest.fixture
def uploaded(studies):
    """Ann's study, read as a worker would read it."""
    from centerwise.progress import silent
    from centerwise_app.shell.reading import read_upload

    with studies.creating("ann", "Trial") as study:
        study.store_original("trial.csv", io.BytesIO(b"name,time,event\nWilhelmina,1,1\nB,2,0\nC,3,1\n"))
    read_upload.result(study, 0, silent)
    return studies.open("ann", study.id)
