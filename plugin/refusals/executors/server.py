"""Launches the `start` command of an executor or a service, and waits until that very process is ready."""

import contextlib
import glob
import os
import re
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from refusals.executors import failures
from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.runner import LogTail

START_FIX = (
    "run the command by hand. It starts in the example's empty folder unless `cwd` says otherwise "
    "(try `cwd: ${catalog}/..`), and a slow server needs a higher `start_timeout`."
)
# A process outside our tree may listen for the server, as with a container. After this long we accept it as ours.
_PROXY_GRACE_SECONDS = 3.0
_READY_REQUEST_SECONDS = 2
# The state of a socket in /proc/net/tcp, where these come first.
_LISTENING = "0A"
# What servers print when they cannot have their port.
_PORT_IN_USE = re.compile("address already in use|EADDRINUSE", re.IGNORECASE)


class PortTaken(CannotStart):
    """Another process listens on the server's port."""


class _Address(NamedTuple):
    host: str
    port: int


class Server:
    """A server process in a sandbox. Creating it starts the process, or raises `CannotStart`.

    A service has a `service_number`, its place in the order of starting.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        argv: Sequence[str],
        url: str | None,
        ready_path: str | None,
        service_number: int | None = None,
    ) -> None:
        self._sandbox = sandbox
        self._url = url
        self._ready_path = ready_path
        # When the port first took a connection.
        self._port_open_since: float | None = None
        if url and _accepts_connections(_address_of(url)):
            fix = "stop it, or use ${port} in both `start` and `url` to get a free port."
            raise PortTaken(f"something already listens on port {_address_of(url).port}", fix)
        self.log = LogTail()
        try:
            with self.log as output:
                self._process = sandbox.spawn(argv, stdout=output, stderr=output)
        except (OSError, ValueError) as failure:
            raise CannotStart(failures.describe_spawn_error(argv, sandbox.cwd, failure), START_FIX) from None
        sandbox._supervisor.mark_as_server(self._process.pid, service_number)

    def wait_until_ready(self) -> None:
        """Wait until the server listens, and answers at `ready_path` if there is one. Raises `CannotStart`."""
        if not self._url:
            return
        address = _address_of(self._url)
        timeout = self._sandbox.start_timeout
        deadline = time.monotonic() + timeout
        while True:
            self._sandbox._supervisor.raise_if_stopped()
            self._require_running(address)
            problem = self._why_not_ready(self._url, address)
            if problem is None:
                return
            if time.monotonic() > deadline:
                raise CannotStart(_describe_not_ready(timeout, problem), START_FIX, self.log.tail())
            time.sleep(0.02)

    @property
    def ending(self) -> str | None:
        """How the process ended, in words that follow its name. None while it runs."""
        status = self._process.poll()
        if status is None:
            return None
        return failures.describe_exit(status)

    @property
    def exit_description(self) -> str | None:
        """How the server ended, as a sentence. None while it runs."""
        if self.ending is None:
            return None
        return f"the server {self.ending}"

    def says_port_is_taken(self) -> bool:
        """Tell whether its output says that it cannot have its port."""
        return _PORT_IN_USE.search(self.log.tail()) is not None

    def ask_to_stop(self) -> None:
        """Send SIGTERM and wait a moment, so that a wrapper such as `docker run` can stop what it started elsewhere."""
        self._sandbox._supervisor.ask_to_stop([self._process.pid])

    def _require_running(self, address: _Address) -> None:
        if self.exit_description is None:
            return
        message = f"{self.exit_description} before it was ready"
        log = self.log.tail()
        if self.says_port_is_taken() or _accepts_connections(address):
            raise PortTaken(message, START_FIX, log)
        raise CannotStart(message, START_FIX, log)

    def _why_not_ready(self, url: str, address: _Address) -> str | None:
        """Return what we still wait for, or None if the server is ready."""
        if not _accepts_connections(address):
            return f"nothing listened on port {address.port}"
        if self._port_open_since is None:
            self._port_open_since = time.monotonic()
        if (
            address.port not in self.listening_ports()
            and time.monotonic() - self._port_open_since <= _PROXY_GRACE_SECONDS
        ):
            return f"port {address.port} was held by another process"
        if self._ready_path:
            return _why_ready_path_fails(url, self._ready_path)
        return None

    def listening_ports(self) -> Iterator[int]:
        """Yield the TCP ports on which the server's process, or one that it started, listens."""
        import psutil

        with contextlib.suppress(psutil.Error, OSError):
            leader = psutil.Process(self._process.pid)
            processes = [leader, *leader.children(recursive=True)]
            if sys.platform == "linux":
                yield from _listening_ports_on_linux([process.pid for process in processes])
                return
            for process in processes:
                for connection in process.net_connections("tcp"):
                    if connection.status == psutil.CONN_LISTEN and connection.laddr:
                        yield connection.laddr[1]


def _listening_ports_on_linux(pids: Sequence[int]) -> Iterator[int]:
    """Read the system's sockets only as far as the caller needs.

    psutil reads them all, with each connection of the last minute, so every server would start later than the last.
    """
    descriptors = [path for pid in pids for path in glob.glob(f"/proc/{pid}/fd/*")]
    open_files = {os.path.basename(os.path.realpath(path)) for path in descriptors}
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with open(table) as lines:
            for line in lines:
                _, address, _, state, _, _, _, _, _, inode, *_ = line.split()
                if state == _LISTENING and f"socket:[{inode}]" in open_files:
                    yield int(address.rpartition(":")[2], 16)


def wait_for_external(sandbox: Sandbox, url: str, path: str) -> None:
    """Wait until a server that we did not start answers at `path`. Raises `CannotStart`."""
    deadline = time.monotonic() + sandbox.start_timeout
    while True:
        problem = _why_ready_path_fails(url, path)
        if problem is None:
            return
        sandbox._supervisor.raise_if_stopped()
        if time.monotonic() > deadline:
            fix = "start it first, and check `url`, `ready_path` and `start_timeout`."
            raise CannotStart(_describe_not_ready(sandbox.start_timeout, problem), fix)
        time.sleep(0.2)


def _describe_not_ready(timeout: float, problem: str) -> str:
    return f"the server was not ready after {timeout:g} s: {problem}"


def _why_ready_path_fails(url: str, path: str) -> str | None:
    """Return what went wrong with a GET of `path`, or None if it succeeded."""
    # Imported here because httpx is slow to load, and most catalogs do not need it.
    import httpx

    from refusals.executors.http import new_client

    path = "/" + path.lstrip("/")
    parts = urlsplit(url)
    # `url` may have a path, such as /mcp or /v1, and a health route may be beside that path or under it.
    bases = [f"{parts.scheme}://{parts.netloc}"]
    if url.rstrip("/") not in bases:
        bases.append(url.rstrip("/"))
    problems = []
    for base in bases:
        try:
            with new_client(url, _READY_REQUEST_SECONDS) as client, client.stream("GET", base + path) as response:
                if response.is_success:
                    return None
                problems.append(f"GET {path} answered {response.status_code}")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OverflowError) as failure:
            problems.append(f"GET {path} failed: {failure}")
    return problems[0]


def _address_of(url: str) -> _Address:
    try:
        parts = urlsplit(url)
        default_port = 443 if parts.scheme == "https" else 80
        return _Address(parts.hostname or "127.0.0.1", parts.port or default_port)
    except ValueError as failure:
        raise CannotStart(f"`url` cannot be used: {failure}", "write it as http://127.0.0.1:${port}.") from None


def _accepts_connections(address: _Address) -> bool:
    try:
        with socket.create_connection(address, timeout=1) as connection:
            # The system can give a client the very port that it connects to, and then it is connected to itself.
            return bool(connection.getsockname() != connection.getpeername())
    except OSError:
        return False
