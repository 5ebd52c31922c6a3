"""Finds the entries and sections that someone's word means, or else those that are spelled most like it."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from refusals.catalog import links
from refusals.catalog.model import CatalogModel, Entry, Refusal, Section
from refusals.catalog.paths import type_fragment

# After a topic's id and a #, this asks for all of it, however long.
WHOLE = "*"
MOST_SUGGESTIONS = 2

_MOST_CHARACTERS_COMPARED = 500
_MOST_CLOSE_SPELLINGS = 6
# A further suggestion may be this much less similar than the best one.
_SIMILARITY_MARGIN = 0.1

# What may follow the path of an entry's page.
_PAGE_ENDING = r"(?:\.(?:md|txt|json)|/|/index\.(?:md|html))"
_ENDING_OF_URL = re.compile(rf"{_PAGE_ENDING}$")
_PAGE_PATH = re.compile(
    r"(?P<family>refusal|topic)/(?P<name>[^/#]+?)"
    rf"(?:{_PAGE_ENDING}|/(?P<section_file>[^/#]+)\.md)?"
    r"(?:#(?P<fragment>.*))?"
)
_URL_WITH_QUERY = re.compile(r"^(?P<before_query>[^#?]*)\?[^#]*")
_FAMILY_PREFIX = re.compile(r"^(refusal|topic)s?[./]", re.IGNORECASE)
_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]")


class Hit(NamedTuple):
    """An entry, or one section of it, that answers a request."""

    entry: Entry
    section: Section | None = None
    # Whether a long topic is wanted in full, and not as an outline.
    whole: bool = False
    # The name in the request, if that is no longer the entry's name.
    former_name: str | None = None

    @property
    def address(self) -> str:
        """The entry's id, followed by `#section` if there is one."""
        if self.section is None:
            return self.entry.id
        return f"{self.entry.id}#{self.section.id}"


class _ParsedWord(NamedTuple):
    name: str
    section_id: str


def find(catalog: CatalogModel, roots: Sequence[str], word: str) -> list[Hit]:
    """Return what `word` names. It is an id, name, code, alias, type URI or page's URL, with an optional #section.

    `roots` are the URLs under which the catalog's pages are served. Letter case counts only if something matches as
    it is written.
    """
    hits = _find(catalog, roots, word, links.find_entries)
    return hits or _find(catalog, roots, word, _find_entries_in_any_case)


def _find(
    catalog: CatalogModel, roots: Sequence[str], word: str, find_entries: Callable[[CatalogModel, str], list[Entry]]
) -> list[Hit]:
    # A code or a type URI may itself hold a #, so the whole word is tried first.
    wanted = _ParsedWord(word, section_id="")
    entries = find_entries(catalog, word)
    if not entries:
        wanted = _parse(roots, word)
        entries = _find_by_type_url(catalog, wanted) or find_entries(catalog, wanted.name)
    whole = wanted.section_id == WHOLE
    hits = []
    for entry in entries:
        section = _find_section(entry, wanted.section_id)
        # An address from a browser may end in one of the page's own anchors, such as #fix.
        is_page_anchor = _is_url(word) and not entry.sections
        if section or whole or not wanted.section_id or is_page_anchor:
            hits.append(Hit(entry, section, whole, _former_name(entry, wanted.name)))
    return hits


def _find_entries_in_any_case(catalog: CatalogModel, word: str) -> list[Entry]:
    """The letter case of a URI is part of what it names, so it is never ignored."""
    if _is_url(word):
        return []
    wanted = word.casefold()
    found = []
    for entry in catalog.entries.values():
        names = (*links.ids_of(entry), *links.names_of(entry))
        if any(name and name.casefold() == wanted for name in names):
            found.append(entry)
    return found


def _is_url(word: str) -> bool:
    return "://" in word


def _parse(roots: Sequence[str], word: str) -> _ParsedWord:
    if _is_url(word):
        word = _URL_WITH_QUERY.sub(r"\g<before_query>", word)
    for root in (*roots, ""):
        if not word.startswith(root):
            continue
        page = _PAGE_PATH.fullmatch(unquote(word.removeprefix(root)).lstrip("/"))
        if page:
            section_id = page["section_file"] or page["fragment"] or ""
            return _ParsedWord(f"{page['family']}.{page['name']}", section_id)
    name, _, section_id = word.partition("#")
    return _ParsedWord(name, section_id)


def _find_by_type_url(catalog: CatalogModel, wanted: _ParsedWord) -> list[Entry]:
    """Find the entries at any URL of an explicit `type`'s page. If types share the page, the fragment picks one."""
    if not _is_url(wanted.name):
        return []
    page = _ENDING_OF_URL.sub("", wanted.name)
    by_fragment: dict[str, list[Entry]] = {}
    for refusal in catalog.refusals:
        uri = refusal.type_uri or ""
        if uri.partition("#")[0].removesuffix("/") == page:
            by_fragment.setdefault(type_fragment(uri), []).append(refusal)
    # Any other fragment is an anchor of the page whose type has none.
    for fragment in (unquote(wanted.section_id), ""):
        if fragment in by_fragment:
            return by_fragment[fragment]
    if wanted.section_id:
        return []
    return list(chain.from_iterable(by_fragment.values()))


def _find_section(entry: Entry, section_id: str) -> Section | None:
    # No two sections of a topic differ only in letter case.
    for section in entry.sections:
        if section.id.lower() == section_id.lower():
            return section
    return None


def _former_name(entry: Entry, name_or_id: str) -> str | None:
    name = name_or_id.lower().removeprefix(f"{entry.family}.")
    for alias in entry.aliases:
        if alias.lower() == name:
            return alias
    return None


def nearest(catalog: CatalogModel, roots: Sequence[str], word: str, cutoff: float) -> list[str]:
    """Return the one or two addresses that are spelled most like `word`, and at least as similar as `cutoff`.

    If `word` names a topic and only its section is wrong, they are sections of that topic, however different.
    """
    wanted = _parse(roots, word[:_MOST_CHARACTERS_COMPARED])
    entries = links.find_entries(catalog, wanted.name)
    if not entries:
        return _closest(_bare_name(wanted.name), _entry_spellings(catalog), cutoff)
    sections = _section_spellings(entries)
    if sections:
        return _closest(wanted.section_id, sections, cutoff=0)
    return [entry.id for entry in entries[:MOST_SUGGESTIONS]]


def nearest_operations(operations: Iterable[str], word: str, cutoff: float) -> list[str]:
    """Do as `nearest` for operations. An example's path may have another id in it than the one that is asked for."""
    spellings = {_normalized(operation): operation for operation in operations}
    return _closest(word[:_MOST_CHARACTERS_COMPARED], spellings, cutoff)


def _bare_name(name: str) -> str:
    if _is_url(name):
        name = name.rstrip("/").rpartition("/")[2]
    return _FAMILY_PREFIX.sub("", name)


def _entry_spellings(catalog: CatalogModel) -> dict[str, str]:
    """Map each name, alias and code to the id of the first entry that has it."""
    ids: dict[str, str] = {}
    for entry in catalog.entries.values():
        names = [entry.name, *entry.aliases]
        if isinstance(entry, Refusal) and entry.code:
            names.append(entry.code)
        for name in names:
            ids.setdefault(_normalized(name), entry.id)
    return ids


def _section_spellings(entries: Sequence[Entry]) -> dict[str, str]:
    addresses = {}
    for entry in entries:
        for section in entry.sections:
            addresses[_normalized(section.id)] = Hit(entry, section).address
    return addresses


def _closest(word: str, addresses_by_spelling: dict[str, str], cutoff: float) -> list[str]:
    # A request that finds its entry does not wait for this import.
    from difflib import SequenceMatcher, get_close_matches

    wanted = _normalized(word)
    spellings = get_close_matches(wanted, addresses_by_spelling, _MOST_CLOSE_SPELLINGS, cutoff)
    scores = [SequenceMatcher(None, spelling, wanted).ratio() for spelling in spellings]
    addresses = []
    for spelling, score in zip(spellings, scores, strict=True):
        address = addresses_by_spelling[spelling]
        if score >= scores[0] - _SIMILARITY_MARGIN and address not in addresses:
            addresses.append(address)
    return addresses[:MOST_SUGGESTIONS]


def _normalized(text: str) -> str:
    return _NOT_LETTER_OR_DIGIT.sub("", text.lower())
