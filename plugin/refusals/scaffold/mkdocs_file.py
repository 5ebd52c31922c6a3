"""Adds the plugin to a mkdocs.yml by inserting text, so that comments, tags and line ends stay as they are."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml

from refusals.diagnostics import Problem
from refusals.files import read_text, unwritable

_PLUGIN = "refusals"
_DEEPEST_PARENT = 10


class ByHand(Exception):
    """The file cannot be changed safely. The argument says why."""


def setting(path: Path, key: str) -> str | None:
    """A top-level setting, where it is plain text."""
    try:
        node = _member(_root(read_text(path, path.name)), key)
    except (ByHand, Problem):
        return None
    return node.value if isinstance(node, yaml.ScalarNode) and node.tag.endswith(":str") else None


def add_plugin(path: Path) -> bool:
    """Whether the file had to change. Raises `ByHand` or `Problem`."""
    try:
        whole = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        raise ByHand("it cannot be read as UTF-8") from None
    text = whole.removeprefix("\ufeff")
    root = _root(text)
    own = _member(root, "plugins")
    inherited = _inherited(path, root, 0) if own is None or isinstance(own, yaml.MappingNode) else None
    if _PLUGIN in _names(own) or (_PLUGIN in _names(inherited) and (own is None or type(own) is type(inherited))):
        return False
    if own is None and isinstance(inherited, yaml.SequenceNode):
        raise ByHand("its `plugins` list comes from the file that it inherits")
    at, addition = _insertion(text, root, own, isinstance(inherited, yaml.MappingNode))
    changed = text[:at] + addition.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[at:]
    # Only a change that is seen to add the plugin and to leave all else alone is kept.
    after = _root(changed)
    names = _names(_member(after, "plugins"))
    if _others(after) != _others(root) or names[-1:] != [_PLUGIN] or names[: len(_names(own))] != _names(own):
        raise ByHand("its `plugins` are written in a way that cannot be added to")
    _replace(path, whole.removesuffix(text) + changed)
    return True


def _root(text: str) -> yaml.MappingNode:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        raise ByHand("it is not YAML that can be added to") from None
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        raise ByHand("it is not a block of settings")
    return root


def _member(root: yaml.MappingNode, name: str) -> Any:
    return next((value for key, value in reversed(root.value) if key.value == name), None)


def _inherited(path: Path, root: yaml.MappingNode, depth: int) -> Any:
    if not isinstance(parent := _member(root, "INHERIT"), yaml.ScalarNode) or depth > _DEEPEST_PARENT:
        return None
    try:
        root = _root(read_text(path := path.parent / parent.value, parent.value))
    except Problem:
        raise ByHand("the file that it inherits cannot be read") from None
    return _member(root, "plugins") or _inherited(path, root, depth + 1)


def _names(plugins: Any) -> list[str]:
    if isinstance(plugins, yaml.MappingNode):
        return [key.value for key, _ in plugins.value]
    items = plugins.value if isinstance(plugins, yaml.SequenceNode) else []
    return [
        name for item in items for name in ([item.value] if isinstance(item, yaml.ScalarNode) else _names(item)[:1])
    ]


def _others(root: yaml.MappingNode) -> list[str]:
    return [yaml.serialize(item) for pair in root.value if pair[0].value != "plugins" for item in pair]


def _insertion(text: str, root: yaml.MappingNode, plugins: Any, merges: bool) -> tuple[int, str]:
    indent = " " * root.start_mark.column
    # MkDocs has `search` by default, and loses it once any list is written.
    fresh = f"\n{indent}  {_PLUGIN}: {{}}" if merges else f"\n{indent}  - search\n{indent}  - {_PLUGIN}"
    if plugins is None:
        at = root.end_mark.index
        gap = "\n" if text[:at].endswith("\n") else "\n\n"
        return at, f"{gap}{indent}plugins:{fresh}\n"
    if isinstance(plugins, yaml.ScalarNode):
        if plugins.value:
            raise ByHand("its `plugins` is not a list")
        return _line_end(text, plugins.end_mark.index), fresh
    key = next(key for key, value in root.value if key.value == "plugins" and value is plugins)
    if plugins.start_mark.index < key.start_mark.index or not plugins.tag.startswith("tag:yaml.org,2002:"):
        raise ByHand("its `plugins` come from elsewhere")
    item = _PLUGIN if isinstance(plugins, yaml.SequenceNode) else f"{_PLUGIN}: {{}}"
    if not plugins.value:
        return plugins.end_mark.index - 1, item
    if plugins.flow_style:
        last = plugins.value[-1]
        return (last[1] if isinstance(last, tuple) else last).end_mark.index, f", {item}"
    # The block ends where the next key starts. Comments just above that key belong to it.
    lines = text[plugins.start_mark.index - plugins.start_mark.column : plugins.end_mark.index].split("\n")
    while not lines[-1].strip() or re.match(rf" {{0,{len(indent)}}}#", lines[-1]):
        lines.pop()
    at = plugins.start_mark.index - plugins.start_mark.column + len("\n".join(lines).removesuffix("\r"))
    first = plugins.value[0]
    mark = (first[0] if isinstance(first, tuple) else first).start_mark
    lead = re.match(r" *(- )?", text[mark.index - mark.column :])
    return at, f"\n{lead[0] if lead else ''}{item}"


def _line_end(text: str, index: int) -> int:
    return index + len(re.split(r"\r?\n", text[index:], maxsplit=1)[0])


def _replace(path: Path, text: str) -> None:
    """In one step, so that a full disk leaves the old file whole."""
    real = os.path.realpath(path)
    try:
        if not os.access(real, os.W_OK):
            raise ByHand("it is read-only")
        with tempfile.TemporaryDirectory(dir=os.path.dirname(real), prefix=".refusals-") as folder:
            (fresh := Path(folder, path.name)).write_bytes(text.encode())
            shutil.copymode(real, fresh)
            os.replace(fresh, real)
    except OSError as failure:
        raise unwritable(path, failure) from None
