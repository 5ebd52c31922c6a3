"""One catalog at its prefix: the files that it adds to a site, and those of the site's that are in its way."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from msgspec import Struct

from refusals.catalog.loader import FOLDERS
from refusals.catalog.values import NAME
from refusals.diagnostics import Finding, Location, as_text, error
from refusals.files import shown_path
from refusals.mkdocs_plugin import navigation
from refusals.mkdocs_plugin.page import CatalogPage
from refusals.publish import outline
from refusals.publish import static_files as published
from refusals.publish.markup import Templates
from refusals.publish.outline import EntryPage
from refusals.publish.pages import Renderer
from refusals.publish.site_content import SiteContent
from refusals.publish.site_urls import Urls


class Source(Struct, frozen=True):
    """What one listing of the plugin loaded."""

    edition: SiteContent
    prefix: str
    findings: list[Finding]


class Promised(File):
    """A file that pages may link to, and that we write once the pages are built."""

    def copy_file(self, dirty: bool = False) -> None:
        pass


class Mount:
    """`folder` leads the source paths, and `place` the built ones. Each is empty or ends in a slash."""

    def __init__(self, source: Source, config: MkDocsConfig, templates: Templates, locale: str) -> None:
        self.source, self.config, self.catalog = source, config, source.edition.catalog
        self.folder = source.prefix and f"{source.prefix}/"
        self.place = (locale and f"{locale}/") + self.folder
        root = f"{config.site_url.rstrip('/')}/{self.place}" if config.site_url else None
        self.urls = Urls(root or self.catalog.settings.base_url)
        index_file = "" if config.use_directory_urls else "index.html"
        self.renderer = Renderer(source.edition, templates, index_file=index_file)

    def drop_own_sources(self, files: Files) -> None:
        """A catalog inside docs_dir would otherwise be published raw, secrets and all."""
        names = ("catalog.yml", "catalog.yaml", *(folder + os.sep for folder in (*FOLDERS, "replies")))
        own = tuple(os.path.join(self.catalog.folder, name) for name in names)
        for file in list(files):
            if file.src_dir == self.config.docs_dir and os.path.realpath(file.abs_src_path or "").startswith(own):
                files.remove(file)

    def collisions(self, taken: dict[str, str]) -> Iterator[Finding]:
        """`taken` maps built paths, in lower case, to their owners. This catalog's are added to it."""
        owner, reported = f"the catalog in {shown_path(self.catalog.folder)}", set()
        claims = {}
        for path, entry in published.claimed(self.catalog):
            key = (self.place + path).lower()
            claims[key] = owner
            other = taken.get(key) or taken.get(key.rpartition("/")[0])
            if other and (entry and entry.id, other) not in reported:
                reported.add((entry and entry.id, other))
                where = Location(entry.where.file) if entry else Location(self.catalog.settings.where.file)
                message = (
                    f"{entry.id if entry else 'the catalog'} needs {self.place}{path}, which collides with {other}"
                )
                yield error("name_collision", where, message, "move that, or give the plugin a `prefix` of its own.")
        taken |= claims

    def promise(self, files: Files, path: str) -> None:
        self._add(files, Promised.generated(self.config, self.folder + path, content=b""), path)

    def _add(self, files: Files, file: File, path: str) -> None:
        file.dest_uri = self.place + path
        files.append(file)

    def add_files(self, files: Files) -> dict[str, CatalogPage]:
        passages = {}
        for page in outline.pages(self.catalog):
            file = self._page_file(files, page.source, page.path, listed=self._is_listed(page))
            if isinstance(page, EntryPage):
                file.edit_uri = self._edit_uri(self.catalog.folder / page.entry.path)
            passages[file.src_uri] = CatalogPage(page, self.renderer, self.urls.root)
        for path, _ in published.claimed(self.catalog):
            if path.endswith((".json", ".txt")):
                self.promise(files, path)
        self._add_faults(files)
        return passages

    def _is_listed(self, page: outline.Page) -> bool:
        """Whether it joins a navigation that MkDocs makes by itself."""
        if self.config.nav is not None:
            return False
        if isinstance(page, EntryPage):
            return not page.is_copy and len(self.catalog.entries) <= navigation.MOST_ENTRIES
        return page.number == 1 and page.total > 0

    def _page_file(self, files: Files, source: str, path: str, *, listed: bool, text: str = "") -> File:
        inclusion = InclusionLevel.INCLUDED if listed else InclusionLevel.NOT_IN_NAV
        file = File.generated(self.config, self.folder + source, content=text, inclusion=inclusion)
        self._add(files, file, f"{path}/index.html")
        return file

    def _edit_uri(self, path: Path) -> str | None:
        if "site-packages" in path.parts or path.anchor != Path(self.config.docs_dir).anchor:
            return None
        return quote(Path(os.path.relpath(path, os.path.realpath(self.config.docs_dir))).as_posix())

    def _add_faults(self, files: Files) -> None:
        """Under `mkdocs serve`, an entry that cannot be loaded shows why at its own address."""
        faults: dict[str, list[str]] = {}
        for finding in self.source.findings:
            path = Path(finding.file or "").resolve()
            for folder, family in FOLDERS.items():
                inside = path.is_relative_to(self.catalog.folder / folder) and NAME.fullmatch(path.stem)
                if inside and finding.severity == "error" and f"{family}.{path.stem}" not in self.catalog.entries:
                    faults.setdefault(f"{family}/{path.stem}", []).append(as_text(finding))
        for page, texts in faults.items():
            if f"{self.folder}{page}.md" not in files.src_uris:
                text = self.renderer.templates.render("fault.html", texts=texts)
                self._page_file(files, f"{page}.md", page, listed=False, text=text)
