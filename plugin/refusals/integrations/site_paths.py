"""Knows the paths of the built site: which belong to the user or to another plugin, and where agents find a page."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

_NOINDEX_TAG = re.compile(r"""<meta\b(?=[^>]*\bname=["']?robots)[^>]*\b(?:noindex|none)\b""", re.IGNORECASE)


class SitePaths:
    """The paths of one build. Each is relative to `site_dir`.

    `plugins` has the options of each of the site's plugins, by its name. `built_path` takes the path of a source, and
    returns what it is built to, or None if the site has no such file. `language_folder` is the folder of a further
    language under mkdocs-static-i18n, with its slash, or else empty.
    """

    def __init__(
        self,
        site_dir: str,
        plugins: Mapping[str, Mapping[str, Any]],
        built_path: Callable[[str], str | None],
        language_folder: str = "",
        *,
        dirty: bool = False,
    ) -> None:
        self.site_dir = site_dir
        self.language_folder = language_folder
        self.llms_txt = f"{language_folder}llms.txt"
        # Such as mkdocs-llmstxt, which then writes llms.txt and the Markdown versions of ordinary pages.
        llms_plugins = [options for name, options in plugins.items() if "llms" in name]
        self.has_llms_plugin = bool(llms_plugins)
        # Such as mkdocs-encryptcontent, which locks HTML pages and no other file.
        self.has_encrypting_plugin = any("encrypt" in name for name in plugins)
        self._llms_plugin_files = set()
        for options in llms_plugins:
            self._llms_plugin_files |= {"llms.txt", options.get("full_output")}
        # Maps a path, in lower case, to the words by which a diagnostic names its owner.
        self.owners: dict[str, str] = {}
        # The same, once the catalogs have added their paths.
        self.owners_with_catalogs: dict[str, str] = {}
        # The paths of each page's Markdown version, by its source path. Links use the first.
        self.markdown_of_ordinary_pages: dict[str, list[str]] = {}
        self.markdown_of_catalog_pages: dict[str, str] = {}
        self._built_path = built_path
        # A link may name a page by another path than its source's, as it does with a folder for each language.
        self._source_of: dict[str, str] = {}
        self._dirty = dirty

    def reserve(self, paths: Iterable[str], owner: str) -> None:
        """Note the paths of one of the site's own files. Call it before any catalog claims its paths."""
        owned = dict.fromkeys(map(str.lower, paths), owner)
        self.owners |= owned
        self.owners_with_catalogs |= owned

    def is_free(self, path: str) -> bool:
        """Tell whether a file that we can do without is ours to write."""
        if path in self._llms_plugin_files:
            return False
        return path.lower() not in self.owners

    def is_unwritten(self, path: str) -> bool:
        """Tell whether no other plugin has written this file. In a dirty build, what is there is our own."""
        return self._dirty or not os.path.lexists(os.path.join(self.site_dir, path))

    def plan_markdown_version(self, source: str, built_path: str) -> None:
        """Choose the paths of an ordinary page's Markdown version, once no plugin will add or move a page."""
        if self.has_encrypting_plugin or self.has_llms_plugin:
            return
        # The page's own source is not copied, so its path is free.
        own_path = self.language_folder + source
        taken = self.owners_with_catalogs
        paths = [path for path in markdown_paths(source, built_path) if path == own_path or path.lower() not in taken]
        self.markdown_of_ordinary_pages[source] = paths
        self._source_of[built_path] = source

    def for_agents(self, source: str) -> str | None:
        """Return the path of a page's Markdown version, or else of what a source is built to. None if there is none."""
        source = posixpath.normpath(source).lstrip("/")
        built_path = self._built_path(source)
        if built_path is None:
            return None
        if source in self.markdown_of_catalog_pages:
            return self.markdown_of_catalog_pages[source]
        paths = self.markdown_of_ordinary_pages.get(self._source_of.get(built_path, source))
        return paths[0] if paths else built_path


def markdown_paths(source: str, built_path: str) -> list[str]:
    """Return where agents look for a page's Markdown: its address plus .md, and index.md inside it.

    Links use the first.
    """
    stem = built_path.removesuffix(".html")
    folder = stem.removesuffix("/index")
    if folder == stem:
        return [f"{stem}.md"]
    # A translation, such as index.fr.md, is the page of its folder too.
    if is_index(posixpath.basename(source).partition(".")[0]):
        return [f"{stem}.md", f"{folder}.md"]
    return [f"{folder}.md", f"{stem}.md"]


def is_index(source: str) -> bool:
    """Tell whether a source is the page of its folder."""
    return posixpath.splitext(posixpath.basename(source))[0] in ("index", "README")


def is_hidden(meta: Mapping[str, Any], html: str = "") -> bool:
    """Tell whether the site keeps a page out of its own search or out of search engines. `html` is the built page."""
    search = meta.get("search")
    if isinstance(search, dict) and search.get("exclude"):
        return True
    if meta.get("noindex") or "noindex" in str(meta.get("robots")).lower():
        return True
    return _NOINDEX_TAG.search(html) is not None
