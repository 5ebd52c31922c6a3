"""Makes a FastAPI app's OpenAPI document describe the `invalid` refusal, in place of the 422 that is no longer sent."""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from fastapi import FastAPI

from refusals.runtime.invalid_arguments import InvalidArguments, missing_argument
from refusals.runtime.web import Responder, WebResponse
from refusals.util.json_schemas import Schema

_SCHEMAS = "#/components/schemas/"
_OUR_SCHEMA = "InvalidArgumentsProblem"
# The first refers to the second.
_FASTAPI_SCHEMAS = ("HTTPValidationError", "ValidationError")
_TEXT = {"type": "string"}
# Every other member is a text, or a list of texts.
_MEMBERS = {
    "status": {"type": "integer"},
    "invalid": {
        "description": "What is wrong with each argument.",
        "type": "object",
        "additionalProperties": _TEXT,
    },
    "legal": {
        "description": "The names of the operation's arguments.",
        "anyOf": [{"type": "array", "items": _TEXT}, {"type": "null"}],
    },
}


def describe_invalid(app: FastAPI, responder: Responder, invalid: InvalidArguments) -> None:
    """Wrap `app.openapi`, which is FastAPI's way to change the document. A second call changes nothing."""
    if not isinstance(app.openapi, _Document):
        sample = responder.problem(invalid.refusal([missing_argument("name")], ["name"]), root="")
        app.openapi = _Document(app.openapi, sample)  # type: ignore[method-assign]


class _Document:
    """Returns the app's document, in which each operation has a response like `sample`."""

    def __init__(self, original: Callable[[], dict[str, Any]], sample: WebResponse) -> None:
        self._original = original
        self._sample = sample

    def __call__(self) -> dict[str, Any]:
        # The app keeps this object, and may change it later. So it is not copied, and each step can be repeated.
        document = self._original()
        problem = json.loads(self._sample.body)
        for path in document.get("paths", {}).values():
            for operation in path.values():
                # Even an operation with no arguments refuses an unknown one.
                if isinstance(operation, dict) and "responses" in operation:
                    fastapi_content = {"application/json": {"schema": {"$ref": _SCHEMAS + _FASTAPI_SCHEMAS[0]}}}
                    if operation["responses"].get("422", {}).get("content") == fastapi_content:
                        del operation["responses"]["422"]
                    _add_response(operation["responses"], self._sample, problem["title"])
        schemas = document.setdefault("components", {}).setdefault("schemas", {})
        schemas.setdefault(_OUR_SCHEMA, _schema_of(problem))
        for name in _FASTAPI_SCHEMAS:
            # A webhook or a callback is answered by another server, and keeps its 422.
            if f'"{_SCHEMAS}{name}"' not in json.dumps(document, default=str):
                schemas.pop(name, None)
        return document


def _add_response(responses: dict[str, Any], sample: WebResponse, title: str) -> None:
    """Add ours to what the app says about the same status."""
    status = str(sample.status)
    # An exact status hides a range and the default, so it has to repeat them.
    declared = responses.get(status) or responses.get(f"{status[0]}XX") or responses.get("default")
    if declared and "$ref" in declared:
        return
    response = responses[status] = deepcopy(declared) or {"description": title}
    media = response.setdefault("content", {}).setdefault(sample.headers["content-type"], {})
    ours = {"$ref": _SCHEMAS + _OUR_SCHEMA}
    schema = media.setdefault("schema", ours)
    if ours not in (schema, *schema.get("anyOf", ())):
        media["schema"] = {"anyOf": [schema, ours]}


def _schema_of(problem: dict[str, Any]) -> Schema:
    """Every refusal of one entry has the same members."""
    properties = {}
    for name, value in problem.items():
        usual = {"type": "array", "items": _TEXT} if isinstance(value, list) else _TEXT
        properties[name] = deepcopy(_MEMBERS.get(name, usual))
    return {"title": _OUR_SCHEMA, "type": "object", "properties": properties, "required": list(problem)}
