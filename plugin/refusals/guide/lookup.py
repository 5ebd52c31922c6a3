"""From what someone types to the entries and sections that it means, or else to the nearest ones."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from refusals.catalog import links
from refusals.catalog.model import CatalogModel, Entry, Refusal, Section

# After a topic's id, this asks for all of it, however long.
WHOLE = "*"

_ENDING = r"(?:\.(?:md|txt|json)|/|/index\.(?:md|html))"
_PAGE = re.compile(rf"(refusal|topic)/([^/#]+?)(?:{_ENDING}|/([^/#]+)\.md)?(?:#(.*))?")


class Hit(NamedTuple):
    """`former` is the name that it was asked for by, if that is no longer its name."""

    entry: Entry
    section: Section | None = None
    whole: bool = False
    former: str | None = None

    @property
    def address(self) -> str:
        return f"{self.entry.id}#{self.section.id}" if self.section else self.entry.id


def find(catalog: CatalogModel, roots: Sequence[str], word: str) -> list[Hit]:
    """`word` is an id, name, code, alias, type URI or page's URL, with an optional #section."""
    # A code or a type URI may itself hold a #.
    name, part = word, ""
    if not (entries := links.find_entries(catalog, word)):
        name, part = _split(roots, word)
        entries = links.find_entries(catalog, name) or _by_type(catalog, name)
    hits = []
    for entry in entries:
        section = next((section for section in entry.sections if section.id == part), None)
        # An address from a browser may end in one of the page's own anchors, such as #fix.
        if section or part in ("", WHOLE) or ("://" in word and not entry.sections):
            old = name.removeprefix(f"{entry.family}.")
            hits.append(Hit(entry, section, part == WHOLE, old if old in entry.aliases else None))
    return hits


def _by_type(catalog: CatalogModel, url: str) -> list[Entry]:
    """An explicit `type` has a copy of the page and its twins."""
    return links.find_entries(catalog, re.sub(rf"{_ENDING}$", "", url)) if "://" in url else []


def _split(roots: Sequence[str], word: str) -> tuple[str, str]:
    if "://" in word:
        word = re.sub(r"^([^#?]*)\?[^#]*", r"\1", word)
    for root in (*roots, ""):
        if word.startswith(root) and (page := _PAGE.fullmatch(unquote(word[len(root) :]).lstrip("/"))):
            return f"{page[1]}.{page[2]}", page[3] or page[4] or ""
    name, _, part = word.partition("#")
    return name, part


def nearest(catalog: CatalogModel, roots: Sequence[str], word: str, cutoff: float) -> list[str]:
    """The one or two addresses that are spelt most like `word`. A known topic's are among its sections."""
    from difflib import SequenceMatcher, get_close_matches

    name, part = _split(roots, word[:500])
    if entries := links.find_entries(catalog, name):
        spellings = {_bare(s.id): f"{entry.id}#{s.id}" for entry in entries for s in entry.sections}
        wanted, cutoff = _bare(part), 0
        if not spellings:
            return [entry.id for entry in entries[:2]]
    else:
        spellings = {_bare(text): entry.id for entry in reversed(catalog.entries.values()) for text in _names(entry)}
        last = name.rstrip("/").rpartition("/")[2] if "://" in name else name
        wanted = _bare(re.sub(r"^(refusal|topic)s?[./]", "", last, flags=re.IGNORECASE))
    matches = get_close_matches(wanted, spellings, 6, cutoff)
    scores = [SequenceMatcher(None, match, wanted).ratio() for match in matches]
    close = (spellings[match] for match, score in zip(matches, scores, strict=True) if score >= scores[0] - 0.1)
    return list(dict.fromkeys(close))[:2]


def _names(entry: Entry) -> Iterator[str]:
    yield from (entry.name, *entry.aliases)
    if isinstance(entry, Refusal) and entry.code:
        yield entry.code


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
