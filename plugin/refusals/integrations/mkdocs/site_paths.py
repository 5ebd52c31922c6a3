"""Knows the paths of the built site: which belong to the user or to another plugin, and where agents find a page."""

import os
import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from refusals.catalog.user_files import shown_path

_NOINDEX_TAG = re.compile(r"""<meta\b(?=[^>]*\bname=["']?robots)[^>]*\b(?:noindex|none)\b""", re.IGNORECASE)


class SitePaths:
    """The paths of one build. Each is relative to `site_dir`.

    `language_folder` is the folder of a further language under mkdocs-static-i18n, with its slash, or else empty.
    """

    def __init__(self, config: MkDocsConfig, language_folder: str, *, dirty: bool) -> None:
        self.language_folder = language_folder
        self.llms_txt = f"{language_folder}llms.txt"
        # Such as mkdocs-llmstxt, which then writes llms.txt and the Markdown versions of ordinary pages.
        llms_plugins = [plugin for name, plugin in config.plugins.items() if "llms" in name]
        self.has_llms_plugin = bool(llms_plugins)
        # Such as mkdocs-encryptcontent, which locks HTML pages and no other file.
        self.has_encrypting_plugin = any("encrypt" in name for name in config.plugins)
        self._llms_plugin_files = set()
        for plugin in llms_plugins:
            # A hook is a module, and has no options.
            options = getattr(plugin, "config", {})
            self._llms_plugin_files |= {"llms.txt", options.get("full_output")}
        # Maps a path, in lower case, to the words by which a diagnostic names its owner.
        self.owners: dict[str, str] = {}
        # The same, once the catalogs have added their paths.
        self.owners_with_catalogs: dict[str, str] = {}
        # The paths of each page's Markdown version, by its source path. Links use the first.
        self.markdown_of_ordinary_pages: dict[str, list[str]] = {}
        self.markdown_of_catalog_pages: dict[str, str] = {}
        self._files = Files([])
        self._site_dir = config.site_dir
        self._dirty = dirty

    def reserve(self, files: Files) -> None:
        """Note the paths of the site's own files. Call it before any file of ours is added."""
        self._files = files
        for file in files:
            if file.inclusion is not InclusionLevel.EXCLUDED:
                owner = _describe_owner(file)
                self.owners[file.dest_uri.lower()] = owner
                self.owners[(self.language_folder + file.src_uri).lower()] = owner
        self.owners_with_catalogs = dict(self.owners)

    def is_free(self, path: str) -> bool:
        """Tell whether a file that we can do without is ours to write."""
        if path in self._llms_plugin_files:
            return False
        return path.lower() not in self.owners

    def is_unwritten(self, path: str) -> bool:
        """Tell whether no other plugin has written this file. In a dirty build, what is there is our own."""
        return self._dirty or not os.path.lexists(os.path.join(self._site_dir, path))

    def plan_markdown_versions(self) -> None:
        """Choose the paths of the ordinary pages' Markdown versions, once no plugin will add or move a page."""
        if self.has_encrypting_plugin or self.has_llms_plugin:
            return
        for file in self._files.documentation_pages():
            if file.src_uri in self.markdown_of_catalog_pages or (file.page and is_hidden(file.page)):
                continue
            # The page's own source is not copied, so its path is free.
            own_path = self.language_folder + file.src_uri
            taken = self.owners_with_catalogs
            paths = [path for path in markdown_paths(file) if path == own_path or path.lower() not in taken]
            self.markdown_of_ordinary_pages[file.src_uri] = paths

    def for_agents(self, source: str) -> str | None:
        """Return the path of a page's Markdown version, or else of what a source is built to. None if there is none."""
        file = self._files.get_file_from_path(posixpath.normpath(source).lstrip("/"))
        if file is None:
            return None
        if file.src_uri in self.markdown_of_catalog_pages:
            return self.markdown_of_catalog_pages[file.src_uri]
        paths = self.markdown_of_ordinary_pages.get(file.src_uri)
        return paths[0] if paths else file.dest_uri


def markdown_paths(file: File) -> list[str]:
    """Return where agents look for a page's Markdown: its address plus .md, and index.md inside it.

    Links use the first.
    """
    stem = file.dest_uri.removesuffix(".html")
    folder = stem.removesuffix("/index")
    if folder == stem:
        return [f"{stem}.md"]
    if file.name == "index":
        return [f"{stem}.md", f"{folder}.md"]
    return [f"{folder}.md", f"{stem}.md"]


def is_hidden(page: Page, html: str = "") -> bool:
    """Tell whether the site keeps a page out of its own search or out of search engines. `html` is the built page."""
    search = page.meta.get("search")
    if isinstance(search, dict) and search.get("exclude"):
        return True
    if page.meta.get("noindex") or "noindex" in str(page.meta.get("robots")).lower():
        return True
    return _NOINDEX_TAG.search(html) is not None


def _describe_owner(file: File) -> str:
    if file.abs_src_path:
        return shown_path(Path(file.abs_src_path))
    return f"{file.src_uri} of another plugin"
