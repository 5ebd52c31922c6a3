"""Reads the OpenAPI document that an executor names: from its file, or from the running server."""

from pathlib import Path
from typing import TYPE_CHECKING

from refusals.catalog.model import CatalogModel
from refusals.formats import openapi
from refusals.formats.documents import Document, parse_document
from refusals.model.calls import Step
from refusals.model.diagnostics import Problem, error

if TYPE_CHECKING:
    from refusals.run.session import StepCheck


def read_api_document(catalog: CatalogModel, executor: str, check_step: "StepCheck | None" = None) -> Document:
    """Return the document of an executor that has `openapi`. Raises `Problem`.

    For a path on the server, this starts the tool and runs the executor's `setup`, as an example would.
    """
    config = catalog.settings.executors[executor]
    file = config.openapi_file(catalog.folder)
    if file:
        return openapi.read_document(file)
    from refusals.run.process_state import open_pool  # A build from recordings does not need this.

    where = config.where.at("openapi")
    # The pool has a redactor of its own, because a document's sample passwords are no secrets.
    with open_pool(catalog, check_step) as pool, pool.session(executor, {}, where) as session:
        reply = session.send(session.resolve(Step(request=f"GET {config.openapi}", where=where)))
        if reply.outcome != "ok":
            message = (
                f"the server gave no document at {config.openapi}: {reply.reason or f'it answered {reply.status}'}"
            )
            fix = "write the path that follows the executor's `url`. A file's path does not start with a slash."
            raise Problem(error("invalid_value", where, message, fix))
    document = parse_document(Path(f"GET {config.openapi}"), reply.text)
    document.is_served = True
    return openapi.require_openapi(document)
