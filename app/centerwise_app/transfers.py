"""Files in and out: uploads, attachments and downloads."""

import io
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import quote, urlencode

import flask
from dash import html
from dash.development.base_component import Component

from centerwise.errors import InputError
from centerwise_app.components.controls import drop_zone, empty_state, icon
from centerwise_app.errors import NotFoundError, RefusedError
from centerwise_app.logs import audit
from centerwise_app.page import page_address
from centerwise_app.services import address, current_user, open_study, services
from centerwise_app.settings import MEGABYTE
from centerwise_app.store.archive import SUFFIX, export_study, import_study
from centerwise_app.store.study import Study

transfer_routes = flask.Blueprint("transfers", __name__)


@dataclass(frozen=True)
class File:
    """A download. Its type follows from its name."""

    name: str
    content: bytes | IO[bytes]


Maker = Callable[[Study, Mapping[str, str]], File]
_DOWNLOADS: dict[str, Maker] = {}


def download(kind: str) -> Callable[[Maker], Maker]:
    """Declare `make(study, query) -> File`. It runs in the web process, for a user who may see the study."""

    def declare(make: Maker) -> Maker:
        _DOWNLOADS[kind] = make
        return make

    return declare


def download_address(study: Study | str, kind: str, **query: Any) -> str:
    """Where a download is fetched from."""
    path = address("files", study if isinstance(study, str) else study.id, kind)
    return f"{path}?{urlencode(query)}" if query else path


def download_button(study: Study, kind: str, label: str, *, primary: bool = False, **query: Any) -> Component:
    """A link that saves a download, or says why it cannot."""
    attributes: dict[str, Any] = {"data-download": kind}
    return html.A(
        [icon("download"), label],
        href=download_address(study, kind, **query),
        className="button primary" if primary else "button",
        **attributes,
    )


def attachment_upload(study: Study, name: str, title: str, hint: str = "") -> Component:
    """A drop zone that stores a file as `study.attachment(name)` and then lays the page out again."""
    if services().settings.demo:
        return empty_state("This demonstration takes no files", "The examples can be used without any.")
    if not study.writable:
        return empty_state("Only the owner of this study can add a file to it")
    return drop_zone(address("files", study.id, name), title, hint, small=True)


def _received() -> tuple[str, IO[bytes]]:
    settings = services().settings
    if settings.demo:
        raise RefusedError("Uploads are switched off in this demonstration.")
    flask.request.max_content_length = settings.max_upload_mb * MEGABYTE + 4096
    file = flask.request.files.get("file")
    if file is None or not file.filename:
        raise InputError("No file was sent.")
    return file.filename, file.stream


@transfer_routes.post("/files")
def upload() -> dict[str, str]:
    """Start a study from a file. A worker reads it when the study is opened."""
    filename, content = _received()
    studies, user = services().studies, current_user()
    if imported := filename.lower().endswith(SUFFIX):
        study = import_study(studies, user, content)
    else:
        with studies.creating(user, filename.rpartition(".")[0] or filename) as study:
            study.store_original(filename, content)
    audit(studies.settings, user, "imported" if imported else "uploaded", study.id)
    return {"next": page_address(study, "data")}


@transfer_routes.post("/files/<study_id>/<string(maxlength=40):name>")
def attach(study_id: str, name: str) -> dict[str, str]:
    """Add a second file to a study."""
    study = open_study(study_id)
    study.require_owner()
    study.attach(name, *_received())
    audit(services().settings, study.user, "uploaded", study.id, attachment=name)
    return {}


@transfer_routes.get("/files/<study_id>/<kind>")
def send(study_id: str, kind: str) -> flask.Response:
    """Make a download and send it."""
    study = open_study(study_id)
    if kind not in _DOWNLOADS:
        raise NotFoundError
    file = _DOWNLOADS[kind](study, flask.request.args)
    audit(services().settings, study.user, "exported", study.id, kind=kind)
    content = io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content
    name = "".join(letter if letter.isprintable() and letter not in "/\\" else "_" for letter in file.name)
    response = flask.send_file(content, as_attachment=True, download_name=name)
    response.headers["X-Filename"] = quote(name)
    return response


@download("study")
def _whole_study(study: Study, query: Mapping[str, str]) -> File:
    archive = tempfile.TemporaryFile(dir=services().studies.folders.scratch)  # noqa: SIM115  The response closes it.
    export_study(study, archive)
    archive.seek(0)
    return File(study.name + SUFFIX, archive)
