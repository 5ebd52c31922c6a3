"""Answers a request to the guide: entries by name, the passages that answer a question, or a list of what there is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from refusals.catalog import messages
from refusals.catalog.loader import load_catalog
from refusals.catalog.model import CatalogModel, Entry, Refusal, Topic
from refusals.catalog.operations import asks_for, entry_operations
from refusals.model.diagnostics import Problem, has_errors, visible
from refusals.refused import WireForm, inline, quoted, refusal_from
from refusals.render.guide import lookup
from refusals.render.guide.lookup import WHOLE, Hit
from refusals.render.guide.source import FolderSource, GuideSource
from refusals.render.markdown.commonmark import code, escape_outside_code
from refusals.render.markdown.entries import topic_opening_markdown
from refusals.render.site_content import SiteContent

if TYPE_CHECKING:
    from refusals.render.guide.search import Finder

# A topic of more characters than this answers with its outline.
_LONG_TOPIC = 4000
# A name that is at least this similar to a wrong one is taken for what was meant.
_CLOSE_SPELLING = 0.7
_NOT_IN_GUIDE = WireForm(code="unknown_entry", title="Not in the guide", status=404, fields=("nearest",))
# The most entries of one family that the contents name.
_MOST_LISTED = 100
_LONGEST_TITLE = 80
_SEPARATOR = "\n\n---\n\n"
_PATH_OR_FAMILY_PREFIX = re.compile(r"^(.*/|refusal\.|topic\.)")


class Miss(NamedTuple):
    """A name or a question for which the guide has nothing, with the nearest addresses that it does have."""

    wanted: str
    nearest: list[str]
    is_question: bool = False
    # The words of a question that stand nowhere in the catalog.
    unknown_words: Sequence[str] = ()

    @property
    def message(self) -> str:
        """What was not found, as a diagnostic words it."""
        if self.is_question:
            return f"the guide has nothing on {quoted(self.wanted)}"
        return f"the guide has no entry or section {quoted(self.wanted)}"

    @property
    def fix(self) -> str:
        """What to try next, as a diagnostic words it."""
        if self.is_question:
            advice = "ask in other words, or with no id and no question to list what there is."
            return f"{advice} {_unknown_words_note(self.unknown_words)}".strip()
        if not self.nearest:
            return "the catalog has no entries yet."
        return f"try the nearest, {' or '.join(self.nearest)}. Ask with no id to list what there is."

    @property
    def sentences(self) -> str:
        """The message and the fix as whole sentences, for an agent."""
        return f"{_capitalized(self.message)}. {_capitalized(self.fix)}"


def _unknown_words_note(words: Sequence[str]) -> str:
    if not words:
        return ""
    return f"Words that the guide's explanations never use: {inline(list(words))}."


def _capitalized(text: str) -> str:
    # `str.capitalize` would put the rest in lower case.
    return text[0].upper() + text[1:]


class Answer(NamedTuple):
    """What the guide found for one request, and what it did not. `text` is empty if it found nothing."""

    text: str
    hits: Sequence[Hit] = ()
    misses: Sequence[Miss] = ()

    def text_or_refuse(self) -> str:
        """Return the text, followed by a note on each miss. Raises `Refused` if there are only misses."""
        notes = [miss.sentences for miss in self.misses]
        if self.text:
            return _SEPARATOR.join([self.text.rstrip("\n"), *notes]) + "\n"
        nearest = []
        for miss in self.misses:
            nearest += miss.nearest
        message = messages.escape(" ".join(notes))
        form = _NOT_IN_GUIDE._replace(message=message)
        raise refusal_from(form, {"nearest": list(dict.fromkeys(nearest))})


@dataclass
class _NamedEntries:
    """What the words of a request name."""

    # By address. These are shown in full.
    hits: dict[str, Hit] = field(default_factory=dict)
    # By id. These match a word such as `refusal.task*`, and get a line each.
    listed: dict[str, Entry] = field(default_factory=dict)
    # Each word that names an operation with several refusals, with those. They get a line each too.
    by_operation: dict[str, list[Entry]] = field(default_factory=dict)
    misses: list[Miss] = field(default_factory=list)

    @property
    def addresses(self) -> set[str]:
        """All that is shown or listed."""
        of_operations = (entry.id for entries in self.by_operation.values() for entry in entries)
        return {*self.hits, *self.listed, *of_operations}


class Guide:
    """Answers requests from one source. The command, the library, the MCP tool and the web route all use it."""

    def __init__(self, source: GuideSource) -> None:
        self.catalog = source.catalog
        self._source = source

    def find(self, word: str) -> list[Hit]:
        """Return the entries or sections that one word names."""
        return lookup.find(self.catalog, self._source.roots, word.strip())

    def answer(self, words: Sequence[object], question: str | None = None) -> Answer:
        """Answer with the entries that `words` name, the passages that answer `question`, or with neither the contents.

        With both, only the named entries are searched.
        """
        named = self._look_up(words)
        if question and question.strip():
            return self._answer_question(question, named)
        if named.addresses or named.misses:
            return self._render(named)
        return Answer(_contents(self.catalog))

    def text(self, hit: Hit) -> str:
        """Return the Markdown for one hit. A long topic gives its outline, unless all of it is wanted."""
        text = self._source.markdown(hit.entry, hit.section)
        is_long_topic = len(text) > _LONG_TOPIC and len(hit.entry.sections) > 1
        if isinstance(hit.entry, Topic) and is_long_topic and not hit.section and not hit.whole:
            text = _topic_outline(self._source.with_words([hit.entry]), hit.entry.id)
        if hit.former_name:
            return f"`{hit.former_name}` has been renamed, and is now `{hit.entry.id}`.\n\n{text}"
        return text

    def _look_up(self, words: Sequence[object]) -> _NamedEntries:
        named = _NamedEntries()
        for word in dict.fromkeys(str(word).strip() for word in words):
            if word:
                self._add_word(word, named)
        return named

    def _add_word(self, word: str, named: _NamedEntries) -> None:
        hits = self.find(word)
        for hit in hits:
            named.hits.setdefault(hit.address, hit)
        # An id means one entry, but a tool may have the name of a topic.
        refusals = [] if self.catalog.get(word) else self._refusals_of(word)
        if len(refusals) == 1:
            named.hits.setdefault(refusals[0].id, Hit(refusals[0]))
        elif refusals:
            named.by_operation[word] = refusals
        if hits or refusals:
            return
        matching = self._match_wildcard(word)
        named.listed |= matching
        if not matching:
            named.misses.append(Miss(word, self._nearest(word)))

    def _refusals_of(self, word: str) -> list[Entry]:
        found: dict[str, Entry] = {}
        for operation, entries in self.operations.items():
            if asks_for(word, operation):
                found |= {entry.id: entry for entry in entries}
        return [found[id] for id in sorted(found)]

    @cached_property
    def operations(self) -> dict[str, list[Entry]]:
        """Each operation, with its refusals that are not retired."""
        by_operation: dict[str, list[Entry]] = {}
        for refusal in self.catalog.refusals:
            if not refusal.retired:
                for operation in entry_operations(refusal):
                    by_operation.setdefault(operation, []).append(refusal)
        return by_operation

    def _match_wildcard(self, word: str) -> dict[str, Entry]:
        if not word.endswith("*"):
            return {}
        start = word.removesuffix("*")
        entries = self.catalog.entries.items()
        return {id: entry for id, entry in entries if id.startswith(start) or entry.name.startswith(start)}

    def _answer_question(self, question: str, named: _NamedEntries) -> Answer:
        # A request by name does not wait for SQLite.
        from refusals.render.guide.passages import passage

        scope = named.addresses
        misses = list(named.misses)
        if misses and not scope:
            return Answer("", misses=misses)
        hits = self._finder.answering(question, scope)
        unknown_words = self._finder.unknown_words(question)
        if not hits:
            misses.append(
                Miss(question, self._nearest_by_words(question), is_question=True, unknown_words=unknown_words)
            )
            return Answer("", misses=misses)
        texts = [passage(self._with_all_words, hit, question) for hit in hits]
        # A passage may be about the subject and still lack what was asked.
        if unknown_words:
            texts.append(_unknown_words_note(unknown_words))
        return Answer(_SEPARATOR.join(texts) + "\n", hits, misses)

    def _render(self, named: _NamedEntries) -> Answer:
        hits = list(named.hits.values())
        texts = [self.text(hit).rstrip("\n") for hit in hits]
        texts += [operation_list(word, entries) for word, entries in named.by_operation.items()]
        listed = [entry for id, entry in named.listed.items() if id not in named.hits]
        if listed:
            texts.append(entry_list(listed))
        if not texts:
            return Answer("", hits, named.misses)
        return Answer(_SEPARATOR.join(texts) + "\n", hits, named.misses)

    @cached_property
    def _with_all_words(self) -> SiteContent:
        return self._source.with_words(self.catalog.entries.values())

    @cached_property
    def _finder(self) -> "Finder":
        from refusals.render.guide.search import Finder

        return Finder(self._with_all_words.catalog)

    def _nearest(self, word: str) -> list[str]:
        """Suggest by spelling if that is close, else by meaning, else by spelling however far."""
        by_spelling = lookup.nearest(self.catalog, self._source.roots, word, _CLOSE_SPELLING)
        by_spelling = by_spelling or lookup.nearest_operations(self.operations, word, _CLOSE_SPELLING)
        if by_spelling:
            return by_spelling
        by_meaning = self._nearest_by_words(_PATH_OR_FAMILY_PREFIX.sub("", word))
        if by_meaning:
            return by_meaning
        return lookup.nearest(self.catalog, self._source.roots, word, cutoff=0)

    def _nearest_by_words(self, text: str) -> list[str]:
        hits = self._finder.nearest(text.replace("_", " "))
        return [hit.address for hit in hits[: lookup.MOST_SUGGESTIONS]]


def load_guide(folder: str | Path) -> Guide:
    """Load a catalog, and return its guide. Raises `Problem` if the catalog has errors."""
    catalog, findings = load_catalog(folder)
    if has_errors(findings):
        raise Problem(*findings)
    return Guide(FolderSource(catalog))


def _contents(catalog: CatalogModel) -> str:
    """Write the answer to a request that names nothing: the catalog's title, its topics and its refusals."""
    blocks = [f"# {catalog.settings.title}"]
    summary = (catalog.settings.summary or "").strip()
    if summary:
        blocks.append(summary)
    if catalog.entries:
        blocks.append("Ask for one of these by its id, for the refusals of a tool or route by its name, or a question.")
    else:
        blocks.append("There are no entries.")
    if catalog.topics:
        blocks += ["## Topics", _shortened_list(catalog.topics)]
    if catalog.refusals:
        blocks += ["## Refusals", _shortened_list(catalog.refusals)]
    return visible("\n\n".join(blocks)) + "\n"


def _shortened_list(entries: Sequence[Entry]) -> str:
    text = entry_list(entries[:_MOST_LISTED])
    left_out = len(entries) - _MOST_LISTED
    if left_out > 0:
        family = entries[0].family
        text += f"\n- … and {left_out:,} more. `{family}.*` lists them all; so does any start of an id with a `*`."
    return text


def operation_list(operation: str, refusals: Iterable[Entry]) -> str:
    """Write the answer for an operation that has several refusals."""
    heading = visible(f"{code(inline(operation))} may refuse with these. Ask for one by its id.")
    return f"{heading}\n\n{entry_list(refusals)}"


def entry_list(entries: Iterable[Entry]) -> str:
    """Write a line for each entry, with its id and title."""
    return "\n".join(_entry_line(entry) for entry in entries)


def _entry_line(entry: Entry) -> str:
    notes = []
    if isinstance(entry, Refusal) and entry.code and entry.code != entry.name:
        notes.append(f"code {entry.code}")
    if entry.retired:
        notes.append("retired")
    title = " ".join(entry.title.split())
    if len(title) > _LONGEST_TITLE:
        title = title[:_LONGEST_TITLE].rstrip() + "…"
    line = f"- `{entry.id}`: {escape_outside_code(title)}"
    if notes:
        line += f" ({', '.join(notes)})"
    return visible(line)


def _topic_outline(content: SiteContent, id: str) -> str:
    """Write a long topic as its opening, followed by the address by which to ask for each section."""
    topic = content.catalog.entries[id]
    assert isinstance(topic, Topic)
    opening = topic_opening_markdown(content, topic)
    advice = f"This topic is long. Ask for the sections that you need, or for all of it as `{topic.id}#{WHOLE}`."
    sections = "\n".join(f"- `{topic.id}#{section.id}`: {section.title}" for section in topic.sections)
    return visible(f"{opening}\n\n## Sections\n\n{advice}\n\n{sections}\n")
