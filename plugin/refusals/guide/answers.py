"""Answers a request for more: entries by name, the best sections for a question, or a list of what there is."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from refusals.catalog import prose
from refusals.catalog.model import Entry, Refusal
from refusals.diagnostics import visible
from refusals.guide import lookup
from refusals.guide.lookup import Hit
from refusals.guide.source import GuideSource
from refusals.refused import Advice, advised, inline

if TYPE_CHECKING:
    from refusals.guide.search import Index

# A topic of more characters than this answers with its outline.
LONG_TOPIC = 4000
MOST_LISTED = 100
MOST_ANSWERS = 3
# An answer to a question leaves out what scores under this share of the best.
_GOOD_ENOUGH = 0.6
_BETWEEN = "\n\n---\n\n"


class Miss(NamedTuple):
    """A name, or with `asked` a question, that nothing answers to."""

    wanted: str
    nearest: list[str]
    asked: bool = False

    @property
    def message(self) -> str:
        lacks = "nothing with the words of" if self.asked else "no entry or section"
        return f'the guide has {lacks} "{inline(self.wanted)}"'

    @property
    def fix(self) -> str:
        if not self.nearest:
            return "the catalog has no entries yet."
        return f"try the nearest, {' or '.join(self.nearest)}. Ask with no id to list what there is."

    @property
    def sentences(self) -> str:
        return f"T{self.message[1:]}. {self.fix[0].upper()}{self.fix[1:]}"


class Answer(NamedTuple):
    """`text` is what was found, and is empty if nothing was."""

    text: str
    hits: Sequence[Hit] = ()
    misses: Sequence[Miss] = ()

    def or_refuse(self) -> str:
        """The text, followed by word of each miss. Raises `Refused` if there are only misses."""
        missed = [miss.sentences for miss in self.misses]
        if self.text:
            return _BETWEEN.join([self.text.rstrip("\n"), *missed]) + "\n"
        nearest = list(dict.fromkeys(address for miss in self.misses for address in miss.nearest))
        advice = Advice(title="Not in the guide", status=404)
        raise advised("unknown_entry", " ".join(missed), {"nearest": nearest}, advice)


class Guide:
    def __init__(self, shelf: GuideSource) -> None:
        self.shelf = shelf
        self.catalog = shelf.catalog

    def find(self, word: str) -> list[Hit]:
        return lookup.find(self.catalog, self.shelf.roots, word.strip())

    def answer(self, words: Sequence[object], question: str | None = None) -> Answer:
        """With both, the question is put to those entries only."""
        hits: dict[str, Hit] = {}
        misses: list[Miss] = []
        listed: dict[str, Entry] = {}
        for word in dict.fromkeys(filter(None, (str(word).strip() for word in words))):
            if found := self.find(word):
                hits |= {hit.address: hit for hit in found if hit.address not in hits}
            elif matching := self._starting(word):
                listed |= matching
            else:
                misses.append(Miss(word, self._nearest(word)))
        if question and question.strip():
            if misses and not hits and not listed:
                return Answer("", (), misses)
            best = self._best(question, [*hits, *listed])
            if not best:
                misses.append(Miss(question, self._nearest(question), asked=True))
            hits, listed = {hit.address: hit for hit in best}, {}
        elif not (hits or listed or misses):
            return Answer(self._contents())
        texts = [self.text(hit).rstrip("\n") for hit in hits.values()]
        texts += ["\n".join(map(_line, listed.values()))] if listed else []
        return Answer(_BETWEEN.join(texts) + "\n" if texts else "", list(hits.values()), misses)

    def text(self, hit: Hit) -> str:
        page = self.shelf.page(hit.entry, hit.section)
        if len(page) > LONG_TOPIC and len(hit.entry.sections) > 1 and not (hit.section or hit.whole):
            page = _outline(hit.entry, page)
        return f"`{hit.former}` has been renamed, and is now `{hit.entry.id}`.\n\n{page}" if hit.former else page

    @cached_property
    def _index(self) -> "Index":
        from refusals.guide.search import Index

        return Index(self.shelf.passages())

    def _starting(self, word: str) -> dict[str, Entry]:
        entries = self.catalog.entries.items() if word.endswith("*") else ()
        return {id: entry for id, entry in entries if id.startswith(word[:-1]) or entry.name.startswith(word[:-1])}

    def _best(self, question: str, within: Sequence[str]) -> list[Hit]:
        scope, scored = set(within), []
        for address, score in self._index.ranked(question):
            id = address.partition("#")[0]
            if not scope or not scope.isdisjoint((address, id)):
                scored.append((score / 2 if self.catalog.entries[id].retired else score, address))
        scored.sort(key=lambda pair: -pair[0])
        best = [address for score, address in scored[:MOST_ANSWERS] if score >= scored[0][0] * _GOOD_ENOUGH]
        # A topic's own passage is its opening, which a section of it says better.
        topics = {address.partition("#")[0] for address in best if "#" in address}
        return [hit for address in best if address not in topics for hit in self.find(address)[:1]]

    def _nearest(self, word: str) -> list[str]:
        """By spelling if that is close, else by meaning, else by spelling however far."""
        return (
            lookup.nearest(self.catalog, self.shelf.roots, word, 0.7)
            or [hit.address for hit in self._best(re.sub(r"^(.*/|refusal\.|topic\.)", "", word), ())[:2]]
            or lookup.nearest(self.catalog, self.shelf.roots, word, 0)
        )

    def _contents(self) -> str:
        settings = self.catalog.settings
        how = "Ask for any of these by its id, or ask a question." if self.catalog.entries else "There are no entries."
        blocks = [f"# {settings.title}", (settings.summary or "").strip(), how]
        for heading, entries in (("Topics", self.catalog.topics), ("Refusals", self.catalog.refusals)):
            blocks += [f"## {heading}", "\n".join(_some(entries))] if entries else []
        return visible("\n\n".join(filter(None, blocks))) + "\n"


def _some(entries: Sequence[Entry]) -> Iterator[str]:
    yield from map(_line, entries[:MOST_LISTED])
    if (more := len(entries) - MOST_LISTED) > 0:
        yield f"- … and {more:,} more. `{entries[0].family}.*` lists them all; so does any start of an id with a `*`."


def _line(entry: Entry) -> str:
    code = entry.code if isinstance(entry, Refusal) and entry.code != entry.name else None
    notes = ", ".join(filter(None, [code and f"code {code}", "retired" if entry.retired else None]))
    return visible(f"- `{entry.id}`: {' '.join(entry.title.split())}" + (f" ({notes})" if notes else ""))


def _outline(topic: Entry, page: str) -> str:
    sections = "\n".join(f"- `{topic.id}#{section.id}`: {section.title}" for section in topic.sections)
    how = f"This topic is long. Ask for the sections that you need, or for all of it as `{topic.id}#{lookup.WHOLE}`."
    # The page's own list of sections has links, which from a site are not addresses.
    opening = re.sub(r"\n\nSections:\n(\n- .*)+", "", prose.split_sections(page)[0], count=1)
    return visible(f"{opening}\n\n## Sections\n\n{how}\n\n{sections}\n")
