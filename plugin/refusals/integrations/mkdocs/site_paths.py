"""Knows which paths of the built site belong to the user or to another plugin, so that we write none of them."""

import os
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

from refusals.catalog.user_files import shown_path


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
        self._site_dir = config.site_dir
        self._dirty = dirty

    def reserve(self, files: Files) -> None:
        """Note the paths of the site's own files. Call it before any file of ours is added."""
        for file in files:
            if file.inclusion is not InclusionLevel.EXCLUDED:
                owner = _describe_owner(file)
                self.owners[file.dest_uri.lower()] = owner
                self.owners[(self.language_folder + file.src_uri).lower()] = owner

    def is_free(self, path: str) -> bool:
        """Tell whether a file that we can do without is ours to write."""
        if path in self._llms_plugin_files:
            return False
        return path.lower() not in self.owners

    def is_unwritten(self, path: str) -> bool:
        """Tell whether no other plugin has written this file. In a dirty build, what is there is our own."""
        return self._dirty or not os.path.lexists(os.path.join(self._site_dir, path))


def _describe_owner(file: File) -> str:
    if file.abs_src_path:
        return shown_path(Path(file.abs_src_path))
    return f"{file.src_uri} of another plugin"
