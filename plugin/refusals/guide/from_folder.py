"""The guide over a catalog's folder, for a command that answers once and should not read more than it must."""

from collections.abc import Sequence
from pathlib import Path

from refusals.catalog import loader
from refusals.diagnostics import Problem, has_errors
from refusals.guide.answers import Answer, Guide
from refusals.guide.source import FolderSource


def guide_in(folder: str | Path) -> Guide:
    """Raises `Problem` if the catalog has errors."""
    catalog, findings = loader.load_catalog(folder)
    if has_errors(findings):
        raise Problem(*findings)
    return Guide(FolderSource(catalog))


def answer_in(folder: str | Path, words: Sequence[str], question: str | None = None) -> Answer:
    if words and not question and not any(word.endswith("*") and "#" not in word for word in words):
        catalog, findings = loader.load_around(
            folder, list(dict.fromkeys([*words, *(word.partition("#")[0] for word in words)]))
        )
        guide = Guide(FolderSource(catalog))
        if not has_errors(findings) and all(map(guide.find, words)):
            return guide.answer(words)
    return guide_in(folder).answer(words, question)
