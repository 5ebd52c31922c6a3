"""Makes a Flask app send refusals as problem details, and serve the guide."""

from collections.abc import Callable
from typing import Any

from flask import Flask, Request, Response, request
from werkzeug.exceptions import BadRequest, BadRequestKeyError, UnsupportedMediaType

from refusals.refused import sole_refusal
from refusals.runtime.invalid_arguments import (
    MALFORMED_JSON,
    NOT_SENT_AS_JSON,
    InvalidArguments,
    frame_of,
    missing_argument,
)
from refusals.runtime.web import GuideRequest, Responder, WebResponse
from refusals.util.schema_violations import Violation


def install(app: Flask, responder: Responder, invalid: InvalidArguments | None) -> None:
    """Catch each `Refused` from a view or a `before_request` hook, and add the guide's routes. Raises `ValueError`."""
    responder.require_free_guide_path([rule.rule.rstrip("/") for rule in app.url_map.iter_rules()])

    def send(response: WebResponse) -> Response:
        return app.response_class(response.body, response.status, response.headers)

    def serve_guide(id: str = "") -> Response:
        query = request.args.to_dict(flat=False)
        accept = request.headers.get("Accept", "")
        return send(responder.guide(GuideRequest(id, query, accept, request.script_root)))

    def answering_refusals(step: Callable[..., Any]) -> Callable[..., Any]:
        def run_step(*args: Any, **kwargs: Any) -> Any:
            try:
                return step(*args, **kwargs)
            except Exception as failure:
                refused = sole_refusal(failure)
                violation = _mistake_in_request(failure)
                if invalid is not None and violation is not None:
                    refused = invalid.refusal([violation], None)
                if refused is None:
                    raise
                return send(responder.problem(refused, request.script_root))

        return run_step

    if responder.guide_path is not None:
        for ending in ("", "/", "/<path:id>"):
            app.add_url_rule(responder.guide_path + ending, "refusals_guide", serve_guide)
    # An error handler would come too late: a blueprint's handler for `Exception` goes first, and so does Flask-RESTX.
    app.preprocess_request = answering_refusals(app.preprocess_request)  # type: ignore[method-assign]
    app.dispatch_request = answering_refusals(app.dispatch_request)  # type: ignore[method-assign]


def _mistake_in_request(failure: Exception) -> Violation | None:
    """Describe an exception that Flask raised while the view read the request. A view's own `abort(400)` is none."""
    if isinstance(failure, BadRequestKeyError) and failure.args:
        return missing_argument(failure.args[0])
    if frame_of(Request.on_json_loading_failed, failure):
        if isinstance(failure, UnsupportedMediaType):
            return NOT_SENT_AS_JSON
        if isinstance(failure, BadRequest):
            return MALFORMED_JSON
    return None
