"""Lists the pages of a catalog and their paths, before any page is rendered."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape

from msgspec import Struct

from refusals.catalog.model import CatalogModel, Entry, Refusal, Topic
from refusals.catalog.paths import page_path, shared_type_pages, type_path
from refusals.render import wordings
from refusals.render.markdown.commonmark import one_line, plain_text
from refusals.render.proof import ABOUT_TITLE
from refusals.render.site_content import unescape_braces
from refusals.render.verification import ABOUT_PATH

# Each family of entries, with the title of its index.
FAMILIES = {"refusal": "Refusals", "topic": "Topics"}
# The filter searches the rows of all pages, not only the one that it is on.
ROWS_PER_PAGE = 100

_WORD_SEPARATOR = re.compile("[-_]")
_NUMBER = re.compile("([0-9]+)")
_SHORT_CODE = re.compile(r"(?=.*[0-9]).{1,12}")
_NaturalOrder = tuple[list[str | int], str]


class EntryPage(Struct, frozen=True):
    """The page of an entry, at the entry's own path or at that of its explicit `type`."""

    path: str
    entry: Entry

    @property
    def is_copy(self) -> bool:
        """Whether this is the entry's second page, at the path of its `type`."""
        return self.path != page_path(self.entry)

    @property
    def title(self) -> str:
        """The entry's title, on one line."""
        return one_line(self.entry.title)

    @property
    def title_with_code(self) -> str:
        """The title for `<title>`. It starts with the code, unless it has the code already."""
        if not isinstance(self.entry, Refusal) or not self.entry.code:
            return self.title
        code = one_line(self.entry.code)
        if _has_word(self.title, code):
            return self.title
        return f"{code}: {self.title}"

    @property
    def nav_title(self) -> str:
        """The title for a sidebar. It has the code only if that is as short as `E0382`, and so never breaks."""
        if isinstance(self.entry, Refusal) and _SHORT_CODE.fullmatch(self.entry.code or ""):
            return self.title_with_code
        return self.title

    @property
    def description(self) -> str:
        """The text for the page's `<meta name="description">`."""
        return summary_line(self.entry)

    @property
    def source(self) -> str:
        """The path of the file that the host builds the page from, unless `Renderer.nested` is set."""
        return f"{self.path}.md"

    @property
    def markdown_path(self) -> str:
        """The path at which the page's Markdown version is published."""
        return f"{self.path}.md"


class IndexPage(Struct, frozen=True):
    """One page of the list of all refusals, or of all topics."""

    family: str
    # This is page `number` of `count`.
    number: int
    count: int
    # How many entries all the pages have together.
    total: int
    entries: Sequence[Entry]
    description: str

    @property
    def path(self) -> str:
        """The page's folder, relative to the catalog's root."""
        return index_path(self.family, self.number)

    @property
    def title(self) -> str:
        """The title. A sidebar may show it inside the family's section, so the two differ."""
        if self.number > 1:
            return f"{FAMILIES[self.family]}, page {self.number}"
        return f"All {FAMILIES[self.family].lower()}"

    @property
    def source(self) -> str:
        """The path of the file that the host builds the page from, unless `Renderer.nested` is set."""
        return f"{self.path}/index.md"

    @property
    def markdown_path(self) -> str:
        """The path at which the page's Markdown version is published."""
        return f"{self.path}/index.md"


class AboutPage(Struct, frozen=True):
    """The page that says how examples are checked."""

    family: str = "refusal"
    path: str = ABOUT_PATH
    title: str = ABOUT_TITLE
    description: str = "What was run against the real tool, and what that shows."
    source: str = f"{ABOUT_PATH}.md"
    markdown_path: str = f"{ABOUT_PATH}.md"


Page = EntryPage | IndexPage | AboutPage


class Group(Struct, frozen=True):
    """The entries of one folder, as the top of an index lists them."""

    folder: str
    size: int
    # Its heading is the one with this number, counted from 1, on the index's page with this number.
    page_number: int
    heading_number: int


def _has_word(text: str, word: str) -> bool:
    """Tell whether the text has the word, in any letter case, and not only as part of a longer one."""
    text = text.casefold()
    word = word.casefold()
    # The first test saves compiling a regex for nearly every entry.
    return word in text and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) is not None


def pages(catalog: CatalogModel) -> Iterator[Page]:
    """Yield every page: for each family, its index and then its entries. The page about examples is last."""
    shared_paths = shared_type_pages(catalog.refusals, catalog.settings.base_url)
    for family in FAMILIES:
        yield from _index_pages_of(catalog, family)
        for entry in grouped_entries(catalog, family):
            yield EntryPage(page_path(entry), entry)
            copy_path = type_path(entry, catalog.settings.base_url)
            # A `type` that ends in .html gets a redirect instead, and a path that types share gets a list.
            if copy_path and not copy_path.endswith(".html") and copy_path not in shared_paths:
                yield EntryPage(copy_path, entry)
    yield AboutPage()


def index_pages(catalog: CatalogModel) -> Iterator[IndexPage]:
    """Yield the pages of the indexes only."""
    for family in FAMILIES:
        yield from _index_pages_of(catalog, family)


def _index_pages_of(catalog: CatalogModel, family: str) -> Iterator[IndexPage]:
    entries = grouped_entries(catalog, family)
    description = one_line(_index_description(family, catalog.settings.title))
    # A family with no entries still has one page.
    starts = range(0, max(len(entries), 1), ROWS_PER_PAGE)
    for number, start in enumerate(starts, 1):
        yield IndexPage(
            family=family,
            number=number,
            count=len(starts),
            total=len(entries),
            entries=entries[start : start + ROWS_PER_PAGE],
            description=description,
        )


def _index_description(family: str, tool: str) -> str:
    if family == "refusal":
        return f"Each way in which {tool} says no, with its fix."
    return f"The background to the refusals of {tool}."


def index_path(family: str, number: int) -> str:
    """Return the folder of one page of an index."""
    if number == 1:
        return family
    # No entry's name starts with a dash, so this path is free.
    return f"{family}/-/{number}"


def grouped_entries(catalog: CatalogModel, family: str) -> list[Entry]:
    """Return a family's entries by folder, and within a folder by `sort_name`. Numbers sort as numbers."""
    entries = [entry for entry in catalog.entries.values() if entry.family == family]
    return sorted(entries, key=lambda entry: (_natural_order(entry.group), sort_key(entry)))


def sort_key(entry: Entry) -> _NaturalOrder:
    """Return the key that sorts entries by `sort_name`."""
    return _natural_order(sort_name(entry))


def sort_name(entry: Entry) -> str:
    """Return what an entry is sorted by: its code if that has a number, and otherwise its name."""
    if isinstance(entry, Refusal) and entry.code and _NUMBER.search(entry.code):
        return entry.code
    return entry.name


def _natural_order(text: str) -> _NaturalOrder:
    """Return a sort key by which E9 comes before E10. The text itself keeps 01 and 1 apart."""
    # `split` puts each number at an odd position, so a number is only ever compared with a number.
    parts = _NUMBER.split(text)
    parts[1::2] = map(int, parts[1::2])
    return parts, text


def groups(entries: Sequence[Entry]) -> list[Group]:
    """Return the groups of a family's sorted entries, each with the place in the index where it starts."""
    sizes = Counter(entry.group for entry in entries)
    found: dict[str, Group] = {}
    for page_number, start in enumerate(range(0, len(entries), ROWS_PER_PAGE), 1):
        folders = dict.fromkeys(entry.group for entry in entries[start : start + ROWS_PER_PAGE])
        for heading_number, folder in enumerate(folders, 1):
            # Entries that are in no folder have no heading.
            if folder and folder not in found:
                found[folder] = Group(folder, sizes[folder], page_number, heading_number)
    return list(found.values())


def stated_kind(entry: Entry) -> str:
    """Return a refusal's `kind` if its author wrote one. The default would read as the author's statement."""
    if isinstance(entry, Refusal) and "kind" in entry.where.keys:
        return entry.kind
    return ""


def group_title(group: str) -> str:
    """Turn a folder such as `special-cases/travel` into the heading "Special cases / travel"."""
    words = _WORD_SEPARATOR.sub(" ", group).replace("/", " / ")
    return words[:1].upper() + words[1:]


def is_in_sitemap(page: Page) -> bool:
    """Tell whether search engines should list a page."""
    return isinstance(page, IndexPage) or (isinstance(page, EntryPage) and not page.is_copy)


def front_matter(page: Page) -> dict[str, object]:
    """Return the settings that the host's theme and plugins read from the top of a page."""
    title = page.title_with_code if isinstance(page, EntryPage) else page.title
    meta: dict[str, object] = {
        # Themes write these two out unescaped.
        "title": escape(title),
        "description": escape(page.description),
        "render_macros": False,
    }
    if not isinstance(page, EntryPage) or not page.entry.sections:
        meta["hide"] = ["toc"]
    if not isinstance(page, EntryPage) or page.is_copy:
        meta["search"] = {"exclude": True}
    return meta


def summary_line(entry: Entry, limit: int = 200) -> str:
    """Return the line that describes an entry in a list: what the tool says, or a topic's summary."""
    text = one_line(_summary_text(entry))
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…"


def _summary_text(entry: Entry) -> str:
    if isinstance(entry, Topic):
        return plain_text(entry.summary or "")
    assert isinstance(entry, Refusal)
    texts = [_wording_text(wording) for wording in wordings.headline(entry).wordings]
    # A reply with no words may still have headers that say what is wrong.
    if not texts:
        texts = [unescape_braces(line) for line in wordings.header_lines(entry)]
    return " · ".join(texts)


def _wording_text(wording: wordings.Wording) -> str:
    if wording.message:
        return unescape_braces(wording.message)
    return f"… {' … '.join(wording.contains)} …"
