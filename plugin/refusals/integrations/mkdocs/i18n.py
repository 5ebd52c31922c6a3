"""Fits the catalog's pages to mkdocs-static-i18n, which builds the site once for each language.

That plugin fails on generated files, so ours are out of the site while it runs. We then fill in what it would have.
"""

from collections.abc import Container, Iterable
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure import StructureItem
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation, Section
from mkdocs.structure.pages import Page


class Languages:
    """The languages of one build. Use `of` to make it."""

    def __init__(self, plugin: Any, config: MkDocsConfig) -> None:
        self._plugin = plugin
        self._config = config
        self._current: str = plugin.current_language
        # The folder that the current language is built into, with its slash. The default language has none.
        self.folder = self._folder_of(self._current)
        # Whether the site has just been built in another language.
        self.is_further_build: bool = plugin.building
        self._stand_ins: list[str] = []

    @classmethod
    def of(cls, config: MkDocsConfig) -> "Languages | None":
        """Return None for a site without that plugin."""
        plugin = config.plugins.get("i18n")
        if not hasattr(plugin, "current_language"):
            return None
        return cls(plugin, config)

    def _folder_of(self, language: str) -> str:
        if language == self._plugin.default_language:
            return ""
        return f"{language}/"

    def add_stand_ins(self, files: Files, pages: Iterable[File]) -> None:
        """Add each page as a file that seems to be in docs_dir, for literate-nav, which runs after that plugin."""
        config = self._config
        if "literate-nav" not in config.plugins:
            return
        for page in pages:
            source = page.src_uri
            # That plugin would keep only one of the two, and the collision would not be reported.
            if not self._has_translation(files, source):
                files.append(File(source, config.docs_dir, config.site_dir, config.use_directory_urls))
                self._stand_ins.append(source)

    def _has_translation(self, files: Files, source: str) -> bool:
        stem = source.removesuffix(".md")
        for language in self._plugin.all_languages:
            if f"{language}/{source}" in files.src_uris or f"{stem}.{language}.md" in files.src_uris:
                return True
        return False

    def remove_stand_ins(self, files: Files) -> None:
        """Undo `add_stand_ins`."""
        for source in self._stand_ins:
            if source in files.src_uris:
                files.remove(files.src_uris[source])

    def link_translations(self, page: Any) -> None:
        """Tell the language switcher and the sitemap where the file of a page is in each language."""
        config = self._config
        path = page.dest_uri.removeprefix(self.folder)
        page.locale = self._plugin.default_language
        page.locale_alternate_of = self._current
        page.alternates = {}
        for language in self._plugin.build_languages:
            built = self._folder_of(language) + path
            page.alternates[language] = File(
                page.src_uri, None, config.site_dir, config.use_directory_urls, dest_uri=built
            )

    def add_to_sitemap(self, listed: dict[str, list[File]], pages: Iterable[File]) -> None:
        """`listed` has the files of that plugin's sitemap, by language."""
        files = listed[self._current]
        known = set(files)
        files += [page for page in pages if page not in known]

    def keep_in_nav(self, nav: Navigation, catalog_sources: Container[str]) -> None:
        """With a folder for each language, that plugin keeps only the items that are in a language's section."""
        if self._plugin.config.docs_structure != "folder":
            return
        titles = (self._current.capitalize(), self._plugin.default_language.capitalize())
        for section in nav.items:
            if isinstance(section, Section) and section.title in titles:
                section.children += [item for item in nav.items if _is_of_catalog(item, catalog_sources)]
                return


def _is_of_catalog(item: StructureItem, catalog_sources: Container[str]) -> bool:
    if isinstance(item, Section):
        return all(_is_of_catalog(child, catalog_sources) for child in item.children)
    return isinstance(item, Page) and item.file.src_uri in catalog_sources
