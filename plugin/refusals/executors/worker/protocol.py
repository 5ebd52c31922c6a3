"""The messages between an executor and a worker process. Both sides import this module.

A worker is started as `python -m refusals.executors.worker MODE CACHE_FOLDER USER_MODULE MODULE_PATH...`. Each message
is a JSON object on one line, and its `type` says which of the classes below it is. Requests go to the worker's standard
input, and responses come from its standard output.

| Request    | Handled by               | Responses                                  |
| ---------- | ------------------------ | ------------------------------------------ |
| `Preload`  | The worker               | `Preloaded`                                |
| `Open`     | A child, forked for it   | `Started`, then `Answer`                   |
| `CallTool` | That child               | `Answer`                                   |
| `Close`    | That child, which exits  | `Libraries` if asked for, then `Exited`    |

If a process dies, `Exited` comes in place of any response. After its child has ended, the worker takes the next `Open`
or `Preload`. In `SINGLE_USE_MODE` there is no child: the worker does the child's work, and then exits.
"""

import contextlib
import json
from typing import IO, Any, Literal, NotRequired, TypedDict

from refusals import limits

FORK_MODE = "fork"
SINGLE_USE_MODE = "single-use"
# If this environment variable names a file, the worker appends to it the path of each of the user's modules it loads.
IMPORT_LOG_VARIABLE = "REFUSALS_IMPORT_LOG"

# A refusal is sent both as text and as JSON, with escapes.
_MAX_LINE_BYTES = 4 * limits.REPLY_BYTES

# Values of `calls.Cause`. The worker cannot import that module, because it needs msgspec.
CauseValue = Literal["unknown_tool", "wrong_arguments", "not_in_refuses_with", "invalid_refuses_with"]
# The name and the file of each module. A built-in module has no file.
ModuleFiles = dict[str, str | None]


class Preload(TypedDict):
    """Import these modules now, so that every later child has them. No module of `user_package` may be loaded."""

    type: Literal["preload"]
    libraries: ModuleFiles
    # Those that the target imports after a change. It is not safe to fork if one of them reads what has changed.
    later_libraries: ModuleFiles
    user_package: str
    # The `changes` that came with these libraries. None for those that we ourselves import before the user's code.
    expected_changes: list[str] | None


class Open(TypedDict):
    """Start a process for one sandbox, and load the target in it."""

    type: Literal["open"]
    target: str
    cwd: str
    # The variables in which this sandbox differs from the worker.
    env: dict[str, str]
    refuses_with: list[str]
    user_package: str
    # False if nothing is preloaded and nothing will be, so that the child need not watch what the target changes.
    watch: bool
    # The child makes this file if preloading may have changed what the target does.
    stale_mark: str


class CallTool(TypedDict):
    """Call an attribute of the target. A list of `args` is positional."""

    type: Literal["call"]
    tool: str
    args: dict[str, Any] | list[Any]
    # For our own targets: this call loads the user's app.
    loads_app: NotRequired[bool]


class Close(TypedDict):
    """Leave the target's context manager, if it is one, and exit."""

    type: Literal["close"]
    report_libraries: bool


class Preloaded(TypedDict):
    """The libraries are imported. If that had side effects, children would share them, and it is not safe to fork."""

    type: Literal["preloaded"]
    safe_to_fork: bool


class Started(TypedDict):
    """The sandbox's process is running, and leads its own process group. No code of the user's has run yet."""

    type: Literal["started"]
    pid: int


class Answer(TypedDict):
    """What came of an `Open` or a `CallTool`."""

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


class Libraries(TypedDict):
    """The modules that are not the user's own: those that the child has loaded before its `changes`, and after."""

    type: Literal["libraries"]
    files: ModuleFiles
    later_files: ModuleFiles
    # What the target has changed: environment variables, and the working folder.
    changes: list[str]


class Exited(TypedDict):
    """The sandbox's process has ended. If the worker itself has, the executor's side makes this message."""

    type: Literal["exited"]
    # An exit code, or the negative of a signal's number.
    status: int


class TooLong(TypedDict):
    """Never sent: `read_response` returns it in place of a line that is too long to read."""

    type: Literal["too_long"]


Request = Preload | Open | CallTool | Close
Response = Preloaded | Started | Answer | Libraries | Exited | TooLong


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
