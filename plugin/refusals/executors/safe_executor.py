"""Wraps an executor, so that an exception or a hang in it gives a broken call and never stops the run."""

import contextlib
import queue
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

import msgspec

from refusals.executors import failures
from refusals.executors.base import CLOSE_TIMEOUT, CannotStart, Executor, Sandbox
from refusals.executors.cli import CliExecutor, run_command
from refusals.executors.mcp import McpExecutor
from refusals.executors.python import PythonExecutor
from refusals.executors.registry import BUILT_IN
from refusals.model.calls import Call, Cause, Reply
from refusals.util.json_values import DEEPEST, Number, read_float, too_deep

T = TypeVar("T")

_REPLY_DECODER = msgspec.json.Decoder(Reply, float_hook=read_float)
_SHOWN_FRAMES = 4


class SafeExecutor:
    """An executor as the verifier uses it: with time limits, with its replies checked, and with `run` steps added."""

    def __init__(self, executor_class: type[Executor], sandbox: Sandbox) -> None:
        self.executor_class = executor_class
        self.sandbox = sandbox
        self.executor: Executor | None = None
        # The built-in executors keep their own deadlines. Any other gets a thread, which we abandon if it hangs.
        self._thread: _ExecutorThread | None = None
        self._is_built_in = f"{executor_class.__module__}:{executor_class.__name__}" in BUILT_IN.values()
        if not self._is_built_in:
            self._thread = _ExecutorThread()

    def start(self, settings: Any) -> None:
        """Create the executor and start its tool. Raises `CannotStart`."""

        def create_and_start() -> None:
            self.executor = self.executor_class(settings, self.sandbox)
            self.executor.start()

        try:
            self._run(create_and_start, self.sandbox.start_timeout)
        except CannotStart:
            raise
        except Exception as failure:
            fix = f"see {self.executor_class.__name__}.start. A slow tool needs a higher `start_timeout`."
            raise CannotStart(_describe(failure), fix, _format_traceback(failure)) from None

    def call(self, call: Call) -> Reply:
        """Send one call. A `run` step may also be sent before `start`."""
        executor = self.executor
        if call.run is not None and not isinstance(executor, CliExecutor):
            return run_command(self.sandbox, call)
        assert executor
        if not self._is_built_in:
            # Its libraries may take only a plain float, and not one that keeps its digits.
            call = msgspec.structs.replace(call, args=msgspec.to_builtins(call.args, enc_hook=float))
        try:
            reply = self._run(lambda: executor.call(call), self.sandbox.timeout)
            if not self._is_built_in:
                reply = _validate(reply)
        except Exception as failure:
            return failures.broken(_cause_of(failure), _describe(failure), _format_traceback(failure))
        if too_deep(reply.json):
            return failures.broken(Cause.TOO_DEEP, f"the reply is nested more than {DEEPEST} levels deep")
        if reply.status is None and reply.outcome != "broken":
            return msgspec.structs.replace(reply, flagged=reply.outcome == "refused")
        return reply

    def tools(self, role: str | None = None) -> dict[str, Any] | Reply | None:
        """Return the tools' schemas, None if they are not listed, or a broken reply if listing them failed."""
        if not self.executor:
            return None
        try:
            if isinstance(self.executor, McpExecutor) and role is not None:
                return self.executor.tools(role)
            return self._run(self.executor.tools, self.sandbox.timeout)
        except Exception as failure:
            return failures.broken(_cause_of(failure), _describe(failure))

    def read_only_tools(self) -> set[str]:
        """Return the tools that are declared to change nothing. Only MCP has a way to declare that."""
        if isinstance(self.executor, McpExecutor):
            with contextlib.suppress(Exception):
                return self._run(self.executor.read_only_tools, self.sandbox.timeout)
        return set()

    def python_forms(self) -> dict[str, set[str]]:
        """Return what the calls so far have shown of how a Python target is called. See `Result.python_forms`."""
        return self.executor.forms if isinstance(self.executor, PythonExecutor) else {}

    def close(self) -> None:
        """Close the executor, and end its thread."""
        try:
            # A failure here does not change the example's result, and the sandbox stops whatever is left.
            with contextlib.suppress(Exception):
                if self.executor:
                    self._run(self.executor.close, min(self.sandbox.timeout, CLOSE_TIMEOUT))
        finally:
            if self._thread is not None:
                self._thread.stop()

    def _run(self, function: Callable[[], T], timeout: float) -> T:
        if self._thread is None:
            return function()
        return self._thread.run(function, timeout)


class _ExecutorTimeout(Exception):
    """The executor did not return in time. A `TimeoutError` could also be the executor's own."""


class _Task(NamedTuple):
    function: Callable[[], Any]
    future: Future[Any]


class _ExecutorThread:
    """Runs functions in turn on one thread. Unlike a `ThreadPoolExecutor`, it lets Python exit while one hangs."""

    def __init__(self) -> None:
        # None ends the thread.
        self._tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        threading.Thread(target=self._run_tasks, daemon=True).start()

    def run(self, function: Callable[[], T], timeout: float) -> T:
        """Return what the function returns, or raise what it raises. Raises `_ExecutorTimeout` if it is too slow."""
        future: Future[T] = Future()
        self._tasks.put(_Task(function, future))
        try:
            # Unlike `result`, this raises TimeoutError only if the wait timed out.
            future.exception(timeout)
        except TimeoutError:
            raise _ExecutorTimeout(failures.describe_timeout(timeout)) from None
        return future.result()

    def stop(self) -> None:
        """End the thread once it has run the functions that it was given."""
        self._tasks.put(None)

    def _run_tasks(self) -> None:
        for task in iter(self._tasks.get, None):
            try:
                task.future.set_result(task.function())
            except Exception as failure:
                task.future.set_exception(failure)
            except BaseException as failure:
                # On this thread an exit or a cancellation is the executor's own, and must not end the run.
                task.future.set_exception(RuntimeError(repr(failure)))


def _validate(reply: object) -> Reply:
    """Give the reply of a user's executor the form that ours have. Raises if it is not a valid `Reply`."""
    if not isinstance(reply, Reply):
        raise TypeError(f"`call` must return a Reply, and returned {type(reply).__name__}")
    # This checks the type of each field, and leaves only JSON data.
    reply = _REPLY_DECODER.decode(msgspec.json.encode(reply, enc_hook=_encode_number))
    headers = {name.lower(): value for name, value in reply.headers.items()}
    return failures.within_size_limit(msgspec.structs.replace(reply, headers=headers))


def _encode_number(value: object) -> msgspec.Raw:
    if not isinstance(value, Number):
        raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
    return msgspec.Raw(repr(value))


def _describe(failure: Exception) -> str:
    if isinstance(failure, _ExecutorTimeout):
        return str(failure)
    return f"the executor raised {type(failure).__name__}: {failure}"


def _cause_of(failure: Exception) -> Cause:
    if isinstance(failure, _ExecutorTimeout):
        return Cause.TIMEOUT
    return Cause.CRASH


def _format_traceback(failure: Exception) -> str:
    """Format the last frames, without those of this module and of `concurrent.futures`."""
    frames = []
    for frame in traceback.extract_tb(failure.__traceback__):
        if frame.filename != __file__ and "concurrent" not in frame.filename:
            frames.append(frame)
    return "".join(traceback.format_list(frames[-_SHOWN_FRAMES:]))
