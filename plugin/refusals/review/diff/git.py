"""Finds the commit to compare with, and copies its catalog out. It reads git's objects, never the index or work tree.

A branch changes a catalog in a submodule by recording another commit of it. So the base is looked for in the outer
project, and the commit that it records there is read from the submodule.
"""

import io
import math
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from refusals.catalog.loader import CATALOG_PARTS, SETTINGS_FILES
from refusals.executors.runner import Finished, run_process
from refusals.model.diagnostics import NOWHERE, Problem, error, suggest_choice

_USE_A_FOLDER = "name a folder that holds the earlier catalog: `refusals diff DIR`."
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_SHORT_ID_LENGTH = 7
_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_MAX_LINK_DEPTH = 4


def no_base(message: str, fix: str) -> Problem:
    """Make the diagnostic for a base that cannot be found or read."""
    return Problem(error("no_base", NOWHERE, message, fix))


class BaseCommit(NamedTuple):
    """The commit to compare with, and what a report calls it."""

    id: str
    name: str


class Repository:
    """The git repository that holds a catalog's folder. The constructor and the methods raise `Problem`.

    Submodules may put the folder in several. This is the one that git finds from `start`, or else the innermost.
    """

    def __init__(self, folder: Path, start: Path | None = None) -> None:
        folder = folder.resolve()
        self.folder = folder
        found = _run_git(start or folder, "rev-parse", "--show-toplevel")
        if found.status != 0:
            first_line = os.fsdecode(found.stderr).strip().partition("\n")[0]
            message = f"git has no earlier catalog to compare with ({first_line})"
            raise no_base(message, f"commit it, or {_USE_A_FOLDER}")
        self.root = Path(os.fsdecode(found.stdout).removesuffix("\n")).resolve()
        self.catalog_path = PurePosixPath(folder.relative_to(self.root).as_posix())
        self.is_shallow = self._ask("rev-parse", "--is-shallow-repository") == "true"

    def read(self, *arguments: str, stdin: bytes | None = None) -> bytes:
        """Return the output of a git command that must succeed."""
        done = _run_git(self.root, *arguments, stdin=stdin)
        if done.status != 0:
            reason = os.fsdecode(done.stderr).strip()
            raise no_base(f"git cannot read the base: {reason}", f"fix that, or {_USE_A_FOLDER}")
        return done.stdout

    def superproject(self) -> "Repository | None":
        """Return the repository of which this one is a submodule, if there is one."""
        root = self._ask("rev-parse", "--show-superproject-working-tree")
        if not root:
            return None
        return Repository(self.folder, Path(root))

    def has_file(self, commit: str, path: PurePosixPath) -> bool:
        """Tell whether a commit holds this path."""
        return _run_git(self.root, "cat-file", "-e", f"{commit}:{path}").status == 0

    def commit_of(self, ref: str) -> str:
        """Return the id of the commit that `ref` names, or an empty string if there is none."""
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def find_base(self, ref: str | None) -> BaseCommit:
        """Find the commit for the BASE argument. As in git, `main...` is the merge base with main."""
        if ref is None:
            return self._merge_base(self._default_branch())
        if ref.endswith(("...", "...HEAD")):
            return self._merge_base(ref.rpartition("...")[0])
        commit = self._require_commit(ref)
        short_id = commit[:_SHORT_ID_LENGTH]
        if commit.startswith(ref):
            return BaseCommit(commit, short_id)
        return BaseCommit(commit, f"{ref} ({short_id})")

    def _merge_base(self, branch: str) -> BaseCommit:
        commit = self._ask("merge-base", "HEAD", self._require_commit(branch))
        if commit:
            return BaseCommit(commit, f"the merge base with {branch} ({commit[:_SHORT_ID_LENGTH]})")
        if self.is_shallow:
            raise _too_shallow(f"where it left {branch}")
        fix = f"compare with its tip: `refusals diff {branch}`."
        raise no_base(f"this branch shares no history with {branch}", fix)

    def _require_commit(self, ref: str) -> str:
        commit = self.commit_of(ref)
        if commit:
            return commit
        if self.commit_of(f"origin/{ref}"):
            raise no_base(f'there is no local branch "{ref}"', f'did you mean "origin/{ref}"?')
        if self.is_shallow:
            raise _too_shallow(f'"{ref}"')
        refs = self._ask("for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
        fix = suggest_choice(ref, refs.split(), "refs") + " If it is only on a remote, run `git fetch`."
        raise no_base(f'"{ref}" is neither a git ref nor a folder', fix)

    def _default_branch(self) -> str:
        declared = self._ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
        local = list(_USUAL_BRANCHES)
        configured = self._ask("config", "init.defaultBranch")
        if configured:
            local.append(configured)
        remote = [f"origin/{name}" for name in local]
        for name in [declared, *remote, *local]:
            if name and self.commit_of(name):
                return name
        if self.is_shallow:
            raise _too_shallow("the default branch")
        fix = "name it, as in `refusals diff BRANCH...`, or let git learn it with `git remote set-head origin --auto`."
        raise no_base("cannot tell which branch is the default one", fix)

    def _ask(self, *arguments: str) -> str:
        """Return git's answer, or an empty string if the command fails."""
        done = _run_git(self.root, *arguments)
        if done.status != 0:
            return ""
        return os.fsdecode(done.stdout).strip()


def _too_shallow(missing: str) -> Problem:
    fix = (
        "fetch the history with `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`. "
        "In GitHub Actions, give actions/checkout `fetch-depth: 0`."
    )
    return no_base(f"this clone is shallow, and does not have {missing}", fix)


def _run_git(folder: Path, *arguments: str, stdin: bytes | None = None) -> Finished:
    env = dict(os.environ)
    # A hook is given GIT_DIR alone, which would make git take our folder for the root.
    if "GIT_WORK_TREE" not in env:
        env.pop("GIT_DIR", None)
    try:
        # A plain `Popen` leaves git its terminal, where a partial clone may ask for a password to fetch an object.
        return run_process(
            ["git", *arguments], stdin=stdin, limit=math.inf, spawn=subprocess.Popen, cwd=folder, env=env
        )
    except OSError as failure:
        raise no_base(f"cannot run git: {failure.strerror}", f"install git, or {_USE_A_FOLDER}") from None


def repository_for_base(folder: Path, ref: str | None) -> Repository:
    """Return the repository whose history has the base: the one that the command is run in. Raises `Problem`.

    A `ref` that only a submodule knows is the submodule's.
    """
    repository = Repository(folder)
    branch = (ref or "").partition("...")[0]
    while not Path.cwd().resolve().is_relative_to(repository.root):
        outer = repository.superproject()
        if outer is None:
            break
        if branch and repository.commit_of(branch) and not outer.commit_of(branch):
            break
        repository = outer
    return repository


def enter_submodules(repository: Repository, commit: BaseCommit) -> tuple[Repository, BaseCommit]:
    """Return the repository and the commit that hold the catalog's files in the base. Raises `Problem`."""
    catalog_path = repository.catalog_path
    top_folder = PurePosixPath(*catalog_path.parts[:1])
    for item in _list_tree(repository, commit.id, "--", f"./{top_folder}"):
        if item.mode != _SUBMODULE_MODE:
            continue
        path = PurePosixPath(item.path)
        if catalog_path.is_relative_to(path):
            submodule = _open_submodule(repository, path, item.id)
            return enter_submodules(submodule, BaseCommit(item.id, commit.name))
        # The entries in such a submodule would all look new, whatever has changed in them.
        if any(path.is_relative_to(catalog_path / part) for part in CATALOG_PARTS):
            message = f"in the base, {path} is a submodule inside the catalog, which cannot be compared"
            raise no_base(message, _USE_A_FOLDER)
    return repository, commit


def _open_submodule(outer: Repository, path: PurePosixPath, recorded: str) -> Repository:
    submodule = Repository(outer.folder, outer.root / path)
    if submodule.root == outer.root:
        raise no_base(f"in the base, {path} is a submodule, and now it is not", _USE_A_FOLDER)
    if not submodule.commit_of(recorded):
        message = f"the submodule {path} lacks the commit {recorded}, which the base records"
        raise no_base(message, f"fetch its whole history with `git fetch` in {path}, or {_USE_A_FOLDER}")
    return submodule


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
        raise no_base(message, f"move one catalog at a time, or {_USE_A_FOLDER}")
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
