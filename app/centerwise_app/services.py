"""What a request can reach: the server's stores, and the user who made it."""

import flask

from centerwise_app.jobs.queue import Queue
from centerwise_app.settings import Settings
from centerwise_app.store.drawings import Drawings
from centerwise_app.store.studies import Studies
from centerwise_app.store.study import Study


class Services:
    """One for each web process."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.studies = Studies(settings)
        self.queue = Queue(settings)
        self.drawings = Drawings(settings.local / "drawings")

    def forget_deleted(self) -> None:
        """Drop what this process holds of studies that are gone."""
        self.studies.memory.purge()
        self.drawings.purge()


def services() -> Services:
    """Those of the application that is answering this request."""
    return flask.current_app.extensions["centerwise"]


def current_user() -> str:
    """The user whom the gate let in."""
    return flask.g.user


def open_study(study_id: str) -> Study:
    """A study that the current user may see."""
    study = services().studies.open(current_user(), str(study_id))
    sent = flask.request.get_json(silent=True)
    if isinstance(sent, dict) and isinstance(sent.get("stamp"), list):
        study.stamp = (str(sent["stamp"][0])[:32], int(sent["stamp"][1]))
    return study


def address(*parts: str) -> str:
    """The path of a page or route, under the server's prefix."""
    return "/".join((services().settings.prefix, *parts)) if parts else services().settings.prefix + "/"
