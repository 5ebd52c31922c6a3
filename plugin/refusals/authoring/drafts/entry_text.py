"""Writes an entry's keys as YAML, and adds or removes keys in a file whose other characters stay as they are.

A round-trip YAML library would drop the comments around a removed key, and rewrite the author's quotes and folding.
"""

import re
import textwrap
from typing import Any, NamedTuple

import yaml

from refusals.catalog.entry_file import yaml_part
from refusals.util.yaml_io import FlowMapping, to_yaml

_STEP_KEYS = ("setup", "before", "readback", "after")
_MAX_ONE_LINE_WIDTH = 100

_END_OF_DOCUMENT = re.compile(r"^(?:\.\.\.|---)(?=\s|\Z)", re.MULTILINE)
_COMMA = re.compile(r"\s*,[ \t]*")


def entry_yaml(keys: dict[str, Any]) -> str:
    """Write an entry's keys as YAML, in the order given."""
    return to_yaml(_with_short_steps(keys))


def _with_short_steps(keys: dict[str, Any]) -> dict[str, Any]:
    shortened = dict(keys)
    for key in _STEP_KEYS:
        if key in keys:
            shortened[key] = _shortest_form(keys[key])
    if "examples" in keys:
        shortened["examples"] = [_with_short_steps(example) for example in keys["examples"]]
    return shortened


def _shortest_form(steps: dict[str, Any] | list[dict[str, Any]]) -> Any:
    """A list of one step is written as that step, and a step that is only a command as that command."""
    if isinstance(steps, list):
        if len(steps) == 1:
            return _shortest_form(steps[0])
        return [_shortest_form(step) for step in steps]
    if steps.keys() == {"run"} and isinstance(steps["run"], str):
        return steps["run"]
    return _on_one_line_where_it_fits(steps)


def _on_one_line_where_it_fits(value: Any) -> Any:
    if isinstance(value, list):
        return [_on_one_line_where_it_fits(item) for item in value]
    if not isinstance(value, dict):
        return value
    line = to_yaml(FlowMapping(value))
    if len(line) <= _MAX_ONE_LINE_WIDTH and "\\n" not in line:
        return FlowMapping(value)
    return {key: _on_one_line_where_it_fits(item) for key, item in value.items()}


class _Span(NamedTuple):
    start: int
    end: int


def without_key(text: str, path: str, key: str) -> str:
    """Remove a top-level key and its value, if it is there. A comment on its line stays."""
    root = _root(text, path)
    span = _span_of(root, text, key)
    if span is None:
        return text
    before = text[: span.start]
    after = text[span.end :]
    if root.flow_style:
        comma = _COMMA.match(after)
        return before + after[comma.end() if comma else 0 :]
    rest_of_line, _, later_lines = after.partition("\n")
    if rest_of_line.strip():
        return before + after.lstrip(" \t")
    return before.rstrip(" ") + later_lines


def with_keys(text: str, path: str, keys: dict[str, Any], comment: str = "") -> str:
    """Add top-level keys after the others. `comment` goes on the lines before them."""
    root = _root(text, path)
    comment_lines = "".join(f"# {line}\n" for line in comment.splitlines())
    if root.flow_style:
        # Right after the opening brace, where no comma or comment can be in the way.
        start = text.index("{", root.start_mark.index) + 1
        pairs = to_yaml(FlowMapping(keys)).strip()[1:-1]
        return f"{text[:start]}\n{textwrap.indent(comment_lines + pairs, ' ')},\n {text[start:]}"
    yaml_text = yaml_part(text, path)
    marker = _END_OF_DOCUMENT.search(yaml_text, root.start_mark.index)
    end = marker.start() if marker else len(yaml_text)
    before = text[:end]
    if not before.endswith("\n"):
        before += "\n"
    indent = " " * root.value[0][0].start_mark.column
    return before + textwrap.indent(comment_lines + entry_yaml(keys), indent) + text[end:]


def _root(text: str, path: str) -> yaml.MappingNode:
    # The C parser's marks count bytes, and this one's count characters.
    root = yaml.compose(yaml_part(text, path), yaml.BaseLoader)
    assert isinstance(root, yaml.MappingNode)
    return root


def _span_of(root: yaml.MappingNode, text: str, key: str) -> _Span | None:
    for key_node, value_node in root.value:
        if key_node.value == key:
            start = key_node.start_mark.index
            # The value of a block ends after the blank lines that follow it.
            written = text[start : value_node.end_mark.index].rstrip()
            return _Span(start, start + len(written))
    return None
