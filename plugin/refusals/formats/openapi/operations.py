"""Lists the operations of an OpenAPI document, and finds the one that a request goes to."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from refusals.formats.documents import Document, LocatedObject, scalar_text
from refusals.formats.openapi.references import ReferenceResolver
from refusals.util.urls import RequestLine

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_PARAMETER = re.compile(r"\{([^{}]*)\}")
# The scheme and host, either of which may be a variable.
_BEFORE_THE_PATH = re.compile(r"^(?:[^/]*//[^/]*|\$?\{[^{}]*\})")

Segments = tuple[str, ...]


class Operation(NamedTuple):
    """One method of one path. `keys` lead to it from the document's root, unless a `$ref` is on the way."""

    method: str
    path: str
    keys: tuple[str, ...]
    definition: LocatedObject
    # The path of each of its servers.
    bases: tuple[Segments, ...]

    @property
    def name(self) -> str:
        """Its method and path, such as `GET /docs/{id}`."""
        return f"{self.method} {self.path}"


class Match(NamedTuple):
    """The operation of a request. `name` starts its path where the request does, before or after the base path."""

    operation: Operation
    name: str


def list_operations(document: Document, resolver: ReferenceResolver) -> Iterator[Operation]:
    """Yield the operations in the document's order."""
    resolve = resolver.resolve
    root = resolve(document.data)
    root_bases = _bases(root.get("servers")) or (_segments(scalar_text(root.get("basePath"))),)
    for path, written_item in resolve(root.get("paths")).items():
        item = resolve(written_item)
        found: dict[tuple[str, ...], Any] = {(key,): item[key] for key in item if key in _METHODS}
        for method, written in resolve(item.get("additionalOperations")).items():
            found["additionalOperations", method] = written
        for keys, written in found.items():
            definition = resolve(written)
            bases = _bases(definition.get("servers")) or _bases(item.get("servers")) or root_bases
            yield Operation(keys[-1].upper(), path, ("paths", path, *keys), definition, bases)


class OperationFinder:
    """Finds requests among the operations of one document."""

    def __init__(self, document: Document) -> None:
        self.resolver = ReferenceResolver(document)
        self._by_method: dict[str, list[tuple[Operation, Segments]]] = {}
        for operation in list_operations(document, self.resolver):
            self._by_method.setdefault(operation.method, []).append((operation, _segments(operation.path)))

    def find(self, request: str, root_url: str | None) -> Match | None:
        """Return the operation of a request line, which is sent to `root_url` and may have variables."""
        line = RequestLine.parse(request)
        root = (root_url or "").rstrip("/")
        address = line.address.partition("#")[0].removeprefix(root)
        if not address.startswith("/"):
            # A whole URL, or a variable that holds one, may lead to another server.
            return None
        written = _segments(address)
        whole = _url_segments(root) + written
        paths_by_bases: dict[tuple[Segments, ...], list[Segments]] = {}
        ranked = []
        for operation, template in self._by_method.get(line.method, ()):
            if operation.bases not in paths_by_bases:
                paths_by_bases[operation.bases] = _without_base(whole, written, operation.bases)
            for position, path in enumerate(paths_by_bases[operation.bases]):
                if _fits(template, path):
                    other_ending = operation.path.endswith("/") != address.endswith("/")
                    ranked.append(((position, _vagueness(template), other_ending), operation, template))
        if not ranked:
            return None
        _, operation, template = min(ranked, key=lambda item: item[0])
        # The request may have a base path before the template, or leave the template's start to the root.
        extra = len(written) - len(template)
        segments = written[:extra] + template if extra >= 0 else template[-extra:]
        path_text = "/".join(segments).replace("${", "{")
        final_slash = "/" if path_text and operation.path.endswith("/") else ""
        return Match(operation, f"{line.method} /{path_text}{final_slash}")


def _without_base(whole: Segments, written: Segments, bases: tuple[Segments, ...]) -> list[Segments]:
    """Return what may be the request's path in the document, likeliest first."""
    paths = []
    for path in (whole, written):
        for base in sorted(bases, key=len, reverse=True):
            if _fits(base, path[: len(base)]):
                paths.append(path[len(base) :])
    # A gateway may add the base path, so a server that was started for the examples has none.
    return paths or [whole, written]


def _fits(template: Segments, path: Segments) -> bool:
    return len(template) == len(path) and all(map(_segment_fits, template, path))


def _segment_fits(template: str, segment: str) -> bool:
    literals = [unquote(literal) for literal in _PARAMETER.split(template)[::2]]
    text = unquote(segment)
    if len(literals) == 1:
        return text == literals[0]
    first, *middle, last = literals
    if not text.startswith(first):
        return False
    # Each parameter takes at least one character. A regex could take very long to fail.
    end = len(first)
    for literal in middle:
        start = text.find(literal, end + 1)
        if start < 0:
            return False
        end = start + len(literal)
    return text.endswith(last) and len(text) - len(last) > end


def _vagueness(template: Segments) -> list[tuple[bool, int]]:
    """`/docs/search` comes before `/docs/{id}:copy`, which comes before `/docs/{id}`."""
    return [("{" in segment, -len(_PARAMETER.sub("", segment))) for segment in template]


def _bases(servers: Any) -> tuple[Segments, ...]:
    if not isinstance(servers, list):
        return ()
    return tuple(_url_segments(_server_url(server)) for server in servers if isinstance(server, dict))


def _server_url(server: dict[str, Any]) -> str:
    """Return a server's URL with the default of each variable."""

    def default(parameter: re.Match[str]) -> str:
        try:
            return scalar_text(server["variables"][parameter[1]]["default"])
        except (KeyError, TypeError):
            return parameter[0]

    return _PARAMETER.sub(default, scalar_text(server.get("url")))


def _url_segments(url: str) -> Segments:
    return _segments(_BEFORE_THE_PATH.sub("", url))


def _segments(path: str) -> Segments:
    inner = path.removeprefix("/").removesuffix("/")
    return tuple(inner.split("/")) if inner else ()
