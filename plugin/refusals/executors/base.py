"""The interface of every executor. An executor sends calls to a tool in a sandbox, and never sees an entry."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from refusals.executors import windows_programs
from refusals.executors.cleanup import kill_group
from refusals.executors.supervisor import Supervisor
from refusals.model.calls import Call, Reply

# The most seconds that an executor gets to close. A shorter `timeout` applies too.
CLOSE_TIMEOUT = 5


class CannotStart(Exception):
    """The tool did not start. `fix` tells the user what to do, and `log` is what the tool printed."""

    def __init__(self, message: str, fix: str, log: str = "") -> None:
        super().__init__(message)
        self.fix = fix
        self.log = log


@dataclass(kw_only=True)
class Sandbox:
    """The folder, environment and time limits in which one example runs, or many in turn.

    The verifier makes it and gives it to an executor. Afterwards its folder is removed and its processes are stopped.
    """

    folder: Path
    cwd: Path
    env: dict[str, str]
    timeout: float
    start_timeout: float

    # The rest is for the built-in executors, and is not public.
    _supervisor: Supervisor
    # The sandbox's own home folder, and how to tell the verifier of another path that leads to it.
    _home: Path
    _show_as_home: Callable[[Path], None]
    # Takes the name and value of each thing that an `auth` adds to a request.
    _hide_signature: Callable[[str, str], None] = lambda name, value: None
    # Tells whether the events so far answer the current call, if its reply is a stream.
    _has_heard_enough: Callable[[Reply], bool] = lambda reply: True
    # The folders of the user's working copy.
    _module_paths: tuple[str, ...] = ()
    # The executor's `preload`, or None for the default.
    _preload: tuple[str, ...] | None = None
    # True if a Python target must not be forked from a worker that other sandboxes use.
    _needs_new_python: bool = False
    _processes: list["subprocess.Popen[bytes]"] = field(default_factory=list)

    def spawn(self, argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        """Start a process as `subprocess.Popen` does. It and all its children are stopped when the sandbox ends."""
        options.setdefault("cwd", self.cwd)
        options.setdefault("env", self.env)
        # In these forms of Popen's arguments, the caller has chosen how the program is found.
        if isinstance(argv, list | tuple) and not options.get("shell") and not options.get("executable"):
            argv, options["env"] = windows_programs.prepare(argv, options["cwd"] or ".", options["env"])
        process = self._supervisor.spawn(argv, **options)
        self._processes.append(process)
        return process

    def _stop_processes(self) -> None:
        while self._processes:
            process = self._processes.pop()
            kill_group(process.pid)
            process.wait()
            self._supervisor.untrack(process.pid)


class Executor:
    """Sends calls to one kind of tool.

    One instance serves one sandbox, on one thread: `start`, any number of `call`s, then `close`.
    """

    @dataclass(frozen=True)
    class Settings:
        """The executor's own keys in catalog.yml."""

    # The kinds of step that `call` takes. `run` steps work on every executor, and never reach a custom one.
    steps: ClassVar[tuple[str, ...]] = ("tool",)

    def __init__(self, settings: Any, sandbox: Sandbox) -> None:
        self.settings = settings
        self.sandbox = sandbox

    def start(self) -> None:
        """Start the tool. An exception makes the example broken."""

    def call(self, call: Call) -> Reply:
        """Send one call. An exception, or taking longer than `sandbox.timeout`, makes the call broken."""
        raise NotImplementedError(f"{type(self).__name__} has no `call` method")

    def tools(self) -> dict[str, Any] | None:
        """Return each tool's name and the JSON Schema of its arguments, or None if the tool does not list them."""
        return None

    def _forget_example(self) -> None:
        """Forget what belongs to the example that has ended in a shared sandbox. This is not public."""

    def close(self) -> None:
        """Free what `start` took. This is also called after a failed start."""
