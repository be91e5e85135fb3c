"""The gate, and the three ways through it."""

import io
import json
import re
from pathlib import Path

import pytest
import requests

from centerwise.errors import InputError
from centerwise_app.settings import Settings
from tests.servers import PROXY_SECRET, TOKEN
from tests.service.provider import openid_provider

PAGE = {"Accept": "text/html"}


def as_user(application, name):
    client = application.test_client()
    client.environ_base |= {"HTTP_X_FORWARDED_USER": name, "HTTP_X_CENTERWISE_PROXY_SECRET": PROXY_SECRET}
    return client


def upload(client, content=b"a,b\n1,2\n", url="/files"):
    return client.post(url, data={"file": (io.BytesIO(content), "trial.csv")})


@pytest.mark.parametrize("access", ["token", "proxy", "oidc"])
def test_every_route_refuses_someone_who_has_not_signed_in(make_application, access):
    application = make_application(access)
    client = application.test_client()
    client.get("/healthz")
    refused, others = 0, set()
    for rule in application.url_map.iter_rules():
        for method in rule.methods:
            path = re.sub(r"<[^>]+>", "x", rule.rule)
            if access == "oidc" and path == "/sign-in":
                others.add(path)  # It would ask the provider; see the test of that below.
            elif client.open(path, method=method).status_code == 401:
                refused += 1
            else:
                others.add(path)
    assert others == {"/healthz", "/sign-in", "/signed-in"}
    assert refused > 30
    assert client.get("/_dash-layout").status_code == 401
    assert client.get("/healthz").json == {"status": "ok"}


def test_the_token_signs_in_and_leaves_the_address(make_application):
    client = make_application().test_client()
    assert client.get("/?token=wröng", headers=PAGE).status_code == 401
    answer = client.get(f"/lab?token={TOKEN}")
    assert answer.location == "/lab"
    assert {"HttpOnly", "SameSite=Lax"} <= set(answer.headers["Set-Cookie"].split("; "))
    page = client.get("/")
    assert page.status_code == 200
    assert page.headers["Cache-Control"] == "no-store"
    assert "unsafe-eval" not in page.headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_a_session_outlasts_a_restart_but_not_a_change_of_token(make_application):
    answer = make_application().test_client().post("/sign-in", data={"token": f" {TOKEN}\n"})
    cookie = {"Cookie": answer.headers["Set-Cookie"].split(";")[0]}
    for token, status in ((TOKEN, 200), ("another-token-entirely", 401)):
        client = make_application(token=token).test_client(use_cookies=False)
        assert client.get("/", headers=cookie).status_code == status


def test_other_hosts_and_origins_are_refused(make_application):
    client = as_user(make_application("proxy", allowed_hosts="stats.example"), "ann")
    assert client.get("/", headers={"Host": "stats.example:8050"}).status_code == 200
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    for origin in ("http://other.example", "http://localhost:9999", "null"):
        assert client.post("/files", headers={"Origin": origin}).status_code == 403
    assert client.post("/files", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.post("/files", headers={"Origin": "http://localhost"}).json == {
        "message": "No file was sent."
    }


def test_behind_https_and_a_prefix_the_cookie_follows(make_application):
    client = make_application(public_url="https://stats.example/centerwise").test_client()
    answer = client.get(f"/centerwise/?token={TOKEN}", headers={"Host": "stats.example"})
    assert answer.location == "/centerwise/"
    assert {"Secure", "Path=/centerwise"} <= set(answer.headers["Set-Cookie"].split("; "))


def test_a_user_header_counts_only_with_the_secret(make_application):
    client = make_application("proxy").test_client()
    for secret, user, status in (
        ("", "ann", 401),
        ("wrong", "ann", 401),
        (PROXY_SECRET, "", 401),
        (PROXY_SECRET, "ann", 200),
    ):
        headers = {"X-Forwarded-User": user, "X-Centerwise-Proxy-Secret": secret}
        assert client.get("/", headers=headers).status_code == status


def test_sign_in_through_an_openid_provider(make_application, tmp_path):
    with openid_provider() as issuer:
        application = make_application("oidc", oidc_issuer=issuer)

        def sign_in(email, client, destination="/lab", **claims):
            form = client.get("/sign-in", query_string={"next": destination}).location
            assert form.startswith(issuer)
            return requests.post(form, json={"email": email} | claims, allow_redirects=False).headers[
                "Location"
            ]

        client = application.test_client()
        assert client.get("/lab", headers=PAGE).location == "/sign-in?next=%2Flab"
        back = sign_in("Ann@example.org", client)
        assert application.test_client().get(back).status_code == 401, "another browser's sign-in"
        assert client.get(back).location == "/lab"
        assert client.get("/_dash-layout").status_code == 200
        assert json.loads((tmp_path / "audit.log").read_text())["user"] == "ann@example.org"
        client.post("/sign-out")
        assert client.get("/_dash-layout").status_code == 401

        assert client.get(sign_in("ann@example.org", client, "//other.example")).location == "/"
        with client.session_transaction() as session:
            session["since"] -= 13 * 3600
        assert client.get("/_dash-layout").status_code == 401

        for wrong in ({"email_verified": False}, {"aud": "another client"}, {"nonce": "stale"}, {"exp": 1}):
            assert client.get(sign_in("ann@example.org", client, **wrong)).status_code == 401, wrong


def test_a_demonstration_is_open_takes_no_files_and_keeps_apart(make_application, studies):
    private = studies.from_example("(token holder)", "lung")
    client = make_application("demo").test_client()
    assert client.get("/").status_code == 200
    assert upload(client).status_code == 403
    assert upload(client, url="/files/desk/model").status_code == 403
    assert client.get(f"/files/{private.id}/study").status_code == 404


def test_an_upload_past_the_limit_is_refused_and_nothing_is_kept(make_application, tmp_path):
    answer = upload(as_user(make_application("proxy", max_upload_mb=1), "ann"), b"1" * 2**21)
    assert answer.status_code == 413
    assert "limit of 1 MB" in answer.json["message"]
    assert not list((tmp_path / "studies").iterdir())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"access": "proxy"}, "CENTERWISE_PROXY_SECRET needs at least 16"),
        ({"access": "oidc"}, "CENTERWISE_OIDC_ISSUER"),
        ({"token": "short"}, "CENTERWISE_TOKEN needs at least 16"),
        ({"port": "many"}, "CENTERWISE_PORT: Input should be a valid integer"),
        ({"retention_days": 0}, "CENTERWISE_RETENTION_DAYS"),
    ],
)
def test_unsafe_or_wrong_settings_stop_the_start(settings, message):
    with pytest.raises(InputError, match=message):
        Settings.load(**settings)


def test_every_setting_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
