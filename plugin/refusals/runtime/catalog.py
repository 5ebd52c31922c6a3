"""The catalog as a running tool holds it."""

from typing import Any

from refusals.catalog import links, model
from refusals.diagnostics import choose
from refusals.refused import Refused
from refusals.runtime.wording import refusal_from


class Catalog:
    """A tool's words. `refusals.load` makes one; it never changes, and threads may share it."""

    def __init__(self, catalog: model.Catalog) -> None:
        self._catalog = catalog

    def refuse(self, name: str, /, **values: Any) -> Refused:
        """The refusal with this name, to raise. `values` are exactly its placeholders and fields."""
        return refusal_from(self._refusal(name), values)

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
