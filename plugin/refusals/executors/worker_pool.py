"""Starts worker processes and reuses them, because a fork is much quicker than a new Python.

This is our side. The code that runs inside a worker is in the package `worker`.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from refusals.catalog.user_files import temporary_folder_problem
from refusals.executors import failures
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.cleanup import kill_group, remove_tree
from refusals.executors.runner import LogTail
from refusals.executors.worker import protocol

# macOS has fork, but its system libraries crash in a forked child.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"


class CannotPreload(CannotStart):
    """A worker could not import what it should have before the target."""


class Worker:
    """A running worker process. If it `forks`, it can serve many sandboxes in turn. Otherwise it serves one.

    A library may remember the home folder as it is preloaded. So the home of a worker that forks is a symbolic link,
    which leads to the home of the sandbox that it is serving. Between sandboxes, there is nothing at that path.
    """

    def __init__(self, sandbox: Sandbox, user_module: str, forks: bool) -> None:
        self.log = LogTail()
        # Whether it has been told to import the modules that a sandbox reported.
        self.has_reported_modules = False
        self._is_preloading = False
        self._supervisor = sandbox._supervisor
        mode = protocol.FORK_MODE if forks else protocol.SINGLE_USE_MODE
        # A worker that forks lives longer than this sandbox's folder.
        cwd = self._supervisor.folder if forks else sandbox.cwd
        self._home_link = self._supervisor.new_home_path() if forks else None
        arguments = [mode, str(self._supervisor.folder), user_module, *sandbox._module_paths]
        with self.log as stderr:
            self._process = self._supervisor.spawn(
                [sys.executable, "-P", "-u", "-m", "refusals.executors.worker", *arguments],
                cwd=cwd,
                env=_with_home(sandbox, self._home_link or sandbox._home),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )

    def link_home(self, sandbox: Sandbox) -> None:
        """Let the worker's home lead to the sandbox's, until `unlink_home`."""
        if self._home_link is None:
            return
        sandbox._show_as_home(self._home_link)
        # A library may have made a folder there as it was preloaded.
        if os.path.isdir(self._home_link):
            remove_tree(str(self._home_link))
        try:
            self._home_link.symlink_to(sandbox._home)
        except OSError as failure:
            raise temporary_folder_problem(failure) from None

    def unlink_home(self) -> None:
        """Remove the link, so that a library that is preloaded next sees no sandbox's files."""
        if self._home_link is not None:
            with contextlib.suppress(OSError):
                self._home_link.unlink()

    def send(self, request: protocol.Request) -> None:
        """Send a request. If the worker has ended, the next `receive` says so."""
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):
            protocol.write_request(self._process.stdin, request)

    def receive(self) -> protocol.Response:
        """Wait for the next response."""
        assert self._process.stdout
        response = protocol.read_response(self._process.stdout)
        if response is None:
            return protocol.Exited(type="exited", status=self._process.wait())
        return response

    def start_preload(self, *, required: Sequence[str] = (), optional: Sequence[str] = ()) -> None:
        """Tell the worker to import modules. `finish_preload` must come next."""
        self._is_preloading = True
        self.send(protocol.Preload(type="preload", required=list(required), optional=list(optional)))

    def finish_preload(self, timeout: float) -> None:
        """Wait for the imports, if any are under way. If they fail, discard the worker and raise `CannotPreload`."""
        if not self._is_preloading:
            return
        self._is_preloading = False
        with self._supervisor.deadline(timeout, self.kill) as deadline:
            response = self.receive()
        fix = "set `preload` to installed modules that need no settings, each named as in an `import` statement."
        if deadline.passed:
            reason = failures.describe_timeout(timeout)
            fix = "raise the executor's `start_timeout`, or set a shorter `preload`."
        elif response["type"] == "exited":
            reason = f"its process {failures.describe_exit(response['status'])}"
        elif response["type"] == "result" and response["outcome"] == "broken":
            reason = response["reason"]
        else:
            return
        self.discard()
        raise CannotPreload(f"preloading failed: {reason}", fix, self.log.tail())

    def kill(self) -> None:
        """Kill the worker. Another thread may call this, to end a `receive` that takes too long."""
        kill_group(self._process.pid)

    def discard(self) -> None:
        """Kill the worker, and free what it holds."""
        self._supervisor.stop(self._process)


class WorkerPool:
    """The idle workers of one target and one environment. All threads of a run share it.

    A new worker imports the executor's `preload`. The first sandbox that closes reports which modules of the default
    libraries it has imported, and from then on each worker imports those too.
    """

    def __init__(self, target: str, user_code: str, preload: tuple[str, ...] | None, forks: bool) -> None:
        self._user_module = user_code.partition(":")[0]
        # Our target that serves an `app` is imported before the user's code in any case.
        self._own_modules = [] if target == user_code else [target.partition(":")[0]]
        self._preload = preload or ()
        self._forks = forks
        self._idle: list[Worker] = []
        self._is_in_use = False
        libraries = [name for name in protocol.DEFAULT_LIBRARIES if preload is None or name in preload]
        # What to ask a sandbox about as it closes. This is empty once one has answered.
        self.libraries_to_report = libraries if forks else []
        self._reported_modules: list[str] = []

    @classmethod
    def for_sandbox(cls, sandbox: Sandbox, target: str, user_code: str) -> "WorkerPool":
        """Return the pool whose workers can serve this sandbox. See `TargetProcess` for the arguments."""
        if not CAN_FORK or sandbox._needs_new_python:
            return cls(target, user_code, sandbox._preload, forks=False)
        # A library may read the environment as it is imported, so a worker serves one environment only.
        cache_key = (target, user_code, sandbox._preload, *_with_home(sandbox, Path("~")).items())
        new_pool = cls(target, user_code, sandbox._preload, forks=True)
        pool: WorkerPool = sandbox._supervisor.cache.setdefault(cache_key, new_pool)
        return pool

    def report(self, libraries: protocol.Libraries) -> None:
        """Note which modules a sandbox has imported. Only the first report counts."""
        if self.libraries_to_report:
            self.libraries_to_report = []
            self._reported_modules = libraries["modules"]

    def start_early(self, sandbox: Sandbox) -> None:
        """Before the pool's first use, start a worker, and do not wait for its imports."""
        if self._forks and not self._is_in_use:
            self._idle.append(self._new_worker(sandbox))

    def take(self, sandbox: Sandbox) -> Worker:
        """Return an idle worker, or a new one, with its modules imported. Raises `CannotPreload`."""
        self._is_in_use = True
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = self._new_worker(sandbox)
        worker.finish_preload(sandbox.start_timeout)
        if self._reported_modules and not worker.has_reported_modules:
            worker.has_reported_modules = True
            worker.start_preload(optional=self._reported_modules)
            worker.finish_preload(sandbox.start_timeout)
        worker.log.clear()
        return worker

    def give_back(self, worker: Worker) -> None:
        """Keep a worker for the next sandbox, if it can serve another. Its child must have ended normally."""
        if self._forks:
            self._idle.append(worker)
        else:
            worker.discard()

    def _new_worker(self, sandbox: Sandbox) -> Worker:
        worker = Worker(sandbox, self._user_module, self._forks)
        # Also where nothing is forked, so that the order of imports is the same on every system.
        worker.start_preload(required=self._preload, optional=self._own_modules)
        return worker


def variables_with_home(sandbox: Sandbox) -> dict[str, str]:
    """Return the variables that name the sandbox's own home. They are all that a child does not get from its worker."""
    home = str(sandbox._home)
    return {name: value for name, value in sandbox.env.items() if value.startswith(home)}


def _with_home(sandbox: Sandbox, other_home: Path) -> dict[str, str]:
    """Return the sandbox's environment, with another folder in place of its own home."""
    old = str(sandbox._home)
    new = str(other_home)
    return sandbox.env | {name: new + value.removeprefix(old) for name, value in variables_with_home(sandbox).items()}
