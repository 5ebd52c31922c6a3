"""Says where an entry is published, relative to the catalog's root, and checks that no two files share a path."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from refusals.catalog.model import Entry, Refusal, Section
from refusals.catalog.prose import SECTION_ID
from refusals.catalog.values import is_safe_path
from refusals.model.diagnostics import Finding, Location, error

# The Markdown, text and JSON versions of a page are at its path, with these suffixes.
FORMAT_SUFFIXES = (".md", ".txt", ".json")
# A Markdown version is published three times, because agents and hosts look in different places.
MARKDOWN_ENDINGS = (".md", ".txt", "/index.md")
# By the language of an example's script.
SCRIPT_SUFFIXES = {"sh": "sh", "python": "py"}

# What every site has, whatever its entries are.
_SITE_FILES = ("catalog.json", "llms.txt", "llms-full.txt", "index.html", "index.md", "404.html", "sitemap.xml")
_SITE_FOLDERS = ("schema", "assets", "search", "llms")
_FAMILY_FOLDERS = ("refusal", "topic")
FAMILY_FILES = ("index.html", "index.md", "llms.txt")

_QUERY_OR_FRAGMENT = re.compile("[#?]")
_LONGEST_SEGMENT_BYTES = 200


def page_path(entry: Entry, name: str | None = None) -> str:
    """Return the path of an entry's page, such as `refusal/<name>`. Give `name` for the page of an alias."""
    return f"{entry.family}/{name or entry.name}"


def type_path(entry: Entry, base_url: str | None) -> str | None:
    """Return the path of an explicit `type` under `base_url`, unless the entry's page or an alias is already there."""
    if not isinstance(entry, Refusal) or not entry.type:
        return None
    if not base_url or not entry.type.startswith(base_url):
        return None
    relative_url = entry.type.removeprefix(base_url)
    path = unquote(_QUERY_OR_FRAGMENT.split(relative_url)[0]).rstrip("/")
    own_pages = [page_path(entry, name) for name in (entry.name, *entry.aliases)]
    if path in ("", "refusal", *own_pages):
        return None
    return path


def type_fragment(uri: str | None) -> str:
    """Return what follows the # of a type URI, decoded as a browser does to find an anchor. It may be empty."""
    return unquote((uri or "").partition("#")[2])


def shared_type_pages(refusals: Iterable[Refusal], base_url: str | None) -> dict[str, list[Refusal]]:
    """Return each path that the types of several entries lead to, with those entries. Their fragments differ."""
    by_path: dict[str, list[Refusal]] = {}
    for refusal in refusals:
        path = type_path(refusal, base_url)
        if path is not None:
            by_path.setdefault(path, []).append(refusal)
    return {path: sharing for path, sharing in by_path.items() if len(sharing) > 1}


def files_at(path: str) -> list[str]:
    """Return the files that a page, or a copy of it, takes up."""
    versions = [path + suffix for suffix in FORMAT_SUFFIXES]
    return [f"{path}/index.html", f"{path}/index.md", *versions]


def check_paths(entries: Iterable[Entry], base_url: str | None) -> Iterator[Finding]:
    """Report each name, alias, section and type whose files cannot be written, or would replace others."""
    used = _UsedPaths()
    # The fragments that are in use on the page of each type.
    fragments: dict[str, set[str]] = {}
    for entry in entries:
        yield from used.reserve(files_at(page_path(entry)), f'the name "{entry.name}"', entry.where)
        for alias in entry.aliases:
            where = entry.where.at("aliases").find(alias)
            yield from used.reserve(files_at(page_path(entry, alias)), f'the alias "{alias}"', where)
        for section in entry.sections:
            yield from _check_section(entry, section, used)
        path = type_path(entry, base_url)
        if path is None or not isinstance(entry, Refusal):
            continue
        fragment = type_fragment(entry.type)
        if path in fragments and fragment not in fragments[path]:
            fragments[path].add(fragment)
            continue
        findings = list(_check_type_page(path, entry.where.at("type"), used))
        if not findings:
            fragments[path] = {fragment}
        yield from findings


class _UsedPaths:
    """The site's files and folders so far, each with a description of what uses it.

    Letter case is ignored, as it is on the disks of macOS and Windows.
    """

    def __init__(self) -> None:
        site = "a file that every site has"
        self._files = dict.fromkeys(_SITE_FILES, site)
        self._folders = dict.fromkeys(_FAMILY_FOLDERS, site)
        for folder in _FAMILY_FOLDERS:
            for file in FAMILY_FILES:
                self._files[f"{folder}/{file}"] = site

    def reserve(
        self, files: list[str], what: str, where: Location, fix: str = "choose another name."
    ) -> Iterator[Finding]:
        """Mark the files as used by `what`. Report the first one that is not free, and stop there."""
        owner = f"{what} in {where.file}"
        for file in files:
            path = file.lower()
            parents = _parents_of(path)
            other = self._owner_of(path, parents)
            if other:
                yield error("name_collision", where, f"{what} needs {file}, which collides with {other}", fix)
                return
            self._files[path] = owner
            for parent in parents:
                self._folders.setdefault(parent, owner)

    def _owner_of(self, path: str, parents: list[str]) -> str | None:
        if path in self._files:
            return self._files[path]
        if path in self._folders:
            return self._folders[path]
        for parent in parents:
            if parent in self._files:
                return self._files[parent]
        if parents and parents[0] in _SITE_FOLDERS:
            return f"the site's {parents[0]} folder"
        return None


def _parents_of(path: str) -> list[str]:
    """Return "a" and "a/b" for "a/b/c"."""
    segments = path.split("/")
    return ["/".join(segments[:count]) for count in range(1, len(segments))]


def _check_section(entry: Entry, section: Section, used: _UsedPaths) -> Iterator[Finding]:
    where = entry.where.at("body").find(f"## {section.title}")
    if not SECTION_ID.fullmatch(section.id):
        fix = "end the heading with an id of up to 80 letters, digits and dashes, such as {#limits}."
        yield error("invalid_name", where, f'the heading "{section.title}" gives no usable address', fix)
        return
    file = f"{page_path(entry)}/{section.id}.md"
    yield from used.reserve([file], f'the section "{section.id}"', where, "give the heading an {#id} of its own.")


def _check_type_page(path: str, where: Location, used: _UsedPaths) -> Iterator[Finding]:
    if not is_safe_path(path) or not all(map(_is_file_name, path.split("/"))):
        fix = "use a plain path under base_url, with no `..`."
        yield error("unsafe_path", where, f'the page for this type cannot be written at "{path}"', fix)
        return
    files = [path] if path.endswith(".html") else files_at(path)
    fix = "give each entry's type a path or a #fragment of its own: a query makes no page."
    yield from used.reserve(files, "this type", where, fix)


def _is_file_name(segment: str) -> bool:
    return segment not in ("", ".") and len(segment.encode()) <= _LONGEST_SEGMENT_BYTES
