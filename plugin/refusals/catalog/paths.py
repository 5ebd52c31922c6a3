"""Where an entry is published, relative to the catalog's root, and checks that no two files share a place."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from refusals.catalog.model import Entry, Refusal
from refusals.catalog.values import is_safe_path
from refusals.diagnostics import Finding, Location, error

FORMAT_SUFFIXES = (".md", ".txt", ".json")
_GENERATED = (
    *("catalog.json", "llms.txt", "llms-full.txt", "index.html", "index.md", "404.html", "sitemap.xml"),
    *(f"{family}/{file}" for family in ("refusal", "topic") for file in ("index.html", "index.md", "llms.txt")),
)
_GENERATED_FOLDERS = ("schema", "assets", "search", "llms")
_SECTION_ID = re.compile(r"\w[\w.-]{0,79}")


def page_path(entry: Entry, name: str | None = None) -> str:
    """`refusal/<name>`: the page's URL, to which a twin adds its suffix."""
    return f"{entry.family}/{name or entry.name}"


def type_path(entry: Entry, base_url: str | None) -> str | None:
    """The path of an explicit `type` under `base_url`, unless the entry's page or an alias already stands there."""
    if not (isinstance(entry, Refusal) and entry.type and base_url and entry.type.startswith(base_url)):
        return None
    path = unquote(re.split("[#?]", entry.type[len(base_url) :])[0]).rstrip("/")
    taken = ("", "refusal", *(page_path(entry, name) for name in (entry.name, *entry.aliases)))
    return None if path in taken else path


def files_at(path: str) -> list[str]:
    """The files that a page, or a copy of it, takes up."""
    return [f"{path}/index.html", f"{path}/index.md", *(path + suffix for suffix in FORMAT_SUFFIXES)]


def check_paths(entries: Iterable[Entry], base_url: str | None) -> Iterator[Finding]:
    claims = _Claims()
    for entry in entries:
        yield from claims.take(files_at(page_path(entry)), f'the name "{entry.name}"', entry.where)
        for alias in entry.aliases:
            where = entry.where.at("aliases").find(alias)
            yield from claims.take(files_at(page_path(entry, alias)), f'the alias "{alias}"', where)
        for section in entry.sections:
            where = entry.where.at("body").find(f"## {section.title}")
            if _SECTION_ID.fullmatch(section.id):
                files = [f"{page_path(entry)}/{section.id}.md"]
                yield from claims.take(
                    files, f'the section "{section.id}"', where, "give the heading an {#id} of its own."
                )
            else:
                fix = "end the heading with an id of up to 80 letters, digits and dashes, such as {#limits}."
                yield error("invalid_name", where, f'the heading "{section.title}" gives no usable address', fix)
        if (path := type_path(entry, base_url)) is not None:
            where = entry.where.at("type")
            if is_safe_path(path) and all(
                part not in ("", ".") and len(part.encode()) <= 200 for part in path.split("/")
            ):
                files = [path] if path.endswith(".html") else files_at(path)
                yield from claims.take(
                    files,
                    "this type",
                    where,
                    "give each entry's type a path of its own: a #fragment or a query makes no page.",
                )
            else:
                fix = "use a plain path under base_url, with no `..`."
                yield error("unsafe_path", where, f'the page for this type cannot be written at "{path}"', fix)


class _Claims:
    """Folds letter case, as the disks of macOS and Windows do."""

    def __init__(self) -> None:
        ours = "a file that every site has"
        self.files = dict.fromkeys(_GENERATED, ours)
        self.folders = dict.fromkeys(("refusal", "topic"), ours)

    def take(
        self, files: list[str], what: str, where: Location, fix: str = "choose another name."
    ) -> Iterator[Finding]:
        owner = f"{what} in {where.file}"
        for file in files:
            folded = file.lower()
            parents = [folded[:index] for index, character in enumerate(folded) if character == "/"]
            others = [self.files.get(folded), self.folders.get(folded), *map(self.files.get, parents)]
            if parents and parents[0] in _GENERATED_FOLDERS:
                others.append(f"the site's {parents[0]} folder")
            if other := next(filter(None, others), None):
                yield error("name_collision", where, f"{what} needs {file}, which collides with {other}", fix)
                return
            self.files[folded] = owner
            for parent in parents:
                self.folders.setdefault(parent, owner)
