"""The two catalogs that a diff compares. They are read as data: no executor is looked up, and nothing is run."""

import re
import tempfile
from pathlib import Path

from msgspec import Struct, structs

from refusals import redaction
from refusals.catalog.loader import FOLDERS, entry_paths, load_catalog
from refusals.catalog.model import CatalogModel, CatalogSettings, Entry, Refusal
from refusals.catalog.settings_file import read_settings
from refusals.diagnostics import NOWHERE, Finding, Problem, error, has_errors
from refusals.diff.git import Repository
from refusals.recordings.file_format import to_result
from refusals.recordings.store import Recordings
from refusals.results import Result
from refusals.urls import is_local

_ANY_ROOT = "https://deployed.invalid"


class Run(Struct, frozen=True):
    """A recording, current or not. `title` is its example's, where that is known."""

    digest: str
    title: str | None
    result: Result


class Side(Struct, frozen=True, kw_only=True):
    """`catalog` shows no secret. `unread` maps the ids of files that hold no readable entry to their paths."""

    catalog: CatalogModel
    redactor: redaction.Redactor
    runs: dict[str, list[Run]] = {}
    unread: dict[str, str] = {}
    # base_url as it is with no environment, and as it is now. Empty where only a deploy knows it.
    roots: tuple[str, ...] = ()
    # What base_url adds to an address that it takes from the environment, such as "errors/".
    prefix: str | None = None
    name: str = ""
    notes: tuple[str, ...] = ()


def read_head(folder: Path, *, drafts: bool = False) -> Side:
    """Raises `Problem` for errors, which would read as entries that are gone. `drafts` need no examples yet."""
    catalog, findings = load_catalog(folder)
    if drafts:
        bare = {(e.where.file, e.where.line) for e in catalog.faulty if e.title and not e.examples}
        findings = [found for found in findings if found.code != "missing_key" or (found.file, found.line) not in bare]
        findings = [found for found in findings if found.code != "unknown_executor"]
    if has_errors(findings):
        redactor = redaction.for_catalog(catalog)
        raise Problem(*(redactor.finding(found) for found in findings if found.severity == "error"))
    return _side(catalog, [], "")


def read_base(base: str | None, folder: Path) -> Side:
    """`base` is a catalog's folder or a git ref. Raises `Problem`."""
    if base and any(Path(base).glob("catalog.y*ml") if _is_folder(base) else ()):
        return _side(*load_catalog(base), base)
    try:
        repository = Repository(folder)
        if base is None and not repository.commit("HEAD"):
            return _nothing("an empty repository")
        commit, name = repository.resolve(base)
    except Problem:
        if base and _is_folder(base):
            load_catalog(base)  # Raises, and says where a catalog is nearby.
        raise
    if (path := repository.catalog_in(commit)) is None:
        return _nothing(name)
    notes = [f"In the base, the catalog was in {path}."] if path != repository.path else []
    if base is None and repository.shallow and commit == repository.commit("HEAD"):
        notes.append("This clone is shallow and the base is its newest commit, so only uncommitted changes show.")
    with tempfile.TemporaryDirectory(prefix="refusals-base-") as scratch:
        try:
            repository.copy(commit, path, Path(scratch))
        except OSError as failure:
            fix = "check that the temporary folder has room, or name a folder that holds the earlier catalog."
            raise Problem(error("no_base", NOWHERE, f"cannot copy the base: {failure.strerror}", fix)) from None
        side = _side(*load_catalog(scratch), name)
    return structs.replace(side, notes=(*notes, *side.notes))


def _is_folder(base: str) -> bool:
    try:
        return Path(base).is_dir()
    except OSError:
        return False


def _nothing(name: str) -> Side:
    notes = ("The base has no catalog, so every entry is new.",)
    return Side(
        catalog=CatalogModel(folder=Path(), settings=CatalogSettings()),
        redactor=redaction.Redactor(),
        name=name,
        notes=notes,
    )


def _side(catalog: CatalogModel, findings: list[Finding], name: str) -> Side:
    if newer := [found for found in findings if found.code == "newer_format"]:
        raise Problem(error("newer_format", NOWHERE, f"in the base, {newer[0].message}", newer[0].fix))
    # An entry that breaks one of today's rules has still made its promises.
    entries: dict[str, Entry] = {entry.id: entry for entry in catalog.faulty} | catalog.entries
    entries = dict(sorted(entries.items(), key=lambda pair: pair[0]))
    aliases = {f"{entry.family}.{alias}": id for id, entry in entries.items() for alias in entry.aliases}
    catalog = structs.replace(
        catalog, entries=entries, aliases={old: id for old, id in aliases.items() if old not in entries}, faulty=()
    )
    faulty = sorted({_inside(found.file, catalog) for found in findings if found.severity == "error" and found.file})
    paths = [path for path in entry_paths(catalog.folder) if path in faulty] if faulty else []
    ids = {f"{FOLDERS[path.partition('/')[0]]}.{Path(path).stem}": path for path in paths}
    notes = []
    if faulty:
        listed = ", ".join(faulty[:5]) + (f" and {len(faulty) - 5:,} more" if len(faulty) > 5 else "")
        notes.append(f"The base has errors in {listed}. What could be read there is compared.")
    return Side(
        catalog=redaction.for_display(catalog),
        redactor=redaction.for_catalog(catalog),
        runs=_runs(catalog),
        unread={id: path for id, path in ids.items() if id not in entries},
        roots=_roots(catalog.settings),
        prefix=_prefix(catalog.settings),
        name=name,
        notes=tuple(notes),
    )


def _inside(file: str, catalog: CatalogModel) -> str:
    return Path(file).absolute().relative_to(catalog.folder).as_posix()


def _runs(catalog: CatalogModel) -> dict[str, list[Run]]:
    recordings = Recordings(catalog)
    runs: dict[str, list[Run]] = {}
    for id, stored in recordings.stored.items():
        entry = catalog.entries[id]
        titles = {digest: entry.examples[index].title for index, _, digest in recordings.slots(entry)}
        # The site's address keeps its name, so that it is the same on both sides.
        runs[id] = [Run(run.digest, titles.get(run.digest), to_result(run, id, 0, "${base_url}")) for run in stored]
    return runs


def _roots(settings: CatalogSettings) -> tuple[str, ...]:
    if settings.base_url is None:
        return ()
    default = _base_url(settings, None)
    if default is None or (is_local(default) and default != _base_url(settings, _ANY_ROOT)):
        return ()
    return default, settings.base_url


def _prefix(settings: CatalogSettings) -> str | None:
    deployed = _base_url(settings, _ANY_ROOT) or ""
    return deployed.removeprefix(_ANY_ROOT).lstrip("/") if deployed.startswith(_ANY_ROOT) else None


def _base_url(settings: CatalogSettings, value: str | None) -> str | None:
    """What it would be if every variable of the environment had this value, or none had any."""
    text = settings.where.text
    environ = dict.fromkeys(re.findall(r"\$\{env\.(\w+)", text), value) if value else {}
    found = read_settings(text, settings.where.file or "", environ)[0]
    return found.base_url if found else None


def types_of(entry: Refusal, side: Side) -> set[str]:
    """The type URIs that the entry may have on the wire. Empty if it has none, or only a deploy knows it."""
    return {entry.type} if entry.type else {f"{root}refusal/{entry.name}" for root in side.roots}
