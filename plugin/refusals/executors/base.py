"""An executor sends calls to a tool that lives in a sandbox. It never sees an entry."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from refusals.calls import Call, Reply
from refusals.executors.supervisor import Supervisor, kill_group


class CannotStart(Exception):
    """The tool did not come up. `log` is what it printed."""

    def __init__(self, message: str, fix: str, log: str = "") -> None:
        super().__init__(message)
        self.fix, self.log = fix, log


@dataclass(kw_only=True)
class Sandbox:
    """Where one example runs, or many in turn. Its folder is removed and its processes are stopped afterwards."""

    folder: Path
    cwd: Path
    env: dict[str, str]
    timeout: float
    start_timeout: float
    # The rest serves the built-in executors and is not public.
    _supervisor: Supervisor
    _module_paths: tuple[str, ...] = ()
    _env_is_own: bool = False
    _processes: list["subprocess.Popen[bytes]"] = field(default_factory=list)

    def spawn(self, argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        """`subprocess.Popen` in the sandbox, for a process whose whole tree ends when the sandbox does."""
        process = self._supervisor.spawn(argv, **{"cwd": self.cwd, "env": self.env, **options})
        self._processes.append(process)
        return process

    def _stop_processes(self) -> None:
        while self._processes:
            process = self._processes.pop()
            kill_group(process.pid)
            process.wait()
            self._supervisor.forget(process.pid)


class Executor:
    """One instance serves one sandbox, on one thread: `start`, any number of `call`s, then `close`."""

    @dataclass(frozen=True)
    class Settings:
        """The executor's own keys in catalog.yml."""

    # The kinds of step that `call` takes. `run` steps work on every executor and never reach it.
    steps: ClassVar[tuple[str, ...]] = ("tool",)

    def __init__(self, settings: Any, sandbox: Sandbox) -> None:
        self.settings = settings
        self.sandbox = sandbox

    def start(self) -> None:
        """Brings the tool up. An exception makes the example broken."""

    def call(self, call: Call) -> Reply:
        """Sends one call. An exception, or taking longer than `sandbox.timeout`, makes the call broken."""
        raise NotImplementedError(f"{type(self).__name__} has no `call` method")

    def tools(self) -> dict[str, Any] | None:
        """Each tool's name and the JSON Schema of its arguments, or None if the tool does not list them."""
        return None

    def close(self) -> None:
        """Frees what `start` took. It is also called after a failed start."""
