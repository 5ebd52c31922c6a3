"""Sets our own process up for a run: its threads, a clean exit on Ctrl-C or SIGTERM, and no stray output."""

import collections
import contextlib
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from refusals.catalog.model import CatalogModel
from refusals.executors.supervisor import Stopped
from refusals.redaction import Redactor
from refusals.run.pool import SessionPool
from refusals.run.session import StepCheck
from refusals.util.performance import core_count

_SECONDS_TO_WAIT_AFTER_INTERRUPT = 2


@contextlib.contextmanager
def open_pool(
    catalog: CatalogModel, check_step: StepCheck | None = None, redactor: Redactor | None = None
) -> Iterator[SessionPool]:
    """Open a pool for a command: it is also closed on SIGTERM, and tools cannot print into the command's output."""
    with sigterm_as_exit(), silenced_output(), SessionPool(catalog, check_step=check_step, redactor=redactor) as pool:
        yield pool


@contextlib.contextmanager
def silenced_output() -> Iterator[None]:
    """Switch logging off, and send standard output to standard error.

    HTTP and MCP clients log URLs and replies unredacted, and what a custom executor prints must not end up in a report.
    """
    previous_level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        logging.disable(previous_level)


def sigterm_as_exit() -> contextlib.AbstractContextManager[None]:
    """Turn SIGTERM into `SystemExit`, so that clean-up runs."""
    return sigterm_raises(SystemExit(128 + signal.SIGTERM))


@contextlib.contextmanager
def sigterm_raises(exception: BaseException) -> Iterator[None]:
    """Raise the exception on SIGTERM. A handler that the host program has set is left alone."""

    def on_signal(*_: Any) -> None:
        # `timeout` sends the signal twice, and a second exception would break into the clean-up.
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise exception

    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, on_signal)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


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
