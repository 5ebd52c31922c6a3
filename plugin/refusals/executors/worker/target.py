"""Loads a target, calls its tools on one thread, and turns what they return or raise into JSON data."""

import contextlib
import importlib
import json
import os
import re
import traceback
import types
from collections.abc import AsyncIterator, Awaitable, Iterator
from typing import Any

from refusals.executors.worker.protocol import Answer, CallTool, CauseValue, Open
from refusals.refused import Refused, structured, to_json_data

# How Python words the TypeError for arguments that do not fit. It has no exception class for this, and we cannot check
# the signature ourselves, because a decorator may hide it.
_SIGNATURE_MISMATCH = re.compile(r"\S+\(\) (?:missing \d+ required|got an unexpected keyword|takes )")
_WORKER_FOLDER = os.path.dirname(__file__)
_SHOWN_FRAMES = 6


class LoadedTarget:
    """A target in the process of one sandbox. The attributes of `tools` are what a step can call."""

    def __init__(self) -> None:
        self.tools: Any = None
        self.refusal_classes: tuple[type[BaseException], ...] = ()
        self._async_runner: _AsyncRunner | None = None
        self._exit_stack = contextlib.ExitStack()
        # For the `Answer` to the current request.
        self._forms: list[str] = []

    def open(self, request: Open) -> Answer:
        """Import the target, and call it if it is a factory. Raises whatever the user's code raises."""
        names_an_attribute = ":" in request["target"]
        if names_an_attribute:
            self.tools = import_object(request["target"])
        else:
            self.tools = import_object(request["target"] + ":")
        for name in request["refuses_with"]:
            exception_class = _find_exception_class(name)
            if exception_class is None:
                failure = LookupError(f'`refuses_with` has "{name}", which is no exception class')
                return result_from_exception(failure, "invalid_refuses_with")
            self.refusal_classes += (exception_class,)
        if names_an_attribute and callable(self.tools):
            self.tools = self._call_factory(self.tools)
        elif names_an_attribute:
            self._forms.append("instance")
        return Answer(type="result", outcome="ok", forms=self._forms)

    def call(self, request: CallTool) -> Answer:
        """Call one tool. Raises whatever it raises, unless that is a refusal or its arguments do not fit."""
        self._forms = forms = []
        tool = self.tools
        for attribute in request["tool"].split("."):
            tool = getattr(tool, attribute, None)
        if not callable(tool):
            return self._unknown_tool(request["tool"])
        try:
            value = self._run_to_end(tool, request["args"])
        except BaseException as failure:
            if self._is_refusal(failure):
                if _is_generated_refusal(failure):
                    forms.append(f"raises {type(failure).__module__}:{type(failure).__qualname__}")
                data = _exception_as_json(failure)
                return Answer(type="result", outcome="refused", text=str(failure), json=data, forms=forms)
            if isinstance(failure, TypeError) and _SIGNATURE_MISMATCH.match(str(failure)):
                return result_from_exception(failure, "wrong_arguments")
            raise
        try:
            json.dumps(value)
        except (TypeError, ValueError, RecursionError):
            forms.append("object")
        return Answer(type="result", outcome="ok", json=_value_as_json(value), forms=forms)

    def close(self) -> None:
        """Leave the context manager that the target's factory returned, if it returned one."""
        self._exit_stack.close()

    def _is_refusal(self, failure: BaseException) -> bool:
        if isinstance(failure, self.refusal_classes):
            return True
        return Refused in self.refusal_classes and _is_generated_refusal(failure)

    def _call_factory(self, factory: Any) -> Any:
        """Return the tools that a factory makes. It may be async, and may return a context manager of either kind."""
        made = factory()
        # Some objects can be both awaited and entered with `async with`. Those are entered.
        if isinstance(made, types.CoroutineType) or not hasattr(made, "__aenter__"):
            made = self._await_if_needed(made)
        if hasattr(made, "__aenter__"):
            forms = [*self._forms, "async with"]
            tools = self._await_if_needed(made.__aenter__())
            self._forms = forms
            self._exit_stack.callback(lambda: self._await_if_needed(made.__aexit__(None, None, None)))
            return tools
        if hasattr(made, "__enter__"):
            self._forms.append("with")
            return self._exit_stack.enter_context(made)
        return made

    def _run_to_end(self, tool: Any, args: dict[str, Any] | list[Any]) -> Any:
        value = tool(*args) if isinstance(args, list) else tool(**args)
        value = self._await_if_needed(value)
        # A generator can refuse only once its body runs.
        if isinstance(value, Iterator):
            self._forms.append("for")
            return list(value)
        return value

    def _await_if_needed(self, value: Any) -> Any:
        if isinstance(value, types.AsyncGeneratorType):
            self._forms.append("async for")
            value = _collect(value)
        elif isinstance(value, Awaitable):
            self._forms.append("await")
        else:
            return value
        if self._async_runner is None:
            self._async_runner = _AsyncRunner()
        return self._async_runner.run(value)

    def _unknown_tool(self, tool: str) -> Answer:
        known = []
        for name in dir(self.tools):
            if not name.startswith("_") and callable(getattr(self.tools, name, None)):
                known.append(name)
        reason = f'the target has no tool "{tool}"'
        return Answer(type="result", outcome="broken", reason=reason, cause="unknown_tool", tools=known)


class _AsyncRunner:
    """Awaits everything in one task, as an async context manager expects of its entry and exit."""

    def __init__(self) -> None:
        # Imported here because it is large, and most targets do not need it.
        import asyncio

        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        self._queue: asyncio.Queue[Any] = asyncio.Queue()
        # The loop keeps only a weak reference to a task.
        self._task = self._loop.create_task(self._await_each())

    def run(self, awaitable: Awaitable[Any]) -> Any:
        """Return the awaitable's value, or raise its exception."""
        done = self._loop.create_future()
        self._queue.put_nowait((awaitable, done))
        value, failure = self._loop.run_until_complete(done)
        if failure is not None:
            raise failure
        return value

    async def _await_each(self) -> None:
        while True:
            awaitable, done = await self._queue.get()
            try:
                done.set_result((await awaitable, None))
            except BaseException as failure:
                # Passed as a result, because asyncio treats SystemExit and CancelledError in its own way.
                done.set_result((None, failure))


async def _collect(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def import_object(name: str) -> Any:
    """Import `module:attribute`, `module.Attribute` or a built-in's name. `module:` gives the module itself."""
    if ":" in name:
        module, _, attributes = name.partition(":")
    else:
        module, _, attributes = name.rpartition(".")
    found: Any = importlib.import_module(module or "builtins")
    for attribute in attributes.split("."):
        if attribute:
            found = getattr(found, attribute)
    return found


def _find_exception_class(name: str) -> type[BaseException] | None:
    try:
        found = import_object(name)
    except (ImportError, AttributeError):
        return None
    if isinstance(found, type) and issubclass(found, BaseException):
        return found
    return None


def result_from_exception(failure: BaseException, cause: CauseValue) -> Answer:
    """Make the broken result for an exception. Its traceback shows the last frames of the user's code."""
    report = traceback.TracebackException.from_exception(failure)
    user_frames = []
    for frame in report.stack:
        if not frame.filename.startswith(_WORKER_FOLDER) and "importlib" not in frame.filename:
            user_frames.append(frame)
    report.stack = traceback.StackSummary.from_list(user_frames[-_SHOWN_FRAMES:])
    first_line = f"{type(failure).__name__}: {failure}".split("\n")[0]
    reason = f"it raised {first_line.removesuffix(': ')}"
    return Answer(type="result", outcome="broken", reason=reason, text="".join(report.format(chain=False)), cause=cause)


def _value_as_json(value: Any) -> Any:
    """Turn what a tool returned into JSON data that shows all of its state."""
    return to_json_data(value, _simplify)


def _is_generated_refusal(failure: BaseException) -> bool:
    """Tell whether this is the `Refused` of a module that `refusals generate python` wrote."""
    return hasattr(type(failure), "_generated_by_refusals")


def _exception_as_json(failure: Any) -> dict[str, Any]:
    """Turn the exception with which a tool refused into a JSON object."""
    if isinstance(failure, Refused):
        return structured(failure)
    if _is_generated_refusal(failure):
        return dict(failure.tool_result(structured=True)["structuredContent"])
    attributes = _public_attributes(failure)
    # Pydantic's errors, and others like them, give their details through this method.
    list_errors = getattr(failure, "errors", None)
    if callable(list_errors):
        with contextlib.suppress(Exception):
            attributes["errors"] = list_errors()
    return {name: _json_or_type_name(value) for name, value in attributes.items()}


def _json_or_type_name(value: Any) -> Any:
    try:
        return _value_as_json(value)
    except Exception:
        return f"<{type(value).__name__}>"


def _simplify(value: Any) -> Any:
    """Return something closer to JSON. Types are known by their attributes, so that no library is imported for it."""
    kind = type(value)
    if isinstance(value, float):
        return float(value)
    # An iterator is used up here: the body of a generator has not run until then.
    if isinstance(value, Iterator):
        return list(value)
    # A member of an enum.
    if hasattr(value, "_value_"):
        return value._value_
    if isinstance(value, int):
        return int(value)
    # A Pydantic model.
    if hasattr(kind, "model_dump"):
        return value.model_dump()
    # A date or a time.
    if hasattr(kind, "isoformat"):
        return value.isoformat()
    field_names = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__struct_fields__", None)
    if field_names:
        return {name: getattr(value, name) for name in field_names}
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return dict(value)
    return _simplify_other_object(value)


def _simplify_other_object(value: Any) -> Any:
    # The default text holds only a memory address.
    if f"{value}" == object.__repr__(value):
        return _public_attributes(value)
    if callable(value):
        return f"{value}"
    # A short __repr__, as an ORM's models have, would hide a change from a readback.
    state = getattr(value, "__dict__", {})
    public_state = {name: item for name, item in state.items() if not name.startswith("_")}
    return public_state or f"{value}"


def _public_attributes(value: Any) -> dict[str, Any]:
    """Return the attributes and properties that can be read, without methods."""
    attributes = {}
    for name in dir(value):
        if name.startswith("_"):
            continue
        # An exception's `args` only repeat its text.
        if name == "args" and isinstance(value, BaseException):
            continue
        with contextlib.suppress(Exception):
            item = getattr(value, name)
            if not callable(item):
                attributes[name] = item
    return attributes
