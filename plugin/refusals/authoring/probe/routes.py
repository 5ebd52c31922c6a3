"""Tells the ids in a request's path from its fixed words, and names the operation that a step calls."""

import re

from refusals.model.calls import Step
from refusals.util.urls import RequestLine

_VARIABLE_OR_DIGIT = re.compile(r"\$\{|\d")
_VERSION = re.compile(r"v\d+(\.\d+)*")
_API_PREFIX = re.compile(r"api|v[\d.]+")


def operation_name(step: Step) -> str:
    """Return the step's tool, or its method and path with the ids left out, such as `GET /docs/{id}`."""
    if not step.request:
        return step.tool or ""
    line = RequestLine.parse(step.request)
    segments = line.address.split("/")
    for index, segment in enumerate(segments):
        if _looks_like_id(segment):
            segments[index] = "{id}"
    return f"{line.method} {'/'.join(segments)}"


def id_positions(segments: list[str]) -> list[int]:
    """Return the indexes of the segments of a path that are probably ids."""
    candidates = [index for index, segment in enumerate(segments) if segment and not _API_PREFIX.fullmatch(segment)]
    ids = [index for index in candidates if _looks_like_id(segments[index])]
    # Where nothing looks like an id, REST's convention puts one after each collection's name.
    return ids or candidates[1::2]


def _looks_like_id(segment: str) -> bool:
    return bool(_VARIABLE_OR_DIGIT.search(segment)) and not _VERSION.fullmatch(segment)
