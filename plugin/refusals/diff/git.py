"""Finds a commit and copies a catalog out of it. Only git's objects are read: never the index or the work tree."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from refusals.diagnostics import NOWHERE, Problem, choose, error

_SETTINGS = ("catalog.yml", "catalog.yaml")
_PARTS = (*_SETTINGS, "refusals", "topics", "replies")
_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_LINK_MODE = "120000"
_DEEPEST_LINK = 4
_OR_FOLDER = "name a folder that holds the earlier catalog: `refusals diff DIR`."
DEEPEN = "fetch the history with `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`."


def _no_base(message: str, fix: str) -> Problem:
    return Problem(error("no_base", NOWHERE, message, fix))


class Repository:
    """The repository that holds `folder`. Raises `Problem`."""

    def __init__(self, folder: Path) -> None:
        self.root = folder = folder.resolve()
        found = self._run("rev-parse", "--show-toplevel")
        if found.returncode:
            said = os.fsdecode(found.stderr).strip().partition("\n")[0]
            raise _no_base(f"git has no earlier catalog to compare with ({said})", f"commit it, or {_OR_FOLDER}")
        self.root = Path(os.fsdecode(found.stdout).removesuffix("\n")).resolve()
        self.path = PurePosixPath(folder.relative_to(self.root).as_posix())
        self.shallow = self._ask("rev-parse", "--is-shallow-repository") == "true"

    def _run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        # A hook is given GIT_DIR alone, which would make git take our folder for the root.
        env = {name: value for name, value in os.environ.items() if name != "GIT_DIR" or "GIT_WORK_TREE" in os.environ}
        try:
            return subprocess.run(["git", *arguments], cwd=self.root, env=env, input=stdin, capture_output=True)
        except OSError as failure:
            raise _no_base(f"cannot run git: {failure.strerror}", f"install git, or {_OR_FOLDER}") from None

    def _ask(self, *arguments: str) -> str:
        """The answer, or an empty string if git has none."""
        done = self._run(*arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def commit(self, ref: str) -> str:
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def resolve(self, ref: str | None) -> tuple[str, str]:
        """The commit, and its name for a reader. As in git, `main...` is the merge base with main."""
        if ref is not None and not ref.endswith(("...", "...HEAD")):
            commit = self._known(ref)
            return commit, commit[:7] if commit.startswith(ref) else f"{ref} ({commit[:7]})"
        branch = self._default_branch() if ref is None else ref.rpartition("...")[0]
        if commit := self._ask("merge-base", "HEAD", self._known(branch)):
            return commit, f"the merge base with {branch} ({commit[:7]})"
        if self.shallow:
            raise self._too_shallow(f"where it left {branch}")
        raise _no_base(
            f"this branch shares no history with {branch}", f"compare with its tip: `refusals diff {branch}`."
        )

    def _known(self, ref: str) -> str:
        if commit := self.commit(ref):
            return commit
        if self.commit(f"origin/{ref}"):
            raise _no_base(f'there is no local branch "{ref}"', f'did you mean "origin/{ref}"?')
        if self.shallow:
            raise self._too_shallow(f'"{ref}"')
        refs = self._ask("for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
        fix = choose(ref, refs.split(), "refs") + " If it is only on a remote, run `git fetch`."
        raise _no_base(f'"{ref}" is neither a git ref nor a folder', fix)

    def _default_branch(self) -> str:
        declared = self._ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
        usual = [name for name in (*_USUAL_BRANCHES, self._ask("config", "init.defaultBranch")) if name]
        for name in (declared, *(f"origin/{name}" for name in usual), *usual):
            if name and self.commit(name):
                return name
        if self.shallow:
            raise self._too_shallow("the default branch")
        fix = "name it, as in `refusals diff BRANCH...`, or let git learn it with `git remote set-head origin --auto`."
        raise _no_base("cannot tell which branch is the default one", fix)

    def _too_shallow(self, what: str) -> Problem:
        fix = f"{DEEPEN} In GitHub Actions, give actions/checkout `fetch-depth: 0`."
        return _no_base(f"this clone is shallow, and does not have {what}", fix)

    def catalog_in(self, commit: str) -> PurePosixPath | None:
        """Where the catalog stood. It may have moved since, which must not make every entry look new."""
        if any(self._run("cat-file", "-e", f"{commit}:{self.path / name}").returncode == 0 for name in _SETTINGS):
            return self.path
        paths = {PurePosixPath(path) for _, _, path in self._listed(commit)}
        folders = {folder for path in paths for folder in path.parents}
        gone = [path for path in paths if path.name in _SETTINGS and not (self.root / path).exists()]
        moved = sorted(path.parent for path in gone if {path.parent / "refusals", path.parent / "topics"} & folders)
        if len(moved) > 1:
            message = f"the base has no catalog in {self.path}, and several that are gone: {', '.join(map(str, moved))}"
            raise _no_base(message, f"move one catalog at a time, or {_OR_FOLDER}")
        return moved[0] if moved else None

    def copy(self, commit: str, path: PurePosixPath, target: Path) -> None:
        """Writes the files of the catalog at `path` under `target`."""
        self._copy(commit, [(f"{commit}:{path / name}", PurePosixPath(name)) for name in _PARTS], path, target, 0)

    def _copy(
        self, commit: str, wanted: list[tuple[str, PurePosixPath]], path: PurePosixPath, target: Path, depth: int
    ) -> None:
        inner: list[tuple[str, PurePosixPath]] = []
        for (_, place), (id, kind, data) in zip(wanted, self._objects([name for name, _ in wanted]), strict=True):
            if kind == "blob":
                (target / place).parent.mkdir(parents=True, exist_ok=True)
                (target / place).write_bytes(data)
            elif kind == "tree" and depth <= _DEEPEST_LINK:
                for mode, blob, name in self._listed(id):
                    # git itself follows a link, and only within the commit.
                    if ".." not in (file := place / name).parts and not file.is_absolute() and "\n" not in name:
                        inner.append((f"{commit}:{path / file}" if mode == _LINK_MODE else blob, file))
        if inner:
            self._copy(commit, inner, path, target, depth + 1)

    def _listed(self, tree: str) -> Iterator[tuple[str, str, str]]:
        """The mode, id and path of each file."""
        for record in os.fsdecode(self._read("ls-tree", "-r", "-z", tree)).split("\0")[:-1]:
            facts, _, path = record.partition("\t")
            mode, kind, id = facts.split()
            if kind == "blob":
                yield mode, id, path

    def _objects(self, names: list[str]) -> Iterator[tuple[str, str, bytes]]:
        """The id, kind and content of each. What is missing, or a link that leads nowhere, has no kind."""
        out = self._read("cat-file", "--batch", "--follow-symlinks", stdin=os.fsencode("\n".join(names) + "\n"))
        position = 0
        for name in names:
            end = out.index(b"\n", position)
            head, position = os.fsdecode(out[position:end]).split(" "), end + 1
            if not head[-1].isdigit():
                if ":" not in name:
                    raise _no_base(f"this clone lacks the object {name} of the base", "run `git fetch`, and try again.")
                yield "", "", b""
                continue
            data, position = out[position : position + int(head[-1])], position + int(head[-1]) + 1
            yield head[0], head[1] if len(head) == 3 else "", data

    def _read(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self._run(*arguments, stdin=stdin)
        if done.returncode:
            raise _no_base(
                f"git cannot read the base: {os.fsdecode(done.stderr).strip()}", f"mend that, or {_OR_FOLDER}"
            )
        return done.stdout
