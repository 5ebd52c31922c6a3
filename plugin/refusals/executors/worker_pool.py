"""Starts worker processes and reuses them, because a fork is much quicker than a new Python.

This is our side. The code that runs inside a worker is in the package `worker`.
"""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from refusals.executors.base import Sandbox
from refusals.executors.cleanup import kill_group, remove_tree
from refusals.executors.log_tail import LogTail
from refusals.executors.worker import protocol
from refusals.files import temporary_folder_problem
from refusals.system_text import from_system

# macOS has fork, but its system libraries crash in a forked child.
CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"


class Worker:
    """A running worker process. If it `forks`, it can serve many sandboxes in turn. Otherwise it serves one.

    A library may remember the home folder as it is preloaded. So the home of a worker that forks is a symbolic link,
    which leads to the home of the sandbox that it is serving. Between sandboxes, there is nothing at that path.
    """

    def __init__(self, sandbox: Sandbox, user_module: str, forks: bool) -> None:
        self.log = LogTail()
        self.last_preload: protocol.Preload | None = None
        # Whether it has been told to import the libraries that a sandbox reported.
        self.has_all_libraries = False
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
        # A library's compiled code may have made a folder there.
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

    def start_preload(self, request: protocol.Preload) -> None:
        """Tell the worker to import libraries. `finish_preload` must come next."""
        self._is_preloading = True
        self.last_preload = request
        self.send(request)

    def finish_preload(self, timeout: float) -> bool:
        """Wait for the imports, if any are under way. Returns whether it is still safe to fork."""
        if not self._is_preloading:
            return True
        self._is_preloading = False
        with self._supervisor.deadline(timeout, self.kill):
            response = self.receive()
        return response["type"] == "preloaded" and response["safe_to_fork"]

    def kill(self) -> None:
        """Kill the worker. Another thread may call this, to end a `receive` that takes too long."""
        kill_group(self._process.pid)

    def discard(self) -> None:
        """Kill the worker, and free what it holds."""
        self._supervisor.stop(self._process)


class WorkerPool:
    """The idle workers of one target and one environment. All threads of a run share it.

    The first sandbox that closes reports which libraries the target imported. From then on, each worker imports those
    once, before it forks.
    """

    def __init__(self, user_module: str, forks: bool) -> None:
        self.user_package = user_module.partition(".")[0]
        self._user_module = user_module
        self._forks = forks
        self._idle: list[Worker] = []
        self._is_in_use = False
        self._may_preload = forks
        # None until a sandbox has reported the libraries.
        self._request: protocol.Preload | None = None

    @classmethod
    def for_sandbox(cls, sandbox: Sandbox, target: str, user_code: str) -> "WorkerPool":
        """Return the pool whose workers can serve this sandbox. See `TargetProcess` for the arguments."""
        user_module = user_code.partition(":")[0]
        if not CAN_FORK or sandbox._needs_new_python:
            return cls(user_module, forks=False)
        # A library may read the environment as it is imported, so a worker serves one environment only.
        cache_key = (target, user_code, *_with_home(sandbox, Path("~")).items())
        pool: WorkerPool = sandbox._supervisor.cache.setdefault(cache_key, cls(user_module, forks=True))
        return pool

    @property
    def needs_libraries(self) -> bool:
        """Whether the pool still has to learn which libraries the target imports."""
        return self._may_preload and self._request is None

    def set_libraries(self, libraries: protocol.Libraries) -> None:
        """Note which libraries to preload. Only the first report counts."""
        if self._request is None:
            self._request = self._preload_request(libraries["files"], libraries["later_files"], libraries["changes"])

    def stop_preloading(self) -> None:
        """From now on, let each child import the libraries itself."""
        self._may_preload = False

    def start_early(self, sandbox: Sandbox, module: str) -> None:
        """Before the pool's first use, start a worker that imports one of our modules, and do not wait for it."""
        if self._forks and not self._is_in_use:
            worker = Worker(sandbox, self._user_module, forks=True)
            worker.start_preload(self._preload_request({module: None}, later={}, changes=None))
            self._idle.append(worker)

    def take(self, sandbox: Sandbox) -> Worker:
        """Return an idle worker, or a new one."""
        self._is_in_use = True
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = Worker(sandbox, self._user_module, self._forks)
        if not self._preload(worker, sandbox.start_timeout):
            worker.discard()
            self._preload_less_than(worker.last_preload)
            return Worker(sandbox, self._user_module, self._forks)
        worker.log.clear()
        return worker

    def give_back(self, worker: Worker) -> None:
        """Keep a worker for the next sandbox, if it can serve another. Its child must have ended normally."""
        if self._forks:
            self._idle.append(worker)
        else:
            worker.discard()

    def _preload(self, worker: Worker, timeout: float) -> bool:
        """Make sure that the worker has imported the libraries. Returns whether it is still safe to fork."""
        if not self._may_preload:
            return worker.last_preload is None
        if not worker.finish_preload(timeout):
            return False
        if self._request and not worker.has_all_libraries:
            worker.has_all_libraries = True
            worker.start_preload(self._request)
        return worker.finish_preload(timeout)

    def _preload_less_than(self, unsafe: protocol.Preload | None) -> None:
        if unsafe and unsafe["later_libraries"]:
            self._request = self._preload_request(unsafe["libraries"], later={}, changes=unsafe["expected_changes"])
        else:
            self.stop_preloading()

    def _preload_request(
        self, libraries: protocol.ModuleFiles, later: protocol.ModuleFiles, changes: list[str] | None
    ) -> protocol.Preload:
        return protocol.Preload(
            type="preload",
            libraries=libraries,
            later_libraries=later,
            user_package=self.user_package,
            expected_changes=changes,
        )


def variables_with_home(sandbox: Sandbox) -> dict[str, str]:
    """Return the variables that name the sandbox's own home. They are all that a child does not get from its worker."""
    home = from_system(str(sandbox._home))
    return {name: value for name, value in sandbox.env.items() if value.startswith(home)}


def _with_home(sandbox: Sandbox, other_home: Path) -> dict[str, str]:
    """Return the sandbox's environment, with another folder in place of its own home."""
    old = from_system(str(sandbox._home))
    new = from_system(str(other_home))
    return sandbox.env | {name: new + value.removeprefix(old) for name, value in variables_with_home(sandbox).items()}
