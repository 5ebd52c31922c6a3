"""The messages between an executor and a worker process. Both sides import this module.

A worker is started as `python -m refusals.executors.worker MODE CACHE_FOLDER USER_MODULE MODULE_PATH...`. Each message
is a JSON object on one line, and its `type` says which of the classes below it is. Requests go to the worker's standard
input, and responses come from its standard output.

| Request    | Handled by               | Responses                                  |
| ---------- | ------------------------ | ------------------------------------------ |
| `Preload`  | The worker               | `Answer`                                   |
| `Open`     | A child, forked for it   | `Started`, then `Answer`                   |
| `CallTool` | That child               | `Answer`                                   |
| `Close`    | That child, which exits  | `Libraries` if asked for, then `Exited`    |

If a process dies, `Exited` comes in place of any response. After its child has ended, the worker takes the next `Open`
or `Preload`. In `SINGLE_USE_MODE` there is no child: the worker does the child's work, and then exits.
"""

import contextlib
import json
from typing import IO, Any, Literal, NotRequired, TypedDict

from refusals.model import limits

FORK_MODE = "fork"
SINGLE_USE_MODE = "single-use"
# If this environment variable names a file, the worker appends to it the path of each of the user's modules it loads.
IMPORT_LOG_VARIABLE = "REFUSALS_IMPORT_LOG"

# The libraries that are preloaded by default, since importing them reads no settings. Each has the packages and modules
# that count as its parts: many are imported late, so `import starlette` alone would load almost nothing.
DEFAULT_LIBRARIES = {
    "fastapi": ("fastapi", "starlette", "uvicorn", "anyio", "pydantic"),
    "starlette": ("starlette", "uvicorn", "anyio"),
    "mcp": ("mcp", "anyio", "pydantic", "rich.logging"),
    # Our other modules import frameworks such as fastmcp, which does read settings.
    "refusals": ("refusals.runtime.catalog",),
}

# A refusal is sent both as text and as JSON, with escapes.
_MAX_LINE_BYTES = 4 * limits.REPLY_BYTES

# Values of `calls.Cause`. The worker cannot import that module, because it needs msgspec.
CauseValue = Literal["unknown_tool", "wrong_arguments", "not_in_refuses_with", "invalid_refuses_with"]


class Preload(TypedDict):
    """Import these modules now, so that every later child has them."""

    type: Literal["preload"]
    # The executor's `preload`. If one of them cannot be imported, the answer is broken.
    required: list[str]
    # These only save time. If one fails, a child imports it again, and reports that.
    optional: list[str]


class Open(TypedDict):
    """Start a process for one sandbox, and load the target in it."""

    type: Literal["open"]
    target: str
    cwd: str
    # The variables in which this sandbox differs from the worker.
    env: dict[str, str]
    refuses_with: list[str]


class CallTool(TypedDict):
    """Call an attribute of the target. A list of `args` is positional."""

    type: Literal["call"]
    tool: str
    args: dict[str, Any] | list[Any]


class Close(TypedDict):
    """Leave the target's context manager, if it is one, and exit."""

    type: Literal["close"]
    # First report the imported modules of these `DEFAULT_LIBRARIES`.
    libraries: list[str]


class Started(TypedDict):
    """The sandbox's process is running, and leads its own process group. No code of the user's has run yet."""

    type: Literal["started"]
    pid: int


class Answer(TypedDict):
    """What came of a `Preload`, an `Open` or a `CallTool`."""

    type: Literal["result"]
    outcome: Literal["ok", "refused", "broken"]
    # What the tool returned, or the data of its refusal.
    json: NotRequired[Any]
    # The text of a refusal, or the traceback of a broken call.
    text: NotRequired[str]
    # A broken call always has these two.
    reason: NotRequired[str]
    cause: NotRequired[CauseValue]
    # For an unknown tool, the tools that the target does have.
    tools: NotRequired[list[str]]
    # What it took beyond a plain call, such as "await". See `Result.python_forms`.
    forms: NotRequired[list[str]]


class Libraries(TypedDict):
    """The modules that `Close` has asked about, in the order in which they were imported."""

    type: Literal["libraries"]
    modules: list[str]


class Exited(TypedDict):
    """The sandbox's process has ended. If the worker itself has, the executor's side makes this message."""

    type: Literal["exited"]
    # An exit code, or the negative of a signal's number.
    status: int


class TooLong(TypedDict):
    """Never sent: `read_response` returns it in place of a line that is too long to read."""

    type: Literal["too_long"]


Request = Preload | Open | CallTool | Close
Response = Started | Answer | Libraries | Exited | TooLong


def write_request(stream: IO[bytes], request: Request) -> None:
    """Send a request to a worker."""
    stream.write(json.dumps(request).encode() + b"\n")
    stream.flush()


def read_request(stream: IO[bytes]) -> Request | None:
    """Wait for the next request. Returns None once the executor's side has closed the stream."""
    line = stream.readline()
    if not line:
        return None
    request: Request = json.loads(line)
    return request


def write_response(stream: IO[bytes], response: Response) -> None:
    """Send a response to the executor."""
    line = json.dumps(response, ensure_ascii=False).encode("utf-8", "surrogatepass")
    # The first line feed ends whatever a killed child left half written.
    stream.write(b"\n" + line + b"\n")
    stream.flush()


def read_response(stream: IO[bytes]) -> Response | None:
    """Wait for the next response, and skip empty or half-written lines. Returns None once the worker has ended."""
    while line := stream.readline(_MAX_LINE_BYTES):
        if len(line) == _MAX_LINE_BYTES and not line.endswith(b"\n"):
            return TooLong(type="too_long")
        if line != b"\n":
            with contextlib.suppress(ValueError):
                response: Response = json.loads(line)
                return response
    return None
