"""Loads a catalog's folder, and reports all that is wrong with it in one run."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from refusals.catalog import consistency, links, messages, paths, variables, yaml_repair
from refusals.catalog.entry_file import read_entry
from refusals.catalog.model import FORMAT_VERSION, CatalogModel, CatalogSettings, Entry
from refusals.catalog.reader import INVALID, Reader, type_info
from refusals.catalog.user_files import read_text, shown_path
from refusals.catalog.yaml_nodes import Node
from refusals.model.diagnostics import Finding, Location, Problem, error, has_errors, in_order, nearest, warning
from refusals.util.yaml_io import read_scalar

# Each folder of entries, with the family of the entries in it.
FOLDERS = {"refusals": "refusal", "topics": "topic"}
RECORDINGS_FOLDER = "replies"
SETTINGS_FILES = ("catalog.yml", "catalog.yaml")
# Everything in a catalog's folder that is ours to read.
CATALOG_PARTS = (*SETTINGS_FILES, *FOLDERS, RECORDINGS_FOLDER)

_SUFFIXES = (".yml", ".yaml", ".md")
# Dotfiles, backups, and what editors and operating systems leave behind.
_IGNORED = re.compile(
    r"^[.#]|^~\$|~$|\.(bak|orig|rej|sw[a-p]|tmp|old|save)$|^(thumbs\.db|desktop\.ini|__pycache__|__macosx)$",
    re.IGNORECASE,
)
# What `git mergetool` adds to the name of a file's copy.
_MERGE_COPY_MARK = re.compile(r"_(BACKUP|BASE|LOCAL|REMOTE)_\d+(?=\.\w+$)")
_EXAMPLE_KEY = re.compile(r"^(before|calls|examples):", re.MULTILINE)
_URL_WITH_HOST = re.compile(r'https?://[^\s/?#<>"\\\[\]]+[^\s?#<>"\\\[\]]*')
_OPTIONAL_ROOT = re.compile(r"\$\{env\.\w+:-\}(?P<prefix>[\w./-]+)")
_URL_WITH_IPV6 = re.compile(r'https?://\[[\da-f:]+\][^\s?#<>"\\]*')


class NoCatalog(Problem):
    """The folder is not a catalog at all."""


class _Folder(NamedTuple):
    """The catalog's folder: its absolute path, and how diagnostics name it."""

    root: Path
    shown: str

    def shown_file(self, path: str) -> str:
        """Return how diagnostics name a file in this folder."""
        if self.shown == ".":
            return path
        return f"{self.shown}/{path}"


class LoadedFile(NamedTuple):
    """What one file gave: its entry, if it has one that can be read, and its findings."""

    entry: Entry | None
    findings: list[Finding]


def load_catalog(path: str | Path) -> tuple[CatalogModel, list[Finding]]:
    """Return the catalog, which holds the entries that have no errors, and every finding. Raises `NoCatalog`."""
    root = Path(os.path.abspath(path))
    folder = _Folder(root, shown_path(root))
    settings_name = _find_settings_file(folder)
    settings, findings = _load_settings(folder, settings_name)
    if any(finding.code == "newer_format" for finding in findings):
        return CatalogModel(folder=root, settings=CatalogSettings()), findings
    usable_settings = settings
    # If a typo has lost the executors, every example would otherwise report that it has none.
    if settings and has_errors(findings) and not settings.executors:
        usable_settings = None
    if usable_settings:
        findings += consistency.check_settings(usable_settings)
    findings += _check_for_misplaced_files(folder, settings_name)

    entries = []
    loaded = {path: _load_entry(folder, path, usable_settings) for path in entry_paths(folder.root)}
    for file in loaded.values():
        findings += file.findings
        if file.entry:
            entries.append(file.entry)
    settings = settings or CatalogSettings()
    findings += paths.check_paths(entries, settings.base_url)
    findings += links.check_links(entries, _unreadable_ids(loaded))
    return _make_catalog(root, settings, entries, findings), in_order(findings)


def _find_settings_file(folder: _Folder) -> str:
    for name in SETTINGS_FILES:
        if os.path.lexists(folder.root / name):
            return name
    fix = "name the catalog's folder with --catalog DIR, or start one with `refusals init`."
    for nearby in (folder.root / "catalog", folder.root.parent):
        if os.path.isfile(nearby / "catalog.yml"):
            fix = f"the catalog's folder is {shown_path(nearby)}: name that one."
    raise NoCatalog(error("no_catalog", Location(), f"there is no catalog.yml in {folder.shown}", fix))


def _load_settings(folder: _Folder, name: str) -> tuple[CatalogSettings | None, list[Finding]]:
    file = folder.shown_file(name)
    try:
        return read_settings(read_text(folder.root / name, file), file, os.environ)
    except Problem as problem:
        return None, list(problem.findings)


def _load_entry(folder: _Folder, path: str, settings: CatalogSettings | None) -> LoadedFile:
    file = folder.shown_file(path)
    if not path.lower().endswith((*_SUFFIXES, "/")):
        fix = f"end an entry's name in {', '.join(_SUFFIXES)}, and keep other files elsewhere."
        return LoadedFile(None, [warning("stray_file", Location(file), "this file is not read as an entry", fix)])
    try:
        text = read_text(f"{folder.root}/{path}", file)
    except Problem as problem:
        return LoadedFile(None, list(problem.findings))
    if path.lower().endswith("/readme.md") and not text.lstrip().startswith("---"):
        return LoadedFile(None, [])
    entry, findings = read_entry(text, file, path, settings or CatalogSettings())
    if entry is None:
        return LoadedFile(None, findings)
    # A value that was dropped for being wrong would otherwise be reported again as missing.
    has_dropped_value = any(finding.code in ("invalid_value", "conflicting_keys") for finding in findings)
    for finding in consistency.check_entry(entry, settings):
        if not (has_dropped_value and finding.code == "missing_key"):
            findings.append(finding)
    return LoadedFile(entry, findings)


def _unreadable_ids(loaded: Mapping[str, LoadedFile]) -> set[str]:
    ids = set()
    for path, file in loaded.items():
        if file.entry is None and has_errors(file.findings):
            family = FOLDERS[path.partition("/")[0]]
            ids.add(f"{family}.{Path(path).stem}")
    return ids


def _make_catalog(root: Path, settings: CatalogSettings, entries: list[Entry], findings: list[Finding]) -> CatalogModel:
    files_with_errors = {finding.file for finding in findings if finding.severity == "error"}
    valid = {entry.id: entry for entry in entries if entry.where.file not in files_with_errors}
    invalid = tuple(entry for entry in entries if entry.where.file in files_with_errors)
    aliases = {}
    for entry in valid.values():
        for alias in entry.aliases:
            aliases[f"{entry.family}.{alias}"] = entry.id
    return CatalogModel(folder=root, settings=settings, entries=valid, aliases=aliases, invalid_entries=invalid)


def entry_paths(root: Path) -> Iterator[str]:
    """Yield the files under refusals/ and topics/ in order, relative to `root`. Backups and dotfiles are left out."""
    for folder in FOLDERS:
        if (root / folder).is_dir():
            yield from _walk(root, folder, frozenset())


def _walk(root: Path, folder: str, real_parents: frozenset[str]) -> Iterator[str]:
    real_path = os.path.realpath(root / folder)
    # A symbolic link to a parent would make a loop.
    if real_path in real_parents:
        return
    try:
        items = {item.name: item for item in os.scandir(real_path)}
    except OSError:
        # Reading it as a file gives the diagnostic.
        yield f"{folder}/"
        return
    for name in sorted(items):
        if _IGNORED.search(name) or _is_merge_copy(name, items):
            continue
        if items[name].is_dir():
            yield from _walk(root, f"{folder}/{name}", real_parents | {real_path})
        else:
            yield f"{folder}/{name}"


def _is_merge_copy(name: str, siblings: Collection[str]) -> bool:
    """ERR_REMOTE_404.yml looks like a copy too, so the original must be there."""
    original = _MERGE_COPY_MARK.sub("", name)
    return original != name and original in siblings


def _check_for_misplaced_files(folder: _Folder, settings_name: str) -> Iterator[Finding]:
    """An entry in the wrong place would never be verified, and nobody would notice."""
    for item in folder.root.iterdir():
        if item.name in FOLDERS or item.name == settings_name or _IGNORED.search(item.name):
            continue
        where = Location(folder.shown_file(item.name))
        if item.is_dir() and (similar := nearest(item.name, FOLDERS)):
            yield warning("stray_file", where, "this folder is not read", f"rename it to {similar[0]}.")
        elif item.name == "catalog.yaml":
            yield warning("stray_file", where, "catalog.yml is read, and this file is not", "keep one of the two.")
        elif _looks_like_entry(item):
            fix = "move it into refusals/ or topics/."
            yield warning("stray_file", where, "this file is not read as an entry", fix)


def _looks_like_entry(path: Path) -> bool:
    if path.suffix not in _SUFFIXES or not path.is_file():
        return False
    try:
        return bool(_EXAMPLE_KEY.search(read_text(path, path.name)))
    except Problem:
        return False


def read_settings(text: str, file: str, environ: Mapping[str, str]) -> tuple[CatalogSettings | None, list[Finding]]:
    """Return the settings, or None if they cannot be read, and the findings.

    Raises `Problem` for a newer format, whose other keys we cannot check.
    """
    node, findings = yaml_repair.parse(text, file)
    if node is None:
        return None, findings
    reader = Reader(file, text)
    _require_known_format(node, reader)
    settings = reader.read(node, type_info(CatalogSettings), "catalog.yml")
    findings += reader.findings
    if settings is INVALID:
        return None, findings
    try:
        base_url = _resolve_base_url(settings, environ)
    except Problem as problem:
        base_url = None
        findings += problem.findings
    if not base_url and "url" in messages.placeholders(settings.guide_pointer or ""):
        message = "`guide_pointer` uses {url}, and there is no `base_url` to make it from"
        fix = "set `base_url` to the site's public address, or use {id}."
        findings.append(error("invalid_value", settings.where.at("guide_pointer"), message, fix))
    executors = {name: structs.replace(config, name=name) for name, config in settings.executors.items()}
    fixtures = {name: structs.replace(fixture, name=name) for name, fixture in settings.fixtures.items()}
    return structs.replace(settings, base_url=base_url, executors=executors, fixtures=fixtures), findings


def _require_known_format(document: Node, reader: Reader) -> None:
    if not isinstance(document.value, dict) or "format_version" not in document.value:
        return
    _, node = document.value["format_version"]
    if not isinstance(node.value, str):
        return
    version = read_scalar(node.value)
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        message = f"this catalog has format {version}, and this version of refusals reads up to {FORMAT_VERSION}"
        raise Problem(error("newer_format", reader.where(node), message, "upgrade mkdocs-refusals."))


def _resolve_base_url(settings: CatalogSettings, environ: Mapping[str, str]) -> str | None:
    """Return `base_url` with its environment variables filled in, and with one slash at its end."""
    where = settings.where.at("base_url")
    try:
        url: str = variables.fill(settings.base_url or "", lambda name: variables.from_env(name, environ))
    except variables.Unset as unset:
        fix = "use an environment variable, and set it or give a default: ${env.SITE_URL:-https://docs.example.org/}."
        raise Problem(error("unset_variable", where, f"{variables.as_written(str(unset))} has no value", fix)) from None
    url = url.strip()
    if not url or _is_only_a_prefix(settings.base_url or "", url):
        return None
    if not _URL_WITH_HOST.fullmatch(url) and not _URL_WITH_IPV6.fullmatch(url):
        fix = "write the site's public root, with no query or fragment: https://example.org/docs/."
        raise Problem(error("invalid_value", where, f'"{url}" is not the address of a site', fix))
    return url.rstrip("/") + "/"


def _is_only_a_prefix(written: str, filled: str) -> bool:
    """Tell whether `base_url` is like `${env.SITE_URL:-}errors/`, and the variable is not set."""
    match = _OPTIONAL_ROOT.fullmatch(written)
    return match is not None and match["prefix"] == filled
