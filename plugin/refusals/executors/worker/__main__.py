"""Forks a child for each sandbox, and speaks JSON lines over standard input and output."""

import contextlib
import gc
import importlib.util
import io
import json
import os
import sys
import types
from typing import IO, Any

from refusals.executors.worker.imports import compile_once_a_run, libraries, preload
from refusals.executors.worker.target import Target, crash
from refusals.executors.worker.values import Message
from refusals.refused import Refused


def warm_up(own: list[str]) -> None:
    """Does once, and without the target, what each child would otherwise do cold."""
    for name in own:
        with contextlib.suppress(Exception):
            importlib.util.find_spec(name.partition(":")[0].partition(".")[0])

    def refuse(**fields: Any) -> None:
        raise Refused("code", "message", **fields)

    target = Target()
    target.tools, target.refusals = types.SimpleNamespace(accept=dict, refuse=refuse), (Refused,)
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
            answer = crash(failure)
        if os.getpid() != me:
            os._exit(0)
        send(sink, answer)
        request = json.loads(source.readline() or '{"do": "close"}')
    with contextlib.suppress(BaseException):
        target.exits.close()
    if request.get("learn"):
        send(sink, {"libraries": libraries(own)})


def send(sink: IO[bytes], message: Message) -> None:
    # The leading line feed ends whatever a killed child left half written.
    sink.write(b"\n" + json.dumps(message, ensure_ascii=False).encode("utf-8", "surrogatepass") + b"\n")
    sink.flush()


def main(forks: bool, cache: str, paths: list[str]) -> None:
    # The target gets no input, and what it prints joins our standard error.
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path += paths
    compile_once_a_run(cache)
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


main(sys.argv[1] == "fork", sys.argv[2], sys.argv[3:])
