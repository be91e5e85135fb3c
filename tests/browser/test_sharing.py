"""Two colleagues on one server, behind real nginx with the example configuration, under a prefix."""

import base64
import hashlib
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.servers import PROXY_SECRET, Process, Server, free_port, program

REPOSITORY = Path(__file__).parents[2]
PASSWORD = "for-the-tests"
AROUND_THE_EXAMPLE = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}; {example} }}
}}
"""


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("hospital"), free_port()
    proxy = folder / "nginx"
    proxy.mkdir()
    public = f"http://127.0.0.1:{port}/centerwise"
    hashed = base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
    (proxy / "users").write_text("".join(f"{name}:{{SHA}}{hashed}\n" for name in ("ann", "bob")))
    nginx = Process([program("nginx"), "-e", "stderr", "-c", str(proxy / "conf")], folder / "nginx.log", port)
    with Server(
        folder, access="proxy", proxy_secret=PROXY_SECRET, public_url=public, long_workers=0
    ) as server:
        example = (REPOSITORY / "deploy/nginx.conf").read_text()
        example = example.replace("127.0.0.1:8050", f"127.0.0.1:{server.port}").replace(
            "CHANGE-ME", PROXY_SECRET
        )
        example = example.replace("/etc/nginx/centerwise.users", str(proxy / "users"))
        (proxy / "conf").write_text(AROUND_THE_EXAMPLE.format(folder=proxy, port=port, example=example))
        with nginx:
            yield server, public


def share_with(user, names):
    user.manage("Share").click()
    user.page.get_by_label("Colleagues").fill(names)
    user.page.get_by_role("button", name="Save", exact=True).click()
    expect(user.page.get_by_role("dialog")).to_be_hidden()
    user.settle()


def test_two_users_reach_only_their_own_work_until_it_is_shared(hospital, new_dashboard):
    server, public = hospital
    ann, bob = (
        new_dashboard(public, http_credentials={"username": name, "password": PASSWORD})
        for name in ("ann", "bob")
    )
    sent = []
    ann.page.on("request", lambda request: sent.append(request))
    ann.upload(REPOSITORY / "engine/centerwise/data/examples/lung.csv")
    ann.select("Index column", "ph.ecog")
    ann.settle()
    ann.page.locator("#data-confirm").click()
    ann.page.locator("#data-next a").first.wait_for()
    ann.go("Across centers")
    study, answer = ann.study_id, ann.page.locator("#centers .answer").inner_text()
    assert "patients" in answer
    assert ann.download(ann.manage("Export")).read_bytes().startswith(b"PK")
    assert all(request.url.startswith((public, "blob:", "data:")) for request in sent)

    bob.visit("/")
    assert bob.page.locator(".studies").count() == 0
    bob.visit(f"/study/{study}/centers")
    expect(bob.page.locator("#content")).to_contain_text("has not been shared with you")
    for kind in ("study", "report-report"):
        assert bob.page.request.get(f"{public}/files/{study}/{kind}").status == 404
    as_ann = bob.page.request.get(f"{public}/files/{study}/study", headers={"X-Forwarded-User": "ann"})
    assert as_ann.status == 404

    # Every callback that Ann's browser sent about her study, and every poll of her jobs, now from Bob's.
    saved = (server.data / "studies" / study / "study.json").read_text()
    calls = [call for call in sent if "_dash-update" in call.url and study in call.url + call.post_data]
    assert any("cacheKey" in call.url for call in calls)
    for call in calls:
        reply = bob.page.request.post(call.url, data=json.loads(call.post_data)).text()
        if "cacheKey" in call.url:
            assert [status["message"] for status in json.loads(reply)["progress"].values()] == [""]
        assert not any(word in reply for word in ("ph.ecog", "wt.loss", "hazard ratio", '"figure":'))
    assert (server.data / "studies" / study / "study.json").read_text() == saved

    share_with(ann, "Bob")
    saved = (server.data / "studies" / study / "study.json").read_text()
    bob.visit(f"/study/{study}/centers")
    expect(bob.page.locator("#centers .answer")).to_have_text(answer, use_inner_text=True)
    expect(bob.page.locator("#header")).to_contain_text("Read-only, shared by ann")
    assert bob.page.get_by_role("button", name="Manage").count() == 0
    bob.page.locator("#centers-threshold").fill("1.5")
    expect(bob.page.locator("#centers .answer")).to_contain_text("above 1.5")
    assert (server.data / "studies" / study / "study.json").read_text() == saved
    assert bob.page.request.get(f"{public}/files/{study}/study").status == 403

    share_with(ann, "")
    bob.visit(f"/study/{study}/centers")
    expect(bob.page.locator("#content")).to_contain_text("has not been shared with you")

    entries = map(json.loads, (server.data / "audit.log").read_text().splitlines())
    assert {(entry["user"], entry["action"]) for entry in entries if entry["study"] == study} == {
        *(("ann", action) for action in ("uploaded", "opened", "exported", "shared")),
        ("bob", "opened"),
    }
    assert "Traceback" not in server.log.read_text()
