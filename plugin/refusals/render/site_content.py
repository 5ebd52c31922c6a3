"""Holds a catalog and its report, and answers what every format asks of them."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from refusals.catalog import links, messages
from refusals.catalog.model import Entry, Refusal, Section
from refusals.catalog.operations import entry_operations
from refusals.model.results import Report, Result
from refusals.redaction import RedactedCatalog
from refusals.refused import fill
from refusals.render.example_view import ExampleView, example_view
from refusals.render.markdown.commonmark import heading_words
from refusals.render.verification import VerificationSummary, summarize

# How a page explains each value of `kind` and `retry`.
KIND_MEANINGS = {
    "slip": "the call was wrong",
    "finding": "report it, and do not retry",
    "detour": "this case needs a special procedure",
    "reclassify": "this is a different task",
}
RETRY_MEANINGS = {"never": "never", "after_fix": "after the fix", "later": "later"}
# A topic that every refusal points to would otherwise be mostly a list.
BACKLINKS_SHOWN = 40


class LinkTarget(Struct, frozen=True):
    """What an address such as `topic.editing#guards` leads to. `entry` is None if the catalog has no such entry."""

    address: str
    entry: Entry | None
    section: Section | None = None

    @property
    def title(self) -> str:
        """The text of a link to it."""
        if self.entry is None:
            return self.address
        if self.section is None:
            return self.entry.title
        return f"{self.entry.title}: {heading_words(self.section.title)}"


class Backlinks(Struct, frozen=True):
    """The entries that an entry lists under "Referred to by", and how many more there are."""

    shown: list[LinkTarget]
    left_out: int


class SiteContent:
    """A catalog and its report, indexed for publishing.

    `catalog` may hold only some of the entries.
    """

    def __init__(self, catalog: RedactedCatalog, report: Report | None = None) -> None:
        self.catalog = catalog
        self.report = report
        self._last_views: tuple[Entry, list[ExampleView]] | None = None
        self._results: dict[str, list[Result]] = {}
        if report is not None:
            for result in report.results:
                self._results.setdefault(result.entry, []).append(result)

    def results_of(self, entry: Entry) -> Sequence[Result]:
        """Return the results of the entry's examples."""
        return self._results.get(entry.id, ())

    def example_views(self, entry: Entry) -> list[ExampleView]:
        """Return the entry's examples, each joined to its results."""
        # An entry's Markdown version and its JSON ask one after the other. Keeping all views takes too much memory.
        last = self._last_views
        if last is not None and last[0] is entry:
            return last[1]
        executors = self.catalog.settings.executors
        views = []
        for index in range(len(entry.examples)):
            views.append(example_view(entry, index, self.results_of_example(entry, index), executors))
        self._last_views = (entry, views)
        return views

    def summaries(self, entry: Entry) -> list[VerificationSummary]:
        """Return how each of the entry's examples was verified."""
        examples = enumerate(entry.examples)
        return [summarize(entry, example, self.results_of_example(entry, index)) for index, example in examples]

    def results_of_example(self, entry: Entry, index: int) -> list[Result]:
        """Return an example's results, in the order in which it names its executors."""
        example = entry.examples[index]
        if example.skip:
            return []
        by_executor = {result.executor: result for result in self.results_of(entry) if result.index == index}
        return [by_executor[name] for name in example.executor if name in by_executor]

    def operations(self, entry: Entry) -> tuple[str, ...]:
        """Return the operations that refuse with the entry. A topic has none."""
        return entry_operations(entry)

    def shown_type_uri(self, entry: Entry) -> str | None:
        """Return the type URI to show for an entry. Our default is not shown once real replies have come without it."""
        if not isinstance(entry, Refusal) or self._is_unproven_default(entry, "type"):
            return None
        return entry.type_uri

    def shown_code(self, entry: Entry) -> str | None:
        """Return the code to show for an entry. The default, its name, is treated as the default type URI is."""
        if not isinstance(entry, Refusal) or self._is_unproven_default(entry, "code"):
            return None
        return entry.code

    def _is_unproven_default(self, entry: Refusal, key: str) -> bool:
        passed = [result for result in self.results_of(entry) if result.outcome == "passed"]
        if key in entry.where.keys or not passed:
            return False
        return not any(key in result.checked for result in passed)

    def target(self, address: str) -> LinkTarget:
        """Find the entry and section at an address. A former id gives the current one."""
        entry = self.catalog.get(address)
        if entry is None:
            return LinkTarget(address, None)
        section_id = address.partition("#")[2]
        for section in entry.sections:
            if section.id == section_id:
                return LinkTarget(f"{entry.id}#{section.id}", entry, section)
        return LinkTarget(entry.id, entry)

    def see_also(self, entry: Entry) -> list[LinkTarget]:
        """Return the targets of the entry's `see`."""
        return [self.target(address) for address in entry.see]

    def successor(self, entry: Entry) -> LinkTarget | None:
        """Return what takes the place of a retired entry, if it names anything."""
        if entry.retired and entry.retired.use:
            return self.target(entry.retired.use)
        return None

    def backlinks(self, entry: Entry) -> Backlinks:
        """Return the referrers that the entry's `see` does not already name."""
        named = {target.entry.id for target in self.see_also(entry) if target.entry}
        referrers = self._referrers.get(entry.id, {})
        others = [LinkTarget(id, other) for id, other in referrers.items() if id not in named]
        shown = others[:BACKLINKS_SHOWN]
        return Backlinks(shown, left_out=len(others) - len(shown))

    def prepare_for_fork(self) -> None:
        """Look at all entries now, or each forked process would do it, and so copy the memory that holds them."""
        _ = self._referrers

    @cached_property
    def _referrers(self) -> dict[str, dict[str, Entry]]:
        """Each entry's id, with the entries that refer to it by their own ids."""
        referrers: dict[str, dict[str, Entry]] = {}
        for entry in self.catalog.entries.values():
            for _, address in links.outgoing(entry):
                target = self.catalog.get(address)
                if target is not None and target is not entry:
                    referrers.setdefault(target.id, {})[entry.id] = entry
        return referrers


def unescape_braces(template: str | None) -> str:
    """Turn `{{x}}` into `{x}` in a message, `landed` or a step of a procedure, and keep its {placeholders}."""
    if not template:
        return ""
    unfilled = {name: "{" + name + "}" for name in messages.placeholders(template)}
    return fill(template, unfilled)


def landed_sentence(refusal: Refusal) -> str:
    """Return the text under "What landed", which is empty if the refusal does not say."""
    if refusal.nothing_landed:
        return "Nothing was applied."
    return unescape_braces(refusal.landed)
