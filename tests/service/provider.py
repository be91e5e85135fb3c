"""A small OpenID provider on loopback. It signs in whoever is described in a POST to its form."""

import secrets
import threading
import time
from contextlib import contextmanager

import flask
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from flask import request
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server


def _application():
    application, key, granted = flask.Flask(__name__), RSAKey.generate_key(auto_kid=True), {}

    @application.get("/.well-known/openid-configuration")
    def configuration():
        issuer = request.host_url.rstrip("/")
        endpoints = {"authorization_endpoint": "form", "token_endpoint": "token", "jwks_uri": "keys"}
        return {"issuer": issuer} | {name: f"{issuer}/{path}" for name, path in endpoints.items()}

    @application.get("/keys")
    def keys():
        return KeySet([key]).as_dict(private=False)

    @application.post("/form")
    def form():
        code = secrets.token_hex()
        granted[code] = request.args, request.json
        return flask.redirect(f"{request.args['redirect_uri']}?code={code}&state={request.args['state']}")

    @application.post("/token")
    def token():
        asked, claims = granted.pop(request.form["code"])
        assert (request.authorization.username, request.authorization.password) == ("id", "secret")
        assert create_s256_code_challenge(request.form["code_verifier"]) == asked["code_challenge"]
        now = int(time.time())
        usual = {"iss": request.host_url.rstrip("/"), "aud": "id", "sub": "1", "iat": now, "exp": now + 300}
        identity = jwt.encode(
            {"alg": "RS256", "kid": key.kid}, usual | {"nonce": asked["nonce"]} | claims, key
        )
        return {"access_token": "unused", "token_type": "Bearer", "id_token": identity}

    return application


@contextmanager
def openid_provider():
    """Yields the issuer's address."""
    server = make_server("127.0.0.1", 0, _application(), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
