"""The two kinds of MCP server that we run ourselves: a `command`, and a Python `app`. Both carry bytes only."""

import contextlib
import socket
import subprocess
from collections.abc import Sequence
from typing import Protocol

from mcp.client.stdio import get_default_environment

from refusals.executors import failures
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.log_tail import LogTail
from refusals.executors.server import START_FIX
from refusals.executors.target_process import TargetProcess

_CHUNK_BYTES = 65536
# How long a server has to end by itself, after its input is closed.
_EXIT_SECONDS = 2


class ServerProcess(Protocol):
    """A running server. `read` and `write` raise `OSError` or `ValueError` once it has been stopped."""

    log: LogTail
    # What the user should do if it does not connect.
    start_fix: str

    def read(self) -> bytes:
        """Wait for the next piece of output. It is empty at the end."""

    def write(self, data: bytes) -> None:
        """Send all of the data."""

    def stop(self, *, wait: bool) -> None:
        """End the server. With `wait`, it first gets some time to end by itself."""


class CommandProcess:
    """A server that speaks over its standard streams. Creating it starts it, or raises `CannotStart`."""

    start_fix = START_FIX

    def __init__(self, sandbox: Sandbox, command: Sequence[str]) -> None:
        self._supervisor = sandbox._supervisor
        self.log = LogTail()
        # An MCP client always passes on a few variables, such as HOME.
        env = get_default_environment() | sandbox.env
        try:
            with self.log as stderr:
                self._process = sandbox.spawn(
                    command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, bufsize=0
                )
        except (OSError, ValueError) as failure:
            raise CannotStart(failures.describe_spawn_error(command, sandbox.cwd, failure), START_FIX) from None
        self._supervisor.mark_as_server(self._process.pid)

    def read(self) -> bytes:
        """Wait for the next piece of standard output."""
        assert self._process.stdout
        return self._process.stdout.read(_CHUNK_BYTES)

    def write(self, data: bytes) -> None:
        """Write to standard input."""
        assert self._process.stdin
        while data:
            written = self._process.stdin.write(data)
            data = data[written:]

    def stop(self, *, wait: bool) -> None:
        """End the server as the protocol says: close its input, then send SIGTERM, then kill it."""
        assert self._process.stdin
        self._process.stdin.close()
        if wait:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        self._supervisor.ask_to_stop([self._process.pid])
        self._supervisor.stop(self._process)


class AppProcess:
    """A Python server that `mcp_app_server` runs in a worker. Creating it starts it, or raises `CannotStart`."""

    start_fix = "check the server's lifespan. A slow server needs a higher `start_timeout`."

    def __init__(self, sandbox: Sandbox, target: str, app: str) -> None:
        self._process = TargetProcess(sandbox, target, user_code=app)
        self.log = self._process.log
        try:
            port = self._process.open_app("listen")
            self._socket = socket.create_connection(("127.0.0.1", port))
        except BaseException:
            self._process.close()
            raise
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._process.begin_call("serve")

    def read(self) -> bytes:
        """Wait for the next bytes from the server's transport."""
        return self._socket.recv(_CHUNK_BYTES)

    def write(self, data: bytes) -> None:
        """Send bytes to the server's transport."""
        self._socket.sendall(data)

    def stop(self, *, wait: bool) -> None:
        """Close the server's input, so that its lifespan ends, and then end its process."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._process.end_call(_EXIT_SECONDS if wait else 0)
        self._process.close()
        self._socket.close()
