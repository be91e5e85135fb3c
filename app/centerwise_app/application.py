"""The application factory."""

from pathlib import Path

import dash
import flask
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.middleware.dispatcher import DispatcherMiddleware

import centerwise_assets
from centerwise.errors import CenterwiseError
from centerwise_app.access import guard
from centerwise_app.callbacks import notify, register_callbacks, reload_page
from centerwise_app.errors import NotFoundError, RefusedError, explain
from centerwise_app.jobs.job import code_version
from centerwise_app.jobs.manager import HueyManager
from centerwise_app.notices import notice
from centerwise_app.pages import discover_pages
from centerwise_app.services import Services, address, services
from centerwise_app.settings import MEGABYTE, Settings
from centerwise_app.shell.frame import frame
from centerwise_app.transfers import transfer_routes

LARGEST_CALLBACK = 8 * MEGABYTE
POLICY = (
    "default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def create_application(settings: Settings) -> flask.Flask:
    """The dashboard as a WSGI application."""
    server = flask.Flask(__name__, static_folder=None)
    server.config["MAX_CONTENT_LENGTH"] = LARGEST_CALLBACK
    server.extensions["centerwise"] = Services(settings)
    guard(server, settings)
    server.register_blueprint(transfer_routes)
    dashboard = _dashboard(server, settings)
    server.register_error_handler(Exception, _failed)
    policy = POLICY.format(scripts=" ".join(dashboard.csp_hashes()))

    @server.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if not flask.request.path.startswith(("/assets/", "/_dash-component-suites/")):
            response.headers["Cache-Control"] = "no-store"
        return response

    if settings.prefix:
        # Served without the prefix too, for a proxy that strips it and for the health check.
        server.wsgi_app = DispatcherMiddleware(server.wsgi_app, {settings.prefix: server.wsgi_app})  # type: ignore[method-assign]
    return server


def _dashboard(server: flask.Flask, settings: Settings) -> dash.Dash:
    dash._dash_renderer._set_react_version("19.2.4")  # Mantine draws nothing on Dash's default.
    discover_pages()
    code_version()
    index = (Path(__file__).parent / "templates" / "index.html").read_text("utf-8")
    dashboard = dash.Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        title="Centerwise",
        update_title=None,
        index_string=index.replace("PREFIX", settings.prefix),
        assets_folder=str(Path(centerwise_assets.__file__).parent),
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{settings.prefix}/",
        suppress_callback_exceptions=True,
        background_callback_manager=HueyManager(),
        on_error=_callback_failed,
        hooks={"request_pre": "payload => window.centerwise.stamp(payload)"},
        add_log_handler=False,
        shared_storage=None,
        enable_mcp=False,
    )
    dashboard.layout = frame()
    register_callbacks(dashboard)
    return dashboard


def _callback_failed(error: Exception) -> None:
    notify(explain(error), problem=True)
    if isinstance(error, NotFoundError):
        reload_page()  # The study has gone, and its results must not stay beside controls that still move.


def _failed(error: Exception) -> ResponseReturnValue:
    if isinstance(error, dash.exceptions.PreventUpdate):
        return "", 204
    home = ("Back to Centerwise", address())
    if isinstance(error, RequestEntityTooLarge):
        limit = services().settings.max_upload_mb
        return notice(
            413, "Too large", f"This file is larger than the server's limit of {limit} MB.", link=home
        )
    if isinstance(error, HTTPException):
        return notice(error.code or 400, error.name, error.description or "", link=home)
    statuses = ((NotFoundError, 404), (RefusedError, 403), (CenterwiseError, 400), (Exception, 500))
    status = next(status for kind, status in statuses if isinstance(error, kind))
    return notice(status, "That did not work", explain(error), link=home)
