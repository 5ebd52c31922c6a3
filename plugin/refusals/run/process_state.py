"""Sets our own process up for a run: a clean exit on SIGTERM, and no stray output."""

import contextlib
import logging
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

from refusals.catalog.model import CatalogModel
from refusals.redaction import Redactor
from refusals.run.pool import SessionPool
from refusals.run.session import StepCheck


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
