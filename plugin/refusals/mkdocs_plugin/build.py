"""One build of a site with its catalogs: what all pages share, and the files that are written last."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from refusals.diagnostics import Finding
from refusals.files import shown_path
from refusals.mkdocs_plugin import navigation
from refusals.mkdocs_plugin.mount import Mount, Promised, Source
from refusals.mkdocs_plugin.page import CatalogPage
from refusals.mkdocs_plugin.page_markdown import page_twin, title_of, twin_paths
from refusals.publish import llms
from refusals.publish import static_files as published
from refusals.publish.commonmark import escaped
from refusals.publish.markup import Templates
from refusals.publish.outline import FAMILIES, EntryPage
from refusals.publish.pages import index_data_path
from refusals.publish.site_urls import Urls, relative

_BODY = re.compile(r"<body\b[^>]*>")


class Build:
    """`locale` is the folder of a further language under mkdocs-static-i18n, or empty."""

    def __init__(self, sources: Sequence[Source], config: MkDocsConfig, locale: str, dirty: bool) -> None:
        self.config, self.dirty, self.top = config, dirty, locale and f"{locale}/"
        overrides = config.theme.custom_dir
        self.templates = Templates([Path(overrides, "refusals")] if overrides else [])
        self.mounts = [Mount(source, config, self.templates, locale) for source in sources]
        self.pages: dict[str, CatalogPage] = {}
        self._mount_of: dict[str, Mount] = {}
        self._files = Files([])
        self._theirs: dict[str, str] = {}
        self._twins: dict[str, list[str]] = {}
        # Such as mkdocs-llmstxt, which then writes llms.txt and the twins of ordinary pages.
        self._rival = any("llms" in name for name in config.plugins)

    def add_files(self, files: Files) -> list[Finding]:
        self._files = files
        for mount in self.mounts:
            mount.drop_own_sources(files)
        for file in files:
            if file.inclusion is not InclusionLevel.EXCLUDED:
                owner = (
                    shown_path(Path(file.abs_src_path)) if file.abs_src_path else f"{file.src_uri} of another plugin"
                )
                self._theirs |= {file.dest_uri.lower(): owner, (self.top + file.src_uri).lower(): owner}
        ordinary, taken, findings = files.documentation_pages(), dict(self._theirs), []
        for mount in list(self.mounts):
            if collisions := list(mount.collisions(taken)):
                findings += collisions
                self.mounts.remove(mount)
        for mount in self.mounts:
            self._add_mount(mount, files)
        # A twin would give away the text of a page that mkdocs-encryptcontent locks.
        locked = any("encrypt" in name for name in self.config.plugins)
        for file in () if self._rival or locked else ordinary:
            # The page's own source is not copied, so its path is free.
            free = (p for p in twin_paths(file) if p.lower() not in taken or p == self.top + file.src_uri)
            self._twins[file.src_uri] = list(free)
        if "llms.txt" not in files.src_uris:
            files.append(Promised.generated(self.config, "llms.txt", content=b""))
        self._add_assets(files)
        return findings

    def _add_mount(self, mount: Mount, files: Files) -> None:
        if not self._is_free(f"{mount.place}llms.txt"):
            mount.urls = Urls(mount.urls.root, "refusal/llms.txt")
        for path in (mount.urls.llms, published.FULL_TEXT):
            if mount.folder + path not in files.src_uris:
                mount.promise(files, path)
        passages = mount.add_files(files)
        self.pages |= passages
        self._mount_of |= dict.fromkeys(passages, mount)
        if isinstance(self.config.nav, list):
            title = mount.catalog.settings.title if len(self.mounts) > 1 else None
            self.config.nav = navigation.with_catalog(self.config.nav, mount.catalog, mount.folder, title)

    def _is_free(self, path: str) -> bool:
        """Whether a file that we can do without is ours to write."""
        return path.lower() not in self._theirs and not (self._rival and path == f"{self.top}llms.txt")

    def _add_assets(self, files: Files) -> None:
        for path, source in published.asset_files().items():
            if path not in files.src_uris:
                files.append(File.generated(self.config, path, abs_src_path=str(source)))
            # First, so that the site's own style sheets have the last word.
            listed: list[Any] = self.config.extra_css if path.endswith(".css") else self.config.extra_javascript
            if path not in map(str, listed):
                listed.insert(0, path)

    def stand_in_nav(self, page: Page, *, active: bool) -> None:
        """While a page that is not in the navigation is rendered, its index shows the reader where they are."""
        ours, mount = self.pages[page.file.src_uri].ours, self._mount_of[page.file.src_uri]
        family = ours.entry.family if isinstance(ours, EntryPage) else ours.family
        index = self._files.src_uris[f"{mount.folder}{family}/index.md"].page
        if index and index is not page and not (page.parent or page.previous_page or page.next_page):
            index.active = active

    def finished(self, output: str, page: Page) -> str:
        """Adds the links by which agents find the twin and llms.txt."""
        source, origin = page.file.src_uri, page.file.dest_uri
        index, twin, data, id = f"{self.top}llms.txt", next(iter(self._twins.get(source, ())), None), None, None
        if mount := self._mount_of.get(source):
            ours = self.pages[source].ours
            index, twin = mount.place + mount.urls.llms, mount.place + ours.twin
            if isinstance(ours, EntryPage):
                data, id = f"{mount.place}{ours.path}.json", ours.entry.id
            page.content = page.markdown = ""
            self.stand_in_nav(page, active=False)
        twin, data, index = (twin and relative(twin, origin), data and relative(data, origin), relative(index, origin))
        head = self.templates.render("head.html", id=id, twin=twin, data=data, llms=index, assets=())
        pointer = self.templates.render("pointer.html", llms=index if "/" in index else f"./{index}")
        # A heading's ¶ is not part of the twin, and tools that compare the two should know.
        output = output.replace('<a class="headerlink"', '<a data-markdown-ignore class="headerlink"')
        return _BODY.sub(lambda tag: tag[0] + pointer, output.replace("</head>", f"{head}</head>", 1), count=1)

    def not_found(self, output: str) -> str:
        """The 404 page is served at any depth, so its links start at the server's root."""
        root = urlsplit(self.config.site_url or "/").path.rstrip("/") + "/"
        block = self.templates.render(
            "not_found.html",
            sources=[root + mount.place + index_data_path(family) for mount in self.mounts for family in FAMILIES],
            indexes=[(mount.catalog.settings.title, f"{root}{mount.place}refusal/") for mount in self.mounts],
        )
        if found := re.search(r"</h1>(?:\s*<p\b.*?</p>)?|(?=</body>)", output):
            return output[: found.end()] + block + output[found.end() :]
        return output

    def join_sitemap(self, listed: list[File]) -> None:
        """mkdocs-static-i18n lists only the pages that it saw, and asks each for its translations."""
        for source, passage in self.pages.items():
            if not (isinstance(passage.ours, EntryPage) and passage.ours.is_copy):
                listed.append(self._files.src_uris[source])
                listed[-1].alternates = {}  # type: ignore[attr-defined]

    def write(self) -> None:
        folders = set()
        for path, content in self._last_files():
            target = os.path.join(self.config.site_dir, path)
            if (folder := os.path.dirname(target)) not in folders:
                os.makedirs(folder, exist_ok=True)
                folders.add(folder)
            with open(target, "wb") as file:
                file.write(content)

    def _last_files(self) -> Iterator[published.File]:
        urls = Urls(self._site_root(), f"{self.top}llms.txt")
        pages = [page for source in self._twins if (page := self._files.src_uris.get(source)) and page.page]
        links = []
        for file in pages:
            assert file.page
            paths = self._twins[file.src_uri]
            if file.page.markdown is not None:
                text = page_twin(file.page, self._files, self.config, urls).encode()
                yield from ((path, text) for path in paths if self._is_unwritten(path))
            note = escaped(str(file.page.meta.get("description") or ""))
            links += [llms.Link(title_of(file.page), path.removeprefix(self.top), note) for path in paths[:1]]
        catalogs = [
            llms.Link(m.catalog.settings.title, m.folder + m.urls.llms, escaped(m.catalog.settings.summary or ""))
            for m in self.mounts
            if m.folder
        ]
        more: llms.Lists = {"Catalogs": catalogs, "Pages": links}
        for mount in self.mounts:
            yield from self._mount_files(mount, None if mount.folder else more)
        if all(mount.folder for mount in self.mounts) and self._is_free(urls.llms):
            title, summary = self.config.site_name, self.config.site_description
            for path, words in llms.llms_files(title, summary, more, Urls(urls.root and urls.root + self.top)).items():
                yield self.top + path, words.encode()

    def _mount_files(self, mount: Mount, more: llms.Lists | None) -> Iterator[published.File]:
        for path, content in published.catalog_files(mount.source.edition, self.templates, mount.urls, more):
            if self._is_free(mount.place + path) and (
                path != published.FULL_TEXT or self._is_unwritten(mount.place + path)
            ):
                yield mount.place + path, content
        if self._is_free(home := f"{mount.place}index.html") and self._is_unwritten(home):
            yield home, published.redirect(self.templates, "index.html", "refusal/", mount.urls)

    def _is_unwritten(self, path: str) -> bool:
        """Another plugin may have got there first. In a dirty build, what is there is our own."""
        return self.dirty or not os.path.lexists(os.path.join(self.config.site_dir, path))

    def _site_root(self) -> str | None:
        if self.config.site_url:
            return self.config.site_url.rstrip("/") + "/"
        roots = ((mount.urls.root or "", mount.folder) for mount in self.mounts)
        return next((root.removesuffix(folder) for root, folder in roots if root.endswith(f"/{folder}")), None)
