"""The catalog as a running tool holds it."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from refusals.catalog import links, model
from refusals.catalog.wire import WireForm, wire_form
from refusals.model.diagnostics import Problem, suggest_choice
from refusals.refused import Refused
from refusals.runtime.invalid_arguments import InvalidArguments
from refusals.runtime.wording import refusal_from

if TYPE_CHECKING:
    from refusals.render.guide.answers import Guide
    from refusals.render.guide.source import FolderSource
    from refusals.runtime.web import Responder


class CatalogError(Exception):
    """The catalog is missing or has errors. The text lists every one, with its file and line."""


class Catalog:
    """A tool's refusals and guide. `refusals.load` makes one; it never changes, and threads may share it."""

    def __init__(self, catalog: model.CatalogModel) -> None:
        self._catalog = catalog
        self._forms: dict[str, WireForm] = {}

    def refuse(self, name: str, /, **values: Any) -> Refused:
        """Make the refusal with this name, for you to raise. `values` are its placeholders and fields."""
        return refusal_from(self._form(name), values)

    def guide(self, ids: Iterable[str] | str = (), *, ask: str | None = None) -> str:
        """Return the text of these entries, the best sections for `ask`, or with neither a list of what there is.

        Raises `Refused`, naming the nearest ids, if nothing at all is found.
        """
        if isinstance(ids, str):
            ids = [ids]
        return self._guide.answer(list(ids), ask).text_or_refuse()

    def install(self, app: Any, *, guide_path: str | None = "/guide", invalid: str | None = None) -> Any:
        """Make an MCP server or a web app send a raised `Refused` in full, and add `guide` to it.

        Django has no app object: pass `"django"`, and name the result in `MIDDLEWARE`. Otherwise it returns None.
        `guide_path` is a web app's guide route; None adds no route. `invalid` names the refusal that is sent for
        arguments that the framework rejects, or does not know.
        """
        invalid_arguments = None
        if invalid is not None:
            invalid_arguments = InvalidArguments(self._form(invalid))
        if app == "django":
            from refusals.runtime import django_middleware

            return django_middleware.make_middleware(self._responder(guide_path), invalid_arguments)
        # No framework need be installed, so `isinstance` cannot be used.
        packages = {base.__module__.partition(".")[0] for base in type(app).__mro__}
        if "fastapi" in packages and hasattr(app, "add_exception_handler"):
            from refusals.runtime import fastapi_guide, starlette_app

            starlette_app.install(app, self._responder(guide_path), invalid_arguments, fastapi_guide.route_maker(app))
            if invalid_arguments is not None:
                from refusals.runtime import fastapi_app

                fastapi_app.install(app, invalid_arguments)
        elif "starlette" in packages and hasattr(app, "add_exception_handler"):
            from refusals.runtime import starlette_app

            starlette_app.install(app, self._responder(guide_path), invalid_arguments)
        elif "flask" in packages and hasattr(app, "wsgi_app"):
            from refusals.runtime import flask_app

            flask_app.install(app, self._responder(guide_path), invalid_arguments)
        elif "fastmcp" in packages and hasattr(app, "add_provider"):
            from refusals.runtime import fastmcp_server

            fastmcp_server.install(app, self._guide, invalid_arguments)
        elif "mcp" in packages and (hasattr(app, "add_tool") or hasattr(app, "add_request_handler")):
            from refusals.runtime import mcp_server

            mcp_server.install(app, self._guide, invalid_arguments)
        else:
            raise TypeError(
                "install takes the mcp package's MCPServer or Server, a fastmcp server, a Starlette, FastAPI or Flask "
                f'app, or the text "django", not {type(app).__name__}. '
                "Elsewhere, catch refusals.Refused and send its .problem() or .text()."
            )
        return None

    def _responder(self, guide_path: str | None) -> "Responder":
        from refusals.runtime.web import Responder

        return Responder(self._guide, self._source, guide_path)

    def _form(self, name: str) -> WireForm:
        if name not in self._forms:
            self._forms[name] = wire_form(self._catalog, _find_refusal(self._catalog, name))
        return self._forms[name]

    # A tool that only refuses never imports what the guide needs.
    @cached_property
    def _source(self) -> "FolderSource":
        from refusals.render.guide.source import FolderSource

        try:
            return FolderSource(self._catalog)
        except Problem as problem:
            raise CatalogError(str(problem)) from None

    @cached_property
    def _guide(self) -> "Guide":
        from refusals.render.guide.answers import Guide

        return Guide(self._source)


def _find_refusal(catalog: model.CatalogModel, name: str) -> model.Refusal:
    """Return the one refusal that the tool may raise by this name. Raises `LookupError`."""
    refusals = [entry for entry in _entries_named(catalog, name) if isinstance(entry, model.Refusal)]
    current = [refusal for refusal in refusals if not refusal.retired]
    if len(current) == 1:
        return current[0]
    if current:
        names = ", ".join(refusal.name for refusal in current)
        raise LookupError(f'several refusals have the code "{name}": name one of {names}.')
    if refusals and refusals[0].retired:
        raise _retired_error(refusals[0].id, refusals[0].retired)
    legal = [refusal.name for refusal in catalog.refusals if not refusal.retired]
    raise LookupError(f'the catalog has no refusal "{name}": {suggest_choice(name, legal, "refusals")}')


def _entries_named(catalog: model.CatalogModel, name: str) -> list[model.Entry]:
    """A refusal's own name or alias wins over another's code."""
    # `get` would ignore everything after a #, which a code or a type URI may hold.
    if "#" not in name:
        entry = catalog.get(f"refusal.{name}")
        if entry is not None:
            return [entry]
    return links.find_entries(catalog, name)


def _retired_error(id: str, retired: model.Retired) -> LookupError:
    fix = "remove `retired` from its entry"
    if retired.use:
        fix = f"raise {retired.use}"
    return LookupError(f"{id} is retired, so the tool may no longer raise it: {fix}.")
