"""Guesses where the code, title and message are in an error's JSON, by the conventions of well-known APIs."""

import re
from typing import Any

from msgspec import Struct, structs

from refusals.formats.code_lists import normalised
from refusals.formats.documents import scalar_text
from refusals.formats.guesses import is_error_status
from refusals.util.json_values import parse_json, to_json

# All of these are normalised, and the most reliable comes first.
CODE_KEYS = ("code", "errorcode", "errcode", "errno", "type", "errortype", "error", "reason", "status")
WRAPPER_KEYS = ("error", "errors", "detail", "fault")
_MESSAGE_KEYS = ("detail", "message", "errormessage", "errordescription", "msg", "description", "error")
_STATUS_KEYS = ("status", "statuscode", "code")

# What documentation tools write as the example of any text.
_DUMMY_TEXT = "string"
# The type of problem details that have no type of their own.
BLANK_TYPE = "about:blank"
_NOT_CODES = (BLANK_TYPE, _DUMMY_TEXT, "error", "fail", "failed", "failure", "ok", "success")
_MAX_DEPTH = 4

_URI = re.compile(r'(https?://|urn:|tag:|/)[^\s<>"\\\x00-\x1f]+')
_CONSTANT_NAME = re.compile("[A-Z_]+")
_ONE_WORD = re.compile(r"\S{1,300}")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class ErrorBody(Struct, frozen=True, kw_only=True):
    """What an error's JSON seems to say. A part that was not found is empty."""

    code: str = ""
    status: int | None = None
    title: str | None = None
    message: str | None = None
    type: str | None = None
    # The object that holds the code, and the code's key in it.
    code_parent: Any = None
    code_key: str = ""
    # Expressions over the reply, as an executor's `code_at` and `message_at` take them.
    code_at: str | None = None
    message_at: str | None = None


def is_uri(text: str) -> bool:
    """Tell whether the text can be an entry's `type`: a URI or an absolute path, with no variable in it."""
    return _URI.fullmatch(text) is not None and "${" not in text


def is_code(text: str, key: str) -> bool:
    """Tell whether the text under a normalised key is an error code. A sentence is not, and nor is an HTTP status."""
    if not text or text.lower() in _NOT_CODES or is_error_status(text):
        return False
    if key == "status":
        # Google's NOT_FOUND is a code, and a job's "pending" is not.
        return _CONSTANT_NAME.fullmatch(text) is not None
    if "code" in key or key == "errno":
        return True
    return _ONE_WORD.fullmatch(text) is not None and not text.isdigit()


def read_error_body(value: Any, path: str = "json", depth: int = 0) -> ErrorBody:
    """Guess the parts of an error from its JSON, or from text. `path` is the expression that leads to `value`."""
    if isinstance(value, str) and value:
        value = parse_json(value) or value
        if isinstance(value, str):
            return ErrorBody(message=scalar_text(value) or None, message_at=path)
    if isinstance(value, list) and value and depth < _MAX_DEPTH:
        return read_error_body(value[0], f"{path}[0]", depth + 1)
    if isinstance(value, dict):
        return _read_object(value, path, depth)
    return ErrorBody()


def _read_object(value: dict[str, Any], path: str, depth: int) -> ErrorBody:
    """Read the object's own members, and look inside wrappers such as `error` if the code or message is missing."""
    written_keys = {normalised(key): key for key in value}
    body = _read_own_members(value, written_keys, path)
    if (body.code and body.message) or depth >= _MAX_DEPTH:
        return body
    for name in WRAPPER_KEYS:
        key = written_keys.get(name)
        if key is not None and isinstance(value[key], dict | list):
            inner = read_error_body(value[key], member_path(path, key), depth + 1)
            missing = {field: part for field, part in structs.asdict(inner).items() if not getattr(body, field)}
            body = structs.replace(body, **missing)
    return body


def _read_own_members(value: dict[str, Any], written_keys: dict[str, str], path: str) -> ErrorBody:
    texts = {name: scalar_text(value[key]) for name, key in written_keys.items()}
    parts: dict[str, Any] = {"status": _status(texts)}
    code_name = _name_of_code(texts)
    if code_name:
        parts["code"] = texts[code_name]
        parts["code_parent"] = value
        parts["code_key"] = written_keys[code_name]
        parts["code_at"] = member_path(path, written_keys[code_name])
    message_name = _name_of_message(texts, code_name)
    if message_name:
        parts["message"] = texts[message_name]
        parts["message_at"] = member_path(path, written_keys[message_name])
    if _is_real_text(texts.get("title")):
        parts["title"] = texts["title"]
    if is_uri(texts.get("type", "")):
        parts["type"] = texts["type"]
    return ErrorBody(**parts)


def _name_of_code(texts: dict[str, str]) -> str | None:
    for name in CODE_KEYS:
        if is_code(texts.get(name, ""), name):
            return name
    return None


def _name_of_message(texts: dict[str, str], code_name: str | None) -> str | None:
    for name in _MESSAGE_KEYS:
        if name != code_name and _is_real_text(texts.get(name)):
            return name
    return None


def _status(texts: dict[str, str]) -> int | None:
    """Return the HTTP error status under the first of `_STATUS_KEYS` that is there."""
    present = [texts[name] for name in _STATUS_KEYS if name in texts]
    if present and is_error_status(present[0]):
        return int(present[0])
    return None


def _is_real_text(text: str | None) -> bool:
    return bool(text) and text != _DUMMY_TEXT


def member_path(path: str, key: str) -> str:
    """Return the expression for a member of the object at `path`."""
    if _IDENTIFIER.fullmatch(key):
        return f"{path}.{key}"
    return f"{path}.{to_json(key)}"
