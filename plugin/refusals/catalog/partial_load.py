"""Finds the few files that matter to one entry by searching their bytes, which is far quicker than parsing them all."""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from refusals.catalog import links
from refusals.catalog.model import Entry
from refusals.model import limits
from refusals.model.diagnostics import Finding

_FAMILY_PREFIX = re.compile(r"^(refusal|topic)\.")


class LoadedFile(NamedTuple):
    """What one file gave: its entry, if it has one that can be read, and its findings."""

    entry: Entry | None
    findings: list[Finding]


def load_related(
    contents: Mapping[str, bytes], words: Sequence[str], load: Callable[[str], LoadedFile]
) -> dict[str, LoadedFile]:
    """Load the entries that `words` may name, those that they link to, and those that link to them.

    `contents` has the bytes of each file by its path, and `load` loads one of them. The result keeps their order.
    """
    search = _FileSearch(contents, load)
    linked_names: set[str] = set()
    ids: set[str] = set()
    for entry in _load_named_entries(search, words):
        linked_names.update(_entry_name(link.entry_id) for link in links.outgoing(entry))
        ids.update(links.ids_of(entry))
    search.load_named(linked_names)
    # A link may use a former name.
    search.load_mentioning(linked_names, together_with=b"aliases")
    search.load_mentioning(ids)
    return {path: search.loaded[path] for path in contents if path in search.loaded}


class _FileSearch:
    """Holds the bytes of every file, and loads each file that a search finds, once."""

    def __init__(self, contents: Mapping[str, bytes], load: Callable[[str], LoadedFile]) -> None:
        self._load = load
        self._contents = contents
        self._stems = {path: path.rpartition("/")[2].rpartition(".")[0] for path in contents}
        self.loaded: dict[str, LoadedFile] = {}

    def load_named(self, names: Collection[str]) -> None:
        """Load the files that have one of these names, with any suffix."""
        for path, stem in self._stems.items():
            if stem in names:
                self._load_once(path)

    def load_mentioning(self, words: Collection[str], together_with: bytes = b"") -> None:
        """Load the files that hold one of the words, and `together_with` too."""
        if not words:
            return
        alternatives = b"|".join(re.escape(word.encode()) for word in words)
        pattern = re.compile(rb"(?:%b)(?![\w-])" % alternatives)
        for path, data in self._contents.items():
            # A zero byte means UTF-16, which cannot be searched this way.
            if b"\0" in data or (together_with in data and pattern.search(data)):
                self._load_once(path)

    def _load_once(self, path: str) -> None:
        if path not in self.loaded:
            self.loaded[path] = self._load(path)


def _load_named_entries(search: _FileSearch, words: Sequence[str]) -> list[Entry]:
    """Load every file that `words` may name, and return the entries that they do name."""
    without_sections = {word.partition("#")[0] for word in words}
    names = {_entry_name(word) for word in without_sections}
    search.load_named(names)
    search.load_mentioning((names | without_sections) - {""})
    wanted = {*words, *without_sections, *names}
    return [entry for entry, _ in search.loaded.values() if entry and wanted.intersection(links.names_of(entry))]


def _entry_name(word: str) -> str:
    """Return the name in an id or in a URL."""
    last_segment = word.rstrip("/").rpartition("/")[2]
    return _FAMILY_PREFIX.sub("", last_segment)


def read_bytes(path: str) -> bytes:
    """Return the bytes of a file, or none if it cannot be read or is too large."""
    with contextlib.suppress(OSError):
        size = os.stat(path).st_size
        # A pipe or a device has no size, and opening one could block.
        if 0 < size <= limits.FILE_BYTES:
            with open(path, "rb", buffering=0) as file:
                return file.read(size) or b""
    return b""
