"""Reads what a project's mkdocs.yml says about its catalogs. MkDocs is not imported, and no tag of the file is run."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from refusals.catalog.loader import SETTINGS_FILES
from refusals.diagnostics import Problem
from refusals.files import read_text

PLUGIN = "refusals"
SITE_CONFIGS = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")
MAX_INHERIT_DEPTH = 10

_USUAL_FOLDER = "catalog"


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
        if os.path.realpath(use.folder) == os.path.realpath(folder):
            return use.prefix
    return ""


def plugin_uses(project: Path) -> Iterator[PluginUse]:
    """Yield each use of the plugin in the project. A mkdocs.yml that cannot be read has none."""
    for options in _options_of_each_use(project):
        folder = text_of(options.get("catalog"), os.environ) or _USUAL_FOLDER
        prefix = text_of(options.get("prefix"), os.environ).strip("/")
        if "\0" not in folder:
            yield PluginUse(project / folder, f"{prefix}/" if prefix else "")


def text_settings(project: Path) -> dict[str, str]:
    """Return the top-level settings of the project's site. One that is not text is empty."""
    settings: dict[str, str] = {}
    for nodes in reversed(list(_config_and_its_parents(project))):
        settings |= {name: text_of(node, os.environ) for name, node in nodes.items()}
    return settings


def _options_of_each_use(project: Path) -> list[dict[str, yaml.Node]]:
    uses: list[dict[str, yaml.Node]] = []
    was_mapping = False
    for settings in reversed(list(_config_and_its_parents(project))):
        plugins = settings.get("plugins")
        if plugins is None:
            continue
        is_mapping = isinstance(plugins, yaml.MappingNode)
        own_uses = list(_uses_in(plugins))
        # MkDocs merges a mapping with the one that it inherits. Any other value replaces it.
        if not (is_mapping and was_mapping and uses):
            uses = own_uses
        elif own_uses:
            uses = [uses[0] | own_uses[0]]
        was_mapping = is_mapping
    return uses


def _uses_in(plugins: yaml.Node) -> Iterator[dict[str, yaml.Node]]:
    items = plugins.value if isinstance(plugins, yaml.SequenceNode) else [plugins]
    for item in items:
        members = _members(item)
        if PLUGIN in members:
            yield _members(members[PLUGIN])
        elif item.value == PLUGIN:
            yield {}


def _config_and_its_parents(project: Path) -> Iterator[dict[str, yaml.Node]]:
    """Yield the settings of the site's config, and then those of each file that `INHERIT` leads to."""
    configs = [project / name for name in SITE_CONFIGS if os.path.isfile(project / name)]
    if not configs:
        return
    path = configs[0]
    for _ in range(MAX_INHERIT_DEPTH + 1):
        try:
            settings = _members(yaml.compose(read_text(path, path.name), yaml.SafeLoader))
        except (Problem, yaml.YAMLError, RecursionError, ValueError):
            return
        yield settings
        parent = text_of(settings.get("INHERIT"), os.environ)
        if not parent:
            return
        path = path.parent / parent


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return {}
    return {key.value: value for key, value in node.value if isinstance(key, yaml.ScalarNode)}


def text_of(node: yaml.Node | None, environ: Mapping[str, str]) -> str:
    """Return a setting that is text, with MkDocs' `!ENV` looked up in `environ`. Any other value gives no text."""
    if node is None:
        return ""
    if node.tag != "!ENV":
        return _plain_text(node)
    if isinstance(node, yaml.ScalarNode):
        return environ.get(node.value, "")
    if not isinstance(node, yaml.SequenceNode):
        return ""
    names = [_plain_text(item) for item in node.value]
    # Of several items, the last is the default.
    default = names.pop() if len(names) > 1 else ""
    for name in names:
        if name in environ:
            return environ[name]
    return default


def _plain_text(node: yaml.Node) -> str:
    if isinstance(node, yaml.ScalarNode) and node.tag.endswith(":str"):
        return str(node.value)
    return ""
