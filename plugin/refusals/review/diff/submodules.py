"""Finds the base of a catalog that is in a git submodule.

A branch of the outer project changes such a catalog by recording another commit of the submodule. So the base is looked
for in the outer project, and the commit that it records there is read from the submodule.
"""

from pathlib import Path, PurePosixPath

from refusals.catalog.loader import CATALOG_PARTS
from refusals.review.diff.git import USE_A_FOLDER, BaseCommit, Repository, no_base
from refusals.review.diff.git_catalog import submodules_in


def repository_for_base(folder: Path, ref: str | None) -> Repository:
    """Return the repository whose history has the base: the one that the command is run in. Raises `Problem`.

    A `ref` that only a submodule knows is the submodule's.
    """
    repository = Repository(folder)
    while not Path.cwd().resolve().is_relative_to(repository.root):
        outer = repository.superproject()
        if outer is None:
            break
        if ref and repository.commit_of(_branch_of(ref)) and not outer.commit_of(_branch_of(ref)):
            break
        repository = outer
    return repository


def _branch_of(ref: str) -> str:
    return ref.partition("...")[0]


def enter_submodules(repository: Repository, commit: BaseCommit) -> tuple[Repository, BaseCommit]:
    """Return the repository and the commit that hold the catalog's files in the base. Raises `Problem`."""
    catalog_path = repository.catalog_path
    top_folder = PurePosixPath(*catalog_path.parts[:1])
    for path, recorded in submodules_in(repository, commit.id, top_folder).items():
        if catalog_path.is_relative_to(path):
            submodule = _open_submodule(repository, path, recorded)
            return enter_submodules(submodule, BaseCommit(recorded, commit.name))
        _require_outside_catalog(path, catalog_path)
    return repository, commit


def _open_submodule(outer: Repository, path: PurePosixPath, recorded: str) -> Repository:
    submodule = Repository(outer.folder, outer.root / path)
    if submodule.root == outer.root:
        raise no_base(f"in the base, {path} is a submodule, and now it is not", USE_A_FOLDER)
    if not submodule.commit_of(recorded):
        message = f"the submodule {path} lacks the commit {recorded}, which the base records"
        raise no_base(message, f"fetch its whole history with `git fetch` in {path}, or {USE_A_FOLDER}")
    return submodule


def _require_outside_catalog(submodule: PurePosixPath, catalog_path: PurePosixPath) -> None:
    """The entries in such a submodule would all look new, whatever has changed in them."""
    if any(submodule.is_relative_to(catalog_path / part) for part in CATALOG_PARTS):
        message = f"in the base, {submodule} is a submodule inside the catalog, which cannot be compared"
        raise no_base(message, USE_A_FOLDER)
