"""The one gate before every route and callback, and the ways through it."""

import hmac
import ipaddress
import secrets
import socket
import time
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

import flask
from flask import request, session
from flask.typing import ResponseReturnValue

from centerwise_app.logs import audit, log
from centerwise_app.notices import notice, wants_page
from centerwise_app.services import address, services
from centerwise_app.settings import Settings
from centerwise_app.store.files import digest, lasting_secret

routes = flask.Blueprint("access", __name__)

TOKEN_USER = "(token holder)"
PROXY_SECRET_HEADER = "X-Centerwise-Proxy-Secret"
OPEN_ENDPOINTS = {"access.health", "access.sign_in", "access.return_from_provider"}


def guard(server: flask.Flask, settings: Settings) -> None:
    """Put the gate before everything that the server has or will be given."""
    secret = lasting_secret(settings.home / "secret")
    # A change of token or of provider signs everyone out.
    way_in = settings.access_token() if settings.access == "token" else settings.oidc_issuer
    server.secret_key = digest(secret, settings.access, way_in)
    server.config.update(
        # Browsers share cookies between the ports of a host, so two servers need two names.
        SESSION_COOKIE_NAME=f"centerwise-{digest(secret)[:8]}",
        SESSION_COOKIE_PATH=settings.prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.public_url.startswith("https:"),
    )
    server.before_request(_gate)
    server.register_blueprint(routes)
    if settings.access == "oidc":
        from authlib.integrations.flask_client import OAuth

        server.extensions["provider"] = OAuth(server).register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret,
            server_metadata_url=f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid email profile",
                "code_challenge_method": "S256",
                "default_timeout": 10,
            },
        )


def _gate() -> ResponseReturnValue | None:
    settings = services().settings
    if not _host_is_ours(settings):
        return notice(400, "Unknown address", "Add this host name to CENTERWISE_ALLOWED_HOSTS to use it.")
    if request.method not in ("GET", "HEAD") and not _origin_is_ours(settings):
        return notice(403, "Refused", "This request came from another site.")
    if request.endpoint in OPEN_ENDPOINTS:
        return None
    if settings.access == "token" and request.method == "GET" and "token" in request.args:
        return _try_token(request.args["token"], _this_page())
    if user := _identify(settings):
        flask.g.user = user
        return None
    if settings.access == "proxy":
        return notice(401, "Not signed in", "Open Centerwise through your hospital's sign-in address.")
    if settings.access == "oidc" and request.method == "GET" and wants_page():
        return flask.redirect(address("sign-in") + "?" + urlencode({"next": _this_page()}))
    return _ask_to_sign_in(settings)


def _host_is_ours(settings: Settings) -> bool:
    host = urlsplit(f"//{request.host}").hostname or ""
    # Another site can point its own name at this server, but it cannot have a bare address for a name.
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    names = ["localhost", socket.gethostname(), settings.host, urlsplit(settings.public_url).hostname or ""]
    return bool(host) and host in (name.strip().lower() for name in names + settings.allowed_hosts.split(","))


def _origin_is_ours(settings: Settings) -> bool:
    if request.origin is None:
        return request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    return urlsplit(request.origin).netloc in {request.host, urlsplit(settings.public_url).netloc} - {""}


def _matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(digest(given), digest(secret))


def _identify(settings: Settings) -> str | None:
    if settings.access == "proxy":
        trusted = _matches(request.headers.get(PROXY_SECRET_HEADER, ""), settings.proxy_secret)
        # WSGI hands over a header's bytes as Latin-1.
        name = (
            request.headers.get(settings.proxy_user_header, "")
            .encode("latin-1")
            .decode(errors="backslashreplace")
        )
        return name.strip().lower() if trusted else None
    if settings.demo and "user" not in session:
        session["user"] = f"visitor-{secrets.token_hex(16)}"
    if settings.access == "oidc" and time.time() - session.get("since", 0) > 3600 * settings.session_hours:
        return None
    return session.get("user")


def _this_page() -> str:
    query = urlencode([(name, value) for name, value in request.args.items() if name != "token"])
    return request.script_root + request.path + (f"?{query}" if query else "")


def _admit(user: str, destination: str) -> ResponseReturnValue:
    session.clear()
    session.update(user=user, since=time.time())
    audit(services().settings, user, "signed in")
    plain_path = destination.isprintable() and "//" not in destination and "\\" not in destination
    return flask.redirect(destination if plain_path and destination.startswith(address()) else address(), 303)


def _try_token(given: str, destination: str) -> ResponseReturnValue:
    settings = services().settings
    if _matches(given.strip(), settings.access_token()):
        return _admit(TOKEN_USER, destination)
    return _ask_to_sign_in(settings, "That is not this server's token.")


def _ask_to_sign_in(settings: Settings, reason: str = "") -> ResponseReturnValue:
    if settings.access == "token":
        text = "Open the link that “centerwise serve” printed when it started, or paste its token here."
        return notice(401, "Sign in", text, token_form=address("sign-in"), refusal=reason)
    return notice(
        401, "Not signed in", reason or "Sign in to continue.", link=("Sign in", address("sign-in"))
    )


@routes.get("/healthz")
def health() -> dict[str, str]:
    """Open to all, and holds no data."""
    return {"status": "ok"}


@routes.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    """Take a token from the form, or send the user to the OpenID provider."""
    settings = services().settings
    if settings.access == "token" and request.method == "POST":
        return _try_token(request.form.get("token", ""), address())
    if settings.access != "oidc":
        return flask.redirect(address())
    session["next"] = request.args.get("next", "")
    base = settings.public_url or request.host_url
    try:
        return flask.current_app.extensions["provider"].authorize_redirect(f"{base.rstrip('/')}/signed-in")
    except OSError:
        log.exception("The OpenID provider cannot be reached")
        return notice(
            502, "Sign-in is unavailable", "The sign-in service cannot be reached. Try again shortly."
        )


@routes.get("/signed-in")
def return_from_provider() -> ResponseReturnValue:
    """Authlib checks the state, the nonce and the token's signature."""
    settings = services().settings
    if settings.access != "oidc":
        return flask.redirect(address())
    try:
        claims = flask.current_app.extensions["provider"].authorize_access_token()["userinfo"]
    except Exception as error:
        log.warning("A sign-in failed: %s", type(error).__name__)
        return _ask_to_sign_in(settings, "The sign-in did not succeed.")
    claim = settings.oidc_user_claim
    user = str(claims.get(claim) or "").strip().lower()
    if not user or (claim == "email" and claims.get("email_verified") in (False, "false")):
        return _ask_to_sign_in(settings, f"The sign-in service gave no confirmed “{claim}” for you.")
    return _admit(user, session.get("next", ""))


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    """Forget the user in this browser."""
    session.clear()
    return notice(
        200, "Signed out", "You have signed out of Centerwise.", link=("Sign in", address("sign-in"))
    )
