"""Reads a step as it is typed on the command line: YAML, a request line, a tool with arguments, or a command."""

import re
import shutil
from collections.abc import Collection, Iterator
from typing import Any

from refusals.catalog import yaml_repair
from refusals.catalog.yaml_nodes import Node, to_data
from refusals.model.calls import Step
from refusals.model.diagnostics import Location, Problem, error, has_errors
from refusals.model.keys import declared_keys
from refusals.util.json_values import parse_json
from refusals.util.urls import RequestLine
from refusals.util.yaml_io import read_scalar

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "QUERY")
# With these, name=value is a query parameter. With the others it is a member of the JSON body.
_METHODS_WITHOUT_BODY = ("GET", "HEAD", "DELETE")
_EXAMPLES = {
    "request": 'PUT /docs/1 If-Match:v1 title=Mine, or PUT /docs/1 {"title": "Mine"}',
    "tool": "read_file path=a.txt, or read_file {path: a.txt}",
}

_STEP_KEY = "|".join(declared.name for declared in declared_keys(Step))
_YAML_START = re.compile(rf"\{{|({_STEP_KEY}):\s")
_PROGRAM_PATH_START = re.compile(r"\$\{|\.+/")
_TARGET_AND_ITEMS = re.compile(r"(?is)(?P<target>(?:/|https?://|\$\{)\S*)(?P<items>.*)")
_TOOL_CALL = re.compile(r"(?s)(?P<name>[A-Za-z_][\w.-]*)(?:\((?P<in_parentheses>.*)\)|(?P<after_space>\s.*)?)")
_HEADER = re.compile(r"(?s)(?P<name>[\w.-]+):(?P<value>.*)")
_ASSIGNMENT = re.compile(r"(?s)(?P<name>[\w.-]+)=(?P<value>.*)")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")
# A quote that follows a letter, as in "it's", opens nothing.
_QUOTED_OR_CHARACTER = re.compile(rf"(?s)(?<!\w)(?:{_QUOTED.pattern})|.")
_SPACE = re.compile(r"\s")
_SPACE_OR_COMMA = re.compile(r"[\s,]")


def read_step(text: str, option: str, kinds: Collection[str]) -> dict[str, Any]:
    """Return the keys of the step that was typed for an option. Raises `Problem`.

    `kinds` are the kinds of step that the executor takes, such as "request".
    """
    text = text.strip()
    where = Location(f"<{option}>", text, 1)
    if _YAML_START.match(text):
        return _read_step_keys(text, where)
    call = _read_call(text, kinds, where)
    if call is not None:
        return call
    examples = [example for kind, example in _EXAMPLES.items() if kind in kinds]
    # Where the text may be a mistyped request or tool call, it is a command only if it names a program.
    if text and (not examples or _starts_with_program(text)):
        return {"run": text}
    short_forms = "".join(f"like {example}; " for example in examples)
    fix = f"write it {short_forms}as a step's YAML in braces; or as a command."
    raise Problem(error("invalid_value", where, "this is not a step", fix))


def _starts_with_program(text: str) -> bool:
    return bool(_PROGRAM_PATH_START.match(text) or shutil.which(text.split()[0]))


def _read_call(text: str, kinds: Collection[str], where: Location) -> dict[str, Any] | None:
    """Return the keys of a request or a tool call, or None if the text is neither."""
    if "request" in kinds:
        line = RequestLine.parse(text)
        method = line.method.upper()
        rest = _TARGET_AND_ITEMS.fullmatch(line.target)
        if method in _METHODS and rest:
            return _read_request(method, rest["target"], rest["items"], where)
    if "tool" in kinds:
        return _read_tool_call(text, where)
    return None


def _read_request(method: str, target: str, typed_items: str, where: Location) -> dict[str, Any] | None:
    """Each item after the target is a JSON body, a `Header:value` or a `name=value`."""
    step: dict[str, Any] = {"request": f"{method} {target}"}
    items = _split_items(typed_items, _SPACE)
    for item in items:
        header = _HEADER.fullmatch(item)
        assignment = _ASSIGNMENT.fullmatch(item)
        if item.startswith(("{", "[")) and "json" not in step:
            step["json"] = _read_value(item, where)
        elif header:
            # With a space after the colon, the value is the next item.
            value = header["value"] or next(items, "")
            step.setdefault("headers", {})[header["name"]] = _header_value(value)
        elif assignment and method in _METHODS_WITHOUT_BODY:
            step.setdefault("query", {})[assignment["name"]] = _read_value(assignment["value"], where)
        elif assignment and isinstance(step.get("json", {}), dict):
            step.setdefault("json", {})[assignment["name"]] = _read_value(assignment["value"], where)
        else:
            return None
    return step


def _header_value(text: str) -> str | None:
    if text == "null":
        return None
    # An ETag's double quotes are part of it, so only a value with spaces loses them.
    if _QUOTED.fullmatch(text) and (text.startswith("'") or " " in text):
        return text[1:-1]
    return text


def _read_tool_call(text: str, where: Location) -> dict[str, Any] | None:
    call = _TOOL_CALL.fullmatch(text)
    if call is None:
        return None
    if call["in_parentheses"] is not None:
        items = list(_split_items(call["in_parentheses"], _SPACE_OR_COMMA))
        args = _read_arguments(items, where, in_parentheses=True)
    else:
        items = list(_split_items(call["after_space"] or "", _SPACE))
        args = _read_arguments(items, where, in_parentheses=False)
    if args is None:
        return None
    if not args:
        return {"tool": call["name"]}
    return {"tool": call["name"], "args": args}


def _read_arguments(items: list[str], where: Location, *, in_parentheses: bool) -> Any:
    """Return the arguments as an object or a list, or None if the items are not arguments."""
    matches = map(_ASSIGNMENT.fullmatch, items)
    assignments = [match for match in matches if match]
    # An item such as --depth=1 belongs to a command.
    has_option = any(assignment["name"].startswith("-") for assignment in assignments)
    if len(assignments) == len(items) and not has_option:
        return {assignment["name"]: _read_value(assignment["value"], where) for assignment in assignments}
    # In parentheses, a list is one positional argument and not all of them.
    openings = "{" if in_parentheses else "{["
    if len(items) == 1 and items[0][0] in openings:
        return _read_value(items[0], where)
    if in_parentheses and not assignments:
        return [_read_value(item, where) for item in items]
    return None


def _split_items(text: str, separator: re.Pattern[str]) -> Iterator[str]:
    """Split the text at each separator that is not inside quotes or brackets."""
    item = ""
    depth = 0
    for token in _QUOTED_OR_CHARACTER.findall(text):
        if token in ("{", "["):
            depth += 1
        elif token in ("}", "]"):
            depth -= 1
        if depth > 0 or not separator.fullmatch(token):
            item += token
        elif item:
            yield item
            item = ""
    if item:
        yield item


def _read_value(text: str, where: Location) -> Any:
    """Return the value of an argument or a body, typed as a plain scalar, as JSON or as YAML. Raises `Problem`."""
    if not text:
        return ""
    if not text.startswith(("{", "[", '"', "'")):
        return read_scalar(text)
    value = parse_json(text)
    if value is not None:
        return value
    return to_data(_parse_yaml(text, where))


def _read_step_keys(text: str, where: Location) -> dict[str, Any]:
    """Return the keys of a step that is typed as JSON or YAML. Raises `Problem`."""
    as_json = parse_json(text)
    if isinstance(as_json, dict):
        return as_json
    keys = to_data(_parse_yaml(text, where))
    if not isinstance(keys, dict):
        raise Problem(error("invalid_value", where, "this is not a step", "write a step's keys in braces."))
    return keys


def _parse_yaml(text: str, where: Location) -> Node:
    node, findings = yaml_repair.parse(text, where.file or "")
    if node and not has_errors(findings):
        return node
    repaired = _parse_with_missing_quotes(text)
    if repaired is None:
        raise Problem(*findings)
    return repaired


def _parse_with_missing_quotes(text: str) -> Node | None:
    """Parse one line in braces or brackets that lacks only quotes, such as {path: ${tmp}/a}."""
    if text[0] + text[-1] not in ("{}", "[]") or "\n" in text:
        return None
    # The catalog's reader adds the quotes only to a value that stands under a key.
    root, findings = yaml_repair.parse(f"step: {text}", "")
    codes = [finding.code for finding in findings]
    if not root or not isinstance(root.value, dict) or codes != ["yaml_syntax"]:
        return None
    node: Node = root.value["step"][1]
    # It may have put the whole text in quotes.
    if isinstance(node.value, str):
        return None
    return node
