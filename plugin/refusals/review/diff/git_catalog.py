"""Finds a catalog in a commit, and copies its files out."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from refusals.catalog.loader import CATALOG_PARTS, SETTINGS_FILES
from refusals.review.diff.git import USE_A_FOLDER, Repository, no_base

_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_MAX_LINK_DEPTH = 4


class _TreeFile(NamedTuple):
    mode: str
    id: str
    path: str


class _Request(NamedTuple):
    """An object to copy. `name` is its id, or COMMIT:PATH. `destination` is relative to the catalog's folder."""

    name: str
    destination: PurePosixPath
    # Only what is asked for by its path may be absent from the commit.
    by_path: bool = True


class _GitObject(NamedTuple):
    id: str
    type: str
    content: bytes


def find_catalog(repository: Repository, commit: str) -> PurePosixPath | None:
    """Return the catalog's folder in a commit, or None if it has none. Raises `Problem`.

    The catalog may have moved since then, which must not make every entry look new.
    """
    current = repository.catalog_path
    if any(repository.has_file(commit, current / name) for name in SETTINGS_FILES):
        return current
    candidates = _catalogs_that_are_gone(repository, commit)
    if not candidates:
        return None
    if len(candidates) > 1:
        listed = ", ".join(str(folder) for folder in candidates)
        message = f"the base has no catalog in {current}, and several that are gone: {listed}"
        raise no_base(message, f"move one catalog at a time, or {USE_A_FOLDER}")
    return candidates[0]


def _catalogs_that_are_gone(repository: Repository, commit: str) -> list[PurePosixPath]:
    paths = {PurePosixPath(file.path) for file in _list_files(repository, commit)}
    folders: set[PurePosixPath] = set()
    for path in paths:
        folders.update(path.parents)
    catalogs = []
    for path in paths:
        if path.name not in SETTINGS_FILES or (repository.root / path).exists():
            continue
        if path.parent / "refusals" in folders or path.parent / "topics" in folders:
            catalogs.append(path.parent)
    return sorted(catalogs)


def copy_catalog(repository: Repository, commit: str, folder: PurePosixPath, target: Path) -> None:
    """Write the files of the catalog in a commit's `folder` under `target`. Raises `Problem` or `OSError`."""
    requests = [_Request(f"{commit}:{folder / name}", PurePosixPath(name)) for name in CATALOG_PARTS]
    # Each round copies the files that were asked for, and lists the folders for the next round.
    depth = 0
    while requests:
        next_requests: list[_Request] = []
        for request, found in _read_objects(repository, requests):
            if found.type == "blob":
                path = target / request.destination
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(found.content)
            elif found.type == "tree" and depth <= _MAX_LINK_DEPTH:
                files = _list_files(repository, found.id)
                next_requests += _requests_for(files, request.destination, commit, folder)
        requests = next_requests
        depth += 1


def _requests_for(
    files: Sequence[_TreeFile], parent: PurePosixPath, commit: str, folder: PurePosixPath
) -> Iterator[_Request]:
    for file in files:
        destination = parent / file.path
        # No write may leave the target, and git reads one request from each line.
        if ".." in destination.parts or destination.is_absolute() or "\n" in file.path:
            continue
        if file.mode == _SYMLINK_MODE:
            # When asked by path, git itself follows a link, and only within the commit.
            yield _Request(f"{commit}:{folder / destination}", destination)
        else:
            yield _Request(file.id, destination, by_path=False)


def submodules_in(repository: Repository, commit: str, folder: PurePosixPath) -> dict[PurePosixPath, str]:
    """Return the path of each submodule at or under a commit's `folder`, with the commit that is recorded for it."""
    items = _list_tree(repository, commit, "--", f"./{folder}")
    return {PurePosixPath(item.path): item.id for item in items if item.mode == _SUBMODULE_MODE}


def _list_files(repository: Repository, tree: str) -> list[_TreeFile]:
    return [item for item in _list_tree(repository, tree) if item.mode != _SUBMODULE_MODE]


def _list_tree(repository: Repository, *arguments: str) -> Iterator[_TreeFile]:
    output = os.fsdecode(repository.read("ls-tree", "-r", "-z", *arguments))
    for record in output.split("\0")[:-1]:
        header, _, path = record.partition("\t")
        mode, _, id = header.split()
        yield _TreeFile(mode, id, path)


def _read_objects(repository: Repository, requests: Sequence[_Request]) -> Iterator[tuple[_Request, _GitObject]]:
    """Read all objects with one git command. A path that is absent, or a link that leads nowhere, is left out."""
    names = "".join(f"{request.name}\n" for request in requests)
    output = io.BytesIO(repository.read("cat-file", "--batch", "--follow-symlinks", stdin=os.fsencode(names)))
    for request in requests:
        # A header is "ID TYPE SIZE" for an object, "REASON SIZE" for a broken link, or "NAME missing".
        header = os.fsdecode(output.readline()).removesuffix("\n").split(" ")
        if not header[-1].isdigit():
            if request.by_path:
                continue
            raise no_base(f"this clone lacks the object {request.name} of the base", "run `git fetch`, and try again.")
        content = output.read(int(header[-1]))
        # A line feed follows the content.
        output.read(1)
        if len(header) == 3:
            yield request, _GitObject(id=header[0], type=header[1], content=content)
