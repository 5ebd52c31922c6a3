"""Loads a catalog's folder, and reports all that is wrong with it in one go."""

import contextlib
import gc
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from refusals.catalog import consistency, links, paths
from refusals.catalog.entry_file import read_entry
from refusals.catalog.model import CatalogModel, CatalogSettings, Entry
from refusals.catalog.partial_load import load_related
from refusals.catalog.settings_file import read_settings
from refusals.diagnostics import Finding, Location, Problem, error, has_errors, in_order, nearest, warning
from refusals.files import read_text, shown_path

FOLDERS = {"refusals": "refusal", "topics": "topic"}
_SUFFIXES = (".yml", ".yaml", ".md")
_IGNORED = re.compile(
    r"^[.#]|^~\$|~$|\.(bak|orig|rej|sw[a-p]|tmp|old|save)$|^(thumbs\.db|desktop\.ini|__pycache__|__macosx)$",
    re.IGNORECASE,
)
_MERGE_COPY = re.compile(r"_(BACKUP|BASE|LOCAL|REMOTE)_\d+(?=\.\w+$)")


class NoCatalog(Problem):
    """The folder is not a catalog at all."""


def load_catalog(folder: str | Path) -> tuple[CatalogModel, list[Finding]]:
    """The catalog, holding the entries that have no errors, and every finding. Raises `NoCatalog`."""
    return _load(folder, None)


def load_around(folder: str | Path, words: Sequence[str]) -> tuple[CatalogModel, list[Finding]]:
    """A quick part of the catalog: the entries that `words` may name, and their neighbours by links."""
    return _load(folder, words)


def _load(folder: str | Path, words: Sequence[str] | None) -> tuple[CatalogModel, list[Finding]]:
    root = Path(os.path.abspath(folder))
    shown = shown_path(root)
    prefix = "" if shown == "." else f"{shown}/"
    name = _settings_name(root, shown)
    try:
        settings, findings = read_settings(read_text(root / name, prefix + name), prefix + name, os.environ)
    except Problem as problem:
        settings, findings = None, list(problem.findings)
        if findings[0].code == "newer_format":
            return CatalogModel(folder=root, settings=CatalogSettings()), findings
    # Executors that a slip has lost would otherwise be missed by every example.
    lost = settings is None or (has_errors(findings) and not settings.executors)
    if settings and not lost:
        findings += consistency.check_settings(settings)
    findings += _misplaced(root, prefix, name)
    entries: list[Entry] = []
    unread: set[str] = set()

    def load(path: str) -> tuple[Entry | None, list[Finding]]:
        return _load_entry(root, path, prefix + path, None if lost else settings)

    every = list(entry_paths(root))
    with _collector_paused():
        loaded = {path: load(path) for path in every} if words is None else load_related(root, every, words, load)
    for path, (entry, faults) in loaded.items():
        findings += faults
        if entry:
            entries.append(entry)
        elif has_errors(faults):
            unread.add(f"{FOLDERS[path.partition('/')[0]]}.{Path(path).stem}")
    settings = settings or CatalogSettings()
    findings += paths.check_paths(entries, settings.base_url)
    if words is None:
        findings += links.check_links(entries, unread)
    faulty = {finding.file for finding in findings if finding.severity == "error"}
    sound = {entry.id: entry for entry in entries if entry.where.file not in faulty}
    catalog = CatalogModel(
        folder=root,
        settings=settings,
        entries=sound,
        aliases={f"{entry.family}.{alias}": id for id, entry in sound.items() for alias in entry.aliases},
        faulty=tuple(entry for entry in entries if entry.where.file in faulty),
    )
    return catalog, in_order(findings)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no cycles, so looking for garbage only costs time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def entry_paths(root: Path) -> Iterator[str]:
    """The files under refusals/ and topics/, but for backups and dotfiles, relative to `root` and in order."""

    def walk(relative: str, above: frozenset[str]) -> Iterator[str]:
        real = os.path.realpath(root / relative)
        try:
            found = [] if real in above else sorted(os.scandir(real), key=lambda item: item.name)
        except OSError:
            # Reading it as a file gives the diagnostic.
            yield f"{relative}/"
            return
        names = {item.name for item in found}
        for item in found:
            original = _MERGE_COPY.sub("", item.name)
            if not _IGNORED.search(item.name) and (original == item.name or original not in names):
                path = f"{relative}/{item.name}"
                yield from walk(path, above | {real}) if item.is_dir() else [path]

    for folder in FOLDERS:
        if (root / folder).is_dir():
            yield from walk(folder, frozenset())


def _settings_name(root: Path, shown: str) -> str:
    for name in ("catalog.yml", "catalog.yaml"):
        if os.path.lexists(root / name):
            return name
    fix = "name the catalog's folder with --catalog DIR, or start one with `refusals init`."
    for near in (root / "catalog", root.parent):
        if os.path.isfile(near / "catalog.yml"):
            fix = f"the catalog's folder is {shown_path(near)}: name that one."
    raise NoCatalog(error("no_catalog", Location(), f"there is no catalog.yml in {shown}", fix))


def _load_entry(
    root: Path, path: str, file: str, settings: CatalogSettings | None
) -> tuple[Entry | None, list[Finding]]:
    if not path.lower().endswith((*_SUFFIXES, "/")):
        fix = f"end an entry's name in {', '.join(_SUFFIXES)}, and keep other files elsewhere."
        return None, [warning("stray_file", Location(file), "this file is not read as an entry", fix)]
    try:
        text = read_text(f"{root}/{path}", file)
    except Problem as problem:
        return None, list(problem.findings)
    if path.lower().endswith("/readme.md") and not text.lstrip().startswith("---"):
        return None, []
    entry, findings = read_entry(text, file, path, settings or CatalogSettings())
    if entry:
        # A value that was dropped for being wrong would otherwise be reported again as missing.
        dropped = any(finding.code in ("invalid_value", "conflicting_keys") for finding in findings)
        checked = consistency.check_entry(entry, settings)
        findings += [finding for finding in checked if not (dropped and finding.code == "missing_key")]
    return entry, findings


def _misplaced(root: Path, prefix: str, settings_name: str) -> Iterator[Finding]:
    """Entries in the wrong place would go unverified without a word."""
    for item in root.iterdir():
        if item.name in FOLDERS or item.name == settings_name or _IGNORED.search(item.name):
            continue
        where = Location(prefix + item.name)
        if item.is_dir() and (meant := nearest(item.name, FOLDERS)):
            yield warning("stray_file", where, "this folder is not read", f"rename it to {meant[0]}.")
        elif item.name == "catalog.yaml":
            yield warning("stray_file", where, "catalog.yml is read, and this file is not", "keep one of the two.")
        elif item.suffix in _SUFFIXES and item.is_file() and _looks_like_entry(item):
            yield warning(
                "stray_file", where, "this file is not read as an entry", "move it into refusals/ or topics/."
            )


def _looks_like_entry(path: Path) -> bool:
    try:
        return bool(re.search(r"^(before|calls|examples):", read_text(path, path.name), re.MULTILINE))
    except Problem:
        return False
