"""The worker's main loop. It forks a child for each sandbox, and answers the requests that `protocol` describes."""

import contextlib
import importlib
import os
import sys
from typing import IO, NamedTuple, NoReturn

from refusals.executors.worker import protocol
from refusals.executors.worker.target import LoadedTarget, result_from_exception
from refusals.executors.worker.working_copy import loaded_modules_of, use_run_bytecode_cache, use_working_copy


class _Streams(NamedTuple):
    requests: IO[bytes]
    responses: IO[bytes]


def main(mode: str, cache_folder: str, user_module: str, module_paths: list[str]) -> None:
    """Answer requests until standard input is closed."""
    streams = _take_standard_streams()
    use_working_copy(module_paths, user_module)
    use_run_bytecode_cache(cache_folder, import_log=os.environ.pop(protocol.IMPORT_LOG_VARIABLE, None))
    while request := protocol.read_request(streams.requests):
        if request["type"] == "preload":
            protocol.write_response(streams.responses, _preload(request))
        elif request["type"] == "open" and mode == protocol.FORK_MODE:
            _serve_in_child(request, streams)
        elif request["type"] == "open":
            _serve_and_exit(request, streams, new_session=False)
        # Any other request was meant for a child that has died, and `Exited` has answered it.


def _take_standard_streams() -> _Streams:
    """Keep standard input and output for the protocol. The target gets no input, and its output goes to our log."""
    streams = _Streams(requests=os.fdopen(os.dup(0), "rb"), responses=os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


def _preload(request: protocol.Preload) -> protocol.Answer:
    for name in request["required"]:
        try:
            importlib.import_module(name)
        except BaseException as failure:
            answer = result_from_exception(failure, "not_in_refuses_with")
            answer["reason"] = f'"{name}" cannot be imported: {answer["reason"]}'
            return answer
    for name in request["optional"]:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    return protocol.Answer(type="result", outcome="ok")


def _serve_in_child(request: protocol.Open, streams: _Streams) -> None:
    child_pid = os.fork()
    if child_pid == 0:
        _serve_and_exit(request, streams, new_session=True)
    _, wait_status = os.waitpid(child_pid, 0)
    status = os.waitstatus_to_exitcode(wait_status)
    protocol.write_response(streams.responses, protocol.Exited(type="exited", status=status))


def _serve_and_exit(request: protocol.Open, streams: _Streams, *, new_session: bool) -> NoReturn:
    try:
        if new_session:
            os.setsid()
        _serve_sandbox(request, streams)
    finally:
        # Whatever happens, a child must not return into the worker's loop.
        os._exit(0)


def _serve_sandbox(open_request: protocol.Open, streams: _Streams) -> None:
    """Load the target, and answer calls until the sandbox closes."""
    pid = os.getpid()
    protocol.write_response(streams.responses, protocol.Started(type="started", pid=pid))
    target = LoadedTarget()
    request: protocol.Request | None = open_request
    while request is not None and (request["type"] == "open" or request["type"] == "call"):
        result = _handle(target, request)
        # If the tool forked, two processes return here, and only one may answer.
        if os.getpid() != pid:
            return
        protocol.write_response(streams.responses, result)
        request = protocol.read_request(streams.requests)
    with contextlib.suppress(BaseException):
        target.close()
    if request is not None and request["type"] == "close" and request["libraries"]:
        modules = loaded_modules_of(request["libraries"])
        protocol.write_response(streams.responses, protocol.Libraries(type="libraries", modules=modules))


def _handle(target: LoadedTarget, request: protocol.Open | protocol.CallTool) -> protocol.Answer:
    try:
        if request["type"] == "open":
            os.chdir(request["cwd"])
            os.environ.update(request["env"], PWD=request["cwd"])
            return target.open(request)
        return target.call(request)
    except BaseException as failure:
        return result_from_exception(failure, "not_in_refuses_with")


main(mode=sys.argv[1], cache_folder=sys.argv[2], user_module=sys.argv[3], module_paths=sys.argv[4:])
