"""Gives each refusal's operations the names that the executor's OpenAPI document has for them.

A document in a file is read each time. One on the server cannot be, so `verify --record` stores the names that it
gives in replies/operations.json, and a site is the same with and without a running tool.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec import Struct, structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.loader import RECORDINGS_FOLDER
from refusals.catalog.model import CatalogModel, Refusal
from refusals.catalog.operations import operation_of
from refusals.catalog.user_files import read_text, shown_path, unwritable
from refusals.model import limits
from refusals.model.diagnostics import Problem
from refusals.recordings.file_format import FORMAT_VERSION
from refusals.redaction import Redactor
from refusals.util.atomic_write import write_atomically
from refusals.util.urls import RequestLine

if TYPE_CHECKING:
    from refusals.formats.documents import Document

AnyCatalog = TypeVar("AnyCatalog", bound=CatalogModel)
# Each request as the catalog writes it, without its query, and its name. That is None if the document lacks it.
Names = dict[str, str | None]


class _NamesFile(Struct):
    format_version: int
    executors: dict[str, Names]


def with_operation_names(catalog: AnyCatalog, live: dict[str, Names] | None = None) -> AnyCatalog:
    """Return the catalog with the documents' names in each `operations`. `live` fills the gaps of the stored names."""
    configs = [config for config in catalog.settings.executors.values() if config.openapi]
    if not configs:
        return catalog
    stored = stored_names(catalog)
    names = {}
    for config in configs:
        file = config.openapi_file(catalog.folder)
        if file:
            names[config.name] = _names_in_file(catalog, config, file)
        else:
            names[config.name] = (live or {}).get(config.name, {}) | stored.get(config.name, {})
    entries = dict(catalog.entries)
    for refusal in catalog.refusals:
        entries[refusal.id] = structs.replace(refusal, operations=_named_operations(refusal, names))
    return structs.replace(catalog, entries=entries)


def _named_operations(refusal: Refusal, names: dict[str, Names]) -> tuple[str, ...]:
    operations = []
    for stated in refusal.operations:
        named = [of_executor.get(stated) for of_executor in names.values()]
        operations.append(next(filter(None, named), stated))
    for executor, of_executor in names.items():
        operations += filter(None, map(of_executor.get, _wrong_requests(refusal, executor)))
    return tuple(dict.fromkeys(operations))


def _names_in_file(catalog: CatalogModel, config: ExecutorConfig, file: Path) -> Names:
    from refusals.formats.openapi import read_document  # Most catalogs have no document.

    try:
        return names_in(read_document(file), catalog, config)
    except Problem:
        # `check` and a build report it. A tool that ships its catalog without the file must still have its guide.
        return {}


def names_in(document: "Document", catalog: CatalogModel, config: ExecutorConfig) -> Names:
    """Look up each of the executor's `requests_to_name`."""
    from refusals.formats.openapi.operations import OperationFinder

    finder = OperationFinder(document)
    names: Names = {}
    # An import writes an operation without the base path that an example may have. Both get the example's name.
    first_names: dict[str, str] = {}
    for request in requests_to_name(catalog, config.name):
        match = finder.find(request, config.url)
        names[request] = first_names.setdefault(match.operation.name, match.name) if match else None
    return names


def requests_to_name(catalog: CatalogModel, executor: str) -> list[str]:
    """Return the executor's wrong calls, and then the requests that entries state in `operations`."""
    sent = [request for refusal in catalog.refusals for request in _wrong_requests(refusal, executor)]
    stated = [operation for refusal in catalog.refusals for operation in refusal.operations if " /" in operation]
    return list(dict.fromkeys([*sent, *stated]))


def _wrong_requests(refusal: Refusal, executor: str) -> Iterator[str]:
    for example in refusal.examples:
        if executor not in example.executor or not example.before or not example.before.request:
            continue
        line = RequestLine.parse(example.before.request)
        # A GraphQL call may have a `request` too, but its operation is a field.
        if (operation_of(example.before) or "").startswith(f"{line.method} /"):
            yield f"{line.method} {line.address}"


def names_path(catalog: CatalogModel) -> Path:
    """Return the file of the stored names, whether or not it exists."""
    return catalog.folder / RECORDINGS_FOLDER / "operations.json"


def stored_names(catalog: CatalogModel) -> dict[str, Names]:
    """Return the stored names of each executor. A damaged file has none, and `store_names` replaces it."""
    path = names_path(catalog)
    with contextlib.suppress(Problem, msgspec.DecodeError, RecursionError):
        text = read_text(path, shown_path(path), limits.COLLECTION_BYTES)
        return msgspec.json.decode(text, type=_NamesFile).executors
    return {}


def store_names(catalog: CatalogModel, live: dict[str, Names], redactor: Redactor) -> bool:
    """Store the names of these executors, and tell whether that changed the file. Raises `Problem`."""
    stored = stored_names(catalog)
    configs = catalog.settings.executors
    executors = {}
    for executor, names in (stored | live).items():
        if executor in configs and configs[executor].serves_openapi:
            executors[executor] = {
                request: name for request, name in names.items() if redactor.text(request) == request
            }
    if executors == stored:
        return False
    path = names_path(catalog)
    text = json.dumps(structs.asdict(_NamesFile(FORMAT_VERSION, executors)), indent=2, sort_keys=True) + "\n"
    redactor.gate(text, "the names of operations", catalog.settings.where)
    try:
        if executors:
            write_atomically(path, text.encode())
        else:
            path.unlink()
    except OSError as failure:
        raise unwritable(path, failure) from None
    return True
