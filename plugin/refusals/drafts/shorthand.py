"""Reads a step as it is typed on the command line: YAML, a request line, a tool with arguments, or a command."""

import re
import shutil
from collections.abc import Collection, Iterator
from typing import Any

from refusals.calls import Step
from refusals.catalog import yaml_repair
from refusals.catalog.yaml_nodes import Node, to_data
from refusals.diagnostics import Location, Problem, error, has_errors
from refusals.json_values import parse_json
from refusals.yaml_io import read_scalar

_YAML = re.compile(rf"\{{|({'|'.join(Step.__struct_fields__)}):\s")
_REQUEST = re.compile(r"(?is)(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|QUERY)\s+((?:/|https?://|\$\{)\S*)(.*)")
_TOOL = re.compile(r"(?s)([A-Za-z_][\w.-]*)(?:\((.*)\)|(\s.*)?)")
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
_TYPED = ("args", "json", "expect")
_FORMS = {
    "request": 'PUT /docs/1 If-Match:v1 title=Mine, or PUT /docs/1 {"title": "Mine"}',
    "tool": "read_file path=a.txt, or read_file {path: a.txt}",
}


def read_step(text: str, option: str, kinds: Collection[str]) -> dict[str, Any]:
    """The step's keys. `kinds` are the steps that the executor takes. Raises `Problem`."""
    text = text.strip()
    where = Location(f"<{option}>", text, 1)
    if _YAML.match(text):
        return _keys(text, where)
    step = None
    if "request" in kinds and (found := _REQUEST.fullmatch(text)):
        step = _request(found[1].upper(), found[2], found[3], where)
    elif "tool" in kinds and (found := _TOOL.fullmatch(text)):
        step = _tool(found[1], found[2] or found[3] or "", where, called=found[2] is not None)
    forms = [form for kind, form in _FORMS.items() if kind in kinds]
    if step is None and text and (not forms or re.match(r"\$\{|\.+/", text) or shutil.which(text.split()[0])):
        step = {"run": text}
    if step is None:
        fix = f"write it {''.join(f'like {form}; ' for form in forms)}as a step's YAML in braces; or as a command."
        raise Problem(error("invalid_value", where, "this is not a step", fix))
    return step


def _request(method: str, target: str, rest: str, where: Location) -> dict[str, Any] | None:
    step: dict[str, Any] = {"request": f"{method} {target}"}
    items = _items(rest, r"\s")
    for item in items:
        if item[0] in "{[" and "json" not in step:
            step["json"] = _value(item, where)
        elif not (found := re.fullmatch(r"(?s)([\w.-]+)([:=])(.*)", item)):
            return None
        elif found[2] == ":":
            value = found[3] or next(items, "")
            # An ETag's double quotes are part of it, so only a value with spaces loses them.
            bare = re.fullmatch(_QUOTED, value) and (value[0] == "'" or " " in value)
            step.setdefault("headers", {})[found[1]] = None if value == "null" else value[1:-1] if bare else value
        elif method in ("GET", "HEAD", "DELETE"):
            parameter = _value(found[3], where)
            step.setdefault("query", {})[found[1]] = found[3] if isinstance(parameter, float) else parameter
        elif isinstance(step.setdefault("json", {}), dict):
            step["json"][found[1]] = _value(found[3], where)
        else:
            return None
    return step


def _tool(name: str, rest: str, where: Location, *, called: bool) -> dict[str, Any] | None:
    items = list(_items(rest, r"[\s,]" if called else r"\s"))
    pairs = [found for item in items if (found := re.fullmatch(r"(?s)([\w.-]+)=(.*)", item))]
    if len(pairs) == len(items) and not any(pair[1].startswith("-") for pair in pairs):
        args: Any = {pair[1]: _value(pair[2], where) for pair in pairs}
    elif len(items) == 1 and items[0][0] in ("{" if called else "{["):
        args = _value(items[0], where)
    elif called and not pairs:
        args = [_value(item, where) for item in items]
    else:
        return None
    return {"tool": name} | ({"args": args} if args else {})


def _items(text: str, gap: str) -> Iterator[str]:
    """Splits at `gap`, but not inside quotes or brackets."""
    item, depth = "", 0
    for token in re.findall(rf"(?s)(?<!\w)(?:{_QUOTED})|.", text):
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        if depth > 0 or not re.fullmatch(gap, token):
            item += token
        elif item:
            yield item
            item = ""
    if item:
        yield item


def _value(text: str, where: Location) -> Any:
    if not text.startswith(("{", "[", '"', "'")):
        return read_scalar(text) if text else ""
    return value if (value := parse_json(text)) is not None else to_data(_parsed(text, where))


def _keys(text: str, where: Location) -> dict[str, Any]:
    if isinstance(keys := parse_json(text), dict):
        return keys
    if not isinstance(pairs := _parsed(text, where).value, dict):
        raise Problem(error("invalid_value", where, "this is not a step", "write a step's keys in braces."))
    return {key: to_data(node) if key in _TYPED else _spelt(node) for key, (_, node) in pairs.items()}


def _spelt(node: Node) -> Any:
    """Like `to_data`, but 1.10 stays as it is written, as it would in a catalog's text field."""
    if isinstance(node.value, dict):
        return {key: _spelt(item) for key, (_, item) in node.value.items()}
    if isinstance(node.value, list):
        return list(map(_spelt, node.value))
    return node.value if isinstance(value := to_data(node), float) else value


def _parsed(text: str, where: Location) -> Node:
    node, findings = yaml_repair.parse(text, where.file or "")
    if node and not has_errors(findings):
        return node
    if text[0] + text[-1] in ("{}", "[]") and "\n" not in text:
        # Under a key, the reader mends what lacks only quotes, as in {path: ${tmp}/a}.
        mended, faults = yaml_repair.parse(f"step: {text}", "")
        if mended and isinstance(mended.value, dict) and [fault.code for fault in faults] == ["yaml_syntax"]:
            node = mended.value["step"][1]
            if not isinstance(node.value, str):
                return node
    raise Problem(*findings)
