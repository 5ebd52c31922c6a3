"""Reads the two catalogs that a diff compares. They are only data: no executor is looked up, and no example is run."""

import contextlib
import os
import re
import tempfile
from pathlib import Path, PurePosixPath

from msgspec import Struct, structs

from refusals import redaction
from refusals.catalog.loader import FOLDERS, entry_paths, load_catalog, read_settings
from refusals.catalog.model import CatalogModel, CatalogSettings, Entry
from refusals.model.diagnostics import NOWHERE, Finding, Problem, error, has_errors
from refusals.model.results import RedactedResult
from refusals.recordings.file_format import to_result
from refusals.recordings.store import Recordings
from refusals.review.diff import git
from refusals.util.urls import is_local

# Stands for whatever address a deploy puts in the environment.
_ANY_ROOT = "https://deployed.invalid"
_ENV_VARIABLE = re.compile(r"\$\{env\.(?P<name>\w+)")
_MAX_FILES_IN_NOTE = 5


class RecordedRun(Struct, frozen=True):
    """The recording of one example on one executor, current or stale. `title` is the example's, where it is known."""

    digest: str
    title: str | None
    result: RedactedResult


class Side(Struct, frozen=True, kw_only=True):
    """One version of the catalog: the base or the head."""

    # Its secrets are hidden already.
    catalog: CatalogModel
    redactor: redaction.Redactor
    # By the id of the entry.
    runs: dict[str, list[RecordedRun]] = {}
    # The id and path of each file that holds no readable entry.
    unreadable: dict[str, str] = {}
    # base_url as it is with no environment, and as it is now. Empty where only a deploy knows it.
    roots: tuple[str, ...] = ()
    # What base_url adds to an address that it takes from the environment, such as "errors/".
    prefix: str | None = None
    # What a report calls this side, and what it notes about it.
    name: str = ""
    notes: tuple[str, ...] = ()


def read_head(folder: Path, *, allow_drafts: bool = False) -> Side:
    """Read the current catalog. Raises `Problem` for its errors, which would otherwise look like removed entries.

    With `allow_drafts`, an entry needs no example and no executor yet.
    """
    catalog, findings = load_catalog(folder)
    if allow_drafts:
        findings = _without_draft_errors(findings, catalog)
    if has_errors(findings):
        raise Problem(*(finding for finding in findings if finding.severity == "error"))
    return _make_side(catalog, [], name="")


def _without_draft_errors(findings: list[Finding], catalog: CatalogModel) -> list[Finding]:
    drafts = {
        (entry.where.file, entry.where.line) for entry in catalog.invalid_entries if entry.title and not entry.examples
    }
    kept = []
    for finding in findings:
        lacks_an_example = finding.code == "missing_key" and (finding.file, finding.line) in drafts
        if not lacks_an_example and finding.code != "unknown_executor":
            kept.append(finding)
    return kept


def read_base(base: str | None, folder: Path) -> Side:
    """Read the earlier version of the catalog in `folder`. `base` is a folder or a git ref. Raises `Problem`."""
    if base and os.path.isdir(base) and any(Path(base).glob("catalog.y*ml")):
        return _read_folder(base, name=base)
    try:
        repository = git.repository_for_base(folder, base)
        if base is None and not repository.commit_of("HEAD"):
            return _empty_side("an empty repository")
        commit = repository.find_base(base)
    except Problem:
        if base and os.path.isdir(base):
            # This raises a better diagnostic, which says where a catalog is nearby.
            load_catalog(base)
        raise
    is_newest_of_shallow_clone = repository.is_shallow and commit.id == repository.commit_of("HEAD")
    repository, commit = git.enter_submodules(repository, commit)
    path = git.find_catalog(repository, commit.id)
    if path is None:
        return _empty_side(commit.name)
    notes = []
    if path != repository.catalog_path:
        notes.append(f"In the base, the catalog was in {path}.")
    if base is None and is_newest_of_shallow_clone:
        notes.append("This clone is shallow and the base is its newest commit, so only uncommitted changes show.")
    side = _read_commit(repository, commit, path)
    return structs.replace(side, notes=(*notes, *side.notes))


def _read_commit(repository: git.Repository, commit: git.BaseCommit, path: PurePosixPath) -> Side:
    with contextlib.ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="refusals-base-"))
            git.copy_catalog(repository, commit.id, path, Path(folder))
        except OSError as failure:
            fix = "check that the temporary folder has room, or name a folder that holds the earlier catalog."
            raise git.no_base(f"cannot copy the base: {failure.strerror}", fix) from None
        return _read_folder(folder, commit.name)


def _read_folder(folder: str, name: str) -> Side:
    catalog, findings = load_catalog(folder)
    for finding in findings:
        if finding.code == "newer_format":
            raise Problem(error("newer_format", NOWHERE, f"in the base, {finding.message}", finding.fix))
    return _make_side(catalog, _files_with_errors(catalog, findings), name)


def _files_with_errors(catalog: CatalogModel, findings: list[Finding]) -> list[str]:
    """Return their paths within the catalog's folder, sorted."""
    paths = set()
    for finding in findings:
        if finding.severity == "error" and finding.file:
            paths.add(Path(finding.file).absolute().relative_to(catalog.folder).as_posix())
    return sorted(paths)


def _empty_side(name: str) -> Side:
    return Side(
        catalog=CatalogModel(folder=Path(), settings=CatalogSettings()),
        redactor=redaction.Redactor(),
        name=name,
        notes=("The base has no catalog, so every entry is new.",),
    )


def _make_side(catalog: CatalogModel, files_with_errors: list[str], name: str) -> Side:
    catalog = _with_invalid_entries(catalog)
    recordings = Recordings(catalog)
    return Side(
        catalog=redaction.for_comparison(catalog, recordings.redactor),
        redactor=recordings.redactor,
        runs=_recorded_runs(catalog, recordings),
        unreadable=_unreadable_entries(catalog, files_with_errors),
        roots=_roots(catalog.settings),
        prefix=_prefix(catalog.settings),
        name=name,
        notes=_notes_on_errors(files_with_errors),
    )


def _with_invalid_entries(catalog: CatalogModel) -> CatalogModel:
    """Clients may rely on a published entry even if it breaks one of today's rules, so it is compared too."""
    by_id: dict[str, Entry] = {entry.id: entry for entry in catalog.invalid_entries}
    by_id |= catalog.entries
    entries = {id: by_id[id] for id in sorted(by_id)}
    aliases = {}
    for id, entry in entries.items():
        for alias in entry.aliases:
            alias_id = f"{entry.family}.{alias}"
            if alias_id not in entries:
                aliases[alias_id] = id
    return structs.replace(catalog, entries=entries, aliases=aliases, invalid_entries=())


def _unreadable_entries(catalog: CatalogModel, files_with_errors: list[str]) -> dict[str, str]:
    if not files_with_errors:
        return {}
    unreadable = {}
    for path in entry_paths(catalog.folder):
        if path not in files_with_errors:
            continue
        family = FOLDERS[path.partition("/")[0]]
        id = f"{family}.{Path(path).stem}"
        if id not in catalog.entries:
            unreadable[id] = path
    return unreadable


def _notes_on_errors(files: list[str]) -> tuple[str, ...]:
    if not files:
        return ()
    listed = ", ".join(files[:_MAX_FILES_IN_NOTE])
    if len(files) > _MAX_FILES_IN_NOTE:
        listed += f" and {len(files) - _MAX_FILES_IN_NOTE:,} more"
    return (f"The base has errors in {listed}. What could be read there is compared.",)


def _recorded_runs(catalog: CatalogModel, recordings: Recordings) -> dict[str, list[RecordedRun]]:
    runs: dict[str, list[RecordedRun]] = {}
    for id, stored_runs in recordings.stored.items():
        entry = catalog.entries[id]
        titles = {digest: entry.examples[index].title for index, _, digest in recordings.slots(entry)}
        runs[id] = []
        for stored in stored_runs:
            # The site's address stays a variable, so that it is the same on both sides.
            result = recordings.redactor.result(to_result(stored, id, 0, "${base_url}"))
            runs[id].append(RecordedRun(stored.digest, titles.get(stored.digest), result))
    return runs


def _roots(settings: CatalogSettings) -> tuple[str, ...]:
    if settings.base_url is None:
        return ()
    default = _base_url_with(settings, env_value=None)
    if default is None:
        return ()
    # A local default is for previews, if the environment can replace it.
    if is_local(default) and default != _base_url_with(settings, env_value=_ANY_ROOT):
        return ()
    return default, settings.base_url


def _prefix(settings: CatalogSettings) -> str | None:
    deployed = _base_url_with(settings, env_value=_ANY_ROOT) or ""
    if not deployed.startswith(_ANY_ROOT):
        return None
    return deployed.removeprefix(_ANY_ROOT).lstrip("/")


def _base_url_with(settings: CatalogSettings, env_value: str | None) -> str | None:
    """Return what base_url would be if every environment variable had this value. With None, none is set."""
    text = settings.where.text
    environ = {}
    if env_value is not None:
        environ = dict.fromkeys(_ENV_VARIABLE.findall(text), env_value)
    reread, _ = read_settings(text, settings.where.file or "", environ)
    if reread is None:
        return None
    return reread.base_url
