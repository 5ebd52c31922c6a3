"""Launches an executor's `start` command, and waits until that very process is ready."""

import contextlib
import re
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from urllib.parse import urlsplit

from refusals.executors.base import CannotStart, Sandbox
from refusals.executors.cli import cannot_run, ending
from refusals.executors.pipes import Drain

START_FIX = (
    "run the command by hand. It starts in the example's empty folder unless `cwd` says otherwise "
    "(try `cwd: ${catalog}/..`), and a slow server needs a higher `start_timeout`."
)
# How long a port may answer for a process outside our tree, as with a container, before we believe it is ours.
_PROXY_GRACE = 3.0


class PortTaken(CannotStart):
    """Someone else listens where the server was to."""


class Server:
    def __init__(self, sandbox: Sandbox, argv: Sequence[str], url: str | None, ready_path: str | None) -> None:
        self.sandbox, self.url, self.ready_path = sandbox, url, ready_path
        self.address = _address(url) if url else None
        if self.address and _accepts(self.address):
            fix = "stop it, or use ${port} in both `start` and `url` to get a free port."
            raise PortTaken(f"something already listens on port {self.address[1]}", fix)
        self.log = Drain()
        try:
            with self.log as output:
                self.process = sandbox.spawn(argv, stdout=output, stderr=output)
        except (OSError, ValueError) as failure:
            raise CannotStart(cannot_run(argv, sandbox, failure), START_FIX) from None

    def wait_until_ready(self) -> None:
        if not self.address:
            return
        deadline, foreign_since = time.monotonic() + self.sandbox.start_timeout, None
        while True:
            self.sandbox._supervisor.check()
            if self.death:
                log = self.log.tail()
                taken = re.search("address already in use|EADDRINUSE", log, re.IGNORECASE) or _accepts(self.address)
                raise (PortTaken if taken else CannotStart)(f"{self.death} before it was ready", START_FIX, log)
            waiting_for = f"nothing listened on port {self.address[1]}"
            if _accepts(self.address):
                foreign_since = foreign_since or time.monotonic()
                waiting_for = f"port {self.address[1]} was held by another process"
                if self._listens(self.address[1]) or time.monotonic() - foreign_since > _PROXY_GRACE:
                    waiting_for = _not_ready(self.url or "", self.ready_path) if self.ready_path else ""
                    if not waiting_for:
                        return
            if time.monotonic() > deadline:
                message = f"the server was not ready after {self.sandbox.start_timeout:g} s: {waiting_for}"
                raise CannotStart(message, START_FIX, self.log.tail())
            time.sleep(0.02)

    @property
    def death(self) -> str | None:
        """How the server ended, if it has."""
        status = self.process.poll()
        return None if status is None else f"the server {ending(status)}"

    def ask_to_stop(self) -> None:
        """A wrapper such as `docker run` needs the chance to stop what it started elsewhere."""
        if self.death is None and sys.platform != "win32":
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(2)

    def _listens(self, port: int) -> bool:
        import psutil

        with contextlib.suppress(psutil.Error):
            leader = psutil.Process(self.process.pid)
            for process in (leader, *leader.children(recursive=True)):
                sockets = process.net_connections("tcp")
                if any(item.status == psutil.CONN_LISTEN and item.laddr[1] == port for item in sockets if item.laddr):
                    return True
        return False


def wait_for_external(sandbox: Sandbox, url: str, path: str) -> None:
    deadline = time.monotonic() + sandbox.start_timeout
    while why := _not_ready(url, path):
        sandbox._supervisor.check()
        if time.monotonic() > deadline:
            message = f"the server was not ready after {sandbox.start_timeout:g} s: {why}"
            raise CannotStart(message, "start it first, and check `url`, `ready_path` and `start_timeout`.")
        time.sleep(0.2)


def _not_ready(url: str, path: str) -> str:
    """Why `path` on the server does not count as ready, or an empty string."""
    import httpx

    from refusals.executors.http import new_client

    parts = urlsplit(url)
    origin, path = f"{parts.scheme}://{parts.netloc}", "/" + path.lstrip("/")
    why = ""
    # `url` may have a path, such as /mcp or /v1, and a health route may stand beside it or under it.
    for base in dict.fromkeys((origin, url.rstrip("/"))):
        try:
            with new_client(url, 2) as client, client.stream("GET", base + path) as response:
                if response.is_success:
                    return ""
                why = why or f"GET {path} answered {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL) as failure:
            why = why or f"GET {path} failed: {failure}"
    return why


def _address(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        return parts.hostname or "127.0.0.1", parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError as failure:
        raise CannotStart(f"`url` cannot be used: {failure}", "write it as http://127.0.0.1:${port}.") from None


def _accepts(address: tuple[str, int]) -> bool:
    try:
        with socket.create_connection(address, 1) as connection:
            # A client can be given the very port that it dials, and so connect to itself.
            return bool(connection.getsockname() != connection.getpeername())
    except OSError:
        return False
