"""Tells which entries' pages and files would come out of a rebuild of `mkdocs serve` just as they did last time."""

import contextlib
import os
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from msgspec import structs

from refusals.catalog import links
from refusals.catalog.loader import CATALOG_PARTS
from refusals.catalog.model import Entry
from refusals.catalog.paths import shared_type_pages
from refusals.integrations.mkdocs.mount import EntryKey, Mount
from refusals.model.results import Result
from refusals.render import static_files
from refusals.util.file_cache import version_of

# These collect nothing from an entry's page, apart from the search index, which we complete. Any other plugin might.
_KNOWN_PLUGINS = {"refusals", "search", "macros", "redirects", "literate-nav"}


class _EntryInputs(NamedTuple):
    """What an entry's page and files are made from, apart from what all pages share."""

    entry: Entry
    results: Sequence[Result]
    # The entries that it links to, or None for one that does not load, and then those that link to it.
    linked: list[Entry | None]
    # Its built paths.
    paths: list[str]


class ChangeTracker:
    """Compares each build with the one before it."""

    def __init__(self) -> None:
        self._site_inputs: object = None
        self._entry_inputs: dict[EntryKey, _EntryInputs] = {}
        self._config_version: object = None

    def note_config(self, config: MkDocsConfig) -> None:
        """Call this as a build starts. MkDocs has just read mkdocs.yml, which may be saved again while we verify."""
        self._config_version = version_of(config.config_file_path)

    def forget(self) -> None:
        """Make the next build count everything as changed, because this one has left something unbuilt."""
        self._site_inputs = None

    def unchanged_entries(
        self, config: MkDocsConfig, files: Files, mounts: Sequence[Mount], in_nav: Collection[EntryKey]
    ) -> dict[EntryKey, list[str]]:
        """Note this build's inputs, and return the entries that need not be built again, each with its built paths.

        There are none if anything has changed that every page may show, such as the title of an entry `in_nav`.
        """
        last_site_inputs, last_inputs = self._site_inputs, self._entry_inputs
        self._entry_inputs = {}
        for mount in mounts:
            self._entry_inputs.update(_inputs_of_entries(mount))
        entries_in_nav = [self._entry_inputs[key].entry for key in in_nav]
        self._site_inputs = (self._config_version, _site_inputs(config, files, mounts), entries_in_nav)
        if self._site_inputs != last_site_inputs:
            return {}
        # Then the rebuild has a cause that we do not know.
        if self._entry_inputs == last_inputs:
            return {}
        unchanged = {}
        for key, inputs in self._entry_inputs.items():
            if key not in in_nav and inputs == last_inputs.get(key):
                unchanged[key] = inputs.paths
        return unchanged


def has_only_known_plugins(config: MkDocsConfig) -> bool:
    """Tell whether the site's plugins and hooks can all do without seeing every page in every build."""
    # A name may be `material/search`, or `refusals #2` for a second instance.
    names = {name.removeprefix("material/").partition(" #")[0] for name in config.plugins}
    return names <= _KNOWN_PLUGINS


def _inputs_of_entries(mount: Mount) -> Iterator[tuple[EntryKey, _EntryInputs]]:
    paths: dict[str, list[str]] = {}
    for path, owner in static_files.claimed(mount.catalog):
        if owner is not None:
            paths.setdefault(owner.id, []).append(mount.built_folder + path)
    for entry in mount.catalog.entries.values():
        targets = [mount.catalog.get(link.address) for link in links.outgoing(entry)]
        linked = [*targets, *mount.content.referrers(entry)]
        # A failing example is run in every build, and no page shows how long it took.
        results = [structs.replace(result, seconds=0, ended=0) for result in mount.content.results_of(entry)]
        yield mount.key_of(entry.id), _EntryInputs(entry, results, linked, paths[entry.id])


def _site_inputs(config: MkDocsConfig, files: Files, mounts: Sequence[Mount]) -> object:
    """Return a value that changes with a catalog's settings, a file that is not an entry, or the list of pages."""
    paths = [file.abs_src_path for file in files if file.src_dir and file.abs_src_path]
    for watched in (config.theme.custom_dir, *config.watch):
        if watched:
            paths += _files_in(watched)
    for mount in mounts:
        # A page may include one of these as a snippet.
        paths += _files_in(str(mount.catalog.folder), leaving_out=CATALOG_PARTS)
    stamps = {}
    for path in paths:
        with contextlib.suppress(OSError):
            status = os.stat(path)
            stamps[path] = (status.st_mtime_ns, status.st_size)
    pages = {file.src_uri: file.inclusion for file in files.documentation_pages(inclusion=lambda _: True)}
    settings = [mount.catalog.settings for mount in mounts]
    shared_types = [set(shared_type_pages(mount.catalog.refusals, mount.catalog.settings.base_url)) for mount in mounts]
    return stamps, pages, settings, shared_types


def _files_in(path: str, leaving_out: Collection[str] = ()) -> Iterator[str]:
    """Yield a file, or all files in a folder. `leaving_out` names folders at its top."""
    if os.path.isfile(path):
        yield path
    for folder, subfolders, names in os.walk(path):
        if folder == path:
            subfolders[:] = [name for name in subfolders if name not in leaving_out]
        for name in names:
            yield os.path.join(folder, name)
