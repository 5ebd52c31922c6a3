"""Measures the time and memory that whole commands take."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# Every program gets its bytecode cache, as it has on a user's machine.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENV["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]


@dataclass(frozen=True)
class Job:
    """A shell command, the folder to run it in, and the exit code that it must give."""

    folder: Path
    command: str
    status: int = 0


@dataclass(frozen=True)
class Cost:
    """The wall time of a job, and the peak memory of its largest process."""

    seconds: float
    megabytes: float


def run_once(job: Job) -> Cost:
    """Run a job and measure it. A wrong exit code ends the benchmark."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(job.command, shell=True, cwd=job.folder, env=ENV, stdout=log, stderr=log)
        # Unlike `Popen.wait`, this also gives the memory that was used.
        _, wait_status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        if process.returncode != job.status:
            log.seek(0)
            sys.exit(f"`{job.command}` exited with {process.returncode}:\n{log.read().decode()[-3000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def run_in_turns(*jobs: Job, rounds: int) -> list[Cost]:
    """Return each job's median time and highest memory. They take turns, so that a busy machine slows all alike."""
    costs_by_job: list[list[Cost]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, costs in zip(jobs, costs_by_job, strict=True):
            costs.append(run_once(job))
    return [_summarize(costs) for costs in costs_by_job]


def _summarize(costs: list[Cost]) -> Cost:
    seconds = statistics.median(cost.seconds for cost in costs)
    megabytes = max(cost.megabytes for cost in costs)
    return Cost(seconds, megabytes)
