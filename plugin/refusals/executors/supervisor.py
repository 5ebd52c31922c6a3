"""Owns the processes, ports, folders and deadlines of one run, so that none of them outlives it."""

import contextlib
import itertools
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from refusals.executors import cleanup
from refusals.executors.cleanup import kill_group

__all__ = ["Deadline", "Stopped", "Supervisor", "kill_group"]


class Stopped(BaseException):
    """The run was interrupted, and nothing new may start."""


class Deadline:
    def __init__(self, seconds: float, action: Callable[[], None]) -> None:
        self.at, self.action, self.passed = time.monotonic() + seconds, action, False


class Supervisor:
    def __init__(self) -> None:
        self.folder = Path(os.path.realpath(tempfile.mkdtemp(prefix="refusals-")))
        # Every process that we start inherits this variable, which is how the janitor finds strays.
        self.marker = f"REFUSALS_RUN_{os.urandom(6).hex().upper()}"
        self.stopped = threading.Event()
        # What executors keep from one sandbox to the next.
        self.kept: dict[object, Any] = {}
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._leaders: dict[int, subprocess.Popen[bytes] | None] = {}
        self._ports: set[int] = set()
        self._deadlines: set[Deadline] = set()
        # A file and not the janitor's pipe, which would wake it twice for every process.
        self._ledger = os.open(self.folder / cleanup.LEDGER, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._janitor = subprocess.Popen(
            [sys.executable, "-P", cleanup.__file__, self.marker, str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # In a run inside a run, the outer janitor must leave this one to finish.
            env={name: value for name, value in os.environ.items() if not name.startswith("REFUSALS_RUN_")},
            start_new_session=True,
        )
        threading.Thread(target=self._watch, daemon=True).start()

    def new_folder(self) -> Path:
        self.check()
        # A fixed width, so that no sandbox's path is the start of another's.
        folder = self.folder / f"{next(self._numbers):06}"
        folder.mkdir()
        return folder

    def free_port(self) -> int:
        while True:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                port: int = probe.getsockname()[1]
            with self._lock:
                if port not in self._ports:
                    self._ports.add(port)
                    return port

    def release_port(self, port: int) -> None:
        self._ports.discard(port)

    def check(self) -> None:
        if self.stopped.is_set():
            raise Stopped

    def spawn(self, argv: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        self.check()
        options["env"] = {**options["env"], self.marker: "1"}
        process = subprocess.Popen(argv, **{"stdin": subprocess.DEVNULL, **options, "start_new_session": True})
        self.adopt(process.pid, process)
        return process

    def adopt(self, leader: int, process: "subprocess.Popen[bytes] | None" = None) -> None:
        self._leaders[leader] = process
        self._tell(leader)
        if self.stopped.is_set():
            kill_group(leader)

    def forget(self, leader: int) -> None:
        self._leaders.pop(leader, None)
        self._tell(-leader)

    @contextlib.contextmanager
    def deadline(self, seconds: float, action: Callable[[], None]) -> Iterator[Deadline]:
        """Calls `action` from another thread if the block takes longer than `seconds`."""
        deadline = Deadline(seconds, action)
        self._deadlines.add(deadline)
        try:
            yield deadline
        finally:
            with self._lock:
                self._deadlines.discard(deadline)

    def interrupt(self) -> None:
        """Stops every process at once, which frees the threads that wait for them."""
        self.stopped.set()
        for leader in list(self._leaders):
            kill_group(leader)
        cleanup.sweep(self.marker)

    def close(self) -> None:
        self.stopped.set()
        for leader, process in list(self._leaders.items()):
            kill_group(leader)
            if process:
                process.wait()
                for pipe in filter(None, (process.stdin, process.stdout)):
                    with contextlib.suppress(OSError):
                        pipe.close()
            self.forget(leader)
        with self._lock:
            os.close(self._ledger)
            self._ledger = -1
        self._janitor.communicate()

    def _tell(self, number: int) -> None:
        with self._lock, contextlib.suppress(OSError):
            os.write(self._ledger, b"%d\n" % number)

    def _watch(self) -> None:
        while not self.stopped.wait(0.05):
            with self._lock:
                for deadline in list(self._deadlines):
                    if not deadline.passed and deadline.at < time.monotonic():
                        deadline.passed = True
                        deadline.action()
