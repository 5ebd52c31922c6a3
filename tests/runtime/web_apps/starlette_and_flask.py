"""The same routes in Starlette, FastAPI and Flask."""

import json

import flask
from fastapi import FastAPI
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse

from runtime.web_apps.shared import catalog, crash, refuse


def parse_other_text(*args):
    return json.loads("")


def starlette_app(kind=FastAPI, invalid="bad_arguments"):
    async def refuse_later(request):
        refuse()

    async def echo(request):
        return JSONResponse([request.query_params["name"], await request.json()])

    async def gate(request, call_next):
        return refuse() if request.url.path.endswith("/hook") else await call_next(request)

    app = kind()
    app.add_route("/view", refuse)
    app.add_route("/nested", refuse_later)
    app.add_route("/crash", crash)
    app.add_route("/other-json", parse_other_text, ["POST"])
    app.add_route("/echo", echo, ["POST"])
    app.add_middleware(BaseHTTPMiddleware, dispatch=gate)
    app.add_middleware(CORSMiddleware, allow_origins=["*"])
    catalog.install(app, invalid=invalid)
    return app


def flask_app(invalid="bad_arguments"):
    app = flask.Flask("documents")
    app.logger.disabled = True
    catalog.install(app, invalid=invalid)
    app.get("/view")(refuse)
    app.get("/crash")(crash)
    app.post("/other-json")(parse_other_text)

    @app.post("/echo")
    def echo():
        return [flask.request.args["name"], flask.request.json]

    @app.get("/abort")
    def abort():
        flask.abort(400)

    @app.after_request
    def allow_any_origin(response):
        response.access_control_allow_origin = "*"
        return response

    @app.before_request
    def gate():
        if flask.request.path == "/hook":
            refuse()

    blueprint = flask.Blueprint("nested", "nested")
    blueprint.get("/nested")(refuse)
    blueprint.register_error_handler(Exception, lambda failure: ("Something went wrong.", 500))
    app.register_blueprint(blueprint)
    return app
