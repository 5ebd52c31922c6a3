"""The catalog as a running tool holds it."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from refusals.catalog import links, model
from refusals.diagnostics import choose
from refusals.refused import Refused
from refusals.runtime.wording import refusal_from

if TYPE_CHECKING:
    from refusals.guide.answers import Guide
    from refusals.guide.source import FolderSource


class Catalog:
    """A tool's words. `refusals.load` makes one; it never changes, and threads may share it."""

    def __init__(self, catalog: model.CatalogModel) -> None:
        self._catalog = catalog

    def refuse(self, name: str, /, **values: Any) -> Refused:
        """The refusal with this name, to raise. `values` are exactly its placeholders and fields."""
        return refusal_from(self._refusal(name), values)

    def guide(self, ids: Iterable[str] | str = (), *, ask: str | None = None) -> str:
        """The text of these entries, the best sections for `ask`, or with neither a list of what there is.

        Raises `Refused`, naming the nearest ids, if nothing at all is found.
        """
        return self._guide.answer([ids] if isinstance(ids, str) else list(ids), ask).or_refuse()

    def install(self, app: Any, *, guide_path: str | None = "/guide") -> None:
        """Makes an MCP server or a Starlette or FastAPI app send a raised `Refused` as it is, and adds `guide`.

        `guide_path` is a web app's guide route; None adds no route.
        """
        packages = {kind.__module__.partition(".")[0] for kind in type(app).__mro__}
        if "starlette" in packages and hasattr(app, "add_exception_handler"):
            from refusals.runtime import web

            web.install(app, self._guide, self._shelf, guide_path)
        elif "mcp" in packages and (hasattr(app, "add_tool") or hasattr(app, "add_request_handler")):
            from refusals.runtime import mcp_server

            mcp_server.install(app, self._guide)
        else:
            raise TypeError(
                f"install takes the mcp package's MCPServer or Server, or a Starlette or FastAPI app, not "
                f"{type(app).__name__}. Elsewhere, catch refusals.Refused and send its .problem() or .text()."
            )

    # A tool that only refuses never imports what the guide needs.
    @cached_property
    def _shelf(self) -> "FolderSource":
        from refusals.guide.source import FolderSource

        return FolderSource(self._catalog)

    @cached_property
    def _guide(self) -> "Guide":
        from refusals.guide.answers import Guide

        return Guide(self._shelf)

    def _refusal(self, name: str) -> model.Refusal:
        named = self._catalog.get(f"refusal.{name}") if "#" not in name else None
        found = [named] if named else links.find_entries(self._catalog, name)
        refusals = [entry for entry in found if isinstance(entry, model.Refusal)]
        current = [entry for entry in refusals if not entry.retired]
        if len(current) == 1:
            return current[0]
        if current:
            raise LookupError(f'several refusals have the code "{name}": name one of {_names(current)}.')
        if refusals and (retired := refusals[0].retired):
            instead = f"raise {retired.use}" if retired.use else "remove `retired` from its entry"
            raise LookupError(f"{refusals[0].id} is retired, so the tool may no longer raise it: {instead}.")
        legal = [entry.name for entry in self._catalog.refusals if not entry.retired]
        raise LookupError(f'the catalog has no refusal "{name}": {choose(name, legal, "refusals")}')


def _names(entries: list[model.Refusal]) -> str:
    return ", ".join(entry.name for entry in entries)
