"""Serves an ASGI or WSGI app on a free local port. It is the Python target behind the `app` key of `http`."""

import inspect
import socket
import threading
import time
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIServer, make_server

from refusals.executors.worker.target import resolve


class _WsgiServer(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def server_bind(self) -> None:
        # The base class asks DNS for our name, which can take seconds.
        self.socket.bind(self.server_address)
        self.server_name, self.server_port = self.socket.getsockname()
        self.setup_environ()


def serve(name: str) -> int:
    """Starts the app on a thread, and returns its port once it takes requests."""
    app = resolve(name)
    if not callable(app):
        raise TypeError(f"{name} is not an ASGI or WSGI app")
    if inspect.isfunction(app) and _needs(app) == 0:
        app = app()
    if inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(type(app).__call__) or _needs(app) == 3:
        return _serve_asgi(app)
    server = make_server("127.0.0.1", 0, app, _WsgiServer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def _needs(function: Any) -> int:
    return sum(parameter.default is parameter.empty for parameter in inspect.signature(function).parameters.values())


def _serve_asgi(app: Any) -> int:
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config(app, log_level="warning", interface="asgi3", ws="none", use_colors=False)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise RuntimeError("the app failed in its lifespan's startup")
        time.sleep(0.002)
    return int(listener.getsockname()[1])
