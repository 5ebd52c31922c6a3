"""Holds an executor to the seam's promises: an exception or a hang is a broken call, never our crash."""

import queue
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import msgspec

from refusals import limits
from refusals.calls import Call, Cause, Reply
from refusals.executors.base import CannotStart, Executor, Sandbox
from refusals.executors.cli import TOO_LARGE, CliExecutor, run_command, timed_out
from refusals.executors.registry import BUILT_IN
from refusals.json_values import too_deep

T = TypeVar("T")


class Hung(Exception):
    pass


class SafeExecutor:
    def __init__(self, kind: type[Executor], sandbox: Sandbox) -> None:
        self.kind, self.sandbox = kind, sandbox
        self.executor: Executor | None = None
        # The built-in ones keep their own deadlines. Any other gets a thread that we can walk away from.
        self._work: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] | None = None
        if f"{kind.__module__}:{kind.__name__}" not in BUILT_IN.values():
            self._work = queue.SimpleQueue()
            threading.Thread(target=self._serve, daemon=True).start()

    def start(self, settings: Any) -> None:
        """Raises `CannotStart`."""

        def start() -> None:
            self.executor = self.kind(settings, self.sandbox)
            self.executor.start()

        try:
            self._within(self.sandbox.start_timeout, start)
        except CannotStart:
            raise
        except Exception as failure:
            fix = f"see {self.kind.__name__}.start. A slow tool needs a higher `start_timeout`."
            raise CannotStart(_reason(failure), fix, _trace(failure)) from None

    def call(self, call: Call) -> Reply:
        executor = self.executor
        if call.run is not None and not isinstance(executor, CliExecutor):
            return run_command(self.sandbox, call)
        assert executor
        try:
            reply = self._within(self.sandbox.timeout, lambda: executor.call(call))
            if self._work:
                reply = _checked(reply)
        except Exception as failure:
            return Reply("broken", text=_trace(failure), reason=_reason(failure), cause=_cause(failure))
        if too_deep(reply.json):
            return Reply("broken", reason=f"the reply is nested more than {limits.REPLY_DEPTH} levels deep")
        return reply

    def tools(self) -> dict[str, Any] | Reply | None:
        """The tools' schemas, None if they are not listed, or a broken reply."""
        try:
            return self._within(self.sandbox.timeout, self.executor.tools) if self.executor else None
        except Exception as failure:
            return Reply("broken", reason=_reason(failure), cause=_cause(failure))

    def close(self) -> None:
        try:
            if self.executor:
                self._within(min(self.sandbox.timeout, 5), self.executor.close)
        except Exception:
            # The verdict stands, and the sandbox stops whatever is left.
            pass
        finally:
            if self._work:
                self._work.put(None)

    def _within(self, seconds: float, action: Callable[[], T]) -> T:
        if not self._work:
            return action()
        done: Future[T] = Future()
        self._work.put((action, done))
        try:
            done.exception(seconds)
        except TimeoutError:
            raise Hung(timed_out(seconds)) from None
        return done.result()

    def _serve(self) -> None:
        assert self._work
        for action, done in iter(self._work.get, None):
            try:
                done.set_result(action())
            except Exception as failure:
                done.set_exception(failure)
            except BaseException as failure:
                # On this thread an exit or a cancellation is the executor's own, and must not end the run.
                done.set_exception(RuntimeError(repr(failure)))


def _checked(reply: object) -> Reply:
    if not isinstance(reply, Reply):
        raise TypeError(f"`call` must return a Reply, and returned {type(reply).__name__}")
    reply = msgspec.json.decode(msgspec.json.encode(reply), type=Reply)
    if len(reply.text) > limits.REPLY_BYTES:
        return Reply("broken", reason=TOO_LARGE, cause=Cause.TOO_LARGE)
    return msgspec.structs.replace(reply, headers={name.lower(): value for name, value in reply.headers.items()})


def _reason(failure: BaseException) -> str:
    return str(failure) if isinstance(failure, Hung) else f"the executor raised {type(failure).__name__}: {failure}"


def _cause(failure: BaseException) -> Cause:
    return Cause.TIMEOUT if isinstance(failure, Hung) else Cause.CRASH


def _trace(failure: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(failure.__traceback__) if frame.filename != __file__]
    return "".join(traceback.format_list([frame for frame in frames if "concurrent" not in frame.filename][-4:]))
