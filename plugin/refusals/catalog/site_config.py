"""Reads what mkdocs.yml or zensical.toml says about a project's catalogs. MkDocs is not imported, and no tag is run."""

import os
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from refusals.catalog.loader import SETTINGS_FILES
from refusals.catalog.model import CatalogModel
from refusals.catalog.paths import page_path
from refusals.catalog.user_files import read_text, shown_path
from refusals.model.diagnostics import Location, Problem, error

PLUGIN = "refusals"
SITE_CONFIGS = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")
ZENSICAL_CONFIG = "zensical.toml"
# In the order in which Zensical looks for them.
ZENSICAL_CONFIGS = (ZENSICAL_CONFIG, "mkdocs.yml", "mkdocs.yaml")
MAX_INHERIT_DEPTH = 10

_USUAL_FOLDER = "catalog"
_EXCLUDING_SETTINGS = ("exclude_docs", "draft_docs")


class PluginUse(NamedTuple):
    """One item of `plugins` that is ours: the catalog's folder, and its prefix, which is empty or ends in a slash."""

    folder: Path
    prefix: str


def default_folder(project: Path = Path()) -> Path:
    """Return the project's catalog: the folder `catalog` if it is one, or else the first that mkdocs.yml names."""
    usual = project / _USUAL_FOLDER
    if any(os.path.lexists(usual / name) for name in SETTINGS_FILES):
        return usual
    first_use = next(plugin_uses(project), None)
    if first_use is None:
        return usual
    return first_use.folder


def prefix_of(folder: Path, project: Path = Path()) -> str:
    """Return the prefix under which the project's site publishes the catalog in `folder`."""
    for use in plugin_uses(project):
        if _is_same_folder(use.folder, folder):
            return use.prefix
    return ""


def plugin_uses(project: Path) -> Iterator[PluginUse]:
    """Yield each use of the plugin in the project. A config that cannot be read has none."""
    for options in plugin_options(project, PLUGIN):
        folder = options.get("catalog") or _USUAL_FOLDER
        prefix = options.get("prefix", "").strip("/")
        if "\0" not in folder:
            yield PluginUse(project / folder, f"{prefix}/" if prefix else "")


def plugin_options(project: Path, plugin: str) -> Iterator[dict[str, str]]:
    """Yield the options of each use of a plugin. One that is not text is empty."""
    for config in _configs(project):
        yield from map(_as_texts, options_of_each_use(config, plugin))


def text_settings(project: Path) -> dict[str, str]:
    """Return the top-level settings of the site that an export is for. One that is not text is empty."""
    configs = _configs(project)
    return _as_texts(_settings(configs[-1])) if configs else {}


def excluded_ids(catalog: CatalogModel) -> set[str]:
    """Return the entries that a site's `exclude_docs` or `draft_docs` names. Raises `Problem`.

    The site's config is looked for in the working folder, and in the folders above the catalog.
    """
    ids = set()
    for project in dict.fromkeys([Path.cwd(), *catalog.folder.parents]):
        tests = [test for config in _configs(project) for test in _exclusion_tests(config)]
        if not tests:
            continue
        uses = list(plugin_uses(project))
        prefixes = [use.prefix for use in uses if _is_same_folder(use.folder, catalog.folder)]
        # A site that is built from an export need not list the plugin.
        if not uses:
            prefixes = [""]
        for entry, prefix in product(catalog.entries.values(), prefixes):
            if any(is_excluded(f"{prefix}{page_path(entry)}.md") for is_excluded in tests):
                ids.add(entry.id)
    return ids


def _exclusion_tests(config: Path) -> Iterator[Callable[[str], bool]]:
    settings = _settings(config, needed=_EXCLUDING_SETTINGS)
    for name in _EXCLUDING_SETTINGS:
        patterns = text_of(settings.get(name), os.environ)
        if not patterns:
            continue
        from pathspec import GitIgnoreSpec  # Most sites exclude nothing, and need not wait for it.

        try:
            yield GitIgnoreSpec.from_lines(patterns.splitlines()).match_file
        except ValueError as failure:
            where = Location(shown_path(config), read_text(config, config.name), 1).find(name)
            fix = "write each line as in a .gitignore file."
            raise Problem(error("invalid_value", where, f"`{name}` cannot be used: {failure}", fix)) from None


def _is_same_folder(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _configs(project: Path) -> list[Path]:
    """Return the file that MkDocs would read and then Zensical's own, where they exist."""
    for_mkdocs = [project / name for name in SITE_CONFIGS if os.path.isfile(project / name)]
    if os.path.isfile(project / ZENSICAL_CONFIG):
        return [*for_mkdocs[:1], project / ZENSICAL_CONFIG]
    return for_mkdocs[:1]


def _settings(config: Path, needed: Sequence[str] = ()) -> dict[str, yaml.Node]:
    settings: dict[str, yaml.Node] = {}
    for nodes in reversed(list(_config_and_its_parents(config, needed))):
        settings |= nodes
    return settings


def _as_texts(nodes: Mapping[str, yaml.Node]) -> dict[str, str]:
    return {name: text_of(node, os.environ) for name, node in nodes.items()}


def setting_node(config: Path, name: str) -> yaml.Node | None:
    """Return a top-level setting as it is written in a config, or in the nearest one that it inherits."""
    return _settings(config).get(name)


def options_of_each_use(config: Path, plugin: str) -> list[dict[str, yaml.Node]]:
    """Return the options of each use of a plugin, as they are written."""
    uses: list[dict[str, yaml.Node]] = []
    was_mapping = False
    for settings in reversed(list(_config_and_its_parents(config))):
        plugins = settings.get("plugins")
        if plugins is None:
            continue
        is_mapping = isinstance(plugins, yaml.MappingNode)
        own_uses = list(_uses_in(plugins, plugin))
        # MkDocs merges a mapping with the one that it inherits. Any other value replaces it.
        if not (is_mapping and was_mapping and uses):
            uses = own_uses
        elif own_uses:
            uses = [uses[0] | own_uses[0]]
        was_mapping = is_mapping
    return uses


def plugin_names(plugins: yaml.Node | None) -> set[str]:
    """Return the names in the setting `plugins`, or in one item of it."""
    if isinstance(plugins, yaml.SequenceNode):
        return {name for item in plugins.value for name in plugin_names(item)}
    return {*_members(plugins), _plain_text(plugins)} - {""}


def _uses_in(plugins: yaml.Node, plugin: str) -> Iterator[dict[str, yaml.Node]]:
    items = plugins.value if isinstance(plugins, yaml.SequenceNode) else [plugins]
    for item in items:
        members = _members(item)
        if plugin in members:
            yield _members(members[plugin])
        elif item.value == plugin:
            yield {}


def _config_and_its_parents(path: Path, needed: Sequence[str] = ()) -> Iterator[dict[str, yaml.Node]]:
    """Yield the settings of a config, and then those of each file that `INHERIT` leads to.

    A file that cannot be parsed is left for the site's generator to report, unless it has a setting in `needed`.
    """
    for _ in range(MAX_INHERIT_DEPTH + 1):
        text = ""
        try:
            text = read_text(path, path.name)
            settings = _parse(text, path.suffix)
        except (Problem, yaml.YAMLError, RecursionError, ValueError) as failure:
            for name in needed:
                if name in text:
                    where = Location(shown_path(path), text, 1).find(name)
                    message = f"this file does not parse, so the entries that its `{name}` hides are not known"
                    cause = (("cause", str(failure)),)
                    raise Problem(error("unreadable_file", where, message, "correct the file.", cause)) from None
            return
        yield settings
        parent = text_of(settings.get("INHERIT"), os.environ)
        if not parent:
            return
        path = path.parent / parent


def _parse(text: str, suffix: str) -> dict[str, yaml.Node]:
    if suffix != ".toml":
        return _members(yaml.compose(text, yaml.SafeLoader))
    document = tomllib.loads(text)
    return _members(yaml.representer.SafeRepresenter(sort_keys=False).represent_data(document.get("project", document)))


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return {}
    return {key.value: value for key, value in node.value if isinstance(key, yaml.ScalarNode)}


def value_of(node: yaml.Node | None) -> Any:
    """Return a setting as data, with `!ENV` looked up. A value with any other tag of its own is None."""
    return None if node is None else _ValueConstructor().construct_document(node)


class _ValueConstructor(yaml.constructor.SafeConstructor):
    def construct_other(self, node: yaml.Node) -> Any:
        return value_of(_looked_up(node, os.environ)) if node.tag == "!ENV" else None


_ValueConstructor.add_constructor(None, _ValueConstructor.construct_other)  # type: ignore[type-var]


def text_of(node: yaml.Node | None, environ: Mapping[str, str]) -> str:
    """Return a setting that is text, with MkDocs' `!ENV` looked up in `environ`. Any other value gives no text."""
    if node is not None and node.tag == "!ENV":
        node = _looked_up(node, environ)
    return _plain_text(node)


def _looked_up(node: yaml.Node, environ: Mapping[str, str]) -> yaml.Node | None:
    """Return what an `!ENV` stands for. As for MkDocs, a variable that says `false` or `7` is no text."""
    if isinstance(node, yaml.MappingNode):
        return None
    items = list(node.value) if isinstance(node, yaml.SequenceNode) else [node]
    # Of several items, the last is the default.
    default = items.pop() if len(items) > 1 else None
    for item in items:
        if isinstance(item, yaml.ScalarNode) and item.value in environ:
            text = environ[item.value]
            tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))
            return yaml.ScalarNode(tag, text)
    return default


def _plain_text(node: yaml.Node | None) -> str:
    if isinstance(node, yaml.ScalarNode) and node.tag.endswith(":str"):
        return str(node.value)
    return ""
