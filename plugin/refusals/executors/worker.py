"""The process in which a Python target runs. It forks a child for each sandbox, and speaks JSON lines.

The target's own modules are imported anew in each child. Only libraries are loaded ahead of the fork, and only while
importing them leaves no trace outside memory. It is run by path, and imports nothing of ours.
"""

import contextlib
import gc
import importlib.util
import io
import json
import os
import sys
import sysconfig
import traceback
import types
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from typing import IO, Any

Message = dict[str, Any]

_STDLIB = sysconfig.get_path("stdlib")
_OUTSIDE_EVENTS = ("sqlite3.connect", "socket.connect", "subprocess.Popen", "tempfile.", "os.mkdir", "mmap.")


def jsonable(value: Any, depth: int = 0) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if depth > 100:
        raise ValueError("the value is nested too deeply, or holds itself")
    if isinstance(value, float):
        return float(value) if value - value == 0 else str(value)
    if isinstance(value, Mapping):
        return {str(key): jsonable(item, depth + 1) for key, item in value.items()}
    # An iterator is used up here: the body of a generator has not run until then.
    if isinstance(value, list | tuple | Iterator):
        return [jsonable(item, depth + 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((jsonable(item, depth + 1) for item in value), key=repr)
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "backslashreplace")
    plain = _plain(value)
    return plain if type(plain) is str else jsonable(plain, depth + 1)


def _plain(value: Any) -> Any:
    kind = type(value)
    if hasattr(value, "_value_"):
        return value._value_
    if isinstance(value, int):
        return int(value)
    for method in ("model_dump", "isoformat"):
        if hasattr(kind, method):
            return getattr(value, method)()
    if names := getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__struct_fields__", None):
        return {name: getattr(value, name) for name in names}
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return dict(value)
    if f"{value}" == object.__repr__(value):
        return _attributes(value)
    return f"{value}"


def _attributes(value: Any) -> Message:
    found = {}
    for name in dir(value):
        if not name.startswith("_") and not (name == "args" and isinstance(value, BaseException)):
            with contextlib.suppress(Exception):
                if not callable(item := getattr(value, name)):
                    found[name] = item
    return found


def _evidence(failure: BaseException) -> Message:
    refused = sys.modules.get("refusals.refused")
    if refused and isinstance(failure, refused.Refused):
        found: Message = refused.structured(failure)
    else:
        found = _attributes(failure)
        if callable(errors := getattr(failure, "errors", None)):
            with contextlib.suppress(Exception):
                found["errors"] = errors()
    for name, item in found.items():
        try:
            found[name] = jsonable(item)
        except Exception:
            found[name] = f"<{type(item).__name__}>"
    return found


def resolve(name: str) -> Any:
    """`module`, `module:attribute`, `module.Attribute` or a built-in's name."""
    module, colon, attributes = name.partition(":")
    if not colon:
        module, _, attributes = name.rpartition(".")
    found: Any = importlib.import_module(module or "builtins")
    for attribute in filter(None, attributes.split(".")):
        found = getattr(found, attribute)
    return found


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
        self.refusals = tuple(map(resolve, request["refuses_with"]))
        for name, found in zip(request["refuses_with"], self.refusals, strict=True):
            if not (isinstance(found, type) and issubclass(found, BaseException)):
                raise TypeError(f"{name} in `refuses_with` is not an exception class")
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
            return {"outcome": "broken", "reason": f'the target has no tool "{request["tool"]}"', "tools": names}
        try:
            value = self.settled(tool(*arguments) if isinstance(arguments, list) else tool(**arguments))
            value = list(value) if isinstance(value, Iterator) else value
        except Exception as failure:
            if not isinstance(failure, self.refusals):
                raise
            return {"outcome": "refused", "text": str(failure), "json": _evidence(failure)}
        return {"outcome": "ok", "json": jsonable(value)}


def _crash(failure: BaseException) -> Message:
    report = traceback.TracebackException.from_exception(failure)
    theirs = [frame for frame in report.stack if frame.filename != __file__ and "importlib" not in frame.filename]
    report.stack = traceback.StackSummary.from_list(theirs[-6:])
    summary = f"{type(failure).__name__}: {failure}".split("\n")[0].removesuffix(": ")
    return {"outcome": "broken", "reason": f"it raised {summary}", "text": "".join(report.format(chain=False))}


def _libraries(own: list[str]) -> list[str]:
    """The loaded modules that belong to Python, to an installed package other than the target's, or to us."""
    tops = {name.partition(":")[0].partition(".")[0] for name in own}
    return [
        name
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] == "refusals" or (name.partition(".")[0] not in tops and _is_installed(module))
    ]


def _is_installed(module: object) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__") or _STDLIB
    return file.startswith(_STDLIB) or "site-packages" in file or "dist-packages" in file


def preload(names: list[str], own: list[str]) -> bool:
    """Imports libraries, and says whether children may inherit them without sharing any state."""
    traces: list[str] = []

    def note(what: str) -> None:
        frame: types.FrameType | None = sys._getframe()
        while frame and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        if frame and frame.f_globals["__name__"].partition(".")[0] not in (*sys.stdlib_module_names, "__main__"):
            traces.append(what)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if watching and (event == "open" or event.startswith(_OUTSIDE_EVENTS)):
            path = str(arguments[0]) if arguments else ""
            reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR) and os.path.isabs(path)
            if not reads and "__pycache__" not in path and not path.isdigit():
                note(event)

    def getcwd() -> str:
        if watching:
            note("getcwd")
        return real_getcwd()

    watching, real_getcwd, os.getcwd = True, os.getcwd, getcwd
    sys.addaudithook(audit)
    descriptors = len(os.listdir("/dev/fd"))
    for name in names:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    watching, os.getcwd = False, real_getcwd
    only_libraries = sys.modules.keys() - _libraries(own) <= _AT_START
    return (
        only_libraries and not traces and len(sys._current_frames()) == 1 and len(os.listdir("/dev/fd")) == descriptors
    )


def warm_up(own: list[str]) -> None:
    """Does once, and without the target, what each child would otherwise do cold."""
    for name in own:
        with contextlib.suppress(Exception):
            importlib.util.find_spec(name.partition(":")[0].partition(".")[0])
    refused = sys.modules.get("refusals.refused")

    def refuse(**fields: Any) -> None:
        raise refused.Refused("code", "message", **fields) if refused else ValueError()

    target = Target()
    target.tools, target.refusals = types.SimpleNamespace(accept=dict, refuse=refuse), (Exception,)
    for tool in ("accept", "refuse") * 20:
        request = json.loads(json.dumps({"tool": tool, "args": {"a": [1, 0.5, "b", {"c": None}]}}).encode())
        send(io.BytesIO(), target.call(request))
    # The collector writes to every object that it visits, which would copy the parent's pages into each child.
    gc.freeze()


def serve(request: Message, source: IO[bytes], sink: IO[bytes]) -> None:
    """One sandbox: opens the target, and answers calls until it is told to close."""
    target, own, me = Target(), request["own"], os.getpid()
    send(sink, {"pid": me})
    while request["do"] != "close":
        try:
            answer = getattr(target, request["do"])(request)
        except BaseException as failure:
            answer = _crash(failure)
        if os.getpid() != me:
            os._exit(0)
        send(sink, answer)
        request = json.loads(source.readline() or '{"do": "close"}')
    with contextlib.suppress(BaseException):
        target.exits.close()
    if request.get("learn"):
        send(sink, {"libraries": _libraries(own)})


def send(sink: IO[bytes], message: Message) -> None:
    # The leading line feed ends whatever a killed child left half written.
    sink.write(b"\n" + json.dumps(message).encode() + b"\n")
    sink.flush()


def main(forks: bool, paths: list[str]) -> None:
    # The target gets no input, and what it prints joins our standard error.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path += paths
    for line in iter(source.readline, b""):
        request = json.loads(line)
        if request["do"] == "preload":
            clean = preload(request["libraries"], request["own"])
            warm_up(request["own"])
            send(sink, {"clean": clean})
        elif request["do"] == "open":
            child = os.fork() if forks else 0
            if not child:
                try:
                    if forks:
                        os.setsid()
                    serve(request, source, sink)
                finally:
                    os._exit(0)
            send(sink, {"exited": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])})


_AT_START = set(sys.modules)

if __name__ == "__main__":
    main(sys.argv[1] == "fork", sys.argv[2:])
