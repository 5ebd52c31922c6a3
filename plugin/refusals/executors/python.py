"""The `python` executor, and the process in which a Python target runs. The `app` of `http` or `mcp` runs there too."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta, structs

from refusals.executors import failures
from refusals.executors.base import CLOSE_TIMEOUT, CannotStart, Executor, Sandbox
from refusals.executors.cleanup import kill_group
from refusals.executors.worker import protocol
from refusals.executors.worker_pool import WorkerPool, variables_with_home
from refusals.model.calls import Call, Cause, Reply
from refusals.model.diagnostics import nearest
from refusals.model.keys import key
from refusals.util.json_values import to_json

# The user may also write a single name, without a list.
_ClassNames = Annotated[list[str], Meta(extra={"many": True})]

_IMPORT_FIX = (
    "modules are looked for in the catalog's folder, in its parent, in a src folder in either, and among those "
    "installed; set PYTHONPATH in `env` for any other place. The import runs in the example's empty folder unless "
    "`cwd` is set, within `start_timeout`."
)
_TIMEOUT_FIX = "look for what its import waits for, or raise the executor's `start_timeout`."


class PythonExecutor(Executor):
    """Sends `tool` steps to a Python target. A return is ok, and an exception in `refuses_with` is a refusal."""

    @dataclass(frozen=True)
    class Settings:
        """The keys of `uses: python`."""

        target: Annotated[str, key("A module, or module:factory. Its attributes are the tools.")]
        refuses_with: Annotated[_ClassNames, key("The exception classes of a refusal.")] = field(
            default_factory=lambda: ["refusals.Refused"]
        )

    _process: "TargetProcess | None" = None

    def start(self) -> None:
        """Import the target in a new process."""
        target = self.settings.target
        self._process = TargetProcess(self.sandbox, target, user_code=target)
        self._process.open(self.settings.refuses_with)

    def call(self, call: Call) -> Reply:
        """Call the attribute that the step's `tool` names."""
        assert self._process
        return self._process.call(call.tool or "", call.args, self.sandbox.timeout)

    @property
    def forms(self) -> dict[str, set[str]]:
        """See `Result.python_forms`."""
        return self._process.forms if self._process else {}

    def close(self) -> None:
        """End the target's process."""
        if self._process is not None:
            self._process.close()


class TargetProcess:
    """Has a worker load a target and call its tools: `open`, any number of `call`s, then `close`.

    `target` is the module or `module:factory` whose attributes are the tools. `user_code` names the user's own code,
    whose package is imported again for each sandbox. The two differ only when our own target serves the user's `app`.
    """

    def __init__(self, sandbox: Sandbox, target: str, *, user_code: str) -> None:
        if not os.path.isdir(sandbox.cwd):
            raise CannotStart(failures.describe_missing_folder(sandbox.cwd), "correct `cwd`.")
        self._sandbox = sandbox
        self._supervisor = sandbox._supervisor
        self._target = target
        self._user_code = user_code
        self._pool = WorkerPool.for_sandbox(sandbox, target, user_code)
        self._worker = self._pool.take(sandbox)
        self._worker.link_home(sandbox)
        self.log = self._worker.log
        self.forms: dict[str, set[str]] = {}
        # The process that holds the target: the worker's child, or the worker itself if it does not fork.
        self._pid: int | None = None
        # Set when the process can take no more calls. It is the reply to each later one.
        self._final_reply: Reply | None = None

    def open(self, refuses_with: Sequence[str]) -> None:
        """Load the target. Raises `CannotStart`."""
        request = protocol.Open(
            type="open",
            target=self._target,
            cwd=str(self._sandbox.cwd),
            env=variables_with_home(self._sandbox),
            refuses_with=list(refuses_with),
        )
        reply = self._exchange(request, self._sandbox.start_timeout)
        if reply.outcome != "ok":
            message = f"{self._user_code} could not be loaded: {reply.reason}"
            raise CannotStart(message, self._fix_for_failed_open(reply), reply.text)

    def call(self, tool: str, args: Any, timeout: float) -> Reply:
        """Call one tool. `args` is a mapping of keyword arguments, or a list of positional ones."""
        if not isinstance(args, dict | list):
            return failures.broken(Cause.UNSUPPORTED_ARGS, "`args` is neither a mapping nor a list")
        return self._exchange(protocol.CallTool(type="call", tool=tool, args=args), timeout)

    def open_app(self, tool: str) -> int:
        """Load our own target, and call its `tool` with the user's `app`. Returns the port. Raises `CannotStart`."""
        self.open(refuses_with=())
        request = protocol.CallTool(type="call", tool=tool, args=[self._user_code])
        reply = self._exchange(request, self._sandbox.start_timeout)
        if reply.outcome != "ok":
            fix = "`app` is module:attribute. Modules are also looked for in the catalog's folder and its parent."
            if reply.cause is Cause.TIMEOUT:
                fix = _TIMEOUT_FIX
            log = "\n".join(text for text in (self.log.tail(), reply.text) if text)
            raise CannotStart(f"{self._user_code} could not be served: {reply.reason}", fix, log)
        return int(reply.json)

    def begin_call(self, tool: str) -> None:
        """Call a tool that takes no arguments, and do not wait for it. `end_call` must come next."""
        self._worker.send(protocol.CallTool(type="call", tool=tool, args=[]))

    def end_call(self, timeout: float) -> None:
        """Wait for the tool of `begin_call` to return, and kill the process if it does not."""
        with self._supervisor.deadline(timeout, self._kill) as deadline:
            response = self._worker.receive()
        if deadline.passed or response["type"] != "result":
            self._final_reply = failures.broken(Cause.CRASH, "its process has ended")

    def close(self) -> None:
        """End the process and all that it started. The worker goes back to its pool if nothing went wrong."""
        ended_normally = self._final_reply is None and self._ask_to_close()
        if self._pid is not None:
            kill_group(self._pid)
            self._supervisor.untrack(self._pid)
        self._worker.unlink_home()
        if ended_normally:
            self._pool.give_back(self._worker)
        else:
            self._worker.discard()

    def _fix_for_failed_open(self, reply: Reply) -> str:
        if reply.cause is Cause.TIMEOUT:
            return _TIMEOUT_FIX
        if reply.cause is Cause.INVALID_REFUSES_WITH:
            return "write it as module.Class, or a built-in's name."
        if self._target.endswith(".py"):
            return "name the module, without .py."
        return _IMPORT_FIX

    def _exchange(self, request: protocol.Open | protocol.CallTool, timeout: float) -> Reply:
        if self._final_reply is not None:
            return self._final_reply
        with self._supervisor.deadline(timeout, self._kill) as deadline:
            self._worker.send(request)
            response = self._worker.receive()
            if response["type"] == "started":
                self._pid = response["pid"]
                self._supervisor.track(self._pid)
                response = self._worker.receive()
        if deadline.passed:
            return self._end_with(failures.timed_out(timeout))
        if response["type"] == "result":
            if forms := response.get("forms"):
                self.forms.setdefault(request["tool"] if request["type"] == "call" else "", set()).update(forms)
            return failures.within_size_limit(_as_reply(response, request))
        if response["type"] == "exited":
            reason = f"its process {failures.describe_exit(response['status'])}"
            return self._end_with(failures.broken(Cause.CRASH, reason))
        # The only other response to these requests is `TooLong`.
        return self._end_with(failures.too_large())

    def _end_with(self, reply: Reply) -> Reply:
        """Take no more calls. Only the call that ended the process shows the log."""
        self._final_reply = reply
        return structs.replace(reply, text=self.log.tail())

    def _ask_to_close(self) -> bool:
        """Let the target run its exit code. Returns whether its process then ended normally, and in time."""
        with self._supervisor.deadline(min(self._sandbox.timeout, CLOSE_TIMEOUT), self._kill) as deadline:
            self._worker.send(protocol.Close(type="close", libraries=self._pool.libraries_to_report))
            response = self._worker.receive()
            if response["type"] == "libraries":
                self._pool.report(response)
                response = self._worker.receive()
        return not deadline.passed and response["type"] == "exited" and response["status"] == 0

    def _kill(self) -> None:
        if self._pid is not None:
            kill_group(self._pid)
        self._worker.kill()


def _as_reply(result: protocol.Answer, request: protocol.Open | protocol.CallTool) -> Reply:
    data = result.get("json")
    if result["outcome"] == "ok":
        return Reply("ok", text=to_json(data), json=data)
    if result["outcome"] == "refused":
        return Reply("refused", text=result["text"], json=data)
    reason = result["reason"]
    if request["type"] == "call" and "tools" in result:
        similar = nearest(request["tool"], result["tools"])
        if similar:
            reason += f' (did you mean "{similar[0]}"?)'
    return failures.broken(Cause(result["cause"]), reason, result.get("text", ""))
