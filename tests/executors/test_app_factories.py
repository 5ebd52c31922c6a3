"""`app` may name an app or a factory, with any usual signature."""

import functools

import fastapi
import flask
import pytest

from refusals.executors.app_server import _app_from, _is_asgi


def wsgi(environ, start_response, **options):
    return []


async def asgi(scope, receive, send):
    pass


def hide_signature(function):
    return lambda *args, **options: function(*args, **options)


async def async_wrapper(*args):
    await asgi(*args)


def generator_wrapper(*args):
    yield from wsgi(*args)


class WsgiClass:
    def __init__(self, environ, start_response):
        pass


class Middleware:
    def __call__(self, *args):
        raise AssertionError("an app was called as a factory")


class Maker:
    def __call__(self):
        return wsgi

    @classmethod
    def create(cls, debug=False):
        return wsgi


FACTORIES = [
    lambda: wsgi,
    lambda **options: wsgi,
    lambda *args: wsgi,
    lambda *args, **options: wsgi,
    lambda config=None, debug=False, testing=False: wsgi,
    functools.partial(lambda config: wsgi, "test"),
    functools.cache(lambda: wsgi),
    hide_signature(lambda: wsgi),
    Maker(),
    Maker.create,
]
WSGI_APPS = [
    wsgi,
    WsgiClass,
    Middleware(),
    hide_signature(wsgi),
    generator_wrapper,
    lambda environ=None, start_response=None: wsgi,
    functools.partial(lambda config, environ, start_response: [], "test"),
    flask.Flask("shop"),
]
ASGI_APPS = [asgi, async_wrapper, functools.partial(asgi), lambda scope, receive, send: None, fastapi.FastAPI()]


@pytest.mark.parametrize("factory", FACTORIES)
def test_a_factory_is_called(factory):
    assert _app_from(factory) is wsgi


def test_a_class_whose_instances_are_apps_is_a_factory():
    assert isinstance(_app_from(fastapi.FastAPI), fastapi.FastAPI)
    assert isinstance(_app_from(Middleware), Middleware)


@pytest.mark.parametrize("app", WSGI_APPS + ASGI_APPS)
def test_an_app_is_served_as_it_is(app):
    assert _app_from(app) is app
    assert _is_asgi(app) == (app in ASGI_APPS)


def test_the_error_of_a_factory_is_not_hidden():
    with pytest.raises(ValueError, match="no number"):
        _app_from(lambda config=None, debug=False: int("no number"))
