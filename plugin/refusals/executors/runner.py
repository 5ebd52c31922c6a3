"""Reads what processes print: all the output of a command that is run to its end, or the tail of a server's log."""

import contextlib
import math
import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple

from refusals.executors import windows_programs
from refusals.executors.cleanup import kill_group
from refusals.model import limits

_CHUNK_BYTES = 65536
# A process left in the background may hold the pipes for ever. We read on for this long after the command has ended.
_GRACE_SECONDS = 1.0
_POLL_MILLISECONDS = 100

Process = subprocess.Popen[bytes]

_KEPT_BYTES = 16 * 1024
_SHOWN_LINES = 25
# The last lines of a process that has just ended may still be in the pipe.
_READER_WAIT_SECONDS = 0.2


class Finished(NamedTuple):
    """How a command ended, and what it printed. It was killed if `timed_out` or `too_large` is true."""

    status: int
    stdout: bytes
    stderr: bytes
    timed_out: bool
    too_large: bool


def run_process(
    argv: Sequence[str],
    *,
    stdin: bytes | None = None,
    timeout: float = math.inf,
    limit: float = limits.REPLY_BYTES,
    spawn: Callable[..., Process] | None = None,
    **options: Any,
) -> Finished:
    """Run a command with no shell. `limit` is in bytes, for each stream. Raises `OSError` if it cannot be started.

    Pass a sandbox's `spawn` to let the command's background processes live as long as that sandbox. Without it they
    are killed when the command ends. `options` go to `subprocess.Popen`.
    """
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    options["stdin"] = subprocess.DEVNULL if stdin is None else subprocess.PIPE
    if spawn is not None:
        return _finish(spawn(argv, **options), stdin, timeout, limit)
    argv, options["env"] = windows_programs.prepare(argv, options.get("cwd", "."), options.get("env", os.environ))
    process = subprocess.Popen(argv, start_new_session=True, **options)
    try:
        return _finish(process, stdin, timeout, limit)
    finally:
        kill_group(process.pid)
        process.wait()


def decode_output(data: bytes) -> str:
    """Decode what a process printed. Bytes that cannot be decoded stay visible and distinct, as \\xNN."""
    return data.decode("utf-8", "backslashreplace")


def _finish(process: Process, stdin: bytes | None, timeout: float, limit: float) -> Finished:
    if process.stdin is not None:
        threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
    reader = _OutputReader(process, timeout, limit)
    if hasattr(select, "poll"):
        reader.read_by_polling()
    else:
        # Windows cannot poll a pipe.
        reader.read_on_threads()
    stdout, stderr = reader.output.values()
    return Finished(process.wait(), bytes(stdout), bytes(stderr), reader.timed_out, reader.too_large)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with contextlib.suppress(OSError), pipe:
        pipe.write(data)


class _OutputReader:
    """Reads both output pipes of a process until it has ended. Kills it when it passes a limit."""

    def __init__(self, process: Process, timeout: float, limit: float) -> None:
        assert process.stdout
        assert process.stderr
        self.process = process
        self.deadline = time.monotonic() + timeout
        self.limit = limit
        self.open_pipes = {pipe.fileno(): pipe for pipe in (process.stdout, process.stderr)}
        self.output = {descriptor: bytearray() for descriptor in self.open_pipes}
        self.timed_out = False
        self.too_large = False

    def read_by_polling(self) -> None:
        """Read both pipes on this thread."""
        poller = select.poll()
        for descriptor in self.open_pipes:
            poller.register(descriptor, select.POLLIN)
        last_seen_alive = time.monotonic()
        grace_is_over = False
        while self.open_pipes and not self.too_large and not grace_is_over:
            if self.process.poll() is None:
                last_seen_alive = time.monotonic()
                if last_seen_alive > self.deadline:
                    self._time_out()
            # Decided before the read, so that one more read follows even if this thread was held up.
            grace_is_over = time.monotonic() - last_seen_alive > _GRACE_SECONDS
            for descriptor, _ in poller.poll(_POLL_MILLISECONDS):
                if not self._read_chunk(descriptor):
                    poller.unregister(descriptor)
                    self.open_pipes.pop(descriptor).close()
        for pipe in self.open_pipes.values():
            # Closing the pipe would kill a background process at its next write.
            threading.Thread(target=_discard, args=(pipe,), daemon=True).start()
        self._wait_for_exit()

    def read_on_threads(self) -> None:
        """Read each pipe on a thread of its own."""
        threads = []
        for pipe in self.open_pipes.values():
            thread = threading.Thread(target=self._read_all, args=(pipe,), daemon=True)
            thread.start()
            threads.append(thread)
        self._wait_for_exit()
        for thread in threads:
            thread.join(_GRACE_SECONDS)

    def _read_all(self, pipe: IO[bytes]) -> None:
        with pipe:
            while self._read_chunk(pipe.fileno()) and not self.too_large:
                pass

    def _read_chunk(self, descriptor: int) -> bool:
        """Add one chunk to the output. Returns False at the end of the pipe."""
        chunk = os.read(descriptor, _CHUNK_BYTES)
        self.output[descriptor] += chunk
        if len(self.output[descriptor]) > self.limit:
            self.too_large = True
            kill_group(self.process.pid)
        return bool(chunk)

    def _wait_for_exit(self) -> None:
        if self.deadline == math.inf:
            self.process.wait()
            return
        try:
            self.process.wait(max(0, self.deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            self._time_out()

    def _time_out(self) -> None:
        self.timed_out = True
        kill_group(self.process.pid)


def _discard(pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), _CHUNK_BYTES):
            pass


class LogTail:
    """A pipe of which only the last bytes are kept.

    Start the process inside a `with` block, which gives the file descriptor for it to write to.
    """

    def __init__(self) -> None:
        self._read_end, self._write_end = os.pipe()
        self._data = bytearray()
        self._is_truncated = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> int:
        return self._write_end

    def __exit__(self, *_: object) -> None:
        # The process has its own copy by now, and ours would keep the pipe open.
        os.close(self._write_end)

    def tail(self) -> str:
        """Return the last lines of the log."""
        self._reader.join(_READER_WAIT_SECONDS)
        lines = decode_output(bytes(self._data)).rstrip().split("\n")
        # The first line may be incomplete, and hold a piece of a secret that redaction would miss.
        if self._is_truncated:
            del lines[0]
        return "\n".join(lines[-_SHOWN_LINES:])

    def clear(self) -> None:
        """Drop what was written so far."""
        self._data.clear()
        self._is_truncated = False

    def _read(self) -> None:
        while chunk := os.read(self._read_end, _CHUNK_BYTES):
            self._data += chunk
            if len(self._data) > _KEPT_BYTES:
                self._is_truncated = True
                del self._data[:-_KEPT_BYTES]
        os.close(self._read_end)
