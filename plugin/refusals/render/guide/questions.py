"""Chooses the entries and sections that answer a question, or finds that none does."""

from collections.abc import Collection
from typing import NamedTuple

from refusals.catalog.model import Topic
from refusals.render.guide import passages
from refusals.render.guide.lookup import Hit
from refusals.render.guide.search import SearchIndex
from refusals.render.guide.source import GuideSource

# These were chosen on tests/render/guide/questions/showcase.yml.
_MOST_ANSWERS = 3
# An answer leaves out what scores under this share of the best.
_LEAST_SHARE_OF_BEST = 0.6
# A text that has words for less of the question than this does not answer it.
_LEAST_COVERAGE = 0.4
_RETIRED_WEIGHT = 0.5


class _Candidate(NamedTuple):
    hit: Hit
    score: float
    coverage: float


class Finder:
    """Searches the entries and sections of one source. Threads may share it."""

    def __init__(self, source: GuideSource) -> None:
        self._source = source
        documents = list(source.search_documents())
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

    def passage(self, hit: Hit, question: str) -> str:
        """Return the hit's title and address, and the part of its text that answers the question."""
        markdown = self._source.markdown(hit.entry, hit.section)
        if hit.section:
            return passages.from_prose(markdown, hit, question)
        if isinstance(hit.entry, Topic):
            return passages.from_prose(self._source.topic_opening(hit.entry, markdown), hit, question)
        return passages.from_refusal(markdown, hit, question)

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
