"""Computes values in a forked process before they are asked for, because Python builds a site on one core."""

import contextlib
import gc
import mmap
import os
import pickle
import signal
import struct
import sys
import tempfile
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import IO, Generic, NoReturn, TypeVar

from refusals.util.performance import core_count

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

# With fewer, forking saves too little.
_FEWEST_KEYS = 100
# The memory that two processes share is copied as they use it. A new process starts with no copies.
_KEYS_PER_PROCESS = 250
# Stands before each value in the file: the position of its key, and its size in bytes.
_HEADER = struct.Struct("QQ")
# When the caller has caught up, the other process leaves this many keys to it.
_HEAD_START = 20


class Prefetcher(Generic[Key, Value]):
    """Gives the values of `compute`, whose result must depend only on its key.

    After `start`, a forked process computes the values in order, and writes them to a file. It skips keys to stay ahead
    of the caller, so that both are busy until the end. Whatever it has not written is computed here. So if it fails, or
    never starts, values and errors are the same.
    """

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute
        self._keys: Sequence[Key] = ()
        self._pid: int | None = None
        self._has_failed = False
        self._file: IO[bytes] | None = None
        # How many values the caller has asked for. The memory is shared with the other process.
        self._asked = memoryview(mmap.mmap(-1, 8)).cast("Q")
        # The offset and size of each value that has been found in the file, and the position after the last one.
        self._places: dict[Key, tuple[int, int]] = {}
        self._next_position = 0
        self._bytes_scanned = 0

    def start(self, keys: Sequence[Key]) -> None:
        """Start the other process, if that is safe and worth it. Give `keys` in the order in which they are needed."""
        if len(keys) < _FEWEST_KEYS or core_count() < 2 or not _can_fork():
            return
        with contextlib.suppress(OSError):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115  `close` closes it.
            self._keys = keys
            self.keep_working()

    def keep_working(self) -> None:
        """Start a process for the next keys if the last one has ended. Call it often while no value is asked for."""
        if self._file is None or self._is_running() or self._has_failed or not _can_fork():
            return
        self._scan(self._file.fileno())
        if self._ahead_of_caller(self._next_position) >= len(self._keys):
            return
        try:
            pid = os.fork()
        except OSError:
            return
        if pid == 0:
            self._write_values_and_exit(self._file)
        self._pid = pid

    def get(self, key: Key) -> Value:
        """Return the value for a key."""
        if self._file is None:
            return self._compute(key)
        self._asked[0] += 1
        self.keep_working()
        self._scan(self._file.fileno())
        if key not in self._places:
            return self._compute(key)
        offset, size = self._places[key]
        value: Value = pickle.loads(os.pread(self._file.fileno(), size, offset))
        return value

    def close(self) -> None:
        """Stop the other process, and remove its file."""
        if self._pid is not None and self._is_running():
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
        self._pid = None
        if self._file is not None:
            self._file.close()
            self._file = None

    def _ahead_of_caller(self, position: int) -> int:
        if position <= self._asked[0]:
            return self._asked[0] + _HEAD_START
        return position

    def _write_values_and_exit(self, file: IO[bytes]) -> NoReturn:
        try:
            # A collection would write to every object, and so copy the memory that both processes share.
            gc.freeze()
            position = self._next_position
            for _ in range(_KEYS_PER_PROCESS):
                position = self._ahead_of_caller(position)
                if position >= len(self._keys):
                    break
                data = pickle.dumps(self._compute(self._keys[position]))
                file.write(_HEADER.pack(position, len(data)) + data)
                file.flush()
                position += 1
            os._exit(0)
        finally:
            # Whatever has gone wrong, this process must not go on with the build.
            os._exit(1)

    def _scan(self, descriptor: int) -> None:
        """Note the values that have been written in full since the last call."""
        file_size = os.fstat(descriptor).st_size
        while self._bytes_scanned + _HEADER.size <= file_size:
            position, size = _HEADER.unpack(os.pread(descriptor, _HEADER.size, self._bytes_scanned))
            offset = self._bytes_scanned + _HEADER.size
            if offset + size > file_size:
                return
            self._places[self._keys[position]] = (offset, size)
            self._next_position = position + 1
            self._bytes_scanned = offset + size

    def _is_running(self) -> bool:
        if self._pid is None:
            return False
        try:
            ended_pid, status = os.waitpid(self._pid, os.WNOHANG)
        except ChildProcessError:
            # A host program may collect the ended processes itself.
            ended_pid, status = self._pid, 1
        if not ended_pid:
            return True
        self._pid = None
        # It may have left half a value in the file, so nothing can follow.
        self._has_failed = status != 0
        return False


def _can_fork() -> bool:
    """Windows cannot fork, and the system libraries of macOS may crash in a fork. Another thread may hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1
