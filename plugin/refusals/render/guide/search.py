"""Chooses the entries and sections that answer a question, with SQLite's FTS5, or finds that none does."""

import math
import re
import sqlite3
import threading
import weakref
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from refusals.catalog import markdown_scanner, prose
from refusals.catalog.model import CatalogModel, Entry, Refusal
from refusals.render import wordings
from refusals.render.guide.lookup import Hit

# These were chosen on tests/render/guide/questions/showcase.yml.
_MOST_ANSWERS = 3
# An answer leaves out what scores under this share of the best.
_LEAST_SHARE_OF_BEST = 0.6
# A text that has words for less of the question than this does not answer it.
_LEAST_COVERAGE = 0.4
_RETIRED_WEIGHT = 0.5

_MOST_TERMS = 64
_HEADING_WEIGHT = 3.0
# BM25 gives a word much weight if few documents have it, which in terse reference text is true of these.
_QUESTION_WORDS = """a about am an and any are as at be been by can could did do does for from get got had has have how
i if in into is it its just many me mean means much my need no not now of on or our please s should so t that the their
them there these they this to us was we were what when where which while who why will with would you your"""
# These fit any subject, so a text that shares only one of them with a question is no answer.
_GENERAL_VERBS = "explain happen happens make makes try use using want work worked works"
_STOP_WORDS = frozenset(f"{_QUESTION_WORDS} {_GENERAL_VERBS}".split())
# A word ends at white space, at any ASCII character but a letter, a digit or `_`, and at half a surrogate pair.
# FTS5 splits at `_` too, so a name such as `if_text` is searched as a phrase.
_WORD = re.compile(r"[^\s\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7f\ud800-\udfff]+")
# Scripts that put no spaces between words are indexed a character at a time, and searched in pairs.
_UNSPACED_TEXT = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")

_CREATE = "CREATE VIRTUAL TABLE documents USING fts5(heading, text, tokenize=porter)"
_INSERT = "INSERT INTO documents (rowid, heading, text) VALUES (?, ?, ?)"
_SEARCH = "SELECT rowid, -bm25(documents, ?, 1) AS score FROM documents(?) ORDER BY score DESC, rowid"
_FIND = "SELECT rowid FROM documents(?)"


class _Candidate(NamedTuple):
    hit: Hit
    score: float
    coverage: float


class _Document(NamedTuple):
    """The words by which a question finds an entry or a section. Those in `heading` count for more."""

    hit: Hit
    heading: str
    text: str


class Finder:
    """Searches the entries and sections of one catalog. Threads may share it."""

    def __init__(self, catalog: CatalogModel) -> None:
        documents = [document for entry in catalog.entries.values() for document in _documents(entry)]
        self._hits = [document.hit for document in documents]
        self._index = SearchIndex((document.heading, document.text) for document in documents)

    def answering(self, question: str, scope: Collection[str]) -> list[Hit]:
        """Return what answers the question, best first. `scope` holds the addresses to search, or is empty for all."""
        candidates = self._rank(question, scope)
        return _best([candidate for candidate in candidates if candidate.coverage >= _LEAST_COVERAGE])

    def nearest(self, words: str) -> list[Hit]:
        """Return what matches the words best, however badly."""
        best = _best(self._rank(words, ()))
        # A topic's own document is its opening, and a section that matches is the better address.
        topics_with_a_section = {hit.entry.id for hit in best if hit.section}
        return [hit for hit in best if hit.section or hit.entry.id not in topics_with_a_section]

    def unknown_words(self, question: str) -> list[str]:
        """Return the words of the question that no entry has, outside its calls and replies."""
        return self._index.unknown_words(question)

    def _rank(self, question: str, scope: Collection[str]) -> list[_Candidate]:
        candidates = []
        for match in self._index.search(question):
            hit = self._hits[match.position]
            if scope and hit.address not in scope and hit.entry.id not in scope:
                continue
            score = match.score
            if hit.entry.retired:
                score *= _RETIRED_WEIGHT
            candidates.append(_Candidate(hit, score, match.coverage))
        return sorted(candidates, key=lambda candidate: -candidate.score)


def _best(ranked: list[_Candidate]) -> list[Hit]:
    if not ranked:
        return []
    least_score = ranked[0].score * _LEAST_SHARE_OF_BEST
    return [candidate.hit for candidate in ranked[:_MOST_ANSWERS] if candidate.score >= least_score]


def _documents(entry: Entry) -> Iterator[_Document]:
    names = [entry.title, entry.name]
    if isinstance(entry, Refusal) and entry.code:
        names.append(entry.code)
    names += entry.aliases
    yield _Document(Hit(entry), " ".join(dict.fromkeys(names)), _searchable_text(entry))
    for section in entry.sections:
        yield _Document(Hit(entry, section), f"{section.title} {section.id}", f"{entry.title}\n{section.text}")


def _searchable_text(entry: Entry) -> str:
    texts: list[str | None] = []
    if isinstance(entry, Refusal):
        texts += [entry.message, *entry.contains, entry.landed, *entry.does_not_mean, *entry.fields.values()]
        texts += [*wordings.texts_of_examples(entry), *wordings.header_lines(entry), *entry.unlocks, *entry.locks]
        if entry.status:
            texts.append(str(entry.status))
        texts += [markdown for _, markdown in entry.markdown]
    else:
        # A topic's sections are documents of their own.
        for _, markdown in entry.markdown:
            opening, _ = prose.split_sections(markdown)
            texts.append(opening)
    texts += entry.tags
    texts += [example.title for example in entry.examples]
    return "\n".join(text for text in texts if text)


class Match(NamedTuple):
    """How well the document at `position` matches a question.

    A higher `score` is better, but says nothing by itself. `coverage` is the share of the question that the document
    has words for, from 0 to 1, in which rare words count for more.
    """

    position: int
    score: float
    coverage: float


class SearchIndex:
    """A full-text index in memory, of documents that each have a heading and a text. Threads may share it."""

    def __init__(self, documents: Iterable[tuple[str, str]]) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        # Python warns of a connection that is collected while open.
        weakref.finalize(self, self._database.close)
        self._database.execute(_CREATE)
        self._size = 0
        for heading, text in documents:
            self._database.execute(_INSERT, (self._size, _indexable(heading), _indexable(text)))
            self._size += 1

    def search(self, question: str) -> list[Match]:
        """Return each document that shares a word with the question, best first."""
        terms = _search_terms(question)
        if not terms:
            return []
        with self._lock:
            rows = self._database.execute(_SEARCH, (_HEADING_WEIGHT, " OR ".join(map(_quoted, terms)))).fetchall()
        covered: dict[int, float] = {}
        total = 0.0
        for term in terms:
            positions = self._positions(term)
            if not positions and not _is_word(term):
                continue
            weight = self._weight(len(positions))
            total += weight
            for position in positions:
                covered[position] = covered.get(position, 0) + weight
        return [Match(position, score, covered[position] / total) for position, score in rows]

    def unknown_words(self, question: str) -> list[str]:
        """Return the question's words that no document has, in any form."""
        words = [term for term in _search_terms(question) if _is_word(term)]
        return [word for word in words if not self._positions(word)]

    def _positions(self, term: str) -> list[int]:
        with self._lock:
            return [position for (position,) in self._database.execute(_FIND, (_quoted(term),))]

    def _weight(self, document_count: int) -> float:
        """Return a term's inverse document frequency. One that no document has counts like the rarest."""
        return math.log(1 + max(self._size, 1) / max(document_count, 1))


def _is_word(term: str) -> bool:
    """Punctuation is none, and a pair of characters from a script without spaces may span two words."""
    return term.replace("_", "").isalnum()


def _quoted(term: str) -> str:
    """In quotes, nothing in a question is read as query syntax."""
    return f'"{term}"'


def _indexable(text: str) -> str:
    # SQLite cannot store half of a surrogate pair.
    text = text.encode("utf-8", "replace").decode()
    # An address does not say what a text is about.
    text = markdown_scanner.rewrite_links(text, lambda _: "")
    return _UNSPACED_TEXT.sub(lambda run: f" {' '.join(run[0])} ", text)


def _search_terms(question: str) -> list[str]:
    words = _WORD.findall(_UNSPACED_TEXT.sub(" ", question.lower()))
    words = [word for word in words if word.strip("_")]
    terms = [word for word in words if word not in _STOP_WORDS]
    for run in _UNSPACED_TEXT.findall(question):
        terms += _character_pairs(run)
    # A question that has only stop words is searched as it is.
    if not terms:
        terms = words
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _character_pairs(run: str) -> list[str]:
    if len(run) == 1:
        return [run]
    return [f"{first} {second}" for first, second in pairwise(run)]
