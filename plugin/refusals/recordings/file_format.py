"""The stored form of one entry's replies: JSON, with text as lines so that a pull request shows what changed.

Users commit these files, so every later release must read them. Add members with defaults, and never change one.
"""

import json
import re
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from refusals.catalog.user_files import read_text, shown_path
from refusals.model import limits
from refusals.model.calls import Reply, command_text
from refusals.model.diagnostics import Location, Problem, error, warning
from refusals.model.results import Exchange, Phase, RedactedResult, Result
from refusals.util.json_values import Number, as_written_in, parse_json, read_float, to_json

FORMAT_VERSION = 1
# Stands for the site's address, which may come from the environment.
_BASE_URL = "${base_url}"
_SURROGATE = re.compile("[\ud800-\udfff]")

# The usual ways to write JSON, each with its arguments for `json.dumps`.
Layout = Literal["spaced", "compact", "indented"]
_LAYOUTS: dict[Layout, dict[str, Any]] = {
    "spaced": {},
    "compact": {"separators": (",", ":")},
    "indented": {"indent": 2},
}
# Text of several lines is stored as a list of them.
Lines = str | list[str]


class StoredReply(Struct, omit_defaults=True):
    """One reply, with nothing stored twice.

    A command's text is its `stdout` and `stderr`. Where the text is only the JSON written out, `layout` and `newline`
    say how it was written, and `text` is left out.
    """

    phase: Phase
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
    # Left out for a plain success.
    flagged: bool | None = None
    is_graphql: bool = False
    stays_open: bool = False
    # The reply that accepted a job, where this is the job's last one.
    first_reply: "StoredReply | None" = None
    # The places at which a second run got another reply.
    varies: list[str] = []


class StoredRun(Struct, omit_defaults=True, kw_only=True):
    """One example on one executor. `digest` says which example it is, and `checked` is names with spaces between.

    `failed` is true if the example has failed in a later `--record` run. `judged_live` is what
    `judged.judged_live` returned for the run, and None in the oldest files. `version` is the tool's.
    `reveals_secret` is that of the `Result`: a reply to `setup`, which is not stored, may have given out a secret.
    """

    executor: str
    digest: str
    version: str | None = None
    failed: bool = False
    checked: str
    judged_live: dict[str, str] | None = None
    reveals_secret: bool = False
    is_read_only: bool = False
    python_forms: dict[str, list[str]] = {}
    saved: dict[str, Any] = {}
    replies: list[StoredReply]


class RecordingFile(Struct):
    """The whole of a file in replies/."""

    format_version: int
    examples: list[StoredRun]


def to_stored(result: RedactedResult, digest: str, base_url: str | None) -> StoredRun:
    """Turn a passed result into its stored form."""
    run = StoredRun(
        executor=result.executor or "",
        digest=digest,
        version=result.version,
        checked=" ".join(result.checked),
        is_read_only=result.is_read_only,
        python_forms=result.python_forms,
        reveals_secret=result.reveals_secret,
        saved=result.saved,
        replies=[_to_stored_reply(exchange) for exchange in result.exchanges],
    )
    if base_url:
        return _replace_everywhere(run, base_url, _BASE_URL)
    return run


def to_result(run: StoredRun, entry: str, index: int, base_url: str | None) -> Result:
    """Turn a stored run back into the result of example `index` of the entry with this id."""
    run = _replace_everywhere(run, _BASE_URL, base_url or "")
    return Result(
        entry=entry,
        index=index,
        executor=run.executor,
        outcome="passed",
        checked=tuple(run.checked.split()),
        exchanges=tuple(map(_to_exchange, run.replies)),
        saved=run.saved,
        version=run.version,
        recorded=True,
        is_read_only=run.is_read_only,
        python_forms=run.python_forms,
        reveals_secret=run.reveals_secret,
    )


def _replace_everywhere(run: StoredRun, old: str, new: str) -> StoredRun:
    text = to_json(msgspec.to_builtins(run, builtin_types=[Number]))
    if old not in text:
        return run
    return msgspec.convert(json.loads(text.replace(old, new), parse_float=read_float), StoredRun)


def _to_stored_reply(exchange: Exchange) -> StoredReply:
    reply = exchange.reply
    assert reply.outcome != "broken"
    stored = StoredReply(exchange.phase, reply.outcome, exchange.step, reply.channel, reply.status, reply.headers)
    stored.json = reply.json
    stored.varies = list(exchange.varies or ())
    stored.is_graphql = reply.is_graphql
    stored.stays_open = reply.stays_open
    if reply.flagged or reply.outcome == "refused":
        stored.flagged = reply.flagged
    if reply.first_reply:
        # It was answered, whatever an executor calls a 303.
        accepted = msgspec.structs.replace(reply.first_reply, outcome="ok")
        stored.first_reply = _to_stored_reply(Exchange(exchange.phase, exchange.step, accepted))
    stderr = reply.stderr or ""
    if reply.stdout is not None and reply.text == command_text(reply.stdout, stderr):
        stored.stdout = _to_lines(reply.stdout)
        stored.stderr = _to_lines(stderr) or None
        if reply.json == parse_json(reply.stdout):
            stored.json = None
        return stored
    stored.layout = _layout_of(reply)
    if stored.layout:
        stored.newline = reply.text.endswith("\n")
    else:
        stored.text = _to_lines(reply.text)
    return stored


def _layout_of(reply: Reply) -> Layout | None:
    """Return the layout in which the reply's JSON gives exactly its text, if there is one."""
    text = reply.text.removesuffix("\n")
    for layout in _LAYOUTS:
        if _laid_out(reply.json, layout) == text:
            return layout
    return None


def _laid_out(data: Any, layout: Layout) -> str:
    return to_json(data, **_LAYOUTS[layout])


def _to_exchange(stored: StoredReply) -> Exchange:
    return Exchange(stored.phase, stored.step, _to_reply(stored), tuple(stored.varies) or None)


def _to_reply(stored: StoredReply) -> Reply:
    reply = Reply(
        stored.outcome,
        json=stored.json,
        status=stored.status,
        headers=stored.headers,
        channel=stored.channel,
        flagged=stored.flagged,
        is_graphql=stored.is_graphql,
        stays_open=stored.stays_open,
    )
    if stored.first_reply:
        reply = msgspec.structs.replace(reply, first_reply=_to_reply(stored.first_reply))
    if stored.stdout is not None:
        stdout = _from_lines(stored.stdout)
        stderr = _from_lines(stored.stderr)
        data = parse_json(stdout) if stored.json is None else stored.json
        return msgspec.structs.replace(
            reply, text=command_text(stdout, stderr), json=data, stdout=stdout, stderr=stderr
        )
    if stored.layout is None:
        text = _from_lines(stored.text)
        # Some files have a number's digits only in the text.
        return msgspec.structs.replace(reply, text=text, json=as_written_in(text, stored.json))
    text = _laid_out(stored.json, stored.layout)
    if stored.newline:
        text += "\n"
    return msgspec.structs.replace(reply, text=text)


def _to_lines(text: str) -> Lines:
    if "\n" in text.rstrip("\n"):
        return text.split("\n")
    return text


def _from_lines(lines: Lines | None) -> str:
    if isinstance(lines, list):
        return "\n".join(lines)
    return lines or ""


def read(path: Path) -> list[StoredRun]:
    """Read a recording. Raises `Problem`: a warning if it is damaged, and an error if a newer version wrote it."""
    file = shown_path(path)
    try:
        text = read_text(path, file, limits.COLLECTION_BYTES)
    except Problem as problem:
        raise _damaged(Location(file), problem.findings[0].message) from None
    try:
        data = json.loads(text, parse_float=read_float)
        _check_format_version(data, file)
        return msgspec.convert(data, RecordingFile).examples
    except (ValueError, RecursionError, msgspec.ValidationError) as failure:
        line = getattr(failure, "lineno", None)
        raise _damaged(Location(file, text, line), str(failure)) from None


def _check_format_version(data: Any, file: str) -> None:
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        message = f"this recording has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
        raise Problem(error("newer_format", Location(file), message, "upgrade mkdocs-refusals."))


def _damaged(where: Location, why: str) -> Problem:
    fix = "run `refusals verify --record` to write it again. That also resolves a merge conflict in it."
    return Problem(warning("recording_stale", where, f"this recording cannot be read: {why}", fix))


def to_text(runs: list[StoredRun]) -> str:
    """Return the text of a recording."""
    text = to_json(msgspec.to_builtins(RecordingFile(FORMAT_VERSION, runs), builtin_types=[Number]), indent=2)
    # Half a surrogate pair is legal in JSON, but only as an escape can it be written in UTF-8.
    return _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text) + "\n"
