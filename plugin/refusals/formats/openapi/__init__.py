"""Finds the errors that an OpenAPI document declares: in the examples and code enums of its error responses.

This module goes through the operations, and merges what they mention into one `ErrorCode` for each error.
`operations` lists them, `error_code` reads an example, `schemas` a JSON Schema, and `references` follows `$ref`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from refusals.formats.code_lists import CodeList, CodeRow, InputFile, without_empty
from refusals.formats.documents import Document, LocatedObject, load_document, scalar_text
from refusals.formats.guesses import no_such_field
from refusals.formats.openapi.error_code import ErrorCode, errors_in_example
from refusals.formats.openapi.operations import list_operations
from refusals.formats.openapi.references import ReferenceResolver
from refusals.formats.openapi.schemas import SchemaReader
from refusals.model.diagnostics import Problem, error

__all__ = ["ErrorCode", "declared_errors", "error_codes", "read", "read_document", "recognises", "require_openapi"]

_CELLS = ("code", "status", "title", "message", "type", "operation")
_STATUS_PHRASES: dict[int | None, str] = {status.value: status.phrase for status in HTTPStatus}

_EXAMPLE_VALUE_KEYS = ("value", "dataValue", "serializedValue")
_ERROR_RESPONSE_KEY = re.compile(r"[45][0-9X]{2}|DEFAULT")


class _Mention(NamedTuple):
    """One place where a response names an error."""

    declared: ErrorCode
    # The response is known to give this very error: it comes from an example, or from a schema with a single code.
    # An enum of many codes is often shared by all responses.
    is_specific: bool
    # All operations that have the response. The list grows until the whole document is read.
    operations: Sequence[str]
    # The response's own words, which are a title if no other error has them.
    description: str


def recognises(file: InputFile) -> bool:
    """Tell whether the file is an OpenAPI or Swagger document. Raises `Problem` for JSON or YAML with bad syntax."""
    return file.is_json_or_yaml and _is_openapi(file.document)


def read(file: InputFile) -> CodeList:
    """Return a row for each declared error, including those that have no code. Raises `Problem`."""
    reader = _ResponseReader(file.document, file.code_at)
    errors = _merged_errors(reader)
    fields = list(dict.fromkeys(declared.field for declared in errors if declared.code))
    if file.code_at and not fields:
        known = [*reader.enum_fields, *(declared.field for declared in error_codes(file.document))]
        raise no_such_field(file.code_at, list(dict.fromkeys(known)), file.start)
    return CodeList(
        is_markdown=True,
        rows=[_as_row(declared) for declared in errors],
        unused_headings=[scalar_text(field) for field in reader.enum_fields if field not in fields],
        warnings=file.document.warnings,
        code_source=" and ".join(f'the member "{scalar_text(field)}"' for field in fields),
    )


def read_document(path: str | Path) -> Document:
    """Read an OpenAPI document in JSON or YAML. Raises `Problem` if the file is anything else."""
    return require_openapi(load_document(Path(path)))


def require_openapi(document: Document) -> Document:
    """Return the document. Raises `Problem` unless it is an OpenAPI or Swagger document."""
    if not _is_openapi(document):
        fix = "name the file whose top level has `openapi` and `paths`."
        raise Problem(error("invalid_value", document.start, "this is not an OpenAPI document", fix))
    return document


def error_codes(document: Document) -> list[ErrorCode]:
    """Return each code once, in the document's order. A `$ref` that leads nowhere is noted in `document.warnings`."""
    return [declared for declared in declared_errors(document) if declared.code]


def declared_errors(document: Document) -> list[ErrorCode]:
    """Return each code once, and with an empty `code` each distinct error response that names none."""
    return _merged_errors(_ResponseReader(document))


class _ResponseReader:
    """Finds every mention of an error in one document."""

    def __init__(self, document: Document, code_at: str | None = None) -> None:
        resolver = ReferenceResolver(document)
        self._document = document
        self._resolver = resolver
        self._resolve = resolver.resolve
        self._code_at = code_at
        self._schemas = SchemaReader(resolver, code_at)
        # By the identity of a response, and its status.
        self._operations: dict[tuple[int, int | None], list[str]] = {}
        # By a code of an enum, and a status. Two operations are enough to show that the enum is shared.
        self._enum_users: defaultdict[tuple[str, int | None], set[str]] = defaultdict(set)
        # By a response's description: some of the codes, or else the statuses, that it describes.
        self.described: defaultdict[str, set[object]] = defaultdict(set)

    @property
    def enum_fields(self) -> list[str]:
        """The members that list their values, in the error responses that were read so far."""
        return list(self._schemas.enum_fields)

    def mentions(self) -> Iterator[_Mention]:
        """Yield the mentions in the document's order. A shared response is read once for each of its statuses."""
        for operation in list_operations(self._document, self._resolver):
            responses = self._resolve(operation.definition.get("responses"))
            for key in responses:
                if _ERROR_RESPONSE_KEY.fullmatch(key.upper()):
                    yield from self._read_response(responses, key, operation.name)

    def _read_response(self, responses: LocatedObject, key: str, operation: str) -> list[_Mention]:
        response = self._resolve(responses[key])
        status = int(key) if key.isdigit() else None
        operations = self._operations.setdefault((id(response), status), [])
        operations.append(operation)
        if not response or len(operations) > 1:
            return []
        from_examples, from_schemas = self._read_content(response)
        specific = from_examples + from_schemas if len(from_schemas) == 1 else from_examples
        shared = from_schemas if len(from_schemas) > 1 else []
        if shared or any(declared.code for declared in specific):
            specific = [declared for declared in specific if declared.code]
        elif status is None:
            # With neither a code nor a status, nothing tells this error from others.
            return []
        elif not specific:
            specific = [ErrorCode(code="", where=responses.where(key))]
        description = scalar_text(response.get("summary") or response.get("description"))
        self.described[description].update(declared.code or status for declared in specific or shared[:2])

        def mention(declared: ErrorCode, is_specific: bool) -> _Mention:
            declared = structs.replace(declared, status=status or declared.status, operation=operation)
            return _Mention(declared, is_specific, operations, description if is_specific else "")

        mentions = [mention(declared, is_specific=True) for declared in specific]
        for declared in shared:
            users = self._enum_users[declared.code, status]
            if len(users) < 2:
                users.add(operation)
                mentions.append(mention(declared, is_specific=False))
        return mentions

    def _read_content(self, response: LocatedObject) -> tuple[list[ErrorCode], list[ErrorCode]]:
        """Return the errors in the response's examples, and those that its schemas list."""
        from_examples: list[ErrorCode] = []
        from_schemas: list[ErrorCode] = []
        # Swagger 2 has the schema and the examples on the response itself.
        media_types = list(self._resolve(response.get("content")).values()) or [response]
        for written_media in media_types:
            media = self._resolve(written_media)
            from_examples.extend(self._read_examples(media))
            schema = self._resolve(media.get("schema") or media.get("itemSchema"))
            from_schemas.extend(self._schemas.listed_errors(schema))
            if not from_examples and not from_schemas:
                from_examples.extend(self._schemas.example_errors(schema))
        return from_examples, from_schemas

    def _read_examples(self, media: LocatedObject) -> Iterator[ErrorCode]:
        if "example" in media:
            yield from errors_in_example(media["example"], media.where("example"), self._code_at)
        examples = self._resolve(media.get("examples"))
        for name, written in examples.items():
            # A Swagger 2 response has each example directly under its media type.
            if "/" in name and "description" in media:
                yield from errors_in_example(written, examples.where(name), self._code_at)
                continue
            example = self._resolve(written)
            summary = scalar_text(example.get("summary"))
            for key in _EXAMPLE_VALUE_KEYS:
                if key in example:
                    yield from errors_in_example(example[key], example.where(key), self._code_at, summary)
                    break


def _merged_errors(reader: _ResponseReader) -> list[ErrorCode]:
    mentions_by_error: dict[object, list[_Mention]] = {}
    for mention in list(reader.mentions()):
        declared = mention.declared
        if not declared.title and len(reader.described[mention.description]) == 1:
            declared = structs.replace(declared, title=mention.description or None)
            mention = mention._replace(declared=declared)
        identity = declared.code or (declared.status, declared.title, declared.message)
        mentions_by_error.setdefault(identity, []).append(mention)
    merged = [_merge(mentions) for mentions in mentions_by_error.values()]
    # A schema may list the type URI of an error that an example also gives a code for.
    types_with_a_code = {declared.type for declared in merged if declared.type != declared.code}
    merged = [declared for declared in merged if declared.code not in types_with_a_code]
    # A title that several codes have, such as "Bad Request", says less than each code does.
    uses = Counter(declared.title for declared in merged if declared.code)
    return [structs.replace(one, title=None) if one.code and uses[one.title] > 1 else one for one in merged]


def _is_openapi(document: Document) -> bool:
    data = document.data
    return isinstance(data, LocatedObject) and ("openapi" in data or "swagger" in data)


def _merge(mentions: list[_Mention]) -> ErrorCode:
    """Combine the mentions of one error. Specific ones say more than an enum that all errors share, so they win."""
    everything = [mention.declared for mention in mentions]
    specific = [mention.declared for mention in mentions if mention.is_specific]
    preferred = specific or everything
    statuses = {declared.status for declared in preferred}
    if specific:
        statuses.discard(None)
    best_first = specific + everything
    return structs.replace(
        preferred[0],
        status=statuses.pop() if len(statuses) == 1 else None,
        title=_first_text(best_first, "title"),
        message=_first_text(best_first, "message"),
        type=_first_text(best_first, "type"),
        category=_first_text(best_first, "category"),
        operations=_known_operations(mentions),
    )


def _known_operations(mentions: list[_Mention]) -> tuple[str, ...]:
    """An enum that several operations share does not say which of them gives which error."""
    specific = [mention for mention in mentions if mention.is_specific]
    if not specific and len({name for mention in mentions for name in mention.operations[:2]}) > 1:
        return ()
    return tuple(dict.fromkeys(name for mention in specific or mentions for name in mention.operations))


def _first_text(candidates: list[ErrorCode], field: str) -> str | None:
    for declared in candidates:
        text: str | None = getattr(declared, field)
        if text:
            return text
    return None


def _as_row(declared: ErrorCode) -> CodeRow:
    cells = without_empty({key: scalar_text(getattr(declared, key)) for key in _CELLS})
    if not declared.code and not declared.title:
        cells["title"] = _STATUS_PHRASES.get(declared.status, "Error")
    if declared.category:
        cells["tags"] = declared.category
    if declared.operations:
        cells["operations"] = "\n".join(map(scalar_text, declared.operations))
    cells["code"] = declared.code
    return CodeRow(cells, declared.where)
