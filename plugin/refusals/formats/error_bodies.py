"""Guesses where the code, title and message stand in an error's JSON, by the habits of well-known APIs."""

import re
from typing import Any

from msgspec import Struct, structs

from refusals.formats.documents import as_words
from refusals.json_values import parse_json

# All folded, and each in order of trust.
CODE_KEYS = ("code", "errorcode", "errcode", "errno", "type", "errortype", "error", "reason", "status")
WRAPPERS = ("error", "errors", "detail", "fault")
_MESSAGE_KEYS = ("detail", "message", "errormessage", "errordescription", "msg", "description", "error")
_NO_CODES = ("about:blank", "string", "error", "fail", "failed", "failure", "ok", "success")


class Body(Struct, frozen=True, kw_only=True):
    """`holder[key]` is the code. `code_at` and `message_at` are expressions over the reply."""

    code: str = ""
    status: int | None = None
    title: str | None = None
    message: str | None = None
    type: str | None = None
    holder: Any = None
    key: str = ""
    code_at: str | None = None
    message_at: str | None = None


def folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def is_uri(text: str) -> bool:
    return bool(re.fullmatch(r'(https?://|urn:|tag:|/)[^\s<>"\\\x00-\x1f]+', text)) and "${" not in text


def is_code(text: str, key: str) -> bool:
    """A sentence is no code, and nor is an HTTP status."""
    if not text or text.lower() in _NO_CODES or re.fullmatch("[45][0-9][0-9]", text):
        return False
    if key == "status":
        # Google's NOT_FOUND is a code, and a job's "pending" is not.
        return bool(re.fullmatch("[A-Z_]+", text))
    return "code" in key or key == "errno" or bool(re.fullmatch(r"\S{1,300}", text) and not text.isdigit())


def read_body(value: Any, path: str = "json", depth: int = 0) -> Body:
    if isinstance(value, str) and (value := parse_json(value) or value) and isinstance(value, str):
        return Body(message=as_words(value) or None, message_at=path)
    if isinstance(value, list) and value and depth < 4:
        return read_body(value[0], f"{path}[0]", depth + 1)
    if not isinstance(value, dict):
        return Body()
    keys = {folded(key): key for key in value}
    texts = {name: as_words(value[key]) for name, key in keys.items()}
    code = next((name for name in CODE_KEYS if is_code(texts.get(name, ""), name)), None)
    said = (name for name in _MESSAGE_KEYS if name != code and texts.get(name) not in (None, "", "string"))
    message = next(said, None)
    status = next((texts[name] for name in ("status", "statuscode", "code") if name in texts), "")
    body = Body(
        code=texts[code] if code else "",
        status=int(status) if re.fullmatch("[45][0-9][0-9]", status) else None,
        title=texts.get("title") if texts.get("title") not in ("", "string") else None,
        message=texts[message] if message else None,
        type=texts["type"] if is_uri(texts.get("type", "")) else None,
        holder=value if code else None,
        key=keys[code] if code else "",
        code_at=_member(path, keys[code]) if code else None,
        message_at=_member(path, keys[message]) if message else None,
    )
    for key in (keys[name] for name in WRAPPERS if name in keys and depth < 4 and not (code and message)):
        if isinstance(value[key], dict | list):
            inner = structs.asdict(read_body(value[key], _member(path, key), depth + 1))
            body = structs.replace(body, **{name: item for name, item in inner.items() if not getattr(body, name)})
    return body


def _member(path: str, key: str) -> str:
    return f"{path}.{key}" if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else f'{path}."{key}"'
