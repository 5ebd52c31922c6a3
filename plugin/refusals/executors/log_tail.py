"""Keeps the end of a server's log, so that endless output costs no memory and never blocks the server."""

import os
import threading

from refusals.executors.runner import decode_output

_KEPT_BYTES = 16 * 1024
_SHOWN_LINES = 25
_CHUNK_BYTES = 65536
# The last lines of a process that has just ended may still be in the pipe.
_READER_WAIT_SECONDS = 0.2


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
