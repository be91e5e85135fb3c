"""Speaks to the dashboard as a browser does, without the cost of one."""

import json
import secrets

import requests


def _name(component_id):
    """How Dash writes an id, which may be a dictionary."""
    if isinstance(component_id, dict):
        return json.dumps(component_id, sort_keys=True, separators=(",", ":"))
    return component_id


class DashClient:
    """One user's page. `props` holds what the browser would hold of each component with an id."""

    def __init__(self, url, headers):
        self.url, self.session = url, requests.Session()
        self.session.headers.update(headers)
        self.session.trust_env = False
        self.callbacks = self.session.get(f"{url}/_dash-dependencies", timeout=60).json()
        self.props, self._page, self._sent = {}, secrets.token_hex(4), 0

    def _collect(self, node):
        if isinstance(node, dict):
            if "id" in node.get("props", {}):
                self.props[_name(node["props"]["id"])] = node["props"]
            node = list(node.values())
        for child in node if isinstance(node, list) else ():
            self._collect(child)

    def post(self, body, **query):
        self._sent += 1
        body = body | {"stamp": [self._page, self._sent]}
        reply = self.session.post(f"{self.url}/_dash-update-component", json=body, params=query, timeout=60)
        reply.raise_for_status()
        return reply.json() if reply.content else {}

    def _body(self, output, changed):
        callback = next(each for each in self.callbacks if output in each["output"].strip(".").split("..."))

        def filled(dependency):
            return dependency | {"value": self.props.get(dependency["id"], {}).get(dependency["property"])}

        names = callback["output"].strip(".").split("...")
        outputs = [dict(zip(("id", "property"), name.rsplit(".", 1), strict=True)) for name in names]
        return {
            "output": callback["output"],
            "outputs": outputs if callback["output"].startswith("..") else outputs[0],
            "inputs": [filled(dependency) for dependency in callback["inputs"]],
            "state": [filled(dependency) for dependency in callback["state"]],
            "changedPropIds": list(changed),
        }

    def set(self, component, **props):
        self.props.setdefault(component, {}).update(props)

    def fire(self, output, *changed):
        """Run the callback that writes `output` ("id.property"), and take in its answer."""
        answer = self.post(self._body(output, changed)).get("response", {})
        for component, props in answer.items():
            self.set(component, **props)
        return answer

    def visit(self, path):
        self.props = {"location": {"pathname": path}}
        self._collect(self.fire("content.children", "location.pathname"))

    def open_example(self, key):
        """Returns the new study's address."""
        callback = next(each for each in self.callbacks if '"example"' in each["inputs"][0]["id"])
        button = {"type": "example", "key": key}
        body = {
            "output": callback["output"],
            "outputs": [],
            "inputs": [[{"id": button, "property": "n_clicks", "value": 1}]],
            "changedPropIds": [f"{_name(button)}.n_clicks"],
        }
        return self.post(body)["sideUpdate"]["page-target"]["data"]

    def phase(self, panel):
        return self.props[panel]["data-phase"]

    def follow(self, panel, until=lambda: False):
        """Poll a busy job panel, and redraw it at each piece of news, until it ends or `until()`."""
        if self.phase(panel) not in ("busy", "partial"):
            return
        body = self._body(f"{panel}-followed.data", ())
        handles, told = self.post(body), None
        while self.phase(panel) in ("busy", "partial") and not until():
            (status,) = self.post(body, cacheKey=handles["cacheKey"], job=handles["job"])["progress"].values()
            if status["news"] != told:
                told = status["news"]
                self.fire(f"{panel}-body.children", f"{panel}-news.data")
