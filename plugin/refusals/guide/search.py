"""Ranks entries and sections for a question, with SQLite's FTS5."""

import re
import sqlite3
import threading
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from refusals.guide.lookup import Hit
from refusals.guide.source import SearchDocument

_MOST_TERMS = 64
_HEADING_WEIGHT = 3.0
# BM25 gives a word much weight if few documents have it, which in terse reference text is true of these.
_QUESTION_WORDS = """a about am an and are as at be by can could did do does for from get got how i if in into is it its
me mean means my need of on or our please should so that the their them there these this to us was we what when where
which who why will with would you your"""
_STOP_WORDS = frozenset(_QUESTION_WORDS.split())
# A word ends at white space, at any ASCII character that is not a letter or digit, and at half a surrogate pair.
_WORD = re.compile(r"[^\s\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f\ud800-\udfff]+")
# Scripts that put no spaces between words are indexed a character at a time, and searched in pairs.
_UNSPACED_TEXT = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")

_CREATE = "CREATE VIRTUAL TABLE documents USING fts5(heading, text, tokenize=porter)"
_INSERT = "INSERT INTO documents (rowid, heading, text) VALUES (?, ?, ?)"
_SEARCH = "SELECT rowid, -bm25(documents, ?, 1) AS score FROM documents(?) ORDER BY score DESC, rowid"


class ScoredHit(NamedTuple):
    """An entry or a section, and how well it matches a question. A higher score is better."""

    hit: Hit
    score: float


class SearchIndex:
    """A full-text index in memory. Threads may share it."""

    def __init__(self, documents: Iterable[SearchDocument]) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(_CREATE)
        # A row's id is its position in this list.
        self._hits: list[Hit] = []
        for row_id, document in enumerate(documents):
            self._hits.append(document.hit)
            self._database.execute(_INSERT, (row_id, _indexable(document.heading), _indexable(document.text)))

    def search(self, question: str) -> list[ScoredHit]:
        """Return each entry and section that shares a word with the question, best first."""
        # Each term is quoted, so nothing in a question is read as query syntax.
        query = " OR ".join(f'"{term}"' for term in _search_terms(question))
        if not query:
            return []
        with self._lock:
            rows = self._database.execute(_SEARCH, (_HEADING_WEIGHT, query)).fetchall()
        return [ScoredHit(self._hits[row_id], score) for row_id, score in rows]


def _indexable(text: str) -> str:
    # SQLite cannot store half of a surrogate pair.
    text = text.encode("utf-8", "replace").decode()
    return _UNSPACED_TEXT.sub(lambda run: f" {' '.join(run[0])} ", text)


def _search_terms(question: str) -> list[str]:
    words = _WORD.findall(_UNSPACED_TEXT.sub(" ", question.lower()))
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
