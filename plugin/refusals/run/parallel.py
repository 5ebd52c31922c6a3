"""Runs batches of examples on threads."""

import collections
import threading
import time
from collections.abc import Callable

from refusals.executors.supervisor import Stopped
from refusals.run.pool import SessionPool
from refusals.util.performance import core_count

_SECONDS_TO_WAIT_AFTER_INTERRUPT = 2


def in_parallel(
    pool: SessionPool, run_batch: Callable[[list[int]], None], batches: list[list[int]], jobs: int | None
) -> None:
    """Call `run_batch` for each batch, on `jobs` threads or else one for each core. Raises what a thread raised."""
    waiting = collections.deque(batches)
    crashes: list[BaseException] = []

    def work() -> None:
        while not crashes:
            try:
                batch = waiting.popleft()
            except IndexError:
                return
            try:
                run_batch(batch)
            except Stopped:
                return
            except BaseException as crash:
                crashes.append(crash)

    # Daemon threads, unlike those of concurrent.futures: Ctrl-C must not wait for a call to someone else's server.
    thread_count = min(jobs or core_count(), len(batches))
    _run_threads(pool, [threading.Thread(target=work, daemon=True) for _ in range(thread_count)])
    if crashes:
        raise crashes[0]


def _run_threads(pool: SessionPool, threads: list[threading.Thread]) -> None:
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except BaseException:
        pool.supervisor.interrupt()
        deadline = time.monotonic() + _SECONDS_TO_WAIT_AFTER_INTERRUPT
        for thread in threads:
            if thread.is_alive():
                thread.join(max(0, deadline - time.monotonic()))
        raise
