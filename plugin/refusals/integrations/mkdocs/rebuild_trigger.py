"""Makes `mkdocs serve` rebuild the site when a condition becomes true.

MkDocs watches whole folders and existing files, and not globs. So we poll, and write to a folder that it watches.
"""

import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from mkdocs.livereload import LiveReloadServer

_POLL_SECONDS = 0.5
# A glob over a very large tree is polled less often.
_MAX_SHARE_OF_A_CORE = 0.1


class RebuildTrigger:
    """Asks for a rebuild while `is_due` returns true, until it is closed."""

    def __init__(self, server: LiveReloadServer, is_due: Callable[[], bool]) -> None:
        self._is_due = is_due
        self._folder = tempfile.TemporaryDirectory(prefix="refusals-sources-")
        self._closed = threading.Event()
        self._was_asked = False
        server.watch(self._folder.name)
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def note_build(self) -> None:
        """Note that a build has seen the changes so far, so that the next change asks for another."""
        self._was_asked = False

    def close(self) -> None:
        """Stop polling, and remove the watched folder."""
        self._closed.set()
        self._thread.join()
        self._folder.cleanup()

    def _poll(self) -> None:
        pause = _POLL_SECONDS
        while not self._closed.wait(pause):
            started = time.thread_time()
            if not self._was_asked and self._is_due():
                self._was_asked = True
                Path(self._folder.name, "changed").write_text(str(time.time_ns()))
            pause = max(_POLL_SECONDS, (time.thread_time() - started) / _MAX_SHARE_OF_A_CORE)
