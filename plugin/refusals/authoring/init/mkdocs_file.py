"""Adds the plugin to a mkdocs.yml by inserting text, so that comments, tags and line ends stay as they are."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import yaml

from refusals.catalog.site_config import MAX_INHERIT_DEPTH, PLUGIN, text_of
from refusals.catalog.user_files import read_text, unwritable
from refusals.model.diagnostics import Problem
from refusals.util.atomic_write import write_atomically

_PLUGIN_IN_MAPPING = f"{PLUGIN}: {{}}"
_STANDARD_TAG = "tag:yaml.org,2002:"
_LINE_END = re.compile(r"\r?\n|\Z")
# The indentation of an item, and its dash if it has one.
_ITEM_PREFIX = re.compile(r" *(?:- )?")


class CannotEdit(Exception):
    """The file cannot be changed safely, so the user must do it. The argument says why."""


class _Insertion(NamedTuple):
    position: int
    text: str


def read_setting(path: Path, key: str) -> str:
    """Return a top-level setting if it is text, or the default of its `!ENV`. Otherwise return an empty string."""
    try:
        root = _parse(read_text(path, path.name))
    except (CannotEdit, Problem):
        return ""
    return text_of(_value_of(root, key), environ={})


def add_plugin(path: Path) -> bool:
    """Add `refusals` to `plugins`. Return False if it is there already. Raises `CannotEdit` or `Problem`."""
    try:
        content = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        raise CannotEdit("it cannot be read as UTF-8") from None
    text = content.removeprefix("\ufeff")
    byte_order_mark = content.removesuffix(text)
    root = _parse(text)
    plugins = _value_of(root, "plugins")
    inherited = None
    # MkDocs merges a mapping with the one that it inherits. Any other value replaces it.
    if plugins is None or isinstance(plugins, yaml.MappingNode):
        inherited = _inherited_plugins(path, root)
    if _has_plugin(plugins, inherited):
        return False
    if plugins is None:
        insertion = _new_plugins_key(text, root, inherited)
    else:
        insertion = _addition_to_plugins(text, root, plugins)
    edited = _insert(text, insertion)
    _check_edit(root, _parse(edited))
    replace_text(path, byte_order_mark + edited)
    return True


def _parse(text: str) -> yaml.MappingNode:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        raise CannotEdit("it is not YAML that can be added to") from None
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        raise CannotEdit("it is not a block of settings")
    return root


def _value_of(root: yaml.MappingNode, name: str) -> yaml.Node | None:
    pairs: list[tuple[yaml.Node, yaml.Node]] = root.value
    # If a key is written twice, the last one counts.
    for key, value in reversed(pairs):
        if key.value == name:
            return value
    return None


def _inherited_plugins(path: Path, root: yaml.MappingNode) -> yaml.Node | None:
    """Follow `INHERIT` to the nearest file that has `plugins`."""
    for _ in range(MAX_INHERIT_DEPTH + 1):
        parent = _value_of(root, "INHERIT")
        if not isinstance(parent, yaml.ScalarNode):
            return None
        path = path.parent / parent.value
        try:
            root = _parse(read_text(path, parent.value))
        except Problem:
            raise CannotEdit("the file that it inherits cannot be read") from None
        plugins = _value_of(root, "plugins")
        if plugins is not None:
            return plugins
    return None


def _has_plugin(plugins: yaml.Node | None, inherited: yaml.Node | None) -> bool:
    if PLUGIN in _plugin_names(plugins):
        return True
    inherited_ones_apply = plugins is None or type(plugins) is type(inherited)
    return inherited_ones_apply and PLUGIN in _plugin_names(inherited)


def _plugin_names(plugins: yaml.Node | None) -> list[str]:
    if isinstance(plugins, yaml.MappingNode):
        return [key.value for key, _ in plugins.value]
    if not isinstance(plugins, yaml.SequenceNode):
        return []
    names = []
    for item in plugins.value:
        if isinstance(item, yaml.ScalarNode):
            names.append(item.value)
        else:
            # A plugin with options is a mapping whose first key is its name.
            names += _plugin_names(item)[:1]
    return names


def _new_plugins_key(text: str, root: yaml.MappingNode, inherited: yaml.Node | None) -> _Insertion:
    if isinstance(inherited, yaml.SequenceNode):
        raise CannotEdit("its `plugins` list comes from the file that it inherits")
    indent = _indent_of(root)
    items = _new_list(indent)
    if isinstance(inherited, yaml.MappingNode):
        items = f"\n{indent}  {_PLUGIN_IN_MAPPING}"
    end = root.end_mark.index
    blank_line = "\n" if text[:end].endswith("\n") else "\n\n"
    return _Insertion(end, f"{blank_line}{indent}plugins:{items}\n")


def _new_list(indent: str) -> str:
    # MkDocs has `search` by default, and loses it once any list is written.
    return f"\n{indent}  - search\n{indent}  - {PLUGIN}"


def _indent_of(root: yaml.MappingNode) -> str:
    return " " * int(root.start_mark.column)


def _addition_to_plugins(text: str, root: yaml.MappingNode, plugins: yaml.Node) -> _Insertion:
    if not isinstance(plugins, yaml.CollectionNode):
        if plugins.value:
            raise CannotEdit("its `plugins` is not a list")
        line_end = _LINE_END.search(text, plugins.end_mark.index)
        assert line_end
        return _Insertion(line_end.start(), _new_list(_indent_of(root)))
    if _is_alias(plugins, root) or not plugins.tag.startswith(_STANDARD_TAG):
        raise CannotEdit("its `plugins` come from elsewhere")
    item = PLUGIN if isinstance(plugins, yaml.SequenceNode) else _PLUGIN_IN_MAPPING
    nodes = _child_nodes(plugins)
    if not nodes:
        # Inside `[]` or `{}`.
        return _Insertion(plugins.end_mark.index - 1, item)
    if plugins.flow_style:
        return _Insertion(nodes[-1].end_mark.index, f", {item}")
    prefix = _ITEM_PREFIX.match(text, _line_start(nodes[0]))
    assert prefix
    return _Insertion(_end_of_block(text, plugins, _indent_of(root)), f"\n{prefix[0]}{item}")


def _is_alias(plugins: yaml.Node, root: yaml.MappingNode) -> bool:
    """An alias has the position of its anchor, which comes before the key."""
    for key, value in root.value:
        if key.value == "plugins" and value is plugins:
            return bool(plugins.start_mark.index < key.start_mark.index)
    return False


def _child_nodes(collection: yaml.CollectionNode) -> list[yaml.Node]:
    """Return the items of a list, or the keys and values of a mapping, in the order of the file."""
    if isinstance(collection, yaml.SequenceNode):
        return list(collection.value)
    nodes = []
    for key, value in collection.value:
        nodes += [key, value]
    return nodes


def _line_start(node: yaml.Node) -> int:
    return int(node.start_mark.index - node.start_mark.column)


def _end_of_block(text: str, block: yaml.Node, key_indent: str) -> int:
    """For the parser, a block ends where the next key starts. But the comments just above that key belong to it."""
    top_level_comment = re.compile(rf" {{0,{len(key_indent)}}}#")
    start = _line_start(block)
    lines = text[start : block.end_mark.index].split("\n")
    while not lines[-1].strip() or top_level_comment.match(lines[-1]):
        lines.pop()
    return start + len("\n".join(lines).removesuffix("\r"))


def _insert(text: str, insertion: _Insertion) -> str:
    addition = insertion.text
    if "\r\n" in text:
        addition = addition.replace("\n", "\r\n")
    return text[: insertion.position] + addition + text[insertion.position :]


def _check_edit(old: yaml.MappingNode, new: yaml.MappingNode) -> None:
    """Raise unless the edit adds the plugin and leaves everything else as it was."""
    old_names = _plugin_names(_value_of(old, "plugins"))
    new_names = _plugin_names(_value_of(new, "plugins"))
    adds_plugin = new_names[-1:] == [PLUGIN] and new_names[: len(old_names)] == old_names
    if not adds_plugin or _other_settings(new) != _other_settings(old):
        raise CannotEdit("its `plugins` are written in a way that cannot be added to")


def _other_settings(root: yaml.MappingNode) -> list[str]:
    texts = []
    for key, value in root.value:
        if key.value != "plugins":
            texts += [yaml.serialize(key), yaml.serialize(value)]
    return texts


def replace_text(path: Path, text: str) -> None:
    """Write a config again. Raises `CannotEdit` or `Problem`."""
    # If mkdocs.yml is a symbolic link, it stays one, and the file that it leads to is changed.
    real_path = os.path.realpath(path)
    if not os.access(real_path, os.W_OK):
        raise CannotEdit("it is read-only")
    try:
        write_atomically(real_path, text.encode())
    except OSError as failure:
        raise unwritable(path, failure) from None
