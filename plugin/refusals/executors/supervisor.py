"""Owns the processes, ports, folders and deadlines of one run, so that none of them is left when the run ends."""

import contextlib
import itertools
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from refusals.catalog.user_files import temporary_folder_problem
from refusals.executors import cleanup
from refusals.executors.runner import Process
from refusals.model.diagnostics import NOWHERE, Problem, error

_MARKER_PREFIX = "REFUSALS_RUN_"
_DEADLINE_CHECK_SECONDS = 0.05
_PLAIN_NAME = re.compile(r"[\w.-]+")


class Stopped(BaseException):
    """The run was interrupted, and nothing new may start."""


class Deadline:
    """A time limit on a block of code. `Supervisor.deadline` makes it, and sets `passed` when the time is over."""

    def __init__(self, seconds: float, on_timeout: Callable[[], None]) -> None:
        self.ends_at = time.monotonic() + seconds
        self.on_timeout = on_timeout
        self.passed = False


class Supervisor:
    """Starts the processes of one run and hands out its folders and ports. `close` removes them all.

    All threads of the run share it. If we are killed before `close`, a separate process does the same work: see the
    module `cleanup`.
    """

    def __init__(self) -> None:
        """Make the run's folder. Raises `Problem`."""
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="refusals-", dir=_plain_temporary_folder()))
            # A file and not the cleanup process's pipe, which would wake it twice for every process.
            self._process_log = os.open(self.folder / cleanup.PROCESS_LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        except OSError as failure:
            raise temporary_folder_problem(failure) from None
        # Every process that we start inherits this variable. That is how we find one that has left its group.
        self.marker = _MARKER_PREFIX + os.urandom(6).hex().upper()
        self.stopped = threading.Event()
        # What executors keep from one sandbox to the next.
        self.cache: dict[object, Any] = {}
        self._lock = threading.Lock()
        self._folder_numbers = itertools.count(1)
        # The leader of each process group. The value is None for a process that another one started.
        self._groups: dict[int, Process | None] = {}
        # The groups that get SIGTERM before they are killed. Once one has had it, the value is when its time is over.
        self._servers: dict[int, float | None] = {}
        # The servers that are services, each with its place in the order of starting.
        self._services: dict[int, int] = {}
        self._ports: set[int] = set()
        self._deadlines: set[Deadline] = set()
        self._cleanup_process = self._start_cleanup_process()
        threading.Thread(target=self._enforce_deadlines, daemon=True).start()

    def _start_cleanup_process(self) -> Process:
        # In a run inside a run, the outer cleanup must not kill this process before it has finished.
        env = {name: value for name, value in os.environ.items() if not name.startswith(_MARKER_PREFIX)}
        return subprocess.Popen(
            [sys.executable, "-P", cleanup.__file__, self.marker, str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=env,
            start_new_session=True,
        )

    def raise_if_stopped(self) -> None:
        """Raise `Stopped` if the run was interrupted or closed."""
        if self.stopped.is_set():
            raise Stopped

    def new_folder(self) -> Path:
        """Make an empty folder for a sandbox. Raises `Problem`."""
        self.raise_if_stopped()
        # A fixed width, so that no sandbox's path is the start of another's.
        folder = self.folder / f"{next(self._folder_numbers):06}"
        try:
            folder.mkdir()
        except OSError as failure:
            raise temporary_folder_problem(failure) from None
        return folder

    def new_home_path(self) -> Path:
        """Return an unused path beside the sandboxes' folders, for a home folder or a link to one."""
        return self.folder / f"home-{next(self._folder_numbers):06}"

    def free_port(self) -> int:
        """Reserve a local port that nothing listens on, and that no other sandbox of this run has."""
        while True:
            with socket.socket() as unused:
                unused.bind(("127.0.0.1", 0))
                port: int = unused.getsockname()[1]
            with self._lock:
                if port not in self._ports:
                    self._ports.add(port)
                    return port

    def release_port(self, port: int) -> None:
        """Let `free_port` give out this port again."""
        self._ports.discard(port)

    def spawn(self, argv: Sequence[str], **options: Any) -> Process:
        """Start and track a process that leads a new group. `options` go to `subprocess.Popen`, and must have `env`."""
        self.raise_if_stopped()
        options["env"] = {**options["env"], self.marker: "1"}
        options["start_new_session"] = True
        options.setdefault("stdin", subprocess.DEVNULL)
        process = subprocess.Popen(argv, **options)
        self.track(process.pid, process)
        return process

    def track(self, leader: int, process: Process | None = None) -> None:
        """Make sure that a process group is killed when the run ends."""
        self._groups[leader] = process
        self._write_to_process_log(cleanup.STARTED, leader)
        # The run may have been interrupted while the process started.
        if self.stopped.is_set():
            cleanup.kill_group(leader)

    def untrack(self, leader: int) -> None:
        """Note that a process group has ended. The system may now give its id to a process that is not ours."""
        self._groups.pop(leader, None)
        with self._lock:
            self._servers.pop(leader, None)
            self._services.pop(leader, None)
        self._write_to_process_log(cleanup.ENDED, leader)

    def mark_as_server(self, leader: int, service_number: int | None = None) -> None:
        """Make sure that a tracked group gets SIGTERM and time to stop, however the run ends.

        One with a `service_number` is stopped after the tools, and after the services with higher numbers.
        """
        event = cleanup.IS_SERVER
        if service_number is not None:
            event = cleanup.IS_SERVICE
            self._services[leader] = service_number
        self._servers[leader] = None
        self._write_to_process_log(event, leader)

    def ask_to_stop(self, servers: Iterable[int]) -> None:
        """Send SIGTERM to these servers, and wait until they have ended or their time is over.

        Several threads may ask for the same server. It gets one signal, and no more time.
        """
        deadlines = {}
        with self._lock:
            for leader in servers:
                deadline = self._servers.get(leader, 0.0)
                if deadline is None:
                    deadline = self._servers[leader] = time.monotonic() + cleanup.STOP_SECONDS
                    cleanup.terminate_group(leader)
                deadlines[leader] = deadline
        cleanup.wait_for_groups(deadlines, max(deadlines.values(), default=0.0))

    @contextlib.contextmanager
    def deadline(self, seconds: float, on_timeout: Callable[[], None]) -> Iterator[Deadline]:
        """Call `on_timeout` from another thread if the block takes longer than `seconds`."""
        deadline = Deadline(seconds, on_timeout)
        self._deadlines.add(deadline)
        try:
            yield deadline
        finally:
            with self._lock:
                self._deadlines.discard(deadline)

    def interrupt(self) -> None:
        """Give all servers their time to stop, and then kill every process, which frees the threads that wait."""
        self.stopped.set()
        try:
            self._stop_servers()
        finally:
            # A second Ctrl-C ends the wait, and comes straight here.
            for leader in list(self._groups):
                cleanup.kill_group(leader)
            cleanup.kill_marked(self.marker)

    def close(self) -> None:
        """Stop every process, and wait until the run's folder is removed."""
        self.stopped.set()
        try:
            self._stop_servers()
        finally:
            self._kill_and_clean_up()

    def _stop_servers(self) -> None:
        """Stop the tools, and then their services, in the reverse of the order in which they started."""
        services = self._services.copy()
        self.ask_to_stop(self._servers.copy().keys() - services.keys())
        if not services:
            return
        # A database may wait for its clients to leave.
        for leader in self._groups.copy().keys() - services.keys():
            cleanup.kill_group(leader)
        for turn in sorted(set(services.values()), reverse=True):
            self.ask_to_stop([leader for leader, number in services.items() if number == turn])

    def _kill_and_clean_up(self) -> None:
        for leader, process in list(self._groups.items()):
            if process is None:
                cleanup.kill_group(leader)
                self.untrack(leader)
            else:
                self.stop(process)
        with self._lock:
            os.close(self._process_log)
            self._process_log = -1
        # This closes its standard input, which is its signal to clean up.
        self._cleanup_process.communicate()

    def stop(self, process: Process) -> None:
        """Kill the group of a process from `spawn`, wait for it, and close its input and output pipes."""
        cleanup.kill_group(process.pid)
        process.wait()
        for pipe in (process.stdin, process.stdout):
            if pipe is not None:
                with contextlib.suppress(OSError):
                    pipe.close()
        self.untrack(process.pid)

    def _write_to_process_log(self, event: str, leader: int) -> None:
        with self._lock, contextlib.suppress(OSError):
            os.write(self._process_log, f"{event} {leader}\n".encode())

    def _enforce_deadlines(self) -> None:
        while not self.stopped.wait(_DEADLINE_CHECK_SECONDS):
            with self._lock:
                for deadline in list(self._deadlines):
                    if not deadline.passed and deadline.ends_at < time.monotonic():
                        deadline.passed = True
                        deadline.on_timeout()


def _plain_temporary_folder() -> Path:
    """Return a temporary folder whose path needs no quotes. Raises `Problem`.

    An example may put ${tmp} into a line for a shell, where a space would make `rm -r` remove another folder.
    """
    preferred = tempfile.gettempdir()
    others = [os.path.expandvars(r"%SYSTEMROOT%\Temp")] if sys.platform == "win32" else ["/tmp", "/var/tmp"]
    for candidate in (preferred, *others):
        folder = Path(os.path.realpath(candidate))
        if all(map(_PLAIN_NAME.fullmatch, folder.parts[1:])) and os.access(folder, os.W_OK):
            return folder
    message = f'the temporary folder "{preferred}" has a space or a special character in its path'
    fix = "set TMPDIR to a writable folder whose path has only letters, digits, dots, hyphens and underscores."
    raise Problem(error("unwritable_file", NOWHERE, message, fix))
