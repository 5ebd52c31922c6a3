"""Makes small HAR files, and reads the entries that were imported from them."""

import json

import yaml


def har_item(request, status=200, reply="", *, body=None, headers=None, reply_headers=None, page=""):
    """One item of `log.entries`. A path goes to api.example.invalid, and a body that is no text is sent as JSON."""
    method, url = request.split(" ", 1)
    headers = dict(headers or {})
    sent = {"method": method, "url": f"https://api.example.invalid{url}" if url.startswith("/") else url}
    if body is not None:
        headers.setdefault("Content-Type", "application/json")
        sent["postData"] = {"mimeType": headers["Content-Type"], "text": _as_text(body)}
    return {
        "pageref": page,
        "request": sent | {"headers": _as_list(headers)},
        "response": {"status": status, "headers": _as_list(reply_headers or {}), "content": {"text": _as_text(reply)}},
    }


def har_text(items, **layout):
    return json.dumps({"log": {"version": "1.2", "creator": {"name": "test"}, "entries": items}}, **layout)


def entries(folder):
    """The keys of each entry of a catalog, by its name."""
    return {path.stem: yaml.safe_load(path.read_text("utf-8")) for path in folder.glob("refusals/*")}


def requests(steps):
    """The request line of a step, or of each step of a list."""
    return [step["request"] for step in (steps if isinstance(steps, list) else [steps])]


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def _as_list(headers):
    return [{"name": name, "value": value} for name, value in headers.items()]
