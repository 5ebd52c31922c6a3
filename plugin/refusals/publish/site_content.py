"""A catalog and its report, indexed for publishing."""

from functools import cached_property

from msgspec import Struct

from refusals.catalog import links, messages
from refusals.catalog.model import CatalogModel, Entry, Refusal, Section
from refusals.publish.commonmark import heading_words
from refusals.publish.example_view import ExampleView, case
from refusals.results import Report, Result

KINDS = {
    "slip": "the call was wrong",
    "finding": "report it, and do not retry",
    "detour": "this case needs a special procedure",
    "reclassify": "this is a different task",
}
RETRIES = {"never": "never", "after_fix": "after the fix", "later": "later"}
# A topic that every refusal points to would otherwise be mostly a list.
BACKLINKS_SHOWN = 40


class LinkTarget(Struct, frozen=True):
    """What an address leads to. `entry` is None if the catalog lacks it."""

    address: str
    entry: Entry | None
    section: Section | None = None

    @property
    def title(self) -> str:
        if self.entry is None:
            return self.address
        return f"{self.entry.title}: {heading_words(self.section.title)}" if self.section else self.entry.title


class SiteContent:
    """`catalog` must have been through `redaction.for_display`. It may be a part of the whole."""

    def __init__(self, catalog: CatalogModel, report: Report | None = None) -> None:
        self.catalog = catalog
        self._last: tuple[Entry, list[ExampleView]] | None = None
        self._results: dict[str, list[Result]] = {}
        for result in report.results if report else ():
            self._results.setdefault(result.entry, []).append(result)

    def cases(self, entry: Entry) -> list[ExampleView]:
        # An entry's twin and its JSON are written one after the other.
        if (last := self._last) and last[0] is entry:
            return last[1]
        results, executors = self._results.get(entry.id, ()), self.catalog.settings.executors
        cases = [case(entry, index, results, executors) for index in range(len(entry.examples))]
        self._last = entry, cases
        return cases

    def target(self, address: str) -> LinkTarget:
        if (entry := self.catalog.get(address)) is None:
            return LinkTarget(address, None)
        wanted = address.partition("#")[2]
        section = next((section for section in entry.sections if section.id == wanted), None)
        return LinkTarget(f"{entry.id}#{section.id}" if section else entry.id, entry, section)

    def referrers(self, entry: Entry) -> list[Entry]:
        """The entries that refer to this one."""
        return list(self._referrers.get(entry.id, {}).values())

    def backlinks(self, entry: Entry) -> tuple[list[LinkTarget], int]:
        """The referrers that `see` does not already name, and how many more there are."""
        named = {self.target(address).address.partition("#")[0] for address in entry.see}
        others = [LinkTarget(other.id, other) for other in self.referrers(entry) if other.id not in named]
        return others[:BACKLINKS_SHOWN], max(0, len(others) - BACKLINKS_SHOWN)

    @cached_property
    def _referrers(self) -> dict[str, dict[str, Entry]]:
        found: dict[str, dict[str, Entry]] = {}
        for entry in self.catalog.entries.values():
            for _, address in links.outgoing(entry):
                if (target := self.catalog.get(address)) and target is not entry:
                    found.setdefault(target.id, {})[entry.id] = entry
        return found


def wording(template: str | None) -> str:
    """A message, `landed` or a step of a procedure as the tool says it, with {placeholders}."""
    return (
        messages.fill(template, {name: f"{{{name}}}" for name in messages.placeholders(template)}) if template else ""
    )


def landed(refusal: Refusal) -> str:
    return "Nothing was applied." if refusal.nothing_landed else wording(refusal.landed)
