"""Ranks passages for a question, with SQLite's FTS5."""

import re
import sqlite3
import threading
from collections.abc import Iterable

from refusals.guide.source import SearchDocument

_MOST_TERMS = 64
_HEADING_WEIGHT = 3.0
# BM25 takes a word for telling if few passages have it, which in terse reference text is true of these.
_ASKING_WORDS = """a about am an and are as at be by can could did do does for from get got how i if in into is it its
me mean means my need of on or our please should so that the their them there these this to us was we what when where
which who why will with would you your"""
_STOP = frozenset(_ASKING_WORDS.split())
# Scripts that put no spaces between words are indexed a character at a time, and searched in pairs.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")


class Index:
    def __init__(self, passages: Iterable[SearchDocument]) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute("CREATE VIRTUAL TABLE passage USING fts5(address UNINDEXED, heading, words, tokenize=porter)")
        rows = ((address, _spaced(heading), _spaced(words)) for address, heading, words in passages)
        self._db.executemany("INSERT INTO passage VALUES (?, ?, ?)", rows)

    def ranked(self, question: str) -> list[tuple[str, float]]:
        """Each address that shares a word with the question, best first, with its score."""
        # Each term is quoted, so nothing in a question is read as query syntax.
        query = " OR ".join(f'"{term}"' for term in _terms(question))
        if not query:
            return []
        sql = "SELECT address, -bm25(passage, 0, ?, 1) AS score FROM passage(?) ORDER BY score DESC, rowid"
        with self._lock:
            return self._db.execute(sql, (_HEADING_WEIGHT, query)).fetchall()


def _spaced(text: str) -> str:
    return _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text.encode("utf-8", "replace").decode())


def _terms(question: str) -> list[str]:
    words = re.findall(r"[^\s\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f\ud800-\udfff]+", _UNSPACED.sub(" ", question.lower()))
    pairs = [" ".join(run[i : i + 2]) for run in _UNSPACED.findall(question) for i in range(max(1, len(run) - 1))]
    return list(dict.fromkeys([word for word in words if word not in _STOP] + pairs or words))[:_MOST_TERMS]
