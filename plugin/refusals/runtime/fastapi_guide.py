"""Puts the guide behind a FastAPI app's own dependencies. Unlike `fastapi_app`, this works with older FastAPI."""

from collections.abc import Callable
from functools import partial

from fastapi import FastAPI
from fastapi.routing import APIRoute


def route_maker(app: FastAPI) -> Callable[..., APIRoute]:
    """Return what makes a route of the guide. A plain route would bypass a login that the whole app depends on."""
    dependencies = app.router.dependencies
    return partial(APIRoute, methods=["GET", "HEAD"], dependencies=dependencies, dependency_overrides_provider=app)
