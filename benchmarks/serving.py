"""Measures what an author waits for after saving an entry while `mkdocs serve` runs."""

import socket
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import ENV

_POLL_SECONDS = 0.02
_TIMEOUT_SECONDS = 600
# MkDocs looks for changes twice a second. With this pause, the edits fall at different places between two looks.
_SECONDS_BETWEEN_EDITS = 2.2


class EditCost(NamedTuple):
    """The median time from saving an entry to getting its new page, and the most entries that one edit ran again."""

    seconds: float
    entries_run: int


def edit_while_serving(folder: Path, names: Sequence[str]) -> EditCost:
    """Start the server in a project of `content.python_catalog`, and edit the named entries one after the other."""
    # The tool writes the entry's name here for each call.
    call_log = folder / "calls.log"
    address = _free_address()
    argv = ["mkdocs", "serve", "--quiet", "--dev-addr", address]
    env = ENV | {"BENCH_LOG": str(call_log)}
    times = []
    entries_run = 0
    with subprocess.Popen(argv, cwd=folder, env=env, stderr=subprocess.DEVNULL) as server:
        try:
            _wait_for_text(f"http://{address}/refusal/{names[0]}/", names[0])
            for name in names:
                time.sleep(_SECONDS_BETWEEN_EDITS)
                call_log.write_text("")
                times.append(_time_edit(folder / f"catalog/refusals/{name}.yml", f"http://{address}/refusal/{name}/"))
                entries_run = max(entries_run, len(set(call_log.read_text().split())))
        finally:
            server.terminate()
    return EditCost(statistics.median(times), entries_run)


def _time_edit(entry_file: Path, url: str) -> float:
    new_text = "Edited while serving."
    entry_file.write_text(f"{entry_file.read_text()}body: {new_text}\n")
    started = time.perf_counter()
    _wait_for_text(url, new_text)
    return time.perf_counter() - started


def _free_address() -> str:
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{unused.getsockname()[1]}"


def _wait_for_text(url: str, text: str) -> None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(url) as response:
            if text in response.read().decode():
                return
        time.sleep(_POLL_SECONDS)
    raise TimeoutError(f"{url} never showed {text!r}")
