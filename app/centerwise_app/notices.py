"""Answers outside the dashboard: a small page for a browser, a message for a script."""

from importlib.resources import files

import flask
from flask.typing import ResponseReturnValue

_MARK = (files("centerwise_assets") / "mark.svg").read_text("utf-8")


def wants_page() -> bool:
    """Whether a browser is asking for a page to show."""
    return "text/html" in flask.request.headers.get("Accept", "")


def notice(
    status: int,
    title: str,
    text: str,
    *,
    link: tuple[str, str] | None = None,
    token_form: str = "",
    refusal: str = "",
) -> ResponseReturnValue:
    """The page carries its own styles, since the gate gives nothing else to someone who is not signed in."""
    if not wants_page():
        return {"message": f"{refusal} {text}".strip()}, status
    return flask.render_template(
        "notice.html", mark=_MARK, title=title, text=text, link=link, token_form=token_form, refusal=refusal
    ), status
