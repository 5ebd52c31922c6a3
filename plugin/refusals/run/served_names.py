"""Asks running servers for their OpenAPI documents, to learn the names of the catalog's operations."""

from collections.abc import Iterable, Iterator

from refusals.catalog.model import CatalogModel
from refusals.catalog.user_files import shown_path
from refusals.model.diagnostics import Finding, Location, Problem, warning
from refusals.model.results import Result
from refusals.recordings.operation_names import Names, names_in, names_path, requests_to_name, stored_names


def served_names(
    catalog: CatalogModel, results: Iterable[Result], findings: list[Finding], *, only_missing: bool = False
) -> dict[str, Names]:
    """Return the names of each executor that serves its document, and has just passed an example.

    With `only_missing`, a server is not asked if all its names are stored. What goes wrong is added to `findings`.
    """
    working = {result.executor for result in results if result.outcome == "passed"}
    names = {}
    for name, config in catalog.settings.executors.items():
        if name not in working or not config.serves_openapi:
            continue
        if only_missing and set(requests_to_name(catalog, name)).issubset(stored_names(catalog).get(name, ())):
            continue
        from refusals.run.api_documents import read_api_document  # Most catalogs have no document.

        try:
            names[name] = names_in(read_api_document(catalog, name), catalog, config)
        except Problem as problem:
            findings += problem.findings
    return names


def changed_names(catalog: CatalogModel, live: dict[str, Names]) -> Iterator[Finding]:
    """Report the first stored name of each executor that its server's document no longer gives."""
    for executor, names in live.items():
        stored = stored_names(catalog).get(executor, {})
        changed = [request for request, name in names.items() if stored.get(request, name) != name]
        if changed:
            request = changed[0]
            message = f'the OpenAPI document of "{executor}" no longer names `{request}` as recorded'
            fix = "if the change is meant, run `refusals verify --record`, and commit the result."
            details = (("recorded", stored[request] or "no operation"), ("now", names[request] or "no operation"))
            yield warning("recording_differs", Location(shown_path(names_path(catalog))), message, fix, details)
