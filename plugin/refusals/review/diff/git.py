"""Runs git, and finds the commit to compare with. Only git's objects are read: never the index or the work tree."""

import math
import os
import subprocess
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from refusals.executors.runner import Finished, run_process
from refusals.model.diagnostics import NOWHERE, Problem, error, suggest_choice

USE_A_FOLDER = "name a folder that holds the earlier catalog: `refusals diff DIR`."
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_SHORT_ID_LENGTH = 7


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
            raise no_base(f"git has no earlier catalog to compare with ({first_line})", f"commit it, or {USE_A_FOLDER}")
        self.root = Path(os.fsdecode(found.stdout).removesuffix("\n")).resolve()
        self.catalog_path = PurePosixPath(folder.relative_to(self.root).as_posix())
        self.is_shallow = self._ask("rev-parse", "--is-shallow-repository") == "true"

    def read(self, *arguments: str, stdin: bytes | None = None) -> bytes:
        """Return the output of a git command that must succeed."""
        done = _run_git(self.root, *arguments, stdin=stdin)
        if done.status != 0:
            reason = os.fsdecode(done.stderr).strip()
            raise no_base(f"git cannot read the base: {reason}", f"fix that, or {USE_A_FOLDER}")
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
        raise no_base(f"cannot run git: {failure.strerror}", f"install git, or {USE_A_FOLDER}") from None
