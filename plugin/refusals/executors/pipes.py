"""Keeps the end of a server's log, so that a flood costs no memory and never blocks the server."""

import os
import threading

_TAIL_BYTES = 16 * 1024
_CHUNK = 65536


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
