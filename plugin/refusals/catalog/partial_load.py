"""Finds the few files that matter to one entry by searching their bytes, which is far quicker than parsing them all."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from refusals import limits
from refusals.catalog import links
from refusals.catalog.model import Entry
from refusals.diagnostics import Finding

Loaded = tuple[Entry | None, list[Finding]]


def load_related(
    root: Path, paths: Sequence[str], words: Sequence[str], load: Callable[[str], Loaded]
) -> dict[str, Loaded]:
    """Loads the entries that `words` may name, those that they refer to, and those that refer to them."""
    contents = {path: _bytes(f"{root}/{path}") for path in paths}
    stems = {path: path.rpartition("/")[2].rpartition(".")[0] for path in paths}
    loaded: dict[str, Loaded] = {}

    def take(names: Iterable[str], mentions: Iterable[str], needs: bytes = b"") -> None:
        names, needles = set(names), [mention.encode() for mention in mentions]
        pattern = re.compile(rb"(?:%b)(?![\w-])" % b"|".join(map(re.escape, needles))) if needles else None
        for path, data in contents.items():
            # A zero byte means UTF-16, which cannot be searched this way.
            mentioned = pattern and (b"\0" in data or (needs in data and pattern.search(data)))
            if path not in loaded and (stems[path] in names or mentioned):
                loaded[path] = load(path)

    bare = [word.partition("#")[0] for word in words]
    names = {_name(word) for word in bare}
    take(names, {*names, *bare} - {""})
    asked = {*words, *bare, *names}
    centre = [entry for entry, _ in loaded.values() if entry and asked.intersection(links.names_of(entry))]
    targets = {_name(address.partition("#")[0]) for entry in centre for _, address in links.outgoing(entry)}
    take(targets, targets, needs=b"aliases")
    take((), {f"{entry.family}.{name}" for entry in centre for name in (entry.name, *entry.aliases)})
    return {path: loaded[path] for path in paths if path in loaded}


def _name(word: str) -> str:
    return re.sub(r"^(refusal|topic)\.", "", word.rstrip("/").rpartition("/")[2])


def _bytes(path: str) -> bytes:
    with contextlib.suppress(OSError):
        # A pipe or a device has no size, and opening one could block.
        if 0 < (size := os.stat(path).st_size) <= limits.FILE_BYTES:
            with open(path, "rb", buffering=0) as file:
                return file.read(size) or b""
    return b""
