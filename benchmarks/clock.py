"""Times whole commands."""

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
ENV |= {"PATH": os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))}


@dataclass(frozen=True)
class Job:
    folder: Path
    command: str
    status: int = 0


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def once(job: Job) -> Cost:
    """Wall time, and the peak memory of the largest process."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(job.command, shell=True, cwd=job.folder, env=ENV, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != job.status:
            log.seek(0)
            sys.exit(f"`{job.command}` exited with {process.returncode}:\n{log.read().decode()[-3000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def side_by_side(*jobs: Job, rounds: int) -> list[Cost]:
    """The median of each. They take turns, so that a slow minute falls on all alike."""
    costs = [[once(job) for job in jobs] for _ in range(rounds)]
    return [
        Cost(statistics.median(cost.seconds for cost in column), max(cost.megabytes for cost in column))
        for column in zip(*costs, strict=True)
    ]
