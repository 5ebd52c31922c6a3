"""Measures the time and memory that whole commands take."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.1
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


def run_in_turns(*jobs: Job, rounds: int) -> list[float]:
    """Return each job's median time. They take turns, so that a busy machine slows all alike."""
    times_by_job: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, times in zip(jobs, times_by_job, strict=True):
            times.append(run_once(job))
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
