"""Loads a target and calls its tools, all on one thread."""

import contextlib
import importlib
import os
import re
import traceback
import types
from collections.abc import AsyncIterator, Awaitable, Iterator
from typing import Any

from refusals.executors.worker.values import Message, evidence, jsonable

_SIGNATURE_MISMATCH = re.compile(r"\S+\(\) (missing \d+ required|got an unexpected keyword|takes )")


def resolve(name: str) -> Any:
    """`module`, `module:attribute`, `module.Attribute` or a built-in's name."""
    module, colon, attributes = name.partition(":")
    if not colon:
        module, _, attributes = name.rpartition(".")
    found: Any = importlib.import_module(module or "builtins")
    for attribute in filter(None, attributes.split(".")):
        found = getattr(found, attribute)
    return found


def _exception_class(name: str) -> type[BaseException]:
    with contextlib.suppress(ImportError, AttributeError):
        if isinstance(found := resolve(name), type) and issubclass(found, BaseException):
            return found
    raise LookupError(f'`refuses_with` has "{name}", which is no exception class')


class Loop:
    """Awaits everything in one task, as an async context manager expects of its entry and exit."""

    def __init__(self) -> None:
        import asyncio

        self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        self.queue: asyncio.Queue[Any] = asyncio.Queue()
        self.task = self.loop.create_task(self._drive())

    async def _drive(self) -> None:
        while True:
            awaitable, done = await self.queue.get()
            try:
                done.set_result((await awaitable, None))
            except BaseException as failure:
                done.set_result((None, failure))

    def run(self, awaitable: Awaitable[Any]) -> Any:
        done = self.loop.create_future()
        self.queue.put_nowait((awaitable, done))
        value, failure = self.loop.run_until_complete(done)
        if failure is not None:
            raise failure
        return value


async def _collected(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


class Target:
    def __init__(self) -> None:
        self.loop: Loop | None = None
        self.exits = contextlib.ExitStack()

    def settled(self, value: Any) -> Any:
        if isinstance(value, types.AsyncGeneratorType):
            value = _collected(value)
        if not isinstance(value, Awaitable):
            return value
        self.loop = self.loop or Loop()
        return self.loop.run(value)

    def open(self, request: Message) -> Message:
        os.chdir(request["cwd"])
        os.environ["PWD"] = request["cwd"]
        module, colon, _ = request["target"].partition(":")
        tools = resolve(request["target"] if colon else f"{module}:")
        self.refusals = tuple(map(_exception_class, request["refuses_with"]))
        if colon and callable(tools):
            tools = tools()
            if not hasattr(tools, "__aenter__") or isinstance(tools, types.CoroutineType):
                tools = self.settled(tools)
            manager = tools
            if hasattr(manager, "__aenter__"):
                tools = self.settled(manager.__aenter__())
                self.exits.callback(lambda: self.settled(manager.__aexit__(None, None, None)))
            elif hasattr(manager, "__enter__"):
                tools = self.exits.enter_context(manager)
        self.tools = tools
        return {"outcome": "ok"}

    def call(self, request: Message) -> Message:
        tool, arguments = self.tools, request["args"]
        for attribute in request["tool"].split("."):
            tool = getattr(tool, attribute, None)
        if not callable(tool):
            names = [name for name in dir(self.tools) if name[0] != "_" and callable(getattr(self.tools, name, None))]
            return {
                "outcome": "broken",
                "reason": f'the target has no tool "{request["tool"]}"',
                "tools": names,
                "cause": "unknown_tool",
            }
        try:
            value = self.settled(tool(*arguments) if isinstance(arguments, list) else tool(**arguments))
            value = list(value) if isinstance(value, Iterator) else value
        except self.refusals as failure:
            return {"outcome": "refused", "text": str(failure), "json": evidence(failure)}
        except TypeError as failure:
            if _is_signature_mismatch(failure):
                return crash(failure) | {"cause": "wrong_arguments"}
            raise
        return {"outcome": "ok", "json": jsonable(value)}


def _is_signature_mismatch(failure: TypeError) -> bool:
    """Python has no exception class for this, and a decorator may stand between us and the signature."""
    return _SIGNATURE_MISMATCH.match(str(failure)) is not None


def crash(failure: BaseException) -> Message:
    report = traceback.TracebackException.from_exception(failure)
    ours = os.path.dirname(__file__)
    theirs = [
        frame for frame in report.stack if not frame.filename.startswith(ours) and "importlib" not in frame.filename
    ]
    report.stack = traceback.StackSummary.from_list(theirs[-6:])
    summary = f"{type(failure).__name__}: {failure}".split("\n")[0].removesuffix(": ")
    return {
        "outcome": "broken",
        "reason": f"it raised {summary}",
        "text": "".join(report.format(chain=False)),
        "cause": "not_in_refuses_with",
    }
