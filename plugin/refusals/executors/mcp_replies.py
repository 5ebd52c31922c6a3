"""Turns what the MCP SDK returns or raises into a `Reply`."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Any

from mcp import MCPError
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError

from refusals.calls import Call, Cause, Reply
from refusals.executors import failures
from refusals.json_values import parse_json, to_json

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
# All that a server made with the SDK says when a tool raises an unexpected exception.
_HIDDEN_EXCEPTION = re.compile(r"(?:Error executing tool [^\s:]+(?:: |$))+")
# Members of a result that belong to the protocol, and not to the answer.
_PROTOCOL_MEMBERS = ("_meta", "resultType")


def reply_from_result(call: Call, result: JsonObject) -> Reply:
    """Make the reply for the `result` of a JSON-RPC response."""
    if result.get("resultType") == "input_required":
        reason = "it answered input_required, and an example cannot give more input"
        return Reply("broken", json=result, reason=reason, cause=Cause.INPUT_REQUIRED)
    if call.tool is not None or call.method == "tools/call":
        reply = _tool_reply(result)
    elif call.resource is not None:
        reply = _resource_reply(result)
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
    return Reply(
        "broken",
        text=failure.message,
        json=failure.data,
        status=failure.code,
        reason=f"it answered with JSON-RPC error {failure.code}, which a model does not get to read",
        channel="protocol",
        cause=Cause.PROTOCOL_ERROR,
    )


def _tool_reply(result: JsonObject) -> Reply:
    # An embedded resource has its text or blob one level down.
    parts = [part.get("resource", part) for part in result.get("content", ())]
    text = _join_as_text(parts)
    data = result.get("structuredContent")
    if data is None:
        data = parse_json(text)
    if not result.get("isError"):
        return Reply("ok", text=text, json=data, channel="tool")
    if _HIDDEN_EXCEPTION.fullmatch(text):
        return failures.broken(Cause.CRASH, "the tool crashed, and the server withheld the exception", text)
    return Reply("refused", text=text, json=data, channel="tool")


def _resource_reply(result: JsonObject) -> Reply:
    text = _join_as_text(result.get("contents", ()))
    return Reply("ok", text=text, json=parse_json(text))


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
