"""Goes through the error responses of every operation in an OpenAPI document."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import structs

from refusals.formats.documents import Document, LocatedObject, scalar_text
from refusals.formats.openapi.error_code import ErrorCode, errors_in_example
from refusals.formats.openapi.references import ReferenceResolver
from refusals.formats.openapi.schemas import SchemaReader

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_EXAMPLE_VALUE_KEYS = ("value", "dataValue", "serializedValue")
_ERROR_RESPONSE_KEY = re.compile(r"[45][0-9X]{2}|DEFAULT")


class Mention(NamedTuple):
    """One place where a response names an error."""

    declared: ErrorCode
    # The response is known to give this very error: it comes from an example, or from a schema with a single code.
    # An enum of many codes is often shared by all responses.
    is_specific: bool


class ResponseReader:
    """Finds every mention of an error in one document."""

    def __init__(self, document: Document, code_at: str | None = None) -> None:
        resolver = ReferenceResolver(document)
        self._document = document
        self._resolve = resolver.resolve
        self._code_at = code_at
        self._schemas = SchemaReader(resolver, code_at)
        self._visited: set[tuple[int, int | None]] = set()

    @property
    def enum_fields(self) -> list[str]:
        """The members that list their values, in the error responses that were read so far."""
        return list(self._schemas.enum_fields)

    def mentions(self) -> Iterator[Mention]:
        """Yield the mentions in the document's order. A shared response is read once for each of its statuses."""
        root = self._resolve(self._document.data)
        for path, written_item in self._resolve(root.get("paths")).items():
            for method, operation in self._operations(self._resolve(written_item)).items():
                responses = self._resolve(self._resolve(operation).get("responses"))
                for key in responses:
                    if _ERROR_RESPONSE_KEY.fullmatch(key.upper()):
                        yield from self._read_response(responses, key, f"{method} {path}")

    def _operations(self, path_item: LocatedObject) -> dict[str, Any]:
        operations = {method.upper(): path_item[method] for method in path_item if method in _METHODS}
        return operations | self._resolve(path_item.get("additionalOperations"))

    def _read_response(self, responses: LocatedObject, key: str, operation: str) -> list[Mention]:
        response = self._resolve(responses[key])
        status = int(key) if key.isdigit() else None
        if not response or (id(response), status) in self._visited:
            return []
        self._visited.add((id(response), status))
        mentions = self._read_content(response)
        with_code = [mention for mention in mentions if mention.declared.code]
        if with_code:
            mentions = with_code
        elif status is None:
            # With neither a code nor a status, nothing tells this error from others.
            return []
        elif not mentions:
            mentions = [Mention(ErrorCode(code="", where=responses.where(key)), is_specific=True)]
        return _with_response_details(mentions, response, status, operation)

    def _read_content(self, response: LocatedObject) -> list[Mention]:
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
        mentions = [Mention(declared, is_specific=True) for declared in from_examples]
        for declared in from_schemas:
            mentions.append(Mention(declared, is_specific=len(from_schemas) == 1))
        return mentions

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


def _with_response_details(
    mentions: list[Mention], response: LocatedObject, status: int | None, operation: str
) -> list[Mention]:
    """Give each error the response's status and operation. Its description is a title if it is about one error."""
    specific_codes = {mention.declared.code for mention in mentions if mention.is_specific}
    completed = []
    for declared, is_specific in mentions:
        title = declared.title
        if not title and is_specific and len(specific_codes) == 1:
            title = scalar_text(response.get("summary") or response.get("description"))
        declared = structs.replace(declared, status=status or declared.status, title=title or None, operation=operation)
        completed.append(Mention(declared, is_specific))
    return completed
