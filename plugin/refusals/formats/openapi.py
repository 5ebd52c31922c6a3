"""Finds the errors that an OpenAPI document declares: in the examples and code enums of its error responses."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct, structs

from refusals.diagnostics import NOWHERE, Location, Problem, error, warning
from refusals.formats.documents import Document, Members, as_words
from refusals.formats.error_bodies import CODE_KEYS, WRAPPERS, folded, is_code, is_uri, read_body

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_ENUM_NOTES = ("x-enum-descriptions", "x-enumDescriptions")
_DEEPEST_WRAPPER = 3


class ErrorCode(Struct, frozen=True, kw_only=True):
    """`status` is None where the document gives none or several. `operation` is the first, such as "GET /docs"."""

    code: str
    status: int | None = None
    title: str | None = None
    message: str | None = None
    type: str | None = None
    operation: str = ""
    where: Location = NOWHERE


def read_document(path: str | Path) -> Document:
    """An OpenAPI document in JSON or YAML. Raises `Problem`."""
    document = Document(Path(path))
    if not is_openapi(document):
        message, fix = "this is not an OpenAPI document", "name the file whose top level has `openapi` and `paths`."
        raise Problem(error("invalid_value", Location(document.file, document.text, 1), message, fix))
    return document


def is_openapi(document: Document) -> bool:
    return isinstance(document.data, Members) and bool(document.data.keys() & {"openapi", "swagger"})


def error_codes(document: Document) -> list[ErrorCode]:
    """Each code once, in the document's order. A `$ref` that leads nowhere is noted in `document.warnings`."""
    return [found for found in declared_errors(document) if found.code]


def declared_errors(document: Document) -> list[ErrorCode]:
    """The codes, and with an empty `code` each distinct error response that names none."""
    groups: dict[object, list[tuple[bool, ErrorCode]]] = {}
    for exact, found in _Walk(document).errors():
        groups.setdefault(found.code or (found.status, found.title, found.message), []).append((exact, found))
    merged = [_merged(group) for group in groups.values()]
    # A schema may list the type URI of an error that an example also gives a code for.
    coded = {found.type for found in merged if found.type != found.code}
    return [found for found in merged if found.code not in coded]


def _merged(group: list[tuple[bool, ErrorCode]]) -> ErrorCode:
    """An example, or a schema with one code, says more than an enum that all errors share."""
    best = [found for exact, found in group if exact] or [found for _, found in group]
    statuses = {found.status for found in best}
    if any(exact for exact, _ in group):
        statuses.discard(None)
    every = [*best, *(found for _, found in group)]
    texts = {
        key: next(filter(None, (getattr(found, key) for found in every)), None) for key in ("title", "message", "type")
    }
    return structs.replace(best[0], status=statuses.pop() if len(statuses) == 1 else None, **texts)


class _Walk:
    def __init__(self, document: Document) -> None:
        self.document, self.nothing = document, Members({}, document, {})
        self.files = {Path(os.path.abspath(document.path)): document.data}
        self.dangling: set[tuple[str, str]] = set()
        self.seen: set[tuple[int, int | None]] = set()
        self.enums: dict[int, list[ErrorCode]] = {}

    def errors(self) -> Iterator[tuple[bool, ErrorCode]]:
        """Each error, and whether the response is known to be that very one."""
        root = self.object(self.document.data)
        for path, item in self.object(root.get("paths")).items():
            item = self.object(item)
            for method in (key for key in item if key in _METHODS):
                responses = self.object(self.object(item[method]).get("responses"))
                for key in responses:
                    if re.fullmatch(r"[45][0-9X]{2}|DEFAULT", key.upper()):
                        yield from self.response(responses, key, f"{method.upper()} {path}")

    def response(self, responses: Members, key: str, operation: str) -> Iterator[tuple[bool, ErrorCode]]:
        response, status = self.object(responses[key]), int(key) if key.isdigit() else None
        if not response or (id(response), status) in self.seen:
            return
        self.seen.add((id(response), status))
        examples: list[ErrorCode] = []
        listed: list[ErrorCode] = []
        # Swagger 2 has the schema and the examples on the response itself.
        for media in map(self.object, self.object(response.get("content")).values() or [response]):
            examples += self.examples(media)
            listed += self.schema_codes(self.object(media.get("schema")))
            if not examples and not listed:
                examples += self.schema_examples(self.object(media.get("schema")))
        found = [(True, item) for item in examples] + [(len(listed) == 1, item) for item in listed]
        if any(item.code for _, item in found):
            found = [pair for pair in found if pair[1].code]
        elif status is None:
            return
        found = found or [(True, ErrorCode(code="", where=responses.where(key)))]
        alone = len({item.code for exact, item in found if exact}) == 1
        for exact, item in found:
            title = item.title or (as_words(response.get("description")) if exact and alone else None) or None
            yield exact, structs.replace(item, status=status or item.status, title=title, operation=operation)

    def examples(self, media: Members) -> Iterator[ErrorCode]:
        if "example" in media:
            yield _from_body(media["example"], media.where("example"))
        named = self.object(media.get("examples"))
        for name, example in named.items():
            if "/" in name and "description" in media:
                yield _from_body(example, named.where(name))
            elif "value" in (example := self.object(example)):
                yield _from_body(example["value"], example.where("value"), as_words(example.get("summary")))

    def schema_examples(self, schema: Members) -> Iterator[ErrorCode]:
        for part in self.parts(schema):
            bodies = [part.get("example"), *_items(part.get("examples"))]
            # Many documents give an example for each property, and none for the whole.
            properties = self.object(part.get("properties"))
            pieces = {name: self.sample(self.object(inner)) for name, inner in properties.items()}
            for body in [body for body in bodies if isinstance(body, dict)] or [pieces]:
                if (found := _from_body(body, part.where("example" if "example" in part else "properties"))).code:
                    yield found

    def sample(self, schema: Members) -> Any:
        return next((value for value in (schema.get("example"), *_items(schema.get("examples"))) if value), None)

    def schema_codes(self, schema: Members, depth: int = 0) -> list[ErrorCode]:
        if id(schema) not in self.enums:
            # Set first, for a schema that refers to itself.
            self.enums[id(schema)] = []
            self.enums[id(schema)] = list({found.code: found for found in self.listed(schema, depth)}.values())
        return self.enums[id(schema)]

    def listed(self, schema: Members, depth: int) -> Iterator[ErrorCode]:
        by_key: dict[str, list[ErrorCode]] = {}
        wrapped: list[ErrorCode] = []
        for part in self.parts(schema):
            own: dict[str, list[ErrorCode]] = {}
            properties = {folded(name): self.object(item) for name, item in self.object(part.get("properties")).items()}
            for name, inner in properties.items():
                if name in CODE_KEYS and (values := list(self.values(inner, name))):
                    own[name] = values
                elif name in WRAPPERS and depth < _DEEPEST_WRAPPER:
                    wrapped += self.schema_codes(inner, depth + 1)
            for name, values in own.items():
                by_key.setdefault(name, []).extend(self.described(values, part, properties))
        chosen = next((key for key in CODE_KEYS if key in by_key), None)
        # The outer code comes first: a list of field errors has codes of its own, which are not the response's.
        yield from by_key[chosen] if chosen else wrapped

    def described(self, values: list[ErrorCode], part: Members, properties: dict[str, Members]) -> list[ErrorCode]:
        """A schema with a single code describes that error."""
        if len(values) > 1:
            return values
        body = read_body(
            {
                name: next(filter(None, (inner.get("const"), inner.get("default"), self.sample(inner))), None)
                for name, inner in properties.items()
            }
        )
        title = values[0].title or body.title or as_words(part.get("description")) or None
        return [structs.replace(values[0], title=title, message=body.message, type=values[0].type or body.type)]

    def values(self, schema: Members, name: str) -> Iterator[ErrorCode]:
        parts = list(self.parts(schema))
        for part in parts:
            key = "const" if "const" in part else "x-extensible-enum" if "x-extensible-enum" in part else "enum"
            values = [part[key]] if key == "const" else _items(part.get(key))
            notes = next((part[notes] for notes in _ENUM_NOTES if notes in part), None)
            for index, value in enumerate(values):
                if not is_code(code := as_words(value), name):
                    continue
                note = notes.get(code) if isinstance(notes, dict) else dict(enumerate(_items(notes))).get(index)
                if len(values) == 1 and part is not parts[0]:
                    note = note or part.get("title") or part.get("description")
                uri = code if is_uri(code) else None
                yield ErrorCode(code=code, title=as_words(note) or None, type=uri, where=part.where(key, code, index))

    def parts(self, schema: Members) -> Iterator[Members]:
        """The schema and all that it combines, each once."""
        waiting, seen = [schema], set()
        while waiting:
            if id(part := self.object(waiting.pop())) not in seen:
                seen.add(id(part))
                yield part
                inner = [item for key in ("allOf", "oneOf", "anyOf") for item in _items(part.get(key))]
                waiting += reversed([*inner, *([part["items"]] if "items" in part else [])])

    def object(self, value: Any) -> Members:
        """The object that `value` is or refers to. Anything else is an empty one."""
        followed: set[int] = set()
        while isinstance(value, Members) and isinstance(value.get("$ref"), str):
            if id(value) in followed:
                return self.nothing
            followed.add(id(value))
            value = self.target(value)
        return value if isinstance(value, Members) else self.nothing

    def target(self, holder: Members) -> Any:
        file, _, pointer = holder["$ref"].partition("#")
        found = self.neighbour(holder.document, unquote(file)) if file else holder.document.data
        for part in unquote(pointer).split("/")[1:]:
            items = {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else found
            found = items.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(items, dict) else None
        if found is None or (pointer and not pointer.startswith("/")):
            if (key := (holder.document.file, holder["$ref"])) not in self.dangling:
                self.dangling.add(key)
                message = f'"{holder["$ref"]}" leads to nothing that can be read, so its errors are left out'
                fix = "correct the reference, or bundle the document into one file. No URL is fetched."
                self.document.warnings.append(warning("invalid_value", holder.where("$ref"), message, fix))
            return None
        return found

    def neighbour(self, document: Document, file: str) -> Any:
        if re.match(r"[A-Za-z][\w+.-]*:|/", file) or not file.isprintable():
            return None
        if (path := Path(os.path.abspath(document.path.parent / file))) not in self.files:
            try:
                self.files[path] = Document(path).data
            except Problem:
                self.files[path] = None
        return self.files[path]


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _from_body(value: Any, where: Location, summary: str = "") -> ErrorCode:
    body = read_body(value)
    if isinstance(body.holder, Members) and body.holder.document.file == where.file:
        where = body.holder.where(body.key)
    title = body.title or summary or None
    return ErrorCode(code=body.code, status=body.status, title=title, message=body.message, type=body.type, where=where)
