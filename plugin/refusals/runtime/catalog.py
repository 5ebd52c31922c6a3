"""The catalog as a running tool holds it: `load` reads one, from a folder or from package data."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from refusals.catalog import links
from refusals.catalog.loader import NoCatalog, load_catalog
from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.catalog.user_files import shown_path
from refusals.catalog.wire import wire_form
from refusals.model.diagnostics import Finding, Problem, as_text, has_errors, nearest, suggest_choice
from refusals.refused import Refused, WireForm, guide_ids, refusal_from
from refusals.runtime.invalid_arguments import InvalidArguments

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    from refusals.render.guide.answers import Guide
    from refusals.render.guide.source import FolderSource
    from refusals.runtime.web import Responder


class CatalogError(Exception):
    """The catalog is missing or has errors. The text lists every one, with its file and line."""


class Catalog:
    """A tool's refusals and guide. `refusals.load` makes one; it never changes, and threads may share it."""

    def __init__(self, catalog: CatalogModel, *, is_temporary: bool = False) -> None:
        self._catalog = catalog
        self._forms: dict[str, WireForm] = {}
        if is_temporary:
            # The folder will be gone when the guide needs them.
            self._source.read_recordings()

    def refuse(self, name: str, /, **values: Any) -> Refused:
        """Make the refusal with this name, for you to raise. `values` are its placeholders and fields."""
        form = self._form(name)
        _check_values(form, values)
        return refusal_from(form, values)

    def guide(self, ids: Iterable[str | int] | str | int | None = (), *, ask: str | None = None) -> str:
        """Return the text of these entries, the best sections for `ask`, or with neither a list of what there is.

        Raises `Refused`, naming the nearest ids, if nothing at all is found.
        """
        return self._guide.answer(guide_ids(ids), ask).text_or_refuse()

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
            from refusals.runtime import starlette_app

            make_route = starlette_app.fastapi_route_maker(app)
            starlette_app.install(app, self._responder(guide_path), invalid_arguments, make_route)
            if invalid_arguments is not None:
                from refusals.runtime import fastapi_app

                fastapi_app.install(app, self._responder(guide_path), invalid_arguments)
        elif "starlette" in packages and hasattr(app, "add_exception_handler"):
            from refusals.runtime import starlette_app

            starlette_app.install(app, self._responder(guide_path), invalid_arguments)
        elif "flask" in packages and hasattr(app, "wsgi_app"):
            from refusals.runtime import flask_app

            flask_app.install(app, self._responder(guide_path), invalid_arguments)
        elif packages & {"mcp", "fastmcp"} and _has_mcp_sdk_1():
            raise TypeError(
                "install needs version 2 of the MCP SDK, and this server is on 1.x, as fastmcp 2 and 3 are. "
                "The [mcp] extra would replace that SDK and break the server. Raise from the module that "
                '`refusals generate python` writes: see "Older MCP servers" in the manual.'
            )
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


def load(source: "str | os.PathLike[str] | Traversable" = "catalog") -> Catalog:
    """Read the catalog in a folder, or in package data. It runs no example. Raises `CatalogError`."""
    if not isinstance(source, str | os.PathLike):
        return _load_package_data(source)
    try:
        model, findings = load_catalog(Path(source))
    except NoCatalog:
        raise _no_catalog_error(os.path.abspath(source)) from None
    if has_errors(findings):
        raise _invalid_catalog_error(os.fspath(source), model, findings)
    return Catalog(model)


def _has_mcp_sdk_1() -> bool:
    import mcp.server

    return not hasattr(mcp.server, "MCPServer")


def _load_package_data(source: "Traversable") -> Catalog:
    """Load a temporary copy, since package data may be inside a zip file. Errors name the original."""
    from tempfile import TemporaryDirectory

    original = str(source).rstrip("/")
    with TemporaryDirectory(prefix="refusals-") as temporary:
        copy = Path(temporary, "catalog")
        if source.is_dir():
            _copy_folder(source, copy)
        try:
            model, findings = load_catalog(copy)
        except NoCatalog:
            raise _no_catalog_error(original) from None
        if has_errors(findings):
            findings = [_in_original(finding, copy, original) for finding in findings]
            raise _invalid_catalog_error(original, model, findings)
        return Catalog(model, is_temporary=True)


def _copy_folder(source: "Traversable", folder: Path) -> None:
    """`importlib.resources.as_file` cannot do this for a folder before Python 3.12."""
    folder.mkdir()
    for item in source.iterdir():
        if item.is_dir():
            _copy_folder(item, folder / item.name)
        else:
            (folder / item.name).write_bytes(item.read_bytes())


def _in_original(finding: Finding, copy: Path, original: str) -> Finding:
    if not finding.file:
        return finding
    return structs.replace(finding, file=finding.file.replace(shown_path(copy), original, 1))


def _no_catalog_error(place: str) -> CatalogError:
    return CatalogError(
        f"there is no catalog.yml in {place}. Name the catalog's folder; a relative path starts at the working "
        'directory, so a tool should use Path(__file__).parent / "catalog" or importlib.resources.files(…).'
    )


def _invalid_catalog_error(place: str, model: CatalogModel, findings: list[Finding]) -> CatalogError:
    from refusals.redaction import for_catalog  # A valid catalog needs none of it.

    shown = map(for_catalog(model).finding, findings)
    return CatalogError("\n\n".join([f"the catalog in {place} has errors", *map(as_text, shown)]))


def _find_refusal(catalog: CatalogModel, name: str) -> Refusal:
    """Return the one refusal that the tool may raise by this name. Raises `LookupError`."""
    refusals = [entry for entry in _entries_named(catalog, name) if isinstance(entry, Refusal)]
    current = [refusal for refusal in refusals if not refusal.retired]
    if len(current) == 1:
        return current[0]
    if current:
        names = ", ".join(refusal.name for refusal in current)
        raise LookupError(f'several refusals have the code "{name}": name one of {names}.')
    if refusals and refusals[0].retired:
        replacement = refusals[0].retired.use
        fix = f"raise {replacement}" if replacement else "remove `retired` from its entry"
        raise LookupError(f"{refusals[0].id} is retired, so the tool may no longer raise it: {fix}.")
    legal = [refusal.name for refusal in catalog.refusals if not refusal.retired]
    raise LookupError(f'the catalog has no refusal "{name}": {suggest_choice(name, legal, "refusals")}')


def _entries_named(catalog: CatalogModel, name: str) -> list[Entry]:
    """A refusal's own name or alias wins over another's code."""
    # `get` would ignore everything after a #, which a code or a type URI may hold.
    if "#" not in name:
        entry = catalog.get(f"refusal.{name}")
        if entry is not None:
            return [entry]
    return links.find_entries(catalog, name)


def _check_values(form: WireForm, values: Mapping[str, Any]) -> None:
    """Raise `TypeError` unless `values` are the entry's placeholders and fields."""
    required = form.required_values
    legal_names = required + form.optional_values
    mistakes = []
    missing = [name for name in required if name not in values]
    if missing:
        mistakes.append("needs a value for " + ", ".join(f'"{name}"' for name in missing))
    not_given = [name for name in legal_names if name not in values]
    for name in values:
        if name not in legal_names:
            mistakes.append(_describe_unknown_name(name, not_given))
    if mistakes:
        takes = ", ".join(legal_names) or "no values"
        raise TypeError(f"{form.id} {' and '.join(mistakes)}. It takes: {takes}.")


def _describe_unknown_name(name: str, not_given: list[str]) -> str:
    text = f'has no placeholder or field "{name}"'
    for suggestion in nearest(name, not_given):
        text += f' (did you mean "{suggestion}"?)'
    return text
