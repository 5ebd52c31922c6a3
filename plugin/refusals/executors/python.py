"""The `python` executor: calls a target's attributes in a process of their own."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta

from refusals import limits
from refusals.calls import Call, Cause, Reply
from refusals.diagnostics import nearest
from refusals.executors.base import CannotStart, Executor, Sandbox
from refusals.executors.cli import TOO_LARGE, ending, timed_out
from refusals.executors.pipes import Drain
from refusals.executors.supervisor import kill_group

# macOS has fork, and its system libraries crash in a forked child.
FORKS = hasattr(os, "fork") and sys.platform != "darwin"
_IMPORT_FIX = (
    "modules are looked for among those installed, in the catalog's folder and in its parent; set PYTHONPATH in `env` "
    "for any other place. The import runs in the example's empty folder unless `cwd` is set, within `start_timeout`."
)
# A refusal travels as text and as JSON, with escapes.
_LONGEST_LINE = 4 * limits.REPLY_BYTES
Message = dict[str, Any]


class PythonExecutor(Executor):
    @dataclass(frozen=True)
    class Settings:
        target: Annotated[str, Meta(description="A module, or module:factory. Its attributes are the tools.")]
        refuses_with: Annotated[
            list[str], Meta(description="The exception classes of a refusal.", extra={"many": True})
        ] = field(default_factory=lambda: ["refusals.Refused"])

    child: "Child | None" = None

    def start(self) -> None:
        self.child = Child(self.sandbox, self.settings.target, self.settings.refuses_with, self.settings.target)
        self.child.open()

    def call(self, call: Call) -> Reply:
        assert self.child
        return self.child.call(call.tool or "", call.args, self.sandbox.timeout)

    def close(self) -> None:
        if self.child:
            self.child.close()


@dataclass
class _Pool:
    """The idle workers of one target, and the libraries that they may load ahead. None until the first child tells."""

    idle: list["_Worker"] = field(default_factory=list)
    libraries: list[str] | None = None


class _Worker:
    def __init__(self, sandbox: Sandbox, forks: bool) -> None:
        self.supervisor, self.log, self.preloaded = sandbox._supervisor, Drain(), False
        options = ["fork" if forks else "spawn", str(self.supervisor.folder), *sandbox._module_paths]
        argv = [sys.executable, "-P", "-u", "-m", "refusals.executors.worker", *options]
        with self.log as stderr:
            self.process = self.supervisor.spawn(
                argv,
                cwd=self.supervisor.folder if forks else sandbox.cwd,
                env=sandbox.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )

    def send(self, message: Message) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError, ValueError):
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def receive(self) -> Message:
        assert self.process.stdout
        while line := self.process.stdout.readline(_LONGEST_LINE):
            if not line.endswith(b"\n") and len(line) == _LONGEST_LINE:
                return {"flooded": True}
            if len(line) > 1:
                with contextlib.suppress(ValueError):
                    return dict(json.loads(line))
        return {"exited": self.process.wait()}

    def kill(self) -> None:
        kill_group(self.process.pid)

    def discard(self) -> None:
        self.kill()
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        self.supervisor.forget(self.process.pid)


class Child:
    """The process of one sandbox. The package of `own` is the user's, and is never loaded ahead of the fork."""

    def __init__(self, sandbox: Sandbox, target: str, refuses_with: list[str], own: str) -> None:
        self.sandbox, self.target, self.refuses_with, self.own = sandbox, target, refuses_with, [own]
        self.pid: int | None = None
        self.ended: str | None = None
        # A library may read the environment as it is imported, so a worker serves one environment only.
        self.forks = FORKS and not sandbox._env_is_own
        key = (target, own, *sandbox.env.items()) if self.forks else None
        self.pool: _Pool = sandbox._supervisor.kept.setdefault(key, _Pool(libraries=None if self.forks else []))
        if not os.path.isdir(sandbox.cwd):
            raise CannotStart(f"the working folder {sandbox.cwd} does not exist", "correct `cwd`.")
        self.worker = self._take_worker()

    def _take_worker(self) -> _Worker:
        try:
            worker = self.pool.idle.pop()
        except IndexError:
            worker = _Worker(self.sandbox, self.forks)
        if self.pool.libraries and not worker.preloaded:
            worker.preloaded = True
            worker.send({"do": "preload", "libraries": self.pool.libraries, "own": self.own})
            with self.sandbox._supervisor.deadline(self.sandbox.start_timeout, worker.kill):
                clean = worker.receive().get("clean")
            if not clean:
                worker.discard()
                self.pool.libraries = []
                return _Worker(self.sandbox, self.forks)
        worker.log.clear()
        return worker

    def open(self) -> None:
        request = {"target": self.target, "refuses_with": self.refuses_with, "own": self.own}
        reply = self._ask({"do": "open", "cwd": str(self.sandbox.cwd), **request}, self.sandbox.start_timeout)
        if reply.outcome != "ok":
            fix = "name the module, without .py." if self.target.endswith(".py") else _IMPORT_FIX
            fix = "write it as module.Class, or a built-in's name." if "`refuses_with`" in str(reply.reason) else fix
            raise CannotStart(f"{self.own[0]} could not be loaded: {reply.reason}", fix, reply.text)

    def call(self, tool: str, args: Any, timeout: float) -> Reply:
        if not isinstance(args, dict | list):
            return Reply("broken", reason="`args` is neither a mapping nor a list")
        return self._ask({"do": "call", "tool": tool, "args": args}, timeout)

    def _ask(self, request: Message, timeout: float) -> Reply:
        if self.ended:
            return Reply("broken", reason=self.ended)
        with self.sandbox._supervisor.deadline(timeout, self._kill) as deadline:
            self.worker.send(request)
            answer = self.worker.receive()
            if "pid" in answer:
                self.pid = answer["pid"]
                self.sandbox._supervisor.adopt(answer["pid"])
                answer = self.worker.receive()
        if deadline.passed or "outcome" not in answer:
            self.ended = f"its process {ending(answer['exited'])}" if "exited" in answer else TOO_LARGE
            self.ended = timed_out(timeout) if deadline.passed else self.ended
            return Reply(
                "broken",
                text=self.worker.log.tail(),
                reason=self.ended,
                cause=Cause.TIMEOUT if deadline.passed else Cause.CRASH,
            )
        reason = answer.get("reason")
        if near := "tools" in answer and nearest(request["tool"], answer["tools"]):
            reason = f'{reason} (did you mean "{near[0]}"?)'
        text = (
            json.dumps(answer.get("json"), ensure_ascii=False) if answer["outcome"] == "ok" else answer.get("text", "")
        )
        if len(text) > limits.REPLY_BYTES:
            return Reply("broken", reason=TOO_LARGE, cause=Cause.TOO_LARGE)
        cause = Cause(answer["cause"]) if "cause" in answer else None
        return Reply(answer["outcome"], text=text, json=answer.get("json"), reason=reason, cause=cause)

    def _kill(self) -> None:
        if self.pid:
            kill_group(self.pid)
        self.worker.kill()

    def close(self) -> None:
        reusable = False
        if not self.ended:
            with self.sandbox._supervisor.deadline(min(self.sandbox.timeout, 5), self._kill) as deadline:
                self.worker.send({"do": "close", "learn": self.pool.libraries is None})
                answer = self.worker.receive()
                if "libraries" in answer:
                    self.pool.libraries = answer["libraries"] if self.pool.libraries is None else self.pool.libraries
                    answer = self.worker.receive()
            reusable = self.forks and not deadline.passed and answer == {"exited": 0}
        if self.pid:
            kill_group(self.pid)
            self.sandbox._supervisor.forget(self.pid)
        if reusable:
            self.pool.idle.append(self.worker)
        else:
            self.worker.discard()
