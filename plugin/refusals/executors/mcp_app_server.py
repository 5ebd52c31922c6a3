"""Runs a Python MCP server in a worker, for the `app` key of `mcp`.

This module is loaded as a Python target. The server runs its own stdio transport on the main thread, as it does when
a command starts it. Only the two streams differ: they are a local socket.
"""

import inspect
import io
import socket
import sys
import traceback
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from refusals.executors.worker.target import import_object


class AppServer:
    """The tools of this target: `listen`, and then `serve`."""

    def listen(self, name: str) -> int:
        """Load the server, and return the port for its one client. `name` may also be a server's factory."""
        self._server = _load_server(name)
        self._listener = socket.create_server(("127.0.0.1", 0))
        return int(self._listener.getsockname()[1])

    def serve(self) -> None:
        """Run the server until the client has closed its side. A failure goes to the log, as a command's does."""
        with self._listener:
            connection, _ = self._listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _lend_as_standard_streams(connection)
        try:
            anyio.run(_run, self._server)
        except BaseException:
            traceback.print_exc()
            raise
        finally:
            connection.shutdown(socket.SHUT_WR)


def _load_server(name: str) -> Any:
    named = import_object(name)
    if _is_server(named):
        return named
    if not callable(named):
        raise TypeError(f"{name} is of type {type(named).__name__}, which is not an MCP server")
    if inspect.iscoroutinefunction(named):
        raise TypeError(f"{name} is an async factory, and only a plain one can be called")
    if inspect.iscoroutinefunction(type(named).__call__):
        raise TypeError(f"{name} is an ASGI app: name the MCP server itself, or use `start` and `url`")
    made = named()
    if not _is_server(made):
        raise TypeError(f"{name} returned {type(made).__name__}, which is not an MCP server")
    return made


def _is_server(value: Any) -> bool:
    if inspect.isclass(value):
        return False
    # The SDK's `MCPServer` and fastmcp's `FastMCP` both have this method.
    return isinstance(value, Server) or hasattr(value, "run_stdio_async")


async def _run(server: Any) -> None:
    if isinstance(server, Server):
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
    elif "show_banner" in inspect.signature(server.run_stdio_async).parameters:
        # For its banner, fastmcp asks the internet whether there is a newer version.
        await server.run_stdio_async(show_banner=False)
    else:
        await server.run_stdio_async()


def _lend_as_standard_streams(connection: socket.socket) -> None:
    """Make the socket the `buffer` of `sys.stdin` and `sys.stdout`, until the server's transport has taken both."""
    stdin = sys.stdin
    stdout = sys.stdout

    class Input(io.RawIOBase):
        def readable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            if isinstance(sys.stdin, _WithOtherBuffer):
                sys.stdin = stdin
            if isinstance(sys.stdout, _WithOtherBuffer):
                sys.stdout = stdout
            return connection.recv_into(buffer)

    sys.stdin = _WithOtherBuffer(stdin, io.BufferedReader(Input()))
    sys.stdout = _WithOtherBuffer(stdout, connection.makefile("wb"))


class _WithOtherBuffer:
    """Acts as a text stream, except for its `buffer`. So `print` still writes to the log."""

    def __init__(self, stream: Any, buffer: Any) -> None:
        self._stream = stream
        self.buffer = buffer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
