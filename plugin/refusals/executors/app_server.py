"""Serves an ASGI or WSGI app on a free local port.

For the `app` key of `http`, this module is loaded in a worker as a Python target, and `serve` is called as its tool.
"""

import functools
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
_WSGI_PARAMETERS = 2
# Only a function with `*args` takes this many.
_MANY_PARAMETERS = 100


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
    app = _app_from(app)
    if inspect.iscoroutine(app):
        app.close()
        raise TypeError(f"{name} is an async factory, and only a plain one can be called")
    if not callable(app):
        raise TypeError(f"{name} returned {type(app).__name__}, which is not an ASGI or WSGI app")
    if _is_asgi(app):
        return _serve_asgi(app)
    server = make_server("127.0.0.1", 0, app, _WsgiServer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def _app_from(named: Any) -> Any:
    """Return the app that a factory makes, or `named` itself if it is an app."""
    if not _accepts(named, 0):
        return named
    if not _accepts(named, _WSGI_PARAMETERS):
        return named()
    # From here on, the signature fits both a factory and an app.
    is_object = not (inspect.isroutine(named) or inspect.isclass(named) or isinstance(named, functools.partial))
    first_parameter = next(iter(inspect.signature(named).parameters))
    if is_object or inspect.iscoroutinefunction(named) or first_parameter in ("environ", "scope"):
        return named
    if not _accepts(named, _MANY_PARAMETERS):
        return named()
    # A decorator may hide an app behind `*args`. Only a call can tell: an app misses its arguments.
    try:
        made = named()
    except (TypeError, ValueError, IndexError):
        return named
    if inspect.iscoroutine(made):
        made.close()
    return made if callable(made) else named


def _accepts(function: Any, argument_count: int) -> bool:
    """Tell whether the function can be called with this many positional arguments and no others."""
    try:
        inspect.signature(function).bind(*range(argument_count))
    except (TypeError, ValueError):
        return False
    return True


def _is_asgi(app: Any) -> bool:
    if inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(type(app).__call__):
        return True
    return _accepts(app, _ASGI_PARAMETERS) and not _accepts(app, _WSGI_PARAMETERS)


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
