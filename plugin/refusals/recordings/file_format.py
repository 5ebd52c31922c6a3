"""The stored form of one entry's replies: JSON, with text as lines so that a pull request shows what changed."""

import contextlib
import json
import os
import re
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from refusals import limits
from refusals.calls import Reply
from refusals.diagnostics import Location, Problem, error, warning
from refusals.files import read_text, shown_path
from refusals.json_values import parse_json
from refusals.results import Exchange, Result

FORMAT_VERSION = 1
# Stands for the site's address, which may come from the environment.
_BASE_URL = "${base_url}"
Layout = Literal["spaced", "compact", "indented"]
_LAYOUTS: dict[Layout, dict[str, Any]] = {
    "spaced": {},
    "compact": {"separators": (",", ":")},
    "indented": {"indent": 2},
}
Lines = str | list[str]


class StoredReply(Struct, omit_defaults=True):
    """Where the text is only the JSON written out, `layout` and `newline` say how, and the text is not stored."""

    phase: Literal["before", "readback", "after", "calls"]
    outcome: Literal["ok", "refused"]
    step: int = 0
    channel: Literal["http", "tool", "protocol"] | None = None
    status: int | None = None
    headers: dict[str, str] = {}
    text: Lines | None = None
    stdout: Lines | None = None
    stderr: Lines | None = None
    json: Any = None
    layout: Layout | None = None
    newline: bool = False


class StoredRun(Struct, omit_defaults=True, kw_only=True):
    executor: str
    digest: str
    checked: str
    saved: dict[str, Any] = {}
    replies: list[StoredReply]


class Recording(Struct):
    format_version: int
    examples: list[StoredRun]


def to_stored(result: Result, digest: str, base_url: str | None) -> StoredRun:
    run = StoredRun(
        executor=result.executor or "",
        digest=digest,
        checked=" ".join(result.checked),
        saved=result.saved,
        replies=[_stored(exchange) for exchange in result.exchanges],
    )
    return _replaced(run, base_url, _BASE_URL) if base_url else run


def to_result(run: StoredRun, entry: str, index: int, base_url: str | None) -> Result:
    run = _replaced(run, _BASE_URL, base_url or "")
    return Result(
        entry=entry,
        index=index,
        executor=run.executor,
        outcome="passed",
        checked=tuple(run.checked.split()),
        exchanges=tuple(Exchange(stored.phase, stored.step, _reply(stored)) for stored in run.replies),
        saved=run.saved,
        recorded=True,
    )


def _replaced(run: StoredRun, old: str, new: str) -> StoredRun:
    text = json.dumps(msgspec.to_builtins(run), ensure_ascii=False)
    return msgspec.convert(json.loads(text.replace(old, new)), StoredRun) if old in text else run


def _stored(exchange: Exchange) -> StoredReply:
    reply = exchange.reply
    assert reply.outcome != "broken"
    stored = StoredReply(exchange.phase, reply.outcome, exchange.step, reply.channel, reply.status, reply.headers)
    if reply.stdout is not None and reply.text == reply.stdout + (reply.stderr or ""):
        stored.stdout, stored.stderr = _lines(reply.stdout), _lines(reply.stderr or "") or None
        stored.json = None if reply.json == parse_json(reply.stdout) else reply.json
        return stored
    stored.json, bare = reply.json, reply.text.removesuffix("\n")
    layouts = (
        name for name, layout in _LAYOUTS.items() if json.dumps(reply.json, ensure_ascii=False, **layout) == bare
    )
    stored.layout = next(layouts, None)
    stored.newline = bool(stored.layout) and bare != reply.text
    stored.text = None if stored.layout else _lines(reply.text)
    return stored


def _reply(stored: StoredReply) -> Reply:
    text, data, stdout, stderr = _joined(stored.text), stored.json, None, None
    if stored.stdout is not None:
        stdout, stderr = _joined(stored.stdout), _joined(stored.stderr)
        text, data = stdout + stderr, parse_json(stdout) if data is None else data
    elif stored.layout:
        text = json.dumps(data, ensure_ascii=False, **_LAYOUTS[stored.layout]) + "\n" * stored.newline
    return Reply(stored.outcome, text, data, stored.status, stored.headers, stdout, stderr, channel=stored.channel)


def _lines(text: str) -> Lines:
    return text.split("\n") if "\n" in text.rstrip("\n") else text


def _joined(lines: Lines | None) -> str:
    return "\n".join(lines) if isinstance(lines, list) else lines or ""


def read(path: Path) -> list[StoredRun]:
    """Raises `Problem`: with a warning for a damaged file, and with an error for one that a newer version wrote."""
    file, text, line = shown_path(path), "", None
    try:
        text = read_text(path, file, limits.REPLY_BYTES * 8)
        data = json.loads(text)
        if (
            isinstance(data, dict)
            and isinstance(version := data.get("format_version"), int)
            and version > FORMAT_VERSION
        ):
            message = f"this recording has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
            raise Problem(error("newer_format", Location(file), message, "upgrade mkdocs-refusals."))
        return msgspec.convert(data, Recording).examples
    except Problem as problem:
        if problem.findings[0].code == "newer_format":
            raise
        why = problem.findings[0].message
    except (ValueError, RecursionError, msgspec.ValidationError) as failure:
        why, line = str(failure), getattr(failure, "lineno", None)
    fix = "run `refusals verify --record` to write it anew. After a merge conflict, that is all it takes."
    raise Problem(warning("recording_stale", Location(file, text, line), f"this recording cannot be read: {why}", fix))


def write(path: Path, runs: list[StoredRun]) -> None:
    """Replaces the file in one step, so that an interruption leaves the old one whole."""
    text = json.dumps(msgspec.to_builtins(Recording(FORMAT_VERSION, runs)), ensure_ascii=False, indent=2)
    # Half a surrogate pair is legal in JSON and cannot be written as UTF-8.
    text = re.sub("[\ud800-\udfff]", lambda half: f"\\u{ord(half[0]):04x}", text)
    scratch = path.with_name(f".{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.write_bytes(f"{text}\n".encode())
        scratch.replace(path)
    except OSError as failure:
        message = f"cannot write this recording: {failure.strerror}"
        raise Problem(
            error("unwritable_file", Location(shown_path(path)), message, "check the folder's permissions.")
        ) from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
