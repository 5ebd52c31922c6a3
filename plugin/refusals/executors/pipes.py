"""Reads a child's output on a thread, within a bound, so that a flood costs no memory and never blocks the child."""

import os
import threading
from collections.abc import Callable

from refusals import limits

_TAIL_BYTES = 16 * 1024


class Drain:
    """Keeps all that is written to `fd`, and calls `on_flood` past the limit. Without one, keeps the end."""

    def __init__(self, on_flood: Callable[[], None] | None = None) -> None:
        self._source, self.fd = os.pipe()
        self._on_flood = on_flood
        self._data = bytearray()
        self.overflowed = False
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def __enter__(self) -> int:
        return self.fd

    def __exit__(self, *_: object) -> None:
        """The child has its own copy by now, and ours would keep the pipe open."""
        os.close(self.fd)

    def _read(self) -> None:
        while chunk := os.read(self._source, 65536):
            self._data += chunk
            if self._on_flood is None and len(self._data) > _TAIL_BYTES:
                self.overflowed = True
                del self._data[:-_TAIL_BYTES]
            elif self._on_flood and len(self._data) > limits.REPLY_BYTES:
                self.overflowed = True
                self._on_flood()
                break
        os.close(self._source)

    def text(self, wait: float = 1.0) -> str:
        """Waits a little for the pipe's end, which a process left in the background may put off for ever."""
        self._thread.join(wait)
        return decode(bytes(self._data))

    def tail(self, wait: float = 0.2) -> str:
        """The last lines. Only whole ones, so that no secret is cut to a piece that redaction would miss."""
        return "\n".join(self.text(wait).rstrip().split("\n")[int(self.overflowed) :][-25:])

    def clear(self) -> None:
        self._data.clear()
        self.overflowed = False


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 stay visible and distinct, as \\xNN."""
    return data.decode("utf-8", "backslashreplace")
