"""Serves an ASGI or WSGI app on a free local port.

For the `app` key of `http`, this module is loaded in a worker as a Python target, and `serve` is called as its tool.
"""

import inspect
import socket
import threading
import time
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIServer, make_server

from refusals.executors.worker.target import import_object

# An ASGI app takes `scope`, `receive` and `send`. A WSGI app takes two arguments.
_ASGI_PARAMETERS = 3


class _WsgiServer(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def server_bind(self) -> None:
        # The base class asks DNS for our name, which can take seconds.
        self.socket.bind(self.server_address)
        self.server_name, self.server_port = self.socket.getsockname()
        self.setup_environ()


def serve(name: str) -> int:
    """Start the app on a thread, and return its port once it takes requests. `name` may also be an app's factory."""
    app = import_object(name)
    if not callable(app):
        raise TypeError(f"{name} is not an ASGI or WSGI app")
    is_factory = inspect.isfunction(app) and _count_required_parameters(app) == 0
    if is_factory:
        app = app()
    if _is_asgi(app):
        return _serve_asgi(app)
    return _serve_wsgi(app)


def _is_asgi(app: Any) -> bool:
    if inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(type(app).__call__):
        return True
    return _count_required_parameters(app) == _ASGI_PARAMETERS


def _count_required_parameters(function: Any) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(parameter.default is parameter.empty for parameter in parameters)


def _serve_wsgi(app: Any) -> int:
    server = make_server("127.0.0.1", 0, app, _WsgiServer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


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
