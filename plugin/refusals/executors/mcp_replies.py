"""Turns what the MCP SDK returns or raises into a `Reply`."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Any, cast

import httpx2
from mcp import MCPError
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError
from msgspec import structs

from refusals.executors import failures
from refusals.executors.http import as_reply
from refusals.model.calls import TASK_METHODS, Call, Cause, Reply
from refusals.refused import BY_REVISION_KEY, META_KEY, may_check_errors
from refusals.util import schema_violations
from refusals.util.json_schemas import Schema
from refusals.util.json_values import as_written_in, parse_json, to_json

JsonObject = dict[str, Any]

# The SDK's transports create errors with these messages when HTTP or parsing fails. Only the message tells them from
# a JSON-RPC error that the server sent.
_TRANSPORT_ERROR = re.compile(
    r"Not Found$"
    r"|Session terminated$"
    r"|Server returned an error response$"
    r"|Unexpected content type: "
    r"|Failed to parse (?:SSE message|JSON response): "
    r"|Server response contains undecodable text$"
    r"|server answered a request with 202"
)
# Members of a result that belong to the protocol, and not to the answer.
_PROTOCOL_MEMBERS = ("_meta", "resultType")
# Where servers that followed a draft of the protocol put a new task.
_TASK_META_KEY = "modelcontextprotocol.io/task"


def reply_from_result(call: Call, result: JsonObject) -> Reply:
    """Make the reply for the `result` of a JSON-RPC response."""
    if result.get("resultType") == "input_required":
        reason = "it answered input_required, and an example cannot give more input"
        return Reply("broken", json=result, reason=reason, cause=Cause.INPUT_REQUIRED)
    if call.tool is not None or call.method == "tools/call":
        reply = _tool_reply(result)
    elif call.method in TASK_METHODS:
        reply = _task_reply(result)
    elif call.resource is not None:
        text = _join_as_text(result.get("contents", ()))
        reply = Reply("ok", text=text, json=parse_json(text))
    else:
        reply = _method_reply(result)
    return failures.within_size_limit(reply)


def reply_from_exception(failure: BaseException, timeout: float, read_log: Callable[[], str]) -> Reply:
    """Make the broken reply for a request that raised. Reading the log takes time, so it is read only if needed."""
    if isinstance(failure, TimeoutError | RequestTimeoutError):
        return failures.timed_out(timeout, read_log())
    detail = str(failure) or type(failure).__name__
    if isinstance(failure, ConnectionClosedError | SessionNotFoundError):
        return failures.broken(Cause.NO_ANSWER, f"the server exited or closed the connection: {detail}", read_log())
    if not isinstance(failure, MCPError) or _TRANSPORT_ERROR.match(failure.message):
        return failures.broken(Cause.NO_ANSWER, f"no valid answer came: {detail}", read_log())
    return failures.protocol_error(failure.code, failure.message, failure.data)


def reply_from_denial(response: httpx2.Response) -> Reply:
    """Make the reply for a 401 or 403 whose body has been read."""
    reason = f"it answered HTTP {response.status_code}, which a model does not get to read"
    reply = as_reply(cast(Any, response), response.content)
    return failures.within_size_limit(structs.replace(reply, outcome="broken", reason=reason, cause=Cause.HTTP_DENIED))


def only_creates_a_task(result: JsonObject) -> bool:
    """Tell whether a tool's `result` is a task's handle, in any of the forms that servers send."""
    if result.get("resultType") == "task":
        return True
    task = result.get("task")
    meta = result.get("_meta")
    if task is None and isinstance(meta, dict) and not result.get("content"):
        task = meta.get(_TASK_META_KEY)
    return isinstance(task, dict) and "taskId" in task


def reply_from_new_task(result: JsonObject) -> Reply:
    """Make the reply for a call that has only created a task. It is neither a success nor a refusal yet."""
    reason = "it only created a task, whose result is not known"
    reply = structs.replace(_method_reply(result), outcome="broken", reason=reason, cause=Cause.UNFINISHED_TASK)
    return failures.within_size_limit(reply)


def _task_reply(result: JsonObject) -> Reply:
    """Read the answer to one of `TASK_METHODS`: how the task's tool has ended, or else the task's status."""
    if "content" in result:
        return _tool_reply(result)
    match result:
        case {"status": "completed", "result": {"content": list()} as tool_result}:
            return _tool_reply(tool_result)
        case {"status": "failed", "error": error}:
            return failures.reply_from_error_object(error) or _method_reply(result)
    return _method_reply(result)


def _tool_reply(result: JsonObject) -> Reply:
    # An embedded resource has its text or blob one level down.
    parts = [part.get("resource", part) for part in result.get("content", ())]
    text = _join_as_text(parts)
    data = result.get("structuredContent")
    if data is None:
        data = _refusal_in_meta(result)
    # Over HTTP, the SDK has read the data, and only the text still has each number's digits.
    data = parse_json(text) if data is None else as_written_in(text, data)
    if not result.get("isError"):
        return Reply("ok", text=text, json=data, channel="tool")
    return Reply("refused", text=text, json=data, channel="tool", has_our_meta=_refusal_in_meta(result) is not None)


def _refusal_in_meta(result: JsonObject) -> Any:
    meta = result.get("_meta")
    if isinstance(meta, dict):
        return meta.get(META_KEY)
    return None


def output_schema_violation(result: JsonObject, schema: Schema, revision: str | None) -> str | None:
    """Say how a refusal's structured content breaks its tool's output schema, or return None if it does no harm."""
    data = result.get("structuredContent")
    if data is None or not result.get("isError"):
        return None
    meta = result.get("_meta")
    if isinstance(meta, dict) and meta.get(BY_REVISION_KEY) and not may_check_errors(revision):
        return None
    for path, reason in schema_violations.violations(data, schema):
        if path:
            return f"{path}: {reason}"
        return reason
    return None


def _method_reply(result: JsonObject) -> Reply:
    answer = {name: value for name, value in result.items() if name not in _PROTOCOL_MEMBERS}
    return Reply("ok", text=to_json(answer), json=answer)


def _join_as_text(parts: Iterable[JsonObject]) -> str:
    return "\n".join(_as_text(part) for part in parts)


def _as_text(part: JsonObject) -> str:
    if "text" in part:
        return str(part["text"])
    data = part.get("data", part.get("blob"))
    if data is None:
        return f"[link {part.get('uri')}]"
    # An image or a blob is shown as a digest, so that a readback still shows whether it changed.
    media_type = part.get("mimeType") or "binary"
    digest = hashlib.sha256(data.encode()).hexdigest()[:16]
    return f"[{media_type} {digest}]"
