"""What a run needs from this process: threads, signals and quiet."""

import collections
import contextlib
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from refusals.catalog.model import CatalogModel
from refusals.executors.supervisor import Stopped
from refusals.verify.pool import SessionPool


@contextlib.contextmanager
def open_pool(catalog: CatalogModel) -> Iterator[SessionPool]:
    with sigterm_as_exit(), silenced_output(), SessionPool(catalog) as pool:
        yield pool


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(pool: SessionPool, play: Callable[[list[int]], None], lanes: list[list[int]], jobs: int | None) -> None:
    """On daemon threads, unlike concurrent.futures: Ctrl-C must not wait for a call to someone else's server."""
    waiting = collections.deque(lanes)
    crashes: list[BaseException] = []

    def work() -> None:
        try:
            while not crashes:
                try:
                    lane = waiting.popleft()
                except IndexError:
                    return
                play(lane)
        except Stopped:
            return
        except BaseException as crash:
            crashes.append(crash)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(jobs or _cores(), len(lanes)))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except BaseException:
        pool.supervisor.interrupt()
        patience = time.monotonic() + 2
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, patience - time.monotonic()))
        raise
    if crashes:
        raise crashes[0]


@contextlib.contextmanager
def silenced_output() -> Iterator[None]:
    """Clients log URLs and replies unredacted, and what a custom executor prints must not land in a JSON report."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        logging.disable(before)


@contextlib.contextmanager
def sigterm_as_exit() -> Iterator[None]:
    """Lets clean-up run on SIGTERM, unless the host has its own plans for the signal."""

    def leave(number: int, _: Any) -> None:
        raise SystemExit(128 + number)

    ours = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
