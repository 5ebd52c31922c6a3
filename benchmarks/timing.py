"""Measures the time and memory that whole commands take, and the wait after an edit under `mkdocs serve`."""

import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.1
_POLL_SECONDS = 0.02
_TIMEOUT_SECONDS = 600
# MkDocs looks for changes twice a second. With this pause, the edits fall at different places between two looks.
_SECONDS_BETWEEN_EDITS = 2.2
# Every program gets its bytecode cache, as it has on a user's machine.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENV["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]


@dataclass(frozen=True)
class Job:
    """A shell command, the folder to run it in, and the exit code that it must give."""

    folder: Path
    command: str
    status: int = 0


def run_once(job: Job, while_running: Callable[[subprocess.Popen[bytes]], None] | None = None) -> float:
    """Run a job, and return its wall time in seconds. A wrong exit code ends the benchmark."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(job.command, shell=True, cwd=job.folder, env=ENV, stdout=log, stderr=log)
        if while_running:
            while_running(process)
        process.wait()
        seconds = time.perf_counter() - started
        if process.returncode != job.status:
            log.seek(0)
            sys.exit(f"`{job.command}` exited with {process.returncode}:\n{log.read().decode()[-3000:]}")
    return seconds


def processor_seconds(job: Job) -> float:
    """Run a job, and return the processor time of all its processes, in the program and in the system."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_once(job)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run_in_turns(*jobs: Job, rounds: int, measure: Callable[[Job], float] = run_once) -> list[float]:
    """Return each job's median time. They take turns, so that a busy machine slows all alike."""
    times_by_job: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, times in zip(jobs, times_by_job, strict=True):
            times.append(measure(job))
    return [statistics.median(times) for times in times_by_job]


def peak_megabytes(job: Job) -> float:
    """Run a job, and return the most memory that all its processes held together. Measuring it slows the job."""
    samples = []

    def sample(process: subprocess.Popen[bytes]) -> None:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            samples.append(_bytes_held(root))
            time.sleep(_SECONDS_BETWEEN_SAMPLES)

    run_once(job, sample)
    return max(samples) / 1e6


def _bytes_held(root: psutil.Process) -> int:
    total = 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            # The proportional set size, so that a page that a fork shares with its parent counts once.
            total += process.memory_full_info().pss
    return total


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
