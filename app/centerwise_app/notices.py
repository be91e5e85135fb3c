"""Answers outside the dashboard: a small page for a browser, a message for a script."""

import flask
from flask.typing import ResponseReturnValue


def notice(
    status: int, title: str, text: str, *, link: tuple[str, str] | None = None, token_form: str = ""
) -> ResponseReturnValue:
    """The page carries its own styles, since the gate gives nothing else to someone who is not signed in."""
    if "text/html" not in flask.request.headers.get("Accept", ""):
        return {"message": text.strip()}, status
    return flask.render_template(
        "notice.html", title=title, text=text, link=link, token_form=token_form
    ), status
