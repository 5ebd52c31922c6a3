"""The pages of a catalog and their places, before any is rendered."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry, Refusal, Topic
from refusals.catalog.paths import page_path, type_path
from refusals.publish.commonmark import one_line
from refusals.publish.site_content import wording

FAMILIES = {"refusal": "Refusals", "topic": "Topics"}
# An index page holds this many rows. The filter searches all of them.
ROWS = 100

_MARKUP = re.compile(r"!?\[([^\]\n]*)\]\([^)\n]*\)|`+([^`\n]+)`+|\*\*|\{:? *#[^}\n]*\}|^ *(?:#+|!!!|===|```)\S* ", re.M)


class EntryPage(Struct, frozen=True):
    """An entry at its own path, or at that of its explicit `type`."""

    path: str
    entry: Entry

    @property
    def is_copy(self) -> bool:
        return self.path != page_path(self.entry)

    @property
    def title(self) -> str:
        return one_line(self.entry.title)

    @property
    def description(self) -> str:
        return gist(self.entry)

    @property
    def source(self) -> str:
        return f"{self.path}.md"

    @property
    def twin(self) -> str:
        return f"{self.path}.md"


class IndexPage(Struct, frozen=True):
    """Page `number` of the `count` that list a family."""

    family: str
    number: int
    count: int
    total: int
    entries: Sequence[Entry]
    description: str

    @property
    def path(self) -> str:
        return index_path(self.family, self.number)

    @property
    def title(self) -> str:
        return FAMILIES[self.family] + (f", page {self.number}" if self.number > 1 else "")

    @property
    def source(self) -> str:
        return f"{self.path}/index.md"

    @property
    def twin(self) -> str:
        return f"{self.path}/index.md"


Page = EntryPage | IndexPage


def front_matter(page: Page) -> dict[str, object]:
    """Themes write the title and description out unescaped."""
    meta: dict[str, object] = {"title": escape(page.title), "description": escape(page.description)}
    meta["render_macros"] = False
    if not (isinstance(page, EntryPage) and page.entry.sections):
        meta["hide"] = ["toc"]
    if not isinstance(page, EntryPage) or page.is_copy:
        meta["search"] = {"exclude": True}
    return meta


def index_path(family: str, number: int) -> str:
    """No entry's name starts with a dash."""
    return family if number == 1 else f"{family}/-/{number}"


def gist(entry: Entry, limit: int = 200) -> str:
    """The line that stands for an entry in a list: what the tool says, or a topic's summary."""
    text = ""
    if isinstance(entry, Refusal):
        text = wording(entry.message) or (f"… {' … '.join(entry.contains)} …" if entry.contains else "")
    elif isinstance(entry, Topic):
        text = plain(entry.summary or "")
    text = one_line(text)
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def plain(markdown: str) -> str:
    """Markdown's words, near enough for a list or a search index."""
    return _MARKUP.sub(lambda found: found[1] or found[2] or "", markdown)


def in_order(catalog: CatalogModel, family: str) -> list[Entry]:
    """By folder, and within one by name."""
    entries = (entry for entry in catalog.entries.values() if entry.family == family)
    return sorted(entries, key=lambda entry: entry.group)


def pages(catalog: CatalogModel) -> Iterator[Page]:
    settings = catalog.settings
    for family in FAMILIES:
        entries = in_order(catalog, family)
        starts = range(0, len(entries) or 1, ROWS)
        about = f"Each way in which {settings.title} says no, with its fix."
        about = one_line(about if family == "refusal" else f"The background to the refusals of {settings.title}.")
        for number, start in enumerate(starts, 1):
            yield IndexPage(family, number, len(starts), len(entries), entries[start : start + ROWS], about)
        for entry in entries:
            yield EntryPage(page_path(entry), entry)
            if (path := type_path(entry, settings.base_url)) and not path.endswith(".html"):
                yield EntryPage(path, entry)


def group_title(group: str) -> str:
    """`special-cases/travel` as "Special cases / travel"."""
    words = re.sub("[-_]", " ", group).replace("/", " / ")
    return words[:1].upper() + words[1:]
