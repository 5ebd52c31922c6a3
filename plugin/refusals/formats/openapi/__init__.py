"""Finds the errors that an OpenAPI document declares: in the examples and code enums of its error responses.

`responses` goes through the operations, `schemas` reads codes out of JSON Schemas, `code_fields` decides which
member is the code, and `references` follows `$ref`. This module merges what they find into one `ErrorCode` for each
error.
"""

from http import HTTPStatus
from pathlib import Path

from msgspec import structs

from refusals.formats.code_column import no_such_field
from refusals.formats.code_lists import CodeList, CodeRow, without_empty
from refusals.formats.documents import Document, LocatedObject, scalar_text
from refusals.formats.input_file import InputFile
from refusals.formats.openapi.error_code import ErrorCode
from refusals.formats.openapi.responses import Mention, ResponseReader
from refusals.formats.parsing import load_document
from refusals.model.diagnostics import Problem, error

__all__ = ["ErrorCode", "declared_errors", "error_codes", "read", "read_document", "recognises"]

_CELLS = ("code", "status", "title", "message", "type", "operation")
_STATUS_PHRASES: dict[int | None, str] = {status.value: status.phrase for status in HTTPStatus}


def recognises(file: InputFile) -> bool:
    """Tell whether the file is an OpenAPI or Swagger document. Raises `Problem` for JSON or YAML with bad syntax."""
    return file.is_json_or_yaml and _is_openapi(file.document)


def read(file: InputFile) -> CodeList:
    """Return a row for each declared error, including those that have no code. Raises `Problem`."""
    reader = ResponseReader(file.document, file.code_at)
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
    document = load_document(Path(path))
    if not _is_openapi(document):
        fix = "name the file whose top level has `openapi` and `paths`."
        raise Problem(error("invalid_value", document.start, "this is not an OpenAPI document", fix))
    return document


def error_codes(document: Document) -> list[ErrorCode]:
    """Return each code once, in the document's order. A `$ref` that leads nowhere is noted in `document.warnings`."""
    return [declared for declared in declared_errors(document) if declared.code]


def declared_errors(document: Document) -> list[ErrorCode]:
    """Return each code once, and with an empty `code` each distinct error response that names none."""
    return _merged_errors(ResponseReader(document))


def _merged_errors(reader: ResponseReader) -> list[ErrorCode]:
    mentions_by_error: dict[object, list[Mention]] = {}
    for mention in reader.mentions():
        declared = mention.declared
        identity = declared.code or (declared.status, declared.title, declared.message)
        mentions_by_error.setdefault(identity, []).append(mention)
    merged = [_merge(mentions) for mentions in mentions_by_error.values()]
    # A schema may list the type URI of an error that an example also gives a code for.
    types_with_a_code = {declared.type for declared in merged if declared.type != declared.code}
    return [declared for declared in merged if declared.code not in types_with_a_code]


def _is_openapi(document: Document) -> bool:
    data = document.data
    return isinstance(data, LocatedObject) and ("openapi" in data or "swagger" in data)


def _merge(mentions: list[Mention]) -> ErrorCode:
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
    )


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
    cells["code"] = declared.code
    return CodeRow(cells, declared.where)
