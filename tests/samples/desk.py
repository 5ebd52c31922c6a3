"""A WSGI app and a few functions, with a defect of each kind for `new` and `probe` to find."""

import json
import os
import random
from http import HTTPStatus

from refusals import Refused

LOG = []
TRACE = 'Traceback (most recent call last):\n  File "desk.py", line 1, in fetch'


def log():
    """Shows what has landed."""
    return LOG


def say(words="", ok=False, **fields):
    """Refuses with the words that it is given."""
    if not ok:
        text = words.replace("TICKET", str(random.randrange(10**9)))
        text = text.replace("FOLDER", os.getcwd())
        text = text.replace("TOKEN", os.environ.get("DESK_TOKEN", ""))
        raise Refused("said", f"Cannot: {text}", **fields)
    LOG.append("said")


def half(ok=False):
    """Changes the log, even when it refuses."""
    LOG.append("half")
    if not ok:
        raise Refused("half", "Only half was done.")


def answer(environ):
    """The status and the JSON body for a request."""
    path = environ["PATH_INFO"]
    credential = environ.get("HTTP_AUTHORIZATION")
    body = json.loads(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)) or "{}")
    if path == "/private":
        if credential == "Bearer a-guest-token":
            return 403, {"message": "Guests may only look."}
        return (200, {}) if credential == "Bearer the-real-token" else (401, {"message": "Who are you?"})
    if path == "/busy":
        return 503, {"error": {"code": "busy", "message": f"Ask {environ['HTTP_HOST']} again in a minute."}}
    if path == "/typed":
        return 409, {"type": "https://api.example/problems/taken", "title": "It is taken", "detail": "Pick another."}
    if path == "/once":
        LOG.append(path)
        return (200, {"first": True}) if len(LOG) == 1 else (409, {"message": "This sandbox was used before."})
    if path.startswith("/users/"):
        return 200, {"name": "Ann"} if path == "/users/1" else {}
    if path == "/orders":
        if "item" not in body:
            return 400, {}
        if not isinstance(body["item"], str):
            return 400, {"message": TRACE}
        if not body["item"]:
            return 500, {"message": "Internal error"}
        return (200, {"placed": True}) if body["item"] == "tea" else (404, {"message": f"We have no {body['item']}."})
    return 200, {"fine": True}


def app(environ, start_response):
    """The WSGI app."""
    status, body = answer(environ)
    start_response(f"{status} {HTTPStatus(status).phrase}", [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]
