"""Reads a child's output within a bound, so that a flood costs no memory and never blocks the child."""

import os
import select
import subprocess
import threading
import time
from typing import IO

from refusals import limits

_TAIL_BYTES = 16 * 1024
_CHUNK = 65536
# A process left in the background may hold the pipes for ever. We read on for this long after the command has ended.
_GRACE = 1.0


def collect(process: "subprocess.Popen[bytes]") -> tuple[str, str] | None:
    """A command's standard output and error, or None as soon as either passes the limit."""
    assert process.stdout
    assert process.stderr
    pipes = {pipe.fileno(): pipe for pipe in (process.stdout, process.stderr)}
    streams = {fd: bytearray() for fd in pipes}
    if hasattr(select, "poll"):
        _poll(process, pipes, streams)
    else:
        # Windows cannot poll a pipe. Threads cost as much as a small command does, so they serve only there.
        readers = [threading.Thread(target=_fill, args=(pipes[fd], streams[fd], process), daemon=True) for fd in pipes]
        for reader in readers:
            reader.start()
        process.wait()
        for reader in readers:
            reader.join(_GRACE)
    out, err = streams.values()
    return None if max(len(out), len(err)) > limits.REPLY_BYTES else (decode(bytes(out)), decode(bytes(err)))


def _poll(process: "subprocess.Popen[bytes]", pipes: dict[int, IO[bytes]], streams: dict[int, bytearray]) -> None:
    poller, last_alive = select.poll(), time.monotonic()
    for fd in pipes:
        poller.register(fd, select.POLLIN)
    while pipes and max(map(len, streams.values())) <= limits.REPLY_BYTES:
        if process.poll() is None:
            last_alive = time.monotonic()
        late = time.monotonic() - last_alive > _GRACE
        for fd, _ in poller.poll(100):
            if chunk := os.read(fd, _CHUNK):
                streams[fd] += chunk
            else:
                poller.unregister(fd)
                pipes.pop(fd).close()
        if late:
            break
    for pipe in pipes.values():
        # Closing it would kill a background process at its next write.
        threading.Thread(target=_discard, args=(pipe,), daemon=True).start()


def _fill(pipe: IO[bytes], stream: bytearray, process: "subprocess.Popen[bytes]") -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK):
            stream += chunk
            if len(stream) > limits.REPLY_BYTES:
                process.kill()
                return


def _discard(pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), _CHUNK):
            pass


class Drain:
    """Keeps the end of a server's log. Entering it gives the descriptor for the server to write to."""

    def __init__(self) -> None:
        self._source, self._sink = os.pipe()
        self._data = bytearray()
        self._cut = False
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def __enter__(self) -> int:
        return self._sink

    def __exit__(self, *_: object) -> None:
        """The child has its own copy by now, and ours would keep the pipe open."""
        os.close(self._sink)

    def _read(self) -> None:
        while chunk := os.read(self._source, _CHUNK):
            self._data += chunk
            if len(self._data) > _TAIL_BYTES:
                self._cut = True
                del self._data[:-_TAIL_BYTES]
        os.close(self._source)

    def tail(self) -> str:
        """The last lines. Only whole ones, so that no secret is cut to a piece that redaction would miss."""
        self._thread.join(0.2)
        return "\n".join(decode(bytes(self._data)).rstrip().split("\n")[int(self._cut) :][-25:])

    def clear(self) -> None:
        self._data.clear()
        self._cut = False


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 stay visible and distinct, as \\xNN."""
    return data.decode("utf-8", "backslashreplace")
