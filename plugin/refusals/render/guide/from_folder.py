"""The guide over a catalog's folder, for a command that answers once and should not read more than it must."""

from collections.abc import Sequence
from pathlib import Path

from refusals.catalog import loader
from refusals.model.diagnostics import Problem, has_errors
from refusals.redaction import for_catalog
from refusals.redaction.search import may_be_in
from refusals.render.guide.answers import Answer, Guide
from refusals.render.guide.lookup import find_as_written
from refusals.render.guide.source import FolderSource


def load_guide(folder: str | Path) -> Guide:
    """Load the whole catalog, and return its guide. Raises `Problem` if the catalog has errors."""
    catalog, findings = loader.load_catalog(folder)
    if has_errors(findings):
        raise Problem(*findings)
    return Guide(FolderSource(catalog))


def answer_from_folder(folder: str | Path, words: Sequence[str], question: str | None = None) -> Answer:
    """Answer one request. If it only names entries, read just the files that their text needs."""
    if words and not question and not any(map(_is_wildcard, words)):
        answer = _answer_from_partial_load(folder, words)
        if answer is not None:
            return answer
    return load_guide(folder).answer(words, question)


def _is_wildcard(word: str) -> bool:
    # `topic.editing#*` names one topic.
    return word.endswith("*") and "#" not in word


def _answer_from_partial_load(folder: str | Path, words: Sequence[str]) -> Answer | None:
    """Return None after an error or a miss: reporting either takes the whole catalog."""
    without_sections = [word.partition("#")[0] for word in words]
    names = list(dict.fromkeys([*words, *without_sections]))
    contents = loader.read_entry_files(folder)
    catalog, findings = loader.load_partial(folder, names, contents)
    if has_errors(findings):
        return None
    # An entry may show a value that only an unrelated one uses as a credential.
    # A zero byte means UTF-16, which cannot be searched this way.
    paths = [path for path, data in contents.items() if b"\0" in data or may_be_in(data.decode("latin-1"))]
    entries_with_secrets = loader.load_unchecked(catalog, paths)
    source = FolderSource(catalog, for_catalog(catalog, more_entries=entries_with_secrets))
    # The files were searched for the words as they are written, so a match in another letter case may be incomplete.
    if not all(find_as_written(source.catalog, source.roots, word.strip()) for word in words):
        return None
    return Guide(source).answer(words)
